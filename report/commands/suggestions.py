"""This module chooses the settings that `init --data` writes, and where the data is kept."""

import filecmp
import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import mnistreg
from mnistreg import DataError, Dataset
from mnistreg.data.errors import in_toml
from mnistreg.settings import DEFAULT_L2

from ..config import data as data_config
from ..config.data import Data
from ..config.keys import listed
from ..config.overrides import Override
from ..config.reading import validated
from ..config.schema import Config
from ..support import terminal
from ..support.errors import InputError
from ..support.project import HOME
from ..wording.data_description import describe
from .publish import MAX_BYTES

_STEPS = 500  # at least, in a run
_EPOCHS, _EXAMPLES = 50, 20_000  # a run has at least the less of these two
_MOST_STEPS, _MOST_COSTLY_STEPS = 200_000, 20_000  # of an epoch; the second is for large data
_FEWEST_FULL_STEPS = 20
_WORK = 8e10  # multiplications in a run of full batches
_SHARES = 0.1, 0.05  # of those epochs: for a main run of other batches, and for a method's run
_CANCELLING = 2  # times as many for the methods that cancel noise, which pay off only later
_METHOD_EPOCHS, _METHOD_EXAMPLES = 200, 2_000_000
_GROWTH = 8  # of a batch that grows, over the run
_LBFGS_STEPS = 200

_TABLES = """
# What is minimised, in every experiment and study. To try another: report --set problem.l2=0.1
[problem]
l2 = {l2:g}

# Lists make a grid, as in batch_size = [8, 32]. A step size of "auto" is the power of two with
# which the run ends at the lowest training loss.
[experiments.main]
title = {{ en = "The main runs", zh = "主要实验" }}
step_size = "auto"
runs = [
{runs}
]

# What it takes to arrive at the optimum.
[experiments.arrival]
title = {{ en = "Methods", zh = "方法比较" }}
step_size = "auto"
epochs = {epochs}
batch_size = {batch}
runs = [
  {{ method = ["sgd", "momentum"], batch_size = "full", epochs = {full_epochs} }},
  {{ method = "lbfgs", batch_size = "full", epochs = {lbfgs_epochs} }},
  {{ schedule = ["constant", "linear"] }},
{growing}\
  {{ method = ["averaged", "adam"] }},
  {{ method = ["svrg", "saga"]{cancelling_epochs} }},
]

# Every batch size gets the same epochs, and its own best step size.
[studies.equal_work]
{listed}
# The same search for other budgets and methods. For just one: advise --epochs 5
[studies.advice]
epochs = {budgets}
method = ["sgd", "momentum"]

# The same search with the sharpest curvature flattened, which should let the batch grow.
[studies.flattening]

# The first experiment under more seeds, so that its settings can be told apart.
[studies.comparison]

# The fewest steps to a target accuracy, with the step size tuned for each batch size.
[studies.scaling]
batch_sizes = {sizes}
{fewer_seeds}
# The distance at which SGD with a constant step settles, predicted and measured.
[studies.noise_floor]
"""


class Placement(NamedTuple):
    keys: dict[str, Any]  # the paths, as the settings name them
    copies: dict[Path, Path]  # by its path from the folder, the original of each copy to be made
    inside: list[Path]  # the data that lies in the folder already, by its path from there


def place(folder: Path, given: Data) -> Placement:
    """Plan where the source goes, with any labels and test set."""
    found = data_config.paths(Path(), given)
    if found["source"] == "mnist":  # every installation has it
        return Placement({}, {}, [])
    folder = folder.resolve()
    paths = {key: [*map(_absolute, listed(its))] for key, its in found.items()}
    files = [_absolute(file) for file in mnistreg.data.files(**found)]
    every = [*chain(*paths.values()), *files]

    def keys(name: Callable[[Path], str]) -> dict[str, Any]:
        return {key: [*map(name, its)] if its[1:] else name(*its) for key, its in paths.items()}

    within = {path for path in every if folder in path.parents}
    inside = sorted(path.relative_to(folder) for path in within if not within & {*path.parents})
    unmoved = Placement(keys(partial(_seen_from, folder)), {}, inside)
    if all(path.resolve().is_relative_to(folder) for path in every):
        return unmoved
    if (size := sum(file.stat().st_size for file in files)) > MAX_BYTES:
        terminal.say(f"The data has {size / 2**20:,.0f} MB, so the report reads it where it is.")
        return unmoved

    copy_of = dict(zip(every, below_data(every), strict=True))
    for file in files:
        if (target := folder / copy_of[file]).exists() and not filecmp.cmp(file, target, False):
            raise InputError(
                f"{target} is there already and differs from {file}, and init overwrites "
                "nothing. Move it away, or choose another folder."
            )
    copies = {copy_of[file]: file for file in files}
    return Placement(keys(lambda path: copy_of[path].as_posix()), copies, inside)


def below_data(paths: Sequence[PurePath]) -> list[Path]:
    """Return where each is copied to. They keep their layout, and each drive gets a folder."""
    tops: dict[str, PurePath] = {}  # by drive
    for path in paths:
        top = tops.get(path.drive.lower(), path.parent)
        tops[path.drive.lower()] = next(one for one in (top, *top.parents) if one in path.parents)
    drives = {drive: str(number) if len(tops) > 1 else "" for number, drive in enumerate(tops, 1)}
    return [
        Path("data", drives[path.drive.lower()], *path.relative_to(tops[path.drive.lower()]).parts)
        for path in paths
    ]


