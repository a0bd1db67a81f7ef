"""This module holds the readers' errors and limits, and helps to word their messages."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mnistreg.extras import MissingExtraError

MAX_VALUES = 2_000_000_000
DOWNLOAD_AGAIN = "Download or save it again."


class DataError(ValueError):
    """The data cannot be used. The message names the file, the cause and the fix."""


class DataWarning(UserWarning):
    """A setting has changed the data in a way that may mislead. The message names the fix."""


def check_values(name: str, count: int, verb: str = "has") -> None:
    """Refuse the data called `name` if `count` values are more than the limit."""
    if count > MAX_VALUES:
        raise DataError(
            f"{name} {verb} {count:,} values, and the limit is {MAX_VALUES:,}. "
            "Use fewer or smaller examples."
        )


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turn any failure inside the block into a DataError that names `name`."""
    try:
        yield
    except (DataError, MissingExtraError):
        raise
    except UnicodeDecodeError as error:
        raise DataError(f"{name} holds text that is not UTF-8. Save it as UTF-8.") from error
    except MemoryError as error:
        raise DataError(f"{name} does not fit in memory. Use fewer or smaller examples.") from error
    except Exception as error:
        # gzip, zipfile and NumPy raise a dozen undocumented types on damaged bytes.
        if isinstance(error, OSError) and error.strerror:
            raise DataError(
                f"{name} cannot be read: {error.strerror}. Check its path and permissions."
            ) from error
        raise DataError(f"{name} is damaged or truncated ({error}). {DOWNLOAD_AGAIN}") from error


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items with commas for a message, and only count those beyond `most`."""
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def quoted(text: str) -> str:
    """Quote a user's text for a message, and shorten it if it is long."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def size_text(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape))


def in_toml(value: object) -> str:
    """Write a value in TOML, so that users can paste it into their settings."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{in_toml(k)} = {in_toml(v)}" for k, v in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
