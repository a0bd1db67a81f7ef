"""This module defines the keys of `[problem]`, which experiments and studies inherit."""

from typing import Annotated, Any

from mnistreg.valid import VALID

from .keys import COUNT, POSITIVE, Count, Positive, TomlTable, accepted_by, key


class ProblemTable(TomlTable):
    l2: Annotated[float, accepted_by(VALID["l2"])] | None = key(VALID["l2"].wanted)
    pixel_scale: Positive | None = key(POSITIVE)
    train_size: Count | None = key(COUNT)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


PROBLEM_KEYS = tuple(ProblemTable.model_fields)
