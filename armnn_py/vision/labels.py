"""Label files: a name on each line, alone or after its class id."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from armnn_py.errors import InputError
from armnn_py.vision.files import FilePath, read_bytes, text_lines, unquoted

MAX_CLASSES = 1 << 24

_NUMBERED = re.compile(r'"?(\d{1,9})"?(?:\s*([:,;\t|])|\.?\s)\s*(.*)')
_HEADER = re.compile(r'"?(id|index|#|(class|label)([ _]?(id|index))?)"?\s*[:,;\t|]\s*"?\w+( \w+)?"?', re.I)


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
            fix = len(names) and class_count is not None and class_count - len(names)
            raise InputError(
                f"{self.source} has {found}, but the model has {class_count} classes"
                + (f" (with a class offset of {offset})" if offset else "")
                + (_OFFSET_HINTS.get(fix, ""))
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
    texts = [(number, text.rstrip(",;\t ")) for number, text in text_lines(data, source)]
    filled = [index for index, (_, text) in enumerate(texts) if text]
    if not filled:
        raise InputError(f"{source} is empty; expected a class name on each line")
    has_header = (
        len(filled) > 1
        and _HEADER.fullmatch(texts[filled[0]][1])
        and _NUMBERED.fullmatch(texts[filled[1]][1])
    )
    texts = texts[filled[1 if has_header else 0] : filled[-1] + 1]

    matches = [_NUMBERED.fullmatch(text) for _, text in texts]
    # "10 downing street" and "1,000 dollars" are names, unless the whole file counts like that.
    ids = [int(match[1]) if match else None for match, (_, text) in zip(matches, texts, strict=True) if text]
    counts = None not in ids and (
        0 in ids or ids == list(range(1, len(ids) + 1)) or all(m[2] for m in matches if m)
    )
    lines = (
        _Line(number, unquoted(match[3]), int(match[1]))
        if match and (counts or (match[2] == ":" and not text.partition(":")[2][:1].isdigit()))
        else _Line(number, unquoted(text))
        for match, (number, text) in zip(matches, texts, strict=True)
    )
    return Labels(source, tuple(lines))
