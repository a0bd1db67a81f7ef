"""What tests need beside Python's packages. CI sets MNISTREG_NO_SKIPS, and must have it all."""

import os
import shutil

import pytest

from report.site.pdf import typesetter
from report.support.errors import InputError


def missing(what):
    stop = pytest.fail if os.environ.get("MNISTREG_NO_SKIPS") else pytest.skip
    stop(f"needs {what}")


def program(*names):
    """The first of these that is on PATH."""
    return next(filter(None, map(shutil.which, names)), None) or missing(f"{names[-1]} on PATH")


def need_a_chinese_font():
    try:
        typesetter.letters_without_font("目录")
    except InputError:
        missing("a Chinese font")
