"""Typed errors for files, and the lines of a text file."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from armnn_py.errors import FileError, InputError

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def accessing(path: FilePath, action: str = "read") -> Iterator[None]:
    """Turns the system's refusal to read or write `path` into `FileError`."""
    try:
        yield
    except OSError as error:
        raise FileError(f"cannot {action} {path}: {error.strerror or error}") from None


def read_bytes(path: FilePath) -> bytes:
    with accessing(path), open(path, "rb") as file:
        return file.read()


def text_lines(data: bytes, source: object) -> Iterator[tuple[int, str]]:
    """Each line's number, from 1, and its text without surrounding space."""
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace"), 1):
        if "\ufffd" in line or "\0" in line:
            raise InputError(f"{source}, line {number}: is not UTF-8 text; save the file as UTF-8")
        yield number, line.strip()


def unquoted(field: str) -> str:
    """A field without the quotes that a spreadsheet puts around it."""
    field = field.strip()
    is_quoted = len(field) > 1 and field[0] == field[-1] == '"'
    return field[1:-1].replace('""', '"').strip() if is_quoted else field
