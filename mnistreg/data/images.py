"""This module reads image files, from a folder for each class or from the cells of a table."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data import labels
from mnistreg.data.cells import split_named
from mnistreg.data.errors import DataError, check_values, reading, size_text
from mnistreg.data.readers import LazyArray, RawSplit, ReadOptions

# Those from .avif on cannot be read. They are listed so that they are refused, and not skipped.
_SUFFIX = re.compile(r"\.(png|jpe?g|jpe|jfif|bmp|gif|tiff?|webp|p[bgnp]m|avif|hei[cf]|jp2|jxl|tga)")
# Only these decoders are tried: Pillow hands some others to outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
# Pillow cuts 16-bit colour to 8 bits, and only its decoder's arguments show the true depth.
_DEEP_COLOUR = re.compile(r"'(RGB[AXa]?|LA);16|'RGB', (?!255)\d{3,}\)")


def files(source: Path) -> list[Path]:
    has_images = source.is_dir() and any(map(_is_image, source.glob("*/**/*")))
    return [file for folder in _sets(source) for _, file in _examples(folder)] if has_images else []


def read(paths: list[Path], options: ReadOptions) -> list[RawSplit]:
    parts, sets = [], _sets(*paths)
    others = _folders(sets[0].parent) if paths[0] in sets[0].parents else []
    notes = tuple(("unused_part", folder.name) for folder in others if folder not in sets)
    for folder in sets:
        classes, files = zip(*_examples(folder), strict=True)
        y = LazyArray.of(str(folder), np.array(classes))
        labels.distinct(y)  # refuses too many classes before any pixel is read
        parts.append(
            RawSplit(_read_images(str(folder), files, list(map(str, files))), y, notes=notes)
        )
    return parts


def in_cells(name: str, cells: Numbers, rows: Ints) -> LazyArray:
    """Read a column of image files' bytes, or of Hugging Face's records that hold such bytes."""
    files = [cell["bytes"] if isinstance(cell, dict) else cell for cell in cells]
    return _read_images(name, files, [f"{name}, row {row}" for row in rows])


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


def _read_images(name: str, files: Sequence[Path | bytes], places: list[str]) -> LazyArray:
    """Read images of one size, in colour if any has colour. `places` name them in messages."""
    first = _decode(files[0], places[0])
    check_values(name, len(files) * first.size)
    array = np.empty((len(files), *first.shape), first.dtype)
    for i, file in enumerate(files):
        image = _decode(file, places[i])
        if _size(image) != _size(first):
            raise DataError(
                f"{places[i]} has {_size(image)}, but {places[0]} has {_size(first)}. "
                "Save all images in one size and depth."
            )
        if image.size > array[i].size:  # it is the first in colour
            check_values(name, len(files) * image.size)
            array = array.repeat(3, axis=3)
        array[i] = image
    return LazyArray.of(name, array)


def _decode(file: Path | bytes, name: str) -> Numbers:
    """Return the image as height × width × 1 or 3, upright, and white where it is transparent."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    with reading(name):
        # Given a path, Pillow maps a TIFF file into memory, and scrambles one that is to be turned.
        content = file.read_bytes() if isinstance(file, Path) else file
        try:
            opened = Image.open(io.BytesIO(content), formats=_FORMATS)
        except UnidentifiedImageError:
            raise DataError(
                f"{name} is damaged, or in a form that is not read. Save it as PNG or JPEG."
            ) from None
        decoder_arguments = str([tile[3] for tile in opened.tile])
        if opened.mode.startswith("RGB") and _DEEP_COLOUR.search(decoder_arguments):
            raise DataError(
                f"{name} has 16 bits a channel, which is read only for plain grey images. Save it "
                "with 8 bits, or save the values with numpy.savez."
            )
        image = ImageOps.exif_transpose(opened)
    if image.mode.startswith(("I", "F")):  # more than 8 bits
        return np.atleast_3d(np.asarray(image))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    image = image.convert("RGB")
    red, green, blue = image.split()
    # Grey pictures are often saved in colour, so the values decide.
    return np.atleast_3d(np.asarray(red if red == green == blue else image))


def _size(image: Numbers) -> str:
    return f"{size_text(image.shape[:2])} pixels of {8 * image.itemsize} bits"
