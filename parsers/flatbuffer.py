"""Decodes a .tflite flatbuffer into a tree, checking every offset against the file."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

import numpy as np

from armnn_py.errors import MalformedModelError, require
from armnn_py.parsers import schema
from armnn_py.parsers.schema import Field, Tree

_NUMBERS = {code: struct.Struct(f"<{code}") for code in schema.NUMBER_CODES.values()}
_UNUSED = {("QuantizationParameters", "min"), ("QuantizationParameters", "max")}
"""Calibration ranges, which nothing reads, are a quarter of the vectors in a quantized model."""
_MAX_REUSE = 8
"""Offsets may share a target, so a small file can describe a vast tree. This bounds the ratio."""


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
    indirect: list[tuple[Field, int]]
    """The enums and offsets among them, with their places in the table."""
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
        inline, names, indirect, defaults = self.layouts.get(key) or self.layouts.setdefault(
            key, self.layout(*key)
        )
        self.claim(position, inline.size, name, cost=4 + len(defaults))
        tree = defaults.copy()
        tree.update(zip(names, inline.unpack_from(self.data, position), strict=True))
        for field, place in indirect:
            value = tree[field.name]
            if field.enum:
                tree[field.name] = schema.names(field.enum).get(value, value)
                continue
            try:
                tree[field.name] = self.follow(field, position + place + value, tree)
            except MalformedModelError as error:
                raise MalformedModelError(f"{field.name}: {error}") from None
        return tree

    def layout(self, name: str, position: int) -> _Layout:
        size = self.number("H", position, f"the vtable of {name}")
        require(size >= 4 and size % 2 == 0, f"the vtable of {name} at byte {position:,} has size {size}")
        places = self.numbers("H", position + 4, size // 2 - 2)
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
            [(field, place) for field, place in present if field.enum or field.is_offset],
            schema.defaults(name) | {f"field {slot}": None for slot in newer if places[slot]},
        )

    def follow(self, field: Field, position: int, siblings: Tree) -> Any:
        """The string, vector or table that an offset leads to."""
        if field.kind == "union":
            member = siblings[f"{field.name}_type"]
            return None if member == "NONE" or isinstance(member, int) else self.table(member, position)
        if field.kind == "table" and not field.is_vector:
            return self.table(field.type, position)

        count, start = self.number("I", position, "a length"), position + 4
        if field.kind == "table":
            offsets = self.numbers("I", start, count)
            return tuple([self.table(field.type, start + 4 * i + offset) for i, offset in enumerate(offsets)])
        if field.kind == "string":
            self.claim(start, count, "a string", cost=count)
            return self.data[start : start + count].decode(errors="replace")
        if field.type == "B":
            self.claim(start, count, "a vector", cost=0)
            return self.bytes[start : start + count]
        return self.numbers(field.type, start, count)

    def number(self, code: str, position: int, what: str) -> Any:
        number = _NUMBERS[code]
        if not 0 <= position <= self.size - number.size:
            raise self.outside(position, number.size, what)
        return number.unpack_from(self.data, position)[0]

    def numbers(self, code: str, position: int, count: int) -> tuple[Any, ...]:
        size = count * _NUMBERS[code].size
        self.claim(position, size, "a vector", cost=size)
        return struct.unpack_from(f"<{count}{code}", self.data, position)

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
