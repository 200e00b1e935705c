"""The protocol's tensors: its type names, and values as JSON or as little-endian bytes."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import msgspec
import numpy as np

from armnn_py import limits
from armnn_py.errors import InputError
from armnn_py.graph import Array, Shape

DATATYPES: dict[np.dtype[Any], str] = {
    np.dtype(bool): "BOOL",
    **{np.dtype(f"uint{bits}"): f"UINT{bits}" for bits in (8, 16, 32, 64)},
    **{np.dtype(f"int{bits}"): f"INT{bits}" for bits in (8, 16, 32, 64)},
    **{np.dtype(f"float{bits}"): f"FP{bits}" for bits in (16, 32, 64)},
}

_ELEMENT_TYPES = {"b": bool, "i": int, "u": int, "f": float}


def check_shape(shape: Shape, dtype: np.dtype[Any]) -> None:
    limits.check("rank", len(shape), "the shape")
    if min(shape, default=0) < 0:
        raise InputError(f"shape is {list(shape)}; expected no negative size")
    limits.check("tensor_bytes", math.prod(filter(None, shape)) * dtype.itemsize, f"shape {list(shape)}")


def from_bytes(data: memoryview, shape: Shape, dtype: np.dtype[Any]) -> Array:
    """A view of `data`."""
    if len(data) != (size := math.prod(shape) * dtype.itemsize):
        raise InputError(f"has {len(data):,} bytes of data; expected {size:,} for shape {list(shape)}")
    if dtype.kind == "b" and (byte := np.frombuffer(data, np.uint8).max(initial=0)) > 1:
        raise InputError(f"holds the byte {byte}; expected 0 or 1")
    return np.frombuffer(data, dtype).reshape(shape)


def from_json(text: bytes, shape: Shape, dtype: np.dtype[Any]) -> Array:
    """`text` is a flat list, or one nested as `shape` is."""
    size = math.prod(shape)
    lists = text.count(b"[")
    # Counting comes first, because a few bytes of JSON make a hundred of Python objects.
    if lists > 1 and lists != sum(math.prod(shape[:axis]) for axis in range(len(shape))):
        raise InputError(f"data is {lists:,} lists; expected one, or a nesting of shape {list(shape)}")
    if (count := text.count(b",") + 1) != size > 0:
        raise InputError(f"data has {count:,} values; expected {size:,} for shape {list(shape)}")
    depth = len(shape) if lists > 1 else lists
    try:
        with np.errstate(over="raise"):
            values = np.array(_decoder(dtype.kind, depth).decode(text), dtype)
    except msgspec.DecodeError as error:
        raise InputError(f"data does not hold {DATATYPES[dtype]} values: {error}") from None
    except (OverflowError, FloatingPointError) as error:
        raise InputError(f"data holds a value outside the range of {DATATYPES[dtype]}: {error}") from None
    except ValueError:
        raise InputError(f"data has rows of unequal length; expected shape {list(shape)}") from None
    if values.size != size or (depth > 1 and values.shape != shape):
        raise InputError(f"data has shape {list(values.shape)}; expected {list(shape)}")
    return values.reshape(shape)


@cache
def _decoder(kind: str, depth: int) -> msgspec.json.Decoder[Any]:
    """Not strict, so 1.0 is an integer, 1 is true and "NaN" is a float. 1.5 is still no integer."""
    nested: Any = _ELEMENT_TYPES[kind]
    for _ in range(depth):
        nested = list[nested]
    return msgspec.json.Decoder(nested, strict=False)


def to_json(array: Array) -> list[Any]:
    """Flat. JSON has no numbers for NaN and infinity, so they are strings, as in Protocol Buffers' JSON."""
    values: list[Any] = array.ravel().tolist()
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        spelled = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
        return [spelled.get(str(value), value) for value in values]
    return values
