"""This module has the errors that users can fix, and words their messages."""

import errno
from collections.abc import Sequence

from mnistreg import DataError, RuleError
from mnistreg.extras import MissingExtraError


class InputError(Exception):
    """Its message says what is wrong, where, and how to fix it."""


FIXABLE = InputError, DataError, RuleError, MissingExtraError, OSError, MemoryError


def explain(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Memory ran out. Use fewer examples (train_size), features or steps."
    if isinstance(error, OSError):
        fix = "Check the path and its permissions"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            fix = "Free some space"
        elif isinstance(error, PermissionError) and error.filename2:  # Windows locks open files
            fix = "Close any program that has it open, or check its permissions"
        file = error.filename2 or error.filename  # of a rename, the target
        place = f"{file}: " if file else ""
        return f"{place}{error.strerror or error}. {fix}, then run again. Finished runs are kept."
    return str(error)


def some_of(names: Sequence[str], most: int = 5) -> str:
    listed = ", ".join(names[:most])
    return f"{listed}, …" if len(names) > most else listed
