"""The FlexBuffer maps that hold the options of custom operators."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any

from flatbuffers import flexbuffers

from armnn_py import limits
from armnn_py.errors import InputError, MalformedModelError, require

# The library has no error type of its own, and checks its input with assertions and by indexing.
_LIBRARY_ERRORS = (
    AssertionError,
    LookupError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
    struct.error,
)


def encode_options(options: Mapping[str, Any]) -> bytes:
    """A map of numbers, booleans, strings, bytes, lists and maps, as a custom operator's options."""
    try:
        return bytes(flexbuffers.Dumps(dict(options)))
    except _LIBRARY_ERRORS as error:
        raise InputError(f"options {options!r} cannot be stored as a FlexBuffer: {error}") from None


def decode_options(data: bytes) -> dict[str, Any]:
    """The map in `data`, or an empty one for no bytes."""
    allowance = 16 * len(data)

    def spend(size: int) -> None:
        """Values may share storage or contain themselves, so the walk is bounded by the input."""
        nonlocal allowance
        allowance -= size
        require(allowance >= 0, f"{len(data)} bytes of custom options describe far more values than fit")

    def walk(node: Any, depth: int) -> Any:
        limits.check("nesting", depth, "the custom options map")
        spend(1)
        if node.IsMap:
            entries = node.AsMap
            keys = entries.Keys
            return {walk(keys[i], depth): walk(entries[i], depth + 1) for i in range(len(entries))}
        if node.IsVector:
            return [walk(node.AsVector[i], depth + 1) for i in range(len(node.AsVector))]
        if node.IsTypedVector:
            return [walk(node.AsTypedVector[i], depth + 1) for i in range(len(node.AsTypedVector))]
        value = node.Value
        spend(len(value) if isinstance(value, str | bytes | bytearray) else 0)
        return value

    try:
        options = walk(flexbuffers.GetRoot(data), 1) if data else {}
    except _LIBRARY_ERRORS as error:
        raise MalformedModelError(f"custom options are not a valid FlexBuffer: {error!r}") from None
    if not isinstance(options, dict):
        raise MalformedModelError(
            f"custom options hold a {type(options).__name__}; expected a FlexBuffer map"
        )
    return options
