"""What label files and validation files have in common."""

from __future__ import annotations

import io
from collections.abc import Iterator

from armnn_py.errors import InputError


def text_lines(data: bytes, source: object) -> Iterator[tuple[int, str]]:
    """Each line's number, from 1, and its text without surrounding space."""
    lines = (line for piece in io.BytesIO(data) for line in piece.splitlines())
    for number, line in enumerate(lines, 1):
        try:
            yield number, line.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise InputError(f"{source}, line {number}: is not UTF-8 text; save the file as UTF-8") from None


def unquoted(field: str) -> str:
    """A field without the quotes that a spreadsheet puts around it."""
    field = field.strip()
    is_quoted = len(field) > 1 and field[0] == field[-1] == '"'
    return field[1:-1].replace('""', '"').strip() if is_quoted else field
