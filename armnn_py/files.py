"""Typed errors for files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from armnn_py.errors import FileError

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def accessing(path: FilePath, action: str = "read") -> Iterator[None]:
    """Turns the system's refusal to read or write `path` into `FileError`."""
    if "\0" in str(path):
        raise FileError(f"cannot {action} {str(path)!r}: a file name cannot hold a null character")
    try:
        yield
    except OSError as error:
        raise FileError(f"cannot {action} {path}: {error.strerror or error}") from None


def read_bytes(path: FilePath, action: str = "read") -> bytes:
    with accessing(path, action), open(path, "rb") as file:
        return file.read()
