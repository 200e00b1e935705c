"""The labels and the input normalization that may be packed in a .tflite file."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from armnn_py.errors import InputError, MalformedModelError
from armnn_py.vision.image_input import Normalization
from armnn_py.vision.labels import Labels, parse_labels

if TYPE_CHECKING:
    from armnn_py.parsers import Source, record

# Field slots and enum values of TFLite's metadata schema.
_MODEL_SUBGRAPHS = 3
_SUBGRAPH_INPUTS, _SUBGRAPH_OUTPUTS = 2, 3
_TENSOR_PROCESS_UNITS, _TENSOR_FILES = 4, 6
_UNIT_KIND, _UNIT_OPTIONS = 0, 1
_NORMALIZATION_MEAN, _NORMALIZATION_STD = 0, 1
_FILE_NAME, _FILE_KIND = 0, 2
_NORMALIZATION_KIND = 1
_LABEL_KINDS = (2, 3)

_MAX_TABLES = 256


class Metadata:
    """Each part is read when it is asked for, so damage matters only to those who need that part."""

    def __init__(self, model: record.Model) -> None:
        self._model = model

    @property
    def normalization(self) -> Normalization | None:
        """That of the first input that states one."""
        with _reading():
            for tensor in self._tensors(_SUBGRAPH_INPUTS):
                for unit in tensor.tables(_TENSOR_PROCESS_UNITS):
                    if unit.byte(_UNIT_KIND) == _NORMALIZATION_KIND:
                        options = unit.table(_UNIT_OPTIONS)
                        scale = tuple(1 / std for std in options.floats(_NORMALIZATION_STD))
                        return Normalization(options.floats(_NORMALIZATION_MEAN) or (0.0,), scale or (1.0,))
        return None

    @property
    def labels(self) -> Labels | None:
        """The first label file of an output, or else a packed file whose name says that it holds labels."""
        packed = self._model.files()
        with _reading():
            names = [
                file.text(_FILE_NAME)
                for tensor in self._tensors(_SUBGRAPH_OUTPUTS)
                for file in tensor.tables(_TENSOR_FILES)
                if file.byte(_FILE_KIND) in _LABEL_KINDS
            ]
        names += [name for name in packed if "label" in name.lower()]
        found = next((name for name in names if name in packed), None)
        return None if found is None else parse_labels(packed[found], f"the model's packed {found}")

    def _tensors(self, slot: int) -> list[_Table]:
        data = self._model.metadata.get("TFLITE_METADATA")
        subgraphs = _Table(bytes(data), 0).tables(_MODEL_SUBGRAPHS) if data else []
        return subgraphs[0].tables(slot) if subgraphs else []


def read_metadata(source: Source) -> Metadata:
    from armnn_py import parsers

    return Metadata(parsers.read(source))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (struct.error, TypeError, ValueError, ZeroDivisionError, InputError) as error:
        raise MalformedModelError(f"the model's TFLITE_METADATA is damaged: {error}") from None


class _Table:
    """The flatbuffer table that the offset at `position` leads to, read by field slot."""

    def __init__(self, data: bytes, position: int) -> None:
        from flatbuffers.table import Table

        self._data = data
        self._table = Table(data, Table(data, 0).Indirect(position))

    def byte(self, slot: int) -> int:
        offset = self._offset(slot)
        return int(offset and struct.unpack_from("b", self._data, self._table.Pos + offset)[0])

    def table(self, slot: int) -> _Table:
        return _Table(self._data, self._table.Pos + self._offset(slot))

    def tables(self, slot: int) -> list[_Table]:
        start, count = self._vector(slot)
        return [_Table(self._data, start + 4 * index) for index in range(min(count, _MAX_TABLES))]

    def floats(self, slot: int) -> tuple[float, ...]:
        start, count = self._vector(slot)
        return struct.unpack_from(f"<{count}f", self._data, start)

    def text(self, slot: int) -> str:
        start, count = self._vector(slot)
        return self._data[start : start + min(count, 1024)].decode(errors="replace")

    def _vector(self, slot: int) -> tuple[int, int]:
        offset = self._offset(slot)
        return (self._table.Vector(offset), self._table.VectorLen(offset)) if offset else (0, 0)

    def _offset(self, slot: int) -> int:
        return int(self._table.Offset(4 + 2 * slot))
