"""This module has a mapping that holds none of its values."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Lazy(Mapping[K, V]):
    """Each look-up calls `load`, so a value is in memory only while it is used."""

    def __init__(self, keys: Iterable[K], load: Callable[[K], V]) -> None:
        self._keys, self._load = dict.fromkeys(keys), load

    def __getitem__(self, key: K) -> V:
        if key not in self._keys:
            raise KeyError(key)
        return self._load(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[K]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def joined(first: Mapping[K, V], second: Mapping[K, V]) -> Lazy[K, V]:
    return Lazy([*first, *second], lambda key: first[key] if key in first else second[key])
