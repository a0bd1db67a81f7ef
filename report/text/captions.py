"""This module numbers figures and tables, gives them captions, and resolves references."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from ..config.planning import slug
from ..support.errors import InputError
from ..wording import formats
from ..wording.checks import Place
from ..wording.words import Words

# These placeholders are made of control characters, which users' text never keeps.
_REFERENCE = re.compile("\x02([\\w-]+)\x03")
_POINTER = re.compile("\x04([\\w-]+)\x03")
_LABEL = re.compile("\x05([\\w-]+)\x03")  # of a caption


def pointer_to(anchor: str) -> Markup:
    """Return a placeholder for a reference in brackets. It vanishes if its heading is missing."""
    return Markup(f"\x04{anchor}\x03")


class Captions:
    def __init__(self, words: Words, of_report: Mapping[str, str] | None = None) -> None:
        """Slides number nothing. They are given the labels of the report, to refer to."""
        self._words, self._is_numbered = words, of_report is None
        self._targets: dict[str, str] = {}  # by anchor, that of the figure or table that it is in
        self._references: dict[str, tuple[str, Place]] = {}
        self.labels = dict(of_report or {})  # by anchor

    def anchor(self, kind: str, name: str) -> str:
        """Return the anchor for a new figure or table."""
        anchor = f"{kind}-{slug(name)}"
        if anchor in self._targets:  # shown again; references go to the first
            anchor += f"--{len(self._targets)}"
        self._targets[anchor] = anchor
        return anchor

    def number(self, markdown: str) -> str:
        """Number the captions of the whole text, in the order in which they stand."""
        counts = Counter[str]()

        def label(match: re.Match[str]) -> str:
            counts[kind := match[1].partition("-")[0]] += 1
            text = self._words.text("page", kind, number=counts[kind])
            return formats.in_markdown(self.labels.setdefault(match[1], text))

        numbered = _LABEL.sub(label, markdown)
        shown = {name: target for name, target in self._targets.items() if target in self.labels}
        self.labels = {name: self.labels[target] for name, target in shown.items()} | self.labels
        return numbered

    def figure(self, anchor: str, body: str, caption: str, also: Iterable[str] = ()) -> Markup:
        aliases, text = self._aliases(anchor, also), self._caption(anchor, caption)
        return Markup(f'\n<figure id="{anchor}">{aliases}\n{body}\n{text}\n</figure>\n\n')

    def table(
        self, anchor: str, markdown: str, caption: str, columns: Sequence[str], also: Iterable[str]
    ) -> Markup:
        """Frame a table. As it scrolls, the runs' names stay in view, or else the first column."""
        kind = "scroll names-second" if "name" in columns[1:2] else "scroll"
        aliases, text = self._aliases(anchor, also), self._caption(anchor, caption)
        return Markup(
            f'\n<figure id="{anchor}">{aliases}\n{text}\n'
            f'<div class="{kind}" tabindex="0">\n\n{markdown}\n\n</div>\n</figure>\n\n'
        )

    def refer(self, name: str, place: Place) -> Markup:
        """Return a placeholder for a reference. It is resolved last, so it may point ahead."""
        kind, _, rest = name.partition(":")
        if kind not in ("figure", "table", "chapter") or not rest:
            raise ValueError(
                f'ref wants "figure:NAME", "table:NAME" or "chapter:NAME", not {name!r}'
            )
        anchor = f"{kind}-{slug(rest)}"
        self._references.setdefault(anchor, (name, place))
        return Markup(f"\x02{anchor}\x03")

    def has(self, name: str) -> bool:
        """Tell whether "figure:NAME" or "table:NAME" has been shown so far."""
        kind, _, rest = name.partition(":")
        return f"{kind}-{slug(rest)}" in self._targets

    def resolve(self, markdown: str, *, linked: bool) -> str:
        """Put its label in the place of each reference."""

        def label(match: re.Match[str]) -> str:
            if (anchor := match[1]) not in self.labels:
                name, place = self._references[anchor]
                if name in ("figure:samples", "figure:mistakes"):  # `show_examples` decides
                    return self._words.markdown("phrases", "private_figure")
                cause = f"the report has no {name!r} to refer to."
                if note := self._words.checks.outdated(place, cause, formats.in_markdown):
                    return note
                raise InputError(f"{place}: {cause}")
            text = formats.in_markdown(self.labels[anchor])
            return f"[{text}](#{anchor})" if linked else str(text)

        def pointer(match: re.Match[str]) -> str:
            if match[1] not in self.labels:
                return ""
            return self._words.markdown("phrases", "see", label=Markup(label(match)))

        return _REFERENCE.sub(label, _POINTER.sub(pointer, markdown))

    def _aliases(self, anchor: str, names: Iterable[str]) -> str:
        """Make references to these names lead to that anchor too, unless the names are taken."""
        kind = anchor.partition("-")[0]
        others = dict.fromkeys(f"{kind}-{slug(name)}" for name in names)
        free = [other for other in others if other not in self._targets]
        self._targets |= dict.fromkeys(free, anchor)
        return "".join(f'<a id="{other}"></a>' for other in free)

    def _caption(self, anchor: str, caption: str) -> str:
        text = caption.strip()
        if self._is_numbered:
            head = self._words.markdown("page", "caption", label=Markup(f"\x05{anchor}\x03"))
            text = f"<b>{head}</b> {text}"
        else:
            self.labels.setdefault(anchor, self._words["page"][f"this_{anchor.partition('-')[0]}"])
        return f"<figcaption>\n\n{text}\n\n</figcaption>"
