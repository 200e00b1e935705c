"""From a file's tensor to its info and dense values, through each way of storing weights."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from armnn_py.errors import MalformedModelError, UnsupportedError, require
from armnn_py.graph import Array, Quantization, Shape, TensorInfo

if TYPE_CHECKING:
    from armnn_py.parsers.record import Blocks, Tensor

_PLAIN_TYPES = (
    *("BOOL", "FLOAT16", "FLOAT32", "FLOAT64", "COMPLEX64", "COMPLEX128"),
    *("INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64"),
)
DTYPES = {name: np.dtype(name.lower()) for name in _PLAIN_TYPES}
"""The tensor types that NumPy holds as they are stored."""
_WIDENED: dict[str, np.dtype[Any]] = {"INT4": np.dtype(np.int8), "BFLOAT16": np.dtype(np.float32)}
_WIDENED_BITS = {"INT4": 4, "BFLOAT16": 16}
_HELD_AS = DTYPES | _WIDENED


def describe(tensor: Tensor) -> TensorInfo:
    if tensor.unknown:
        raise UnsupportedError(f"has {' and '.join(tensor.unknown)}, from a newer or custom schema")
    if tensor.type == "RESOURCE":
        return TensorInfo((), np.int32)
    if tensor.type not in _HELD_AS:
        raise UnsupportedError(f"type {tensor.type} is not supported")
    if (tensor.type in _WIDENED or tensor.blocks) and not tensor.is_constant:
        form = "block-wise" if tensor.blocks else tensor.type
        raise UnsupportedError(f"{form} tensors are supported only as constants")
    if tensor.shape and min(tensor.shape) < 0:
        raise MalformedModelError(f"shape {list(tensor.shape)} has a negative size")
    if tensor.shape_signature and len(tensor.shape_signature) != len(tensor.shape):
        raise MalformedModelError(
            f"shape {list(tensor.shape)} and signature {list(tensor.shape_signature)} differ in rank"
        )
    dtype = np.dtype(np.float32) if tensor.blocks else _HELD_AS[tensor.type]
    info = TensorInfo(tensor.shape, dtype, _quantization(tensor, dtype))
    info.validate()
    return info


def _quantization(tensor: Tensor, dtype: np.dtype[Any]) -> Quantization | None:
    if not len(tensor.scale) or dtype.kind not in "iu":
        return None
    # Some converters give a depthwise bias the axis of its weights.
    axis = 0 if len(tensor.shape) == 1 else tensor.quantized_dimension
    try:
        return Quantization(tensor.scale, tensor.zero_point if len(tensor.zero_point) else 0, axis)
    except MalformedModelError:
        if 0 not in tensor.scale:
            raise
    # Old converters give indices a scale of 0, and a bias's own scale is never used.
    if dtype.itemsize >= 4:
        return None
    raise MalformedModelError(
        "quantization scale is 0; expected a positive number (flatc's JSON rounds small scales to 0)"
    )


def decode(tensor: Tensor, info: TensorInfo) -> Array:
    """The values of a constant that `info` describes. Plain ones share the file's memory."""
    if tensor.sparsity:
        from armnn_py.parsers.sparsity import positions

        places = positions(tensor.sparsity, info.shape, most=2 * tensor.raw.size)
        stored = _stored(tensor, places.size)
        values = np.zeros(info.size, stored.dtype)
        values[places] = stored
    else:
        values = _stored(tensor, info.size)
    values = values.reshape(info.shape)
    if tensor.blocks:
        values = _dequantize_blocks(values, tensor.blocks)
    values.flags.writeable = False
    return values


def _stored(tensor: Tensor, count: int) -> Array:
    """The `count` values in the tensor's buffer."""
    raw = tensor.raw
    require(tensor.type != "RESOURCE", "a resource cannot hold data")
    bits = _WIDENED_BITS.get(tensor.type) or 8 * DTYPES[tensor.type].itemsize
    if raw.size != (expected := (count * bits + 7) // 8):
        raise MalformedModelError(
            f"buffer has {raw.size:,} bytes; {count:,} {tensor.type} values take {expected:,}"
        )
    if tensor.type == "INT4":  # the low half of each byte comes first
        return (np.stack([raw << 4, raw], axis=1).view(np.int8) >> 4).reshape(-1)[:count]
    if tensor.type == "BFLOAT16":
        return (raw.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    if tensor.type == "BOOL":
        return raw.astype(bool)
    values = raw.view(DTYPES[tensor.type])
    return values if values.flags.aligned else values.copy()


def _dequantize_blocks(stored: Array, blocks: Blocks) -> Array:
    """Exact for the usual int4 or int8 values with float16 scales, whose products fit float32."""
    require(stored.dtype.kind in "iu", f"block-wise values are {stored.dtype}; expected integers")
    block = (1,) * (stored.ndim - len(blocks.shape)) + tuple(blocks.shape)
    require(
        len(block) == stored.ndim
        and all(b > 0 and size % b == 0 for size, b in zip(stored.shape, block, strict=True)),
        f"shape {list(stored.shape)} does not divide into blocks of {list(blocks.shape)}",
    )
    counts = [size // b for size, b in zip(stored.shape, block, strict=True)]
    real = stored.reshape([n for pair in zip(counts, block, strict=True) for n in pair]).astype(np.float32)
    per_block = tuple(n for count in counts for n in (count, 1))
    if blocks.zero_points:
        real -= _per_block(blocks.zero_points, "zero points", "iu", per_block)
    scales = _per_block(blocks.scales, "scales", "f", per_block)
    require(np.isfinite(scales).all(), "block scales are not finite")
    with np.errstate(over="ignore"):
        real *= scales
    return real.reshape(stored.shape)


def _per_block(tensor: Tensor, role: str, kinds: str, shape: Shape) -> Array:
    values, count = None if tensor.blocks else tensor.value, math.prod(shape)
    if values is None or values.dtype.kind not in kinds or values.size != count:
        raise MalformedModelError(
            f"block {role} {tensor.name!r} are {tensor.type}{list(tensor.shape)}; expected {count} constants"
        )
    return values.reshape(shape)
