"""The errors that armnn_py raises. Each message gives place, value and expectation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """Base of every error that armnn_py raises."""


class FileError(Error):
    """A file cannot be read or written."""


class MalformedModelError(Error):
    """The model contradicts the TFLite format, or itself."""


class UnsupportedError(Error):
    """The model is valid, but needs an operator, type or option that is not implemented."""


class InputError(Error):
    """An array, name or option given by the caller is wrong."""


class LimitError(Error):
    """A model or an input is past a stated limit."""


class BackendError(Error):
    """A backend is unavailable, or its device failed."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Puts `place` in front of the message of any `Error` raised inside."""
    try:
        yield
    except Error as error:
        error.args = (f"{place}: {error}",)
        raise


def require(condition: object, message: str) -> None:
    """Raises `MalformedModelError` unless `condition` holds."""
    if not condition:
        raise MalformedModelError(message)
