"""Decodes a .tflite flatbuffer into a tree, checking every offset against the file."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from armnn_py.errors import MalformedModelError
from armnn_py.parsers import schema
from armnn_py.parsers.schema import Field, Tree

_NUMBERS = {code: struct.Struct(f"<{code}") for code in schema.NUMBER_CODES.values()}
_MAX_REUSE = 8
"""Offsets may share a target, so a small file can describe a vast tree. This bounds the ratio."""


def decode(data: bytes) -> Tree:
    """The model's tree. A field that the schema lacks appears as `field <slot>`, with no value."""
    decoder = _Decoder(data)
    return decoder.table("Model", decoder.number("I", 0, "the root offset"))


class _Decoder:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.bytes = np.frombuffer(data, np.uint8)
        self.allowance = _MAX_REUSE * len(data)
        self.layouts: dict[tuple[str, int], tuple[list[tuple[Field, int]], Tree]] = {}

    def table(self, name: str, position: int) -> Tree:
        key = name, position - self.number("i", position, name)
        present, defaults = self.layouts.get(key) or self.layouts.setdefault(key, self.layout(*key))
        self.spend(4 + len(defaults))
        tree = defaults.copy()
        for field, offset in present:
            try:
                tree[field.name] = self.field(field, position + offset, tree)
            except MalformedModelError as error:
                raise MalformedModelError(f"{field.name}: {error}") from None
        return tree

    def layout(self, name: str, position: int) -> tuple[list[tuple[Field, int]], Tree]:
        """From a vtable: the fields that are present with their offsets, and the tree to start from."""
        size = self.number("H", position, f"the layout of {name}")
        if size < 4 or size % 2:
            raise MalformedModelError(f"the layout of {name} at byte {position} has size {size}")
        offsets = self.numbers("H", position + 4, size // 2 - 2)
        fields = schema.fields(name)
        present = [(f, offsets[f.slot]) for f in fields if f.slot < len(offsets) and offsets[f.slot]]
        newer = range(fields[-1].slot + 1 if fields else 0, len(offsets))
        return present, schema.defaults(name) | {f"field {slot}": None for slot in newer if offsets[slot]}

    def field(self, field: Field, position: int, siblings: Tree) -> Any:
        if field.kind == "number" and not field.is_vector:
            value = self.number(field.type, position, "the value")
            return schema.names(field.enum).get(value, value) if field.enum else value
        position += self.number("I", position, "the offset")
        if field.kind == "union":
            member = siblings[f"{field.name}_type"]
            return None if member == "NONE" or isinstance(member, int) else self.table(member, position)
        if field.kind == "table" and not field.is_vector:
            return self.table(field.type, position)

        count, start = self.number("I", position, "the length"), position + 4
        if field.kind == "table":
            offsets = self.numbers("I", start, count)
            return tuple([self.table(field.type, start + 4 * i + offset) for i, offset in enumerate(offsets)])
        if field.kind == "string":
            self.check(start, count, "a string")
            self.spend(count)
            return self.data[start : start + count].decode(errors="replace")
        if field.type == "B":
            self.check(start, count, "a vector")
            return self.bytes[start : start + count]
        return self.numbers(field.type, start, count)

    def number(self, code: str, position: int, what: str) -> Any:
        number = _NUMBERS[code]
        if not 0 <= position <= len(self.data) - number.size:
            self.check(position, number.size, what)
        return number.unpack_from(self.data, position)[0]

    def numbers(self, code: str, position: int, count: int) -> tuple[Any, ...]:
        size = count * _NUMBERS[code].size
        self.check(position, size, "a vector")
        self.spend(size)
        return struct.unpack_from(f"<{count}{code}", self.data, position)

    def check(self, position: int, size: int, what: str) -> None:
        if not 0 <= position <= len(self.data) - size:
            raise MalformedModelError(
                f"{what} takes bytes {position:,} to {position + size:,}, but the file has "
                f"{len(self.data):,}; it is truncated or damaged"
            )

    def spend(self, size: int) -> None:
        self.allowance -= size
        if self.allowance < 0:
            raise MalformedModelError(f"tables overlap to describe over {_MAX_REUSE} times the file's size")
