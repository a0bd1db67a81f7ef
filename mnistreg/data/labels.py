"""This module turns labels, as the user wrote them, into class names and indices."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from difflib import get_close_matches

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data import cells
from mnistreg.data.cells import as_text, is_number
from mnistreg.data.errors import MAX_VALUES, DataError, in_toml, listing, quoted, size_text
from mnistreg.data.readers import LazyArray, RawSplit

MAX_CLASSES = 1_000
_TYPESET = str.maketrans("–—−‘’“”", "---''\"\"")


def encode(
    parts: Sequence[RawSplit], renames: Mapping[str, str]
) -> tuple[list[Ints], tuple[str, ...]]:
    """Return each set's labels as indices, and the class names of the training set."""
    train = parts[0]
    written = [distinct(part.y, part.label_hint) for part in parts]
    spellings = train.dropped_labels.union(*(texts for texts, _ in written))
    if absent := renames.keys() - spellings - set(map(whole_number, spellings)):
        raise DataError(
            f"rename_labels under [data] names {listing(map(quoted, sorted(absent)))}, but "
            f"{train.y.name} has {listing(map(quoted, sorted(spellings)), 62)}. Correct it."
        )
    if "" in renames.values() and not train.label_hint:  # every table has a hint
        raise DataError(
            'Renaming to "" leaves out rows only of a table. Remove them from the data.'
        )
    columns = [
        (_checked_names(part, [renamed(text, renames) for text in texts], codes), codes)
        for part, (texts, codes) in zip(parts, written, strict=True)
    ]
    every = {text for texts, _ in columns for text in texts}
    unsigned = {f"+{text}": text for text in every if is_number(text)}  # "+1" joins a class "1"
    columns = [([unsigned.get(text, text) for text in texts], codes) for texts, codes in columns]
    names = sorted(set(columns[0][0]), key=lambda name: (name.casefold().strip("'"), name))
    if all(map(is_number, names)):
        names.sort(key=Decimal)
    if len(names) < 2:
        raise DataError(
            f"{train.y.name} has only one class: every label is {quoted(names[0])}. "
            f"Give examples of two classes or more.{train.label_hint}"
        )
    index = {name: i for i, name in enumerate(names)}
    encoded = []
    for part, (texts, codes) in zip(parts, columns, strict=True):
        labels = np.array([index.get(text, -1) for text in texts], np.int64)[codes]
        if labels.min() < 0:
            row, alike = int(labels.argmin()), {_comparable(name): name for name in names}
            unknown = sorted({*texts} - {*names})[:62]
            respelt = {text: alike.get(_comparable(text), "…") for text in unknown}
            raise DataError(
                f"{part.y.place(row)} has the class {quoted(texts[codes[row]])}, which the "
                f"training set lacks: {train.y.name} has {listing(map(quoted, names))}. "
                f"If it is only spelt otherwise, set rename_labels = {in_toml(respelt)} "
                "under [data]. If not, add training examples of it, or remove its test examples."
            )
        encoded.append(labels)
    return encoded, tuple(names)


def renamed(label: str, renames: Mapping[str, str]) -> str:
    """Apply the `rename_labels` setting to one label."""
    return renames.get(label, renames.get(whole_number(label), label))


def whole_number(text: str) -> str:
    """Return 3 for 3.0, 3.000e+00 or +3, and any other text as it is."""
    is_whole = is_number(text) and Decimal(text) == Decimal(text).to_integral()
    return str(int(Decimal(text))) if is_whole and re.search(r"[+.]", text) else text


def declared_names(parts: Sequence[RawSplit], found: Sequence[str]) -> list[str] | None:
    """Return the names that the files declare for the labels found, if each has its own."""
    if len({tuple(part.class_names) for part in parts} - {()}) > 1:
        raise DataError(
            f"{parts[1].y.name} declares other classes than the source. Save both alike."
        )
    declared = {str(code): as_text(name) for code, name in enumerate(parts[0].class_names)}
    names = [declared[label] for label in found if declared.get(label)]
    return names if len({*names}) == len(found) else None


def name_classes(source: str, found: tuple[str, ...], names: Sequence[str]) -> tuple[str, ...]:
    """Return the `class_names` setting, after checking it against the classes found."""
    names = tuple(map(str, names))
    is_one_each = len(names) == len({name for name in names if name.strip()}) == len(found)
    changed = (new for old, new in zip(found, names, strict=False) if new != old)
    if not is_one_each or any(new in found and not is_number(new) for new in changed):
        raise DataError(
            f"class_names under [data] has {len(names)} names. Give one to each of the "
            f"{len(found)} classes of {source}, in the order {listing(map(quoted, found), 62)}. "
            "None may be empty, repeated or the label of another class."
        )
    return names


def variants(counts: Counter[str]) -> dict[str, str]:
    """Map each word that is another spelling of a commoner word to that word."""
    found, commoner = {}, dict[str | Decimal, str]()
    for word, count in counts.most_common():
        meant = commoner.setdefault(_comparable(word), word)
        # Letters have both "a" and "A", genotypes "AA" and "Aa", and versions 1.1 and 1.10.
        may_differ = len(word) <= 2 or is_number(word)
        if meant != word and (not may_differ or 4 * count <= counts[meant]):
            found[word] = meant
    return found


