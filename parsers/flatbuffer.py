"""Decodes a .tflite flatbuffer into a tree, checking every offset against the file."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from armnn_py.errors import MalformedModelError, require
from armnn_py.graph import Array
from armnn_py.parsers import schema
from armnn_py.parsers.schema import Field, Tree

_NUMBERS = {code: struct.Struct(f"<{code}") for code in schema.NUMBER_CODES.values()}
_UNUSED = {("QuantizationParameters", "min"), ("QuantizationParameters", "max")}
"""Calibration ranges, which nothing reads, are a quarter of the vectors in a quantized model."""
_MAX_REUSE = 8
"""Offsets may share a target, so a small file can describe a vast tree. This bounds the ratio."""

_Reader: TypeAlias = Callable[["_Decoder", str, int], Any]
"""Gives the value of some type that lies at a position."""


def decode(data: bytes) -> Tree:
    """The model's tree. A field that the schema lacks appears as `field <slot>`, with no value."""
    decoder = _Decoder(data)
    return decoder.table("Model", decoder.number("I", 0, "the root offset"))


class _Layout(NamedTuple):
    """How to read the tables that share a vtable."""

    inline: struct.Struct
    """Unpacks all that a table holds itself: numbers, and offsets to the rest."""
    names: list[str]
    """The field behind each of those values."""
    enums: list[tuple[str, dict[int, str]]]
    """The enums among them, with their members' names."""
    offsets: list[tuple[str, int, _Reader, str]]
    """The offsets among them, each with its place in the table, its reader and its type."""
    defaults: Tree


class _Decoder:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.size = len(data)
        self.bytes = np.frombuffer(data, np.uint8)
        self.allowance = _MAX_REUSE * len(data)
        self.layouts: dict[tuple[str, int], _Layout] = {}

    def table(self, name: str, position: int) -> Tree:
        key = name, position - self.number("i", position, name)
        if key not in self.layouts:
            self.layouts[key] = self.layout(*key)
        inline, names, enums, offsets, defaults = self.layouts[key]
        self.claim(position, inline.size, name, 4 + len(defaults))
        tree = defaults.copy()
        tree.update(zip(names, inline.unpack_from(self.data, position)))  # noqa: B905 (the check costs time)
        for field, members in enums:
            tree[field] = members.get(tree[field], tree[field])
        for field, place, read, type_ in offsets:
            try:
                tree[field] = read(self, type_ or tree[f"{field}_type"], position + place + tree[field])
            except MalformedModelError as error:
                raise MalformedModelError(f"{field}: {error}") from None
        return tree

    def layout(self, name: str, position: int) -> _Layout:
        size = self.number("H", position, f"the vtable of {name}")
        require(size >= 4 and size % 2 == 0, f"the vtable of {name} at byte {position:,} has size {size}")
        self.claim(position, size, f"the vtable of {name}", size)
        places = struct.unpack_from(f"<{size // 2 - 2}H", self.data, position + 4)
        fields = schema.fields(name)
        present = [
            (field, places[field.slot])
            for field in fields
            if any(places[field.slot : field.slot + 1]) and (name, field.name) not in _UNUSED
        ]
        codes, names, end = "<", [], 0
        for field, place in sorted(present, key=lambda pair: pair[1]):
            require(
                place >= end,
                f"{name}'s field {field.name} overlaps another, by the vtable at byte {position:,}",
            )
            code = "I" if field.is_offset else field.type
            codes += f"{place - end}x{code}"
            names.append(field.name)
            end = place + _NUMBERS[code].size
        newer = range(fields[-1].slot + 1 if fields else 0, len(places))
        return _Layout(
            struct.Struct(codes),
            names,
            [(field.name, schema.names(field.enum)) for field, _ in present if field.enum],
            [(field.name, place, *_reader(field)) for field, place in present if field.is_offset],
            schema.defaults(name) | {f"field {slot}": None for slot in newer if places[slot]},
        )

    def union(self, member: str | int, position: int) -> Tree | None:
        return None if member == "NONE" or isinstance(member, int) else self.table(member, position)

    def tables(self, name: str, position: int) -> tuple[Tree, ...]:
        offsets = enumerate(self.numbers("I", position), 1)
        return tuple([self.table(name, position + 4 * i + offset) for i, offset in offsets])

    def string(self, _: str, position: int) -> str:
        size, start = self.number("I", position, "a length"), position + 4
        self.claim(start, size, "a string", size)
        return self.data[start : start + size].decode(errors="replace")

    def blob(self, _: str, position: int) -> Array:
        size, start = self.number("I", position, "a length"), position + 4
        self.claim(start, size, "a vector", 0)
        return self.bytes[start : start + size]

    def numbers(self, code: str, position: int, longest_tuple: int = 2**32) -> Any:
        count, start = self.number("I", position, "a length"), position + 4
        size = count * _NUMBERS[code].size
        self.claim(start, size, "a vector", size)
        if count > longest_tuple:
            return self.bytes[start : start + size].view(code)
        return struct.unpack_from(f"<{count}{code}", self.data, start)

    def per_channel(self, code: str, position: int) -> Any:
        """Scales or zero points, of which a model can have tens of thousands."""
        return self.numbers(code, position, 1)

    def number(self, code: str, position: int, what: str) -> Any:
        number = _NUMBERS[code]
        if not 0 <= position <= self.size - number.size:
            raise self.outside(position, number.size, what)
        return number.unpack_from(self.data, position)[0]

    def claim(self, position: int, size: int, what: str, cost: int) -> None:
        """Checks that a range is in the file, and counts the work of reading it."""
        if position + size > self.size:
            raise self.outside(position, size, what)
        self.allowance -= cost
        if self.allowance < 0:
            raise MalformedModelError(f"tables overlap to describe over {_MAX_REUSE} times the file's size")

    def outside(self, position: int, size: int, what: str) -> MalformedModelError:
        return MalformedModelError(
            f"{what} takes bytes {position:,} to {position + size:,}, but the file has {self.size:,}; "
            "it is truncated or damaged"
        )


def _reader(field: Field) -> tuple[_Reader, str]:
    """What reads the target of an offset, and its type. A union has none: a field beside it names one."""
    if field.kind == "union":
        return _Decoder.union, ""
    if field.kind == "string":
        return _Decoder.string, "string"
    if field.kind == "table":
        return _Decoder.tables if field.is_vector else _Decoder.table, field.type
    if field.name in ("scale", "zero_point"):
        return _Decoder.per_channel, field.type
    return _Decoder.blob if field.type == "B" else _Decoder.numbers, field.type
