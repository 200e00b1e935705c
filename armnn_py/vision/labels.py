"""Label files: a name on each line, alone or with its class id."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from armnn_py.errors import InputError
from armnn_py.files import FilePath, read_bytes
from armnn_py.vision.lists import text_lines, unquoted

MAX_CLASSES = 1 << 24

_NUMBERED = re.compile(r'"?(\d{1,9})(?:\.0)?"?(?:\s*([:,;\t|])|\.?\s)\s*(.*)')
_ID = re.compile(r"\d{1,9}")
_LONGEST_ROW = 10_000
_EXPLICIT = re.compile(r"\d+\s*:\D")


class _Line(NamedTuple):
    number: int
    name: str
    class_id: int | None = None


@dataclass(frozen=True)
class Labels:
    """A label file's lines. Which class each one names is settled against a model's class count."""

    source: str
    lines: tuple[_Line, ...]

    def names(self, class_count: int | None = None, offset: int = 0) -> list[str]:
        """The name of each class, or "" for none. The file's class i is the model's i + `offset`."""
        expected = None if class_count is None else class_count - offset
        numbered = all(line.class_id is not None for line in self.lines if line.name)
        names = self._by_id() if numbered else self._by_position(expected)
        if expected is not None and len(names) != expected:
            found = f"class ids up to {len(names) - 1}" if numbered else f"{len(names)} labels"
            shifted = f" (with a class offset of {offset})" if offset else ""
            hint = _OFFSET_HINTS.get(expected + offset - len(names), "")
            raise InputError(
                f"{self.source} has {found}, but the model has {class_count} classes{shifted}{hint}"
            )
        return [""] * offset + names[max(-offset, 0) :]

    def _by_id(self) -> list[str]:
        lines: dict[int, _Line] = {}
        for line in self.lines:
            if line.class_id is not None and (first := lines.setdefault(line.class_id, line)) is not line:
                raise self._error(line, f"class {line.class_id} is already named on line {first.number}")
        if (last := max(lines)) >= MAX_CLASSES:
            raise self._error(lines[last], f"class id is {last}; the limit is {MAX_CLASSES - 1}")
        return [lines[index].name if index in lines else "" for index in range(last + 1)]

    def _by_position(self, expected: int | None) -> list[str]:
        """A blank line is a spacer, an unnamed class or the start of a note: the count tells which."""
        named = [line for line in self.lines if line.name]
        gap = next((index for index, line in enumerate(self.lines) if not line.name), None)
        if gap is not None and expected is None:
            raise self._error(
                self.lines[gap], "is blank, so later class ids are unclear; remove it or name it"
            )
        readings = (named, self.lines, self.lines[:gap])
        lines = next((reading for reading in readings if len(reading) == expected), named)
        for position, line in enumerate(lines):
            if line.class_id not in (None, position):
                raise self._error(line, f"is numbered {line.class_id}, but stands in the place of {position}")
        return [line.name for line in lines]

    def _error(self, line: _Line, problem: str) -> InputError:
        return InputError(f"{self.source}, line {line.number}: {problem}")


_OFFSET_HINTS = {
    1: "; if the model's class 0 is a background that the file lacks, give --class-offset 1",
    -1: "; if the file counts from 1, or has a background that the model lacks, give --class-offset -1",
}


def read_labels(path: FilePath) -> Labels:
    return parse_labels(read_bytes(path), str(path))


def parse_labels(data: bytes, source: str = "the label file") -> Labels:
    rows = [(number, text.replace("\xa0", " ").rstrip(",;\t ")) for number, text in text_lines(data, source)]
    filled = {number: text for number, text in rows if text}
    if not filled:
        raise InputError(f"{source} is empty; expected a class name on each line")
    if table := _as_table(filled):
        return Labels(source, table)
    matches = {number: match for number, text in filled.items() if (match := _NUMBERED.fullmatch(text))}
    first = min(filled)
    if _is_numbered_throughout(filled, matches):
        first = min(matches)
    else:  # "10 Downing Street" and "12:30" are names, but "3: cat" is always numbered.
        matches = {number: match for number, match in matches.items() if _EXPLICIT.match(match[0])}
    lines = (
        _Line(number, unquoted(match[3]), int(match[1]))
        if (match := matches.get(number))
        else _Line(number, unquoted(text))
        for number, text in rows[first - 1 : max(filled)]
    )
    return Labels(source, tuple(lines))


def _as_table(filled: Mapping[int, str]) -> tuple[_Line, ...] | None:
    """Rows of `name,id`, or of any columns under a header, such as `index,mid,display_name`."""
    first = next(iter(filled.values()))
    delimiter = next((mark for mark in "\t;|," if mark in first), None)
    if delimiter is None or max(map(len, filled.values())) > _LONGEST_ROW:
        return None
    rows = {
        number: [
            cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        ]
        for number, text in filled.items()
    }
    has_header = not any(map(_ID.fullmatch, rows[min(rows)]))
    width = len(rows[min(rows)])
    titles = rows.pop(min(rows)) if has_header else ["name", "id"]
    if len(rows) < 2 or width != len(titles) or any(len(cells) != width for cells in rows.values()):
        return None
    columns = list(zip(*rows.values(), strict=True))
    ids = next((column for column in columns if all(map(_ID.fullmatch, column))), None)
    texts = [
        (title.lower(), column) for title, column in zip(titles, columns, strict=True) if column is not ids
    ]
    if ids is None or not texts:
        return None
    _, names = max(texts, key=lambda text: ("name" in text[0], "label" in text[0], any(text[1])))
    return tuple(map(_Line, rows, names, map(int, ids)))


def _is_numbered_throughout(filled: Mapping[int, str], matches: Mapping[int, re.Match[str]]) -> bool:
    """A title or a header may come first, if the numbers then start at 0."""
    if not matches:
        return False
    ids = [int(match[1]) for match in matches.values()]
    if len(matches) < len(filled):
        return ids[:2] == [0, 1] and list(matches) == list(filled)[-len(matches) :]
    return 0 in ids or ids == list(range(1, len(ids) + 1)) or all(match[2] for match in matches.values())