def refuse_typos(part: RawSplit, names: Sequence[str], y: Ints, renames: Mapping[str, str]) -> None:
    """Refuse the classes that are probably a typo for another, a gap, or a row of totals."""
    counts = Counter(dict(zip(names, np.bincount(y).tolist(), strict=True)))
    common = [name for name in names if counts[name] >= 5]
    fractions = [name for name in names if is_number(name) and float(name) % 1]
    meant = variants(counts)
    for name, count in counts.items():
        is_gap = name.lower() in cells.MISSING_WORD and not part.declares_labels
        is_total = cells.TOTAL.fullmatch(name) and (count == 1 or re.match("(?i)sub|小", name))
        is_mean = count == 1 and fractions == [name]
        if (is_gap or is_total or is_mean) and 2 * count < max(counts.values()):
            meant[name] = ""
        elif count == 1 and name not in meant and not re.search(r"\d", name):
            similar = get_close_matches(name, common, cutoff=0.75)
            if similar := similar or [other for other in common if other in name and other[2:]]:
                meant[name] = similar[0]
    if not (fixes := {name: meant[name] for name in meant if name not in renames.values()}):
        return
    lines = [
        f"{part.y.place(int(np.argmax(y == names.index(name))))} has the label "
        f"{quoted(name)} ({counts[name]:,} of the rows), which looks like "
        + (f"a typo for {quoted(other)}." if other else "a gap or a summary, and no class.")
        for name, other in fixes.items()
    ]
    raise DataError(
        "\n".join(lines[:20])
        + f"\nUnder [data], set rename_labels = {in_toml({**renames, **fixes})}"
        '. In a table, "" leaves a row out. To keep a label as a class, rename it to itself.'
        + part.label_hint
    )


def plain_spelling(word: str) -> str:
    """Return a word without differences of case, dashes, quotes or a final full stop."""
    return unicodedata.normalize("NFKC", word).translate(_TYPESET).casefold().rstrip(".。")


def _comparable(word: str) -> str | Decimal:
    plain = plain_spelling(word)
    return Decimal(plain) if is_number(plain) else plain


def distinct(labels: LazyArray, hint: str = "") -> tuple[list[str], Ints]:
    """Return the different labels as text, and each example's index into them."""
    values, codes = np.unique(from_one_hot(labels), return_inverse=True)
    if len(values) > MAX_CLASSES:
        raise DataError(
            f"{labels.name} has {len(values):,} different labels, and the limit is "
            f"{MAX_CLASSES:,} classes. Merge or remove classes.{hint}"
        )
    return [as_text(v.decode() if isinstance(v, bytes) else str(v)) for v in values], codes


def _checked_names(part: RawSplit, texts: list[str], codes: Ints) -> list[str]:
    """Return the labels as class names. Refuse a missing one, or a stray word among numbers."""
    words = {text for text in texts if not is_number(text)}
    # "NA" can be a class among words or codes such as "01", but not among plain numbers.
    numeric = len(words) <= 1 and not any(re.match(r"0\d", text) for text in texts)
    numeric &= not (part.declares_labels and words <= {"NA", "N/A"})
    counts = np.bincount(codes)
    for i, text in enumerate(texts):
        is_gap = text.lower() in (cells.MISSING_OR_INFINITE if numeric else cells.MISSING_LABEL)
        if is_gap or (numeric and text in words and counts[i] == 1 and counts.max() > 2):
            raise DataError(
                f"{part.y.place(int(np.argmax(codes == i)))} has no label that is a class: it has "
                f"{quoted(text) if text else 'an empty cell'}. Correct or remove the row, or set "
                'rename_labels under [data]. In a table, missing = "drop" leaves out the rows with '
                f"a gap.{part.label_hint}"
            )
    # Programs that store whole numbers as floats write 3 as 3.0 or 3.000e+00.
    if not words and all(whole_number(text).lstrip("-").isdigit() for text in texts):
        return [whole_number(text) if re.search(r"\.|e\+", text) else text for text in texts]
    return texts


def from_one_hot(labels: LazyArray) -> Numbers:
    """Return one label an example, from an array of shape N, N×1 or, if one-hot, N×classes."""
    count, *rest = labels.shape
    if all(size == 1 for size in rest):
        return labels.read().reshape(count)
    where = labels.name
    if len(rest) == 1 and 0 < rest[0] <= min(MAX_CLASSES, MAX_VALUES // count):
        array = labels.read()
        one_hot = (np.count_nonzero(array, axis=1) == 1) & (array == 1).any(axis=1)
        if one_hot.all():
            return np.asarray(array.argmax(axis=1))
        where = labels.place(int(one_hot.argmin()))
    raise DataError(
        f"{where} has several labels for one example, or none: the labels have the shape "
        f"{size_text(labels.shape)} and are not one-hot. Save exactly one label for each example."
    )
