"""Validation files: on each line a picture's name and its correct class id."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from armnn_py.errors import InputError, located
from armnn_py.files import FilePath, accessing, read_bytes
from armnn_py.vision.lists import text_lines, unquoted

_SEPARATORS = " \t\xa0,;|"
_ENTRY = re.compile(rf'(.*)[{_SEPARATORS}]"?(\d{{1,9}})(?:\.0+)?"?')
_ID_FIRST = re.compile(r'"?(\d{1,9})"?\s*[\t,;|](.*\.[A-Za-z]+"?)')
_HEADER = re.compile(r"[^\d.]+")


class Sample(NamedTuple):
    path: Path
    class_id: int
    line: int


class ValidationSet:
    """The samples of a validation file, parsed as they are needed.

    Names are relative to `folder`, by default the file's own. `range` picks samples by position from 0,
    both ends included. The file's class i is the model's i + `offset`.
    """

    def __init__(
        self,
        file: FilePath,
        folder: FilePath | None = None,
        range: tuple[int, int | None] = (0, None),
        offset: int = 0,
    ) -> None:
        self.file = Path(file)
        self.folder = self.file.parent if folder is None else Path(folder)
        self.range = range
        self.offset = offset
        self._data = read_bytes(file)
        start, end = range
        if start < 0 or (end is not None and end < start):
            raise InputError(f"the validation range is {start},{end}; expected 0 <= start <= end")
        total = sum(1 for _ in self._entries())
        if start >= total:
            raise InputError(f"{file} lists {total} samples; expected at least {start + 1}")
        self._stop = total if end is None else min(total, end + 1)

    def __len__(self) -> int:
        return self._stop - self.range[0]

    def __iter__(self) -> Iterator[Sample]:
        for name, class_id, line in itertools.islice(self._entries(), self.range[0], self._stop):
            yield Sample(self.folder / name.replace("\\", "/"), class_id + self.offset, line)

    def check(self, class_count: int) -> None:
        """Finds a class id that the model lacks, or a missing file, without running anything."""
        for sample in self:
            with located(f"{self.file}, line {sample.line}"):
                if not 0 <= sample.class_id < class_count:
                    raise InputError(f"class id is {sample.class_id}; the model has 0 to {class_count - 1}")
                with accessing(sample.path):
                    sample.path.stat()

    def _entries(self) -> Iterator[tuple[str, int, int]]:
        trimmed = ((number, text.strip(_SEPARATORS)) for number, text in text_lines(self._data, self.file))
        rows = ((number, text) for number, text in trimmed if text.strip(_SEPARATORS + '"'))
        for number, text in itertools.dropwhile(lambda row: _HEADER.fullmatch(row[1]), rows):
            if match := _ENTRY.fullmatch(text):
                yield unquoted(match[1].rstrip(_SEPARATORS)), int(match[2]), number
            elif match := _ID_FIRST.fullmatch(text):
                yield unquoted(match[2]), int(match[1]), number
            elif not text.startswith("#"):
                raise InputError(
                    f"{self.file}, line {number}: is {text[:80]!r}; expected a file name, then a class id"
                )
