"""This module makes the addresses in a chapter work as they were meant, in every edition."""

import re
from collections.abc import Callable

from ..support.files import digest
from .structure import is_code

OWN_PICTURES = "figures/own/"  # those of notebooks, and those that lie beside a chapter
# The types of picture that browsers show, each with its usual suffix. The first is preferred.
PICTURES = {
    "image/svg+xml": ".svg", "image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif",
    "image/webp": ".webp",
}  # fmt: skip
PICTURE_SUFFIXES = {*PICTURES.values(), ".jpeg"}
CONVERTED = re.compile(r"(?:(?<=\.tif)|(?<=\.tiff))\.png$", re.IGNORECASE)
_SHARED = re.compile(r"(?:\.\.?/)*(?=static/|data/)")  # folders at the top of the site
_ALT = re.compile(r"!\[[^\]]*$")
_NAME = r"(?:[^()<>\"\n]|\([^()\n]*\))+?"  # as "my plot (1).png"
_TITLE = r"(?:\s+\"[^\"]*\"|\s+'[^']*')?"
_ADDRESS = re.compile(
    "|".join(
        [
            rf"(?<!\\)\]\( *<?(?P<inline>{_NAME})>?{_TITLE} *\)",
            rf"^ *\[(?!\^)[^\]\n]+\]: *<?(?P<defined>{_NAME})>?{_TITLE} *$",
            r"\b(?:src|href)=(?P<quote>[\"'])(?P<attribute>.+?)(?P=quote)",
        ]
    ),
    re.MULTILINE,
)


def is_tiff(name: str) -> bool:
    """Browsers show no TIFF, so the site also has a copy, with `.png` added to its name."""
    return name.lower().endswith((".tif", ".tiff"))


def own_picture(content: bytes, suffix: str, files: dict[str, bytes]) -> str:
    """Add a user's picture to the files of a page, and return its address."""
    files[address := f"{OWN_PICTURES}{digest(content)[:12]}{suffix.lower()}"] = content
    return address


def replaced(markdown: str, replacement: Callable[[str, bool], str]) -> str:
    """Replace each address outside code. `replacement` is also told whether it is a picture's."""

    def replace(found: re.Match[str]) -> str:
        if is_code(markdown, found.start()):
            return found[0]
        group = next(name for name in ("inline", "defined", "attribute") if found[name])
        line = markdown.rfind("\n", 0, found.start()) + 1
        is_picture = found[0].startswith("src") or _ALT.search(markdown, line, found.start())
        start, end = (place - found.start() for place in found.span(group))
        return found[0][:start] + replacement(found[group], bool(is_picture)) + found[0][end:]

    return _ADDRESS.sub(replace, markdown)


def fixed(address: str, is_picture: bool, root: str) -> str:
    """Turn `static/my plot.png` into `../static/my%20plot.png`, if `root` is `../`."""
    if shared := _SHARED.match(address):
        address = root + address[shared.end() :]
        if is_picture and is_tiff(address):
            address += ".png"
    elif not re.search(r"\.[a-zA-Z]{2,4}$", address):  # perhaps no address at all
        return address
    return address.replace(" ", "%20")