def _absolute(path: Path) -> Path:
    """Return the absolute path. A link keeps its own name."""
    return Path(os.path.normpath(path.parent.resolve() / path.name))


def _seen_from(folder: Path, path: Path) -> str:
    """Return a relative path for data in the folder or beside it, so both can move together."""
    if not path.is_relative_to(folder.parent):
        return path.as_posix()
    relative = Path(os.path.relpath(path, folder)).as_posix()
    return "./mnist" if relative == "mnist" else relative


def settings_for(
    folder: Path, source: Path, label_column: str | None, overrides: Sequence[Override]
) -> tuple[str, Dataset, Placement]:
    """Return the text of `report.toml` in `folder`, the data, and where that is to be kept.

    The `overrides` are keys of `[data]`.
    """
    keys: dict[str, Any] = {"source": str(source)}
    for override in overrides:
        override.apply({"data": keys})
    if label_column is not None:
        keys["label_column"] = Override(("data", "label_column"), label_column).value
    data = _understand(keys)
    terminal.say(describe(data))
    for doubt in data.doubts:
        terminal.complain(doubt.message)

    label = dict(data.notes).get("label_column", "0")
    if not label.isdecimal():
        keys.setdefault("label_column", label)
    if not data.image_shape and "standardise" not in keys:
        keys["standardise"] = True
        terminal.say("These are no images, so the features will be standardised.")
    placed = place(folder, Data.model_validate(keys))
    keys |= placed.keys
    shipped = (HOME / "report.toml").read_text(encoding="utf-8")
    lines = [f"{key} = {in_toml(value)}" for key, value in keys.items()]
    text = "\n".join([shipped.partition("\n[data]")[0], "[data]", *lines, _tables(data)])
    return text, data, placed


def _understand(keys: dict[str, Any]) -> Dataset:
    """Read the data as a build will. A number that is a column's name becomes that name."""
    if isinstance(label := keys.get("label_column"), int):
        with suppress(InputError):
            data = _load(keys | {"label_column": str(label)})
            keys["label_column"] = str(label)
            return data
    return _load(keys)


def _load(keys: Mapping[str, Any]) -> Dataset:
    config, mistakes = validated({"data": keys}, Config)
    if config is None:
        raise InputError("\n".join(f"--set: {mistake}" for mistake in mistakes))
    try:
        return data_config.load(Path(), config.data)
    except DataError as error:
        raise InputError(_with_flags(str(error))) from None


def _with_flags(message: str) -> str:
    """Reword a reader's message for `init`, where there is no `[data]` to edit yet."""
    message = message.replace("label_column under [data]", "--label-column")
    message = message.replace("Set labels under [data] to", "Add --set labels=FILE to name")
    message = message.replace("source under [data]", "--data")
    if "[data]" in message:
        message += (
            "\nTo init, give a key of [data] as in --set missing=fill --set drop_columns=a,b "
            "--set rename_labels.old=new."
        )
    return message


def _tables(data: Dataset) -> str:
    n = len(data.train_y)
    affordable = _round(_WORK / (n * data.n_features * data.n_classes))  # epochs
    full_epochs = min(_STEPS, affordable)
    largest = min(n / 3, _SHARES[0] * affordable * n / _STEPS)
    is_large = full_epochs < _STEPS
    smallest = n / (_MOST_COSTLY_STEPS if is_large else _MOST_STEPS)
    powers = _powers(10 if n >= 2000 else 4, max(largest, 10 * smallest))
    sizes = [size for size in powers if size >= smallest]
    fewest_epochs = min(_EPOCHS, _round(_EXAMPLES / n))
    runs = [(str(size), max(fewest_epochs, _round(_STEPS * size / n))) for size in sizes]
    runs.append(('"full"', min(_STEPS, max(_FEWEST_FULL_STEPS, _round(affordable / 2)))))
    wanted = min(_METHOD_EPOCHS, _round(_METHOD_EXAMPLES / n))
    method_epochs = min(wanted, _round(_SHARES[1] * affordable))
    longer = min(wanted, _CANCELLING * method_epochs)
    batch = max(10, _round(n / 1000)) if n >= 50 else 1
    tried = [*_powers(8, n / 8)[-2:], "full"]
    return _TABLES.format(
        # About 1/n, as is usual; a small table would otherwise be learnt by heart.
        l2=max(DEFAULT_L2, 10.0 ** -round(math.log10(n))),
        runs="\n".join(f"  {{ batch_size = {size}, epochs = {epochs} }}," for size, epochs in runs),
        epochs=method_epochs,
        cancelling_epochs=f", epochs = {longer}" if longer > method_epochs else "",
        batch=batch,
        growing=f"  {{ final_batch_size = {min(_GROWTH * batch, n)} }},\n"
        if method_epochs > 1
        else "",
        lbfgs_epochs=min(full_epochs, _LBFGS_STEPS),
        full_epochs=full_epochs,
        listed=f"batch_sizes = {in_toml(tried)}\n" if is_large else "",
        budgets=[1, 3, 10] if is_large else [1, 3, 10, 30],
        sizes=in_toml([*_powers(4 if n >= 500 else 2, largest), "full"]),
        fewer_seeds="seeds = 2\n" if is_large else "",
    )


def _powers(base: int, largest: float) -> list[int]:
    return [base**power for power in range(64) if base**power <= largest] or [1]


def _round(value: float) -> int:
    """Round up to 1, 2, 5, 10, 20 and so on."""
    power = 10 ** max(0, math.floor(math.log10(value)))
    return int(min(digit * power for digit in (1, 2, 5, 10) if digit * power >= value))
