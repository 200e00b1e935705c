"""Errors that are ours, and also of the built-in type that another engine's scripts catch."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager

from armnn_py.errors import Error, InputError


def error_as(theirs: type[Exception], message: str, ours: type[Error] = InputError) -> Error:
    return _blend(ours, theirs)(message)  # type: ignore[arg-type]  # mypy takes classes as unhashable


@contextmanager
def raised_as(theirs: type[Exception]) -> Iterator[None]:
    """Makes any `Error` raised inside a `theirs` too."""
    try:
        yield
    except Error as error:
        if isinstance(error, theirs):
            raise
        raise error_as(theirs, str(error), type(error)).with_traceback(error.__traceback__) from None


@functools.cache
def _blend(ours: type[Error], theirs: type[Exception]) -> type[Error]:
    # Process pools pickle errors, and pickle cannot find this class by name.
    members = {
        "__module__": ours.__module__,
        "__reduce__": lambda self: (error_as, (theirs, str(self), ours)),
    }
    return type(ours.__name__, (ours, theirs), members)
