"""Which lines share a cell of a figure of runs, and what that cell is called."""

from mnistreg.method_traits import METHODS

from ..tables import RunRow
from ..wording.words import Words
from .request import MOST_CELLS, Request
from .styles import StyledGroup

_MOST_IN_A_CELL = 4  # lines
_ABOUT_NOISE = "avoid", "leave", "damp", "cancel", "unknown"


def cell_members(
    words: Words, request: Request, shown: list[StyledGroup]
) -> list[tuple[str, list[StyledGroup]]]:
    """For each cell, its title and the groups that share its axes."""
    if not request.each:
        return [("", shown)]
    if request.each == "group":
        cells = [(called(words, group), [group]) for group in shown]
    else:
        by_title = _by_noise(words, shown) if request.each == "noise" else _by_size(words, shown)
        cells = [cell for title, members in by_title.items() for cell in _split(title, members)]
    if len(cells) > MOST_CELLS:
        raise ValueError(
            f"with each or zoom, a figure has {MOST_CELLS} cells at most, not {len(cells)}"
        )
    return cells


def _split(title: str, members: list[StyledGroup]) -> list[tuple[str, list[StyledGroup]]]:
    parts = [members[n : n + _MOST_IN_A_CELL] for n in range(0, len(members), _MOST_IN_A_CELL)]
    return [
        (f"{title} ({number}/{len(parts)})" if len(parts) > 1 else title, part)
        for number, part in enumerate(parts, 1)
    ]


def about_noise(run: RunRow) -> str:
    """What it does about the noise of its batches."""
    if run.full_batch:
        return "avoid"
    if run.method not in METHODS:
        return "unknown"
    if METHODS[run.method].cancels_noise:
        return "cancel"
    averages = "average_from" in METHODS[run.method].options
    return "damp" if averages or run.grows or run.schedule != "constant" else "leave"


def called(words: Words, group: StyledGroup) -> str:
    diverged = sum(run.status == "diverged" for run in group.runs)
    if not diverged:
        return group.name
    key = "all_diverged" if diverged == len(group.runs) else "some_diverged"
    return words.text("legends", key, name=group.name, count=diverged, of=len(group.runs))


def _by_noise(words: Words, shown: list[StyledGroup]) -> dict[str, list[StyledGroup]]:
    """What is too much for one cell is also split by batch size."""
    found = {}
    for kind in _ABOUT_NOISE:
        title = words.text("noise", kind)
        members = [group for group in shown if about_noise(group.runs[0]) == kind]
        if len(members) <= _MOST_IN_A_CELL or len(sizes := _by_size(words, members)) == 1:
            found[title] = members
        else:
            separator = words["names"]["separator"]
            found |= {title + separator + size: part for size, part in sizes.items()}
    return found


def _by_size(words: Words, shown: list[StyledGroup]) -> dict[str, list[StyledGroup]]:
    found: dict[str, list[StyledGroup]] = {}
    for group in shown:
        run = group.runs[0]
        title = words.text(
            "names", "full" if run.full_batch else "batch_size", value=run.batch_size
        )
        if not run.has_one_batch_size:
            final = int(run.final_batch_size)
            title = words.text("names", "batch_sizes", first=run.batch_size, final=final)
        found.setdefault(title, []).append(group)
    return found
