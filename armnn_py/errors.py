"""The errors that armnn_py raises. Each message gives place, value and expectation."""

from __future__ import annotations


class Error(Exception):
    """Base of every error that armnn_py raises."""

    def locate(self, place: object) -> None:
        """Puts `place` in front of the message."""
        self.args = (f"{place}: {self}",)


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


class NotBuiltError(BackendError):
    """The package's compiled module is missing or cannot be loaded."""


class located:  # noqa: N801 - a class, because a generator is slow to enter
    """Puts `place` in front of the message of any `Error` raised inside the `with` block."""

    def __init__(self, place: object) -> None:
        self.place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Error):
            error.locate(self.place)


def require(condition: object, message: str) -> None:
    """Raises `MalformedModelError` unless `condition` holds."""
    if not condition:
        raise MalformedModelError(message)
