"""Faults that a test can bring about."""

import errno
import itertools
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def full_disk(operation, after):
    """`Path.write_bytes` or `Path.replace` fails after so many calls. A write gets half way."""
    calls, real = itertools.count(), getattr(Path, operation)

    def failing(path, argument):
        if next(calls) < after:
            return real(path, argument)
        if operation == "write_bytes":
            real(path, argument[: len(argument) // 2])
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, operation, failing)
        yield
