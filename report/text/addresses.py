"""This module makes the addresses in a chapter work as they were meant, in every edition."""

import re

from . import markup

_SHARED = re.compile(r"(?:\.\.?/)*(?=static/|data/)")  # folders at the top of the site
CONVERTED = re.compile(r"(?:(?<=\.tif)|(?<=\.tiff))\.png$", re.IGNORECASE)
_ALT = re.compile(r"!\[[^\]]*$")
_NAME = r"(?:[^()<>\"\n]|\([^()\n]*\))+?"  # as "my plot (1).png"
_TITLE = r"(?:\s+\"[^\"]*\"|\s+'[^']*')?"
_CODE_OR_ADDRESS = re.compile(
    "|".join(
        [
            r"(?P<ticks>`+).+?(?P=ticks)",
            rf"(?<!\\)\]\( *<?(?P<inline>{_NAME})>?{_TITLE} *\)",
            rf"^ *\[(?!\^)[^\]]+\]: *<?(?P<defined>{_NAME})>?{_TITLE} *$",
            r"\b(?:src|href)=(?P<quote>[\"'])(?P<attribute>.+?)(?P=quote)",
        ]
    )
)


def is_tiff(name: str) -> bool:
    """Browsers show no TIFF, so the site also has a copy, with `.png` added to its name."""
    return name.lower().endswith((".tif", ".tiff"))


def fix(markdown: str, root: str) -> str:
    """Turn `static/my plot.png` into `../static/my%20plot.png`, if `root` is `../`."""

    def fixed(found: re.Match[str]) -> str:
        if found["ticks"]:
            return found[0]
        group = next(name for name in ("inline", "defined", "attribute") if found[name])
        address = found[group]
        if shared := _SHARED.match(address):
            address = root + address[shared.end() :]
            is_picture = found[0].startswith("src") or _ALT.search(found.string, 0, found.start())
            if is_picture and is_tiff(address):
                address += ".png"
        elif not re.search(r"\.[a-zA-Z]{2,4}$", address):  # perhaps no address at all
            return found[0]
        start, end = (place - found.start() for place in found.span(group))
        return found[0][:start] + address.replace(" ", "%20") + found[0][end:]

    verbatim = markup.code_lines(markup.blocks(markdown))
    return "\n".join(
        line if place in verbatim else _CODE_OR_ADDRESS.sub(fixed, line)
        for place, line in enumerate(markdown.split("\n"))
    )
