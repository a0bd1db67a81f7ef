"""This module reads image files, from a folder for each class or from the cells of a table."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.cells import split_named
from mnistreg.data.errors import DataError, check_values, reading, size_text
from mnistreg.data.readers import LazyArray, RawSplit, ReadOptions

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

# Those from .avif on cannot be read. They are listed so that they are refused, and not skipped.
_SUFFIX = re.compile(r"\.(png|jpe?g|jpe|jfif|bmp|gif|tiff?|webp|p[bgnp]m|avif|hei[cf]|jp2|jxl|tga)")
# Only these decoders are tried: Pillow hands some others to outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
# Pillow cuts 16-bit colour to 8 bits, and only its decoder's arguments show the true depth.
_DEEP_COLOUR = re.compile(r"'(RGB[AXa]?|LA);16|'RGB', (?!255)\d{3,}\)")


def holds_images(folder: Path) -> bool:
    return folder.is_dir() and any(map(_is_image, folder.glob("*/**/*")))


def files(paths: list[Path]) -> list[Path]:
    return [file for folder in _sets(*paths) for _, file in _examples(folder)]


def read(paths: list[Path], options: ReadOptions) -> list[RawSplit]:
    parts = []
    for folder in _sets(*paths):
        classes, files = zip(*_examples(folder), strict=True)
        x = _open_images(str(folder), files, list(map(str, files)))
        parts.append(RawSplit(x, LazyArray.of(str(folder), np.array(classes))))
    return parts


def in_cells(name: str, cells: Numbers, rows: Ints) -> LazyArray:
    """Open a column of image files' bytes, or of Hugging Face's records that hold such bytes."""
    contents = [cell["bytes"] if isinstance(cell, dict) else cell for cell in cells]
    files = [io.BytesIO(content or b"") for content in contents]
    return _open_images(name, files, [f"{name}, row {row}" for row in rows])


def _is_hidden(path: Path) -> bool:
    return path.name.startswith(".") or path.name == "__MACOSX"


def _is_image(path: Path) -> bool:
    return bool(_SUFFIX.fullmatch(path.suffix.lower())) and not _is_hidden(path)


def _folders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not _is_hidden(path))


def _sets(source: Path, test: Path | None = None) -> list[Path]:
    """Return the folder that holds the training set's class folders, and any for testing."""
    folders = _folders(source)
    if len(folders) == 1 and _folders(folders[0]):  # unpacked archives have an extra level
        return _sets(folders[0], test)
    splits = {split_named(folder.name): folder for folder in folders}
    # A class may be called "train", too: then its neighbours are classes, and it holds images.
    if "train" not in splits or (None in splits and not _folders(splits["train"])):
        return [source, test] if test else [source]
    tested = test or splits.get("test") or splits.get("validation")
    return [splits["train"], tested] if tested else [splits["train"]]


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


def _open_images(name: str, files: Sequence[Path | IO[bytes]], places: list[str]) -> LazyArray:
    """Open images of one size, in colour if any has colour. `places` name them in messages."""
    from PIL import Image

    kinds = set()
    for i, file in enumerate(files):
        with _opened(file, places[i]) as image:
            kinds.add(Image.getmodebase(image.mode))
            check_values(name, len(files) * math.prod(image.size) * (1 if kinds == {"L"} else 3))
    first = _decode(files[0], places[0])
    grey = kinds == {"L"}
    shape = len(files), *first.shape[:2], 1 if grey else 3

    def read() -> Numbers:
        array = np.empty(shape, first.dtype)
        for i, file in enumerate(files):
            image = _decode(file, places[i])
            if (image.shape[:2], image.dtype) != (first.shape[:2], first.dtype):
                raise DataError(
                    f"{places[i]} has {_size(image)}, but {places[0]} has {_size(first)}. "
                    "Save all images in one size and depth."
                )
            array[i] = image
        return array

    if grey:
        return LazyArray(name, shape[:3], read)
    # Grey pictures are often saved in colour, so the values decide.
    array = read()
    if all((image == image[..., :1]).all() for image in array):
        array = array[..., 0]
    return LazyArray.of(name, array)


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
        if image.mode.startswith("RGB") and _DEEP_COLOUR.search(
            str([tile[3] for tile in image.tile])
        ):
            raise DataError(
                f"{name} has 16 bits a channel, which is read only for plain grey images. Save it "
                "with 8 bits, or save the values with numpy.savez."
            )
        yield image


def _decode(file: Path | IO[bytes], name: str) -> Numbers:
    """Return the image as height × width × 1 or 3, upright, and white where it is transparent."""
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
    return f"{size_text(image.shape[:2])} pixels of {8 * image.itemsize} bits"
