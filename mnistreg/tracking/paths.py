"""The distance along runs that are not tracked, at some of their steps."""

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.methods.packs import Pack
from mnistreg.methods.updates import OVERFLOW


def distance_paths(pack: Pack, marks: Ints, reference: Floats) -> Floats:
    """[run, mark]. A run that blows up has NaN from there on. Once all have, they are stopped."""
    paths = np.full((len(pack.runs), len(marks)), np.nan)
    is_sound = np.full(len(paths), True)
    with np.errstate(all="ignore"):
        for place, mark in enumerate(marks.tolist()):
            distances = np.sqrt(np.sum((pack.thetas(mark) - reference) ** 2, axis=(1, 2)))
            is_sound &= distances < OVERFLOW
            if not is_sound.any():
                break
            paths[is_sound, place] = distances[is_sound]
    return paths
