"""Reads image files: from folders with one folder a class, or from the cells of a table."""

import io
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.dataset import DataError
from mnistreg.data.limits import check_values
from mnistreg.data.opening import reading
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import RawSplit, Stored, side_named, times

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

# The last ones are refused: to pass over them would lose examples in silence.
_SUFFIX = re.compile(r"\.(png|jpe?g|jpe|jfif|bmp|gif|tiff?|webp|p[bgnp]m|avif|hei[cf]|jp2|jxl|tga)")
# Only these decoders are tried: Pillow hands some others to outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
# Pillow has no mode for colour of 16 bits, and tells the depth only to its decoder.
_DEEP = re.compile(r"'(RGB[AXa]?|LA);16|'RGB', (?!255)\d{3,}\)")


def holds_images(folder: Path) -> bool:
    return folder.is_dir() and any(map(_is_image, folder.glob("*/**/*")))


def files(source: Path, test: Path | None) -> list[Path]:
    return [path for folder in _sets(source, test) for _, path in _examples(folder)]


def read(source: Path, test: Path | None, options: ReadOptions) -> list[RawSplit]:
    """The training set, and the test set if there is one."""
    return [_part(folder) for folder in _sets(source, test)]


def in_cells(name: str, cells: Numbers, rows: Ints) -> Stored:
    """Each cell is an image file's bytes, or Hugging Face's record of its bytes and path."""
    contents = [cell["bytes"] if isinstance(cell, dict) else cell for cell in cells]
    files = [io.BytesIO(content or b"") for content in contents]
    return _stored(name, files, lambda i: f"{name}, row {rows[i]}")


def _part(folder: Path) -> RawSplit:
    classes, paths = zip(*_examples(folder), strict=True)
    labels = Stored(str(folder), (len(paths),), lambda: np.array(classes))
    return RawSplit(_stored(str(folder), paths, lambda i: str(paths[i])), labels)


def _is_hidden(path: Path) -> bool:
    return path.name.startswith(".") or path.name == "__MACOSX"


def _is_image(path: Path) -> bool:
    return bool(_SUFFIX.fullmatch(path.suffix.lower())) and not _is_hidden(path)


def _folders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not _is_hidden(path))


def _sets(source: Path, test: Path | None) -> list[Path]:
    """The folders of class folders: that for training, then any for testing."""
    folders = _folders(source)
    if len(folders) == 1 and _folders(folders[0]):  # as unpacking an archive leaves it
        return _sets(folders[0], test)
    sides = {side_named(folder.name): folder for folder in folders}
    # A class may be called "train", too: then its neighbours are classes, and it holds images.
    if "train" not in sides or (None in sides and not _folders(sides["train"])):
        return [source, test] if test else [source]
    held = test or sides.get("test") or sides.get("validation")
    return [sides["train"], held] if held else [sides["train"]]


def _examples(folder: Path) -> list[tuple[str, Path]]:
    found = [
        (class_folder.name, path)
        for class_folder in _folders(folder)
        for path in sorted(class_folder.rglob("*"))
        if _is_image(path) and not _is_hidden(path.parent)
    ]
    if not found:
        raise DataError(
            f"{folder} has no folders of images, so its images have no labels. Put each class in "
            "a folder of its name, or set source under [data] to the training folder alone."
        )
    return found


def _stored(name: str, files: Sequence[Path | IO[bytes]], place: Callable[[int], str]) -> Stored:
    """Images of one size, which are all in colour if one is."""
    from PIL import Image

    kinds = set()
    for i, file in enumerate(files):
        with _opened(file, place(i)) as image:
            kinds.add(Image.getmodebase(image.mode))
            check_values(name, len(files) * math.prod(image.size) * (1 if kinds == {"L"} else 3))
    first = _decode(files[0], place(0))
    grey = kinds == {"L"}
    shape = len(files), *first.shape[:2], 1 if grey else 3

    def read() -> Numbers:
        array = np.empty(shape, first.dtype)
        for i, file in enumerate(files):
            image = _decode(file, place(i))
            if (image.shape[:2], image.dtype) != (first.shape[:2], first.dtype):
                raise DataError(
                    f"{place(i)} has {_size(image)}, but {place(0)} has {_size(first)}. "
                    "Save all images in one size and depth."
                )
            array[i] = image
        return array

    if grey:
        return Stored(name, shape[:3], read)
    # Grey pictures are often saved in colour, and only their values tell.
    array = read()
    if all((image == image[..., :1]).all() for image in array):
        array = array[..., 0]
    return Stored(name, array.shape, lambda: array)


@contextmanager
def _opened(file: Path | IO[bytes], name: str) -> Iterator["ImageFile"]:
    from PIL import Image, UnidentifiedImageError

    # Given a path, Pillow maps a TIFF file into memory, and scrambles one that is to be turned.
    with reading(name), file.open("rb") if isinstance(file, Path) else nullcontext(file) as stream:
        try:
            image = Image.open(stream, formats=_FORMATS)
        except UnidentifiedImageError:
            raise DataError(
                f"{name} is damaged, or in a form that is not read. Save it as PNG or JPEG."
            ) from None
        if image.mode.startswith("RGB") and _DEEP.search(str([tile[3] for tile in image.tile])):
            raise DataError(
                f"{name} has 16 bits a channel, which is read only for plain grey images. Save it "
                "with 8 bits, or save the values with numpy.savez."
            )
        yield image


def _decode(file: Path | IO[bytes], name: str) -> Numbers:
    """Height × width × 1 or 3 channels, upright, and on white where it is transparent."""
    from PIL import Image, ImageOps

    with _opened(file, name) as opened:
        image = ImageOps.exif_transpose(opened)
        mode = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
        if image.mode.startswith(("I", "F")):  # more than 8 bits
            return np.atleast_3d(np.asarray(image))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return np.atleast_3d(np.asarray(image.convert(mode)))


def _size(image: Numbers) -> str:
    return f"{times(image.shape[:2])} pixels of {8 * image.itemsize} bits"
