"""This module gathers the files that a PDF embeds. It fetches nothing."""

import posixpath
import re
from collections.abc import Mapping
from urllib.parse import unquote
from urllib.request import urlopen

from PIL import ImageOps

from ...support.project import Templates
from ...text.addresses import CONVERTED
from .. import pixels
from ..pixels import NoPictureError
from .typesetter import Typesetter

_NAMESPACES = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink"}


class Pictures:
    """Each method adds a picture, and returns the name of its file as Typst source."""

    def __init__(
        self,
        typesetter: Typesetter,
        figures: Mapping[str, bytes],
        templates: Templates,
        folder: str,
    ) -> None:
        """Take the `figures` by their paths from the page, and the page's `folder`."""
        self._typesetter, self._figures = typesetter, figures
        self._templates, self._folder = templates, folder

    def sheet(self, path: str) -> str:
        """Add one of the report's figures. Its words take the fonts that `page.typ` gives them."""
        return self._svg(re.sub(rb'font-family="[^"]*"', b'font-family="serif"', self._file(path)))

    def drawing(self, svg: str) -> str:
        """Add an <svg> element, which in HTML need not name its namespaces."""
        for attribute, namespace in _NAMESPACES.items():
            if f"{attribute}=" not in svg.partition(">")[0]:
                svg = svg.replace("<svg", f'<svg {attribute}="{namespace}"', 1)
        return self._svg(svg.replace("&nbsp;", "\xa0").encode())

    def linked(self, address: str) -> tuple[str, int | None]:
        """Add a picture, and also return its width in pixels. As in a browser, dpi are ignored."""
        if address.startswith("data:"):
            content, is_svg = _inside(address), address.startswith("data:image/svg")
        else:
            path = unquote(address.partition("#")[0].partition("?")[0])
            content, is_svg = self._file(path), path.lower().endswith(".svg")
        return (self._svg(content), None) if is_svg else self._pixels(content)

    def _file(self, path: str) -> bytes:
        if path in self._figures:
            return self._figures[path]
        name = posixpath.normpath(posixpath.join(self._folder, path))
        if name.startswith("static/"):
            original = CONVERTED.sub("", name)  # of a TIFF's copy, which only the site has
            if found := self._templates.find(name) or self._templates.find(original):
                return found.read_bytes()
        raise NoPictureError("it is not in templates/static/. Put it there, and write static/NAME.")

    def _svg(self, content: bytes) -> str:
        if b"<foreignObject" in content and b"<switch" not in content:  # a switch has a stand-in
            raise NoPictureError("it holds HTML, which only a browser draws. Save it as PNG.")
        return self._typesetter.add(content, "svg")

    def _pixels(self, content: bytes) -> tuple[str, int]:
        image = pixels.opened(content)
        suffix = "jpg" if image.format in ("JPEG", "MPO") else "png"  # phones save the second
        if image.format not in ("PNG", "JPEG", "MPO"):
            content = pixels.as_png(image)
        return self._typesetter.add(content, suffix), ImageOps.exif_transpose(image).width


def _inside(address: str) -> bytes:
    """Return the content of a `data:` address."""
    try:
        with urlopen(address) as given:
            return bytes(given.read())
    except (OSError, ValueError):
        raise NoPictureError("its address is damaged.") from None
