"""Types, numbers and index arithmetic as OpenCL C text. No name from a model ever passes through here."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from armnn_py.backends.interface import decline_unless
from armnn_py.graph import Shape, TensorInfo

_TYPES = {
    "bool": "uchar",
    "uint8": "uchar",
    "int8": "char",
    "uint16": "ushort",
    "int16": "short",
    "float16": "half",
    "float32": "float",
}


def fits_float(info: TensorInfo) -> bool:
    """Whether kernels can compute on this tensor, and not only copy it."""
    return info.dtype.name in _TYPES and not info.is_per_channel


def c_type(info: TensorInfo) -> str:
    kind = "per-channel" if info.is_per_channel else info.dtype.name
    decline_unless(fits_float(info), f"it does not compute on {kind} tensors")
    return _TYPES[info.dtype.name]


def literal(value: float | np.number) -> str:
    """The nearest float32, exactly."""
    with np.errstate(over="ignore"):
        number = float(np.float32(value))
    if math.isfinite(number):
        return f"{number.hex()}f"
    return "NAN" if math.isnan(number) else "INFINITY" if number > 0 else "-INFINITY"


def dense_strides(shape: Shape) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def broadcast_strides(shape: Shape, target: Shape) -> list[int]:
    """The strides with which a dense tensor is read as one of shape `target`."""
    strides = [0 if size == 1 else stride for size, stride in zip(shape, dense_strides(shape), strict=True)]
    return [0] * (len(target) - len(shape)) + strides


def merged_axes(shape: Iterable[int], strides: Iterable[int]) -> list[tuple[int, int]]:
    """The fewest (size, stride) pairs that visit the same offsets in the same order."""
    axes: list[tuple[int, int]] = []
    for size, stride in zip(shape, strides, strict=True):
        if size > 1:
            outer = axes.pop()[0] if axes and axes[-1][1] == size * stride else 1
            axes.append((outer * size, stride))
    return axes


def coordinates(shape: Sequence[int]) -> list[str]:
    """Along each axis, the place of element `i`, counted in C order."""
    return [
        f"(i) / {stride}" + (f" % {size}" if axis else "")
        for axis, (size, stride) in enumerate(zip(shape, dense_strides(tuple(shape)), strict=True))
    ]


def offset(shape: Iterable[int], strides: Iterable[int], start: int = 0) -> str:
    """Where element `i` of a strided view lies."""
    axes = merged_axes(shape, strides)
    places = coordinates([size for size, _ in axes])
    terms = [f"{place} * {stride}" for place, (_, stride) in zip(places, axes, strict=True) if stride]
    return f"({' + '.join([str(start), *terms])})"
