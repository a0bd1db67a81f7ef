"""This module converts users' pictures to a form that browsers and Typst both show."""

import io

import numpy as np
from PIL import Image, ImageOps


class NoPictureError(Exception):
    """Its message says why a picture cannot be shown, and how to fix that."""


def opened(content: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(content))
        image.load()
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise NoPictureError("it cannot be read. Save it as PNG, JPEG or SVG.") from None
    return image


def as_png(image: Image.Image) -> bytes:
    """Return a picture as PNG. Greys of more than 8 bits are scaled, as Pillow would clip them."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        greys = np.nan_to_num(np.asarray(image, dtype=float))
        white = 2**16 - 1 if image.mode.startswith("I;16") else max(1, greys.max())
        black = min(0, greys.min())
        image = Image.fromarray(np.rint(255 * (greys - black) / (white - black)).astype(np.uint8))
    png = io.BytesIO()
    image.convert("RGBA").save(png, "PNG")
    return png.getvalue()
