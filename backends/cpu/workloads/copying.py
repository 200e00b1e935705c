"""Strided copies, described by NumPy views of stand-in arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import Assembler, Rows, Step, Value, divide_up, temporary
from armnn_py.backends.interface import decline_unless
from armnn_py.graph import Array

_CHUNK_BYTES = 1 << 14


class Axis(NamedTuple):
    size: int
    source_stride: int
    target_stride: int


def layout(value: Value) -> Array:
    """An array shaped like the value, only to take views of. Its pages are never touched."""
    return np.empty(value.shape, value.info.dtype)


def offset_of(view: Array) -> int:
    """Where a view of a `layout` starts."""
    owner = view
    while owner.base is not None:
        owner = owner.base
    return int(view.__array_interface__["data"][0] - owner.__array_interface__["data"][0])


def copy(a: Assembler, target: Value, target_view: Array, source: Value, source_view: Array) -> None:
    """Copies between two views of the same shape."""
    if not target_view.size:
        return
    element, axes = _simplified(source_view, target_view)
    decline_unless(len(axes) <= lib.ANN_COPY_RANK, f"it copies along at most {lib.ANN_COPY_RANK} axes")
    *outer, down, across = axes
    is_transposing = element <= 8 and down.source_stride == element
    column_lines = 64 if is_transposing else divide_up(_CHUNK_BYTES, across.size * element)
    sizes, source_strides, target_strides = zip(*axes, strict=True)
    parameters = {
        "rank": len(axes),
        "element_bytes": element,
        "column_lines": column_lines,
        "sizes": sizes,
        "input_strides": source_strides,
        "output_strides": target_strides,
    }
    a.add(
        Step(
            "copy",
            "ann_copying",
            parameters,
            [Rows(target.buffer, offset_of(target_view)), Rows(source.buffer, offset_of(source_view))],
            rows=math.prod(axis.size for axis in outer),
            columns=divide_up(down.size, column_lines),
            cycles=math.prod(sizes) * (0.5 + element / 16),
        )
    )


def copy_view(a: Assembler, source: Value, view: Array, into: Value | None = None) -> Value:
    """The view's elements in C order."""
    target = into or temporary(source.info.with_shape(view.shape))
    copy(a, target, layout(target.reshaped(view.shape)), source, view)
    return target


def fill(a: Assembler, target: Value, element: Value, view: Array | None = None) -> None:
    """Repeats one element over the target, or over a view of it."""
    view = layout(target) if view is None else view
    copy(a, target, view, element, np.broadcast_to(layout(element).reshape(()), view.shape))


def transposed(a: Assembler, x: Value, axes: Sequence[int]) -> Value:
    view = layout(x).transpose(axes)
    return x.reshaped(view.shape) if view.flags.c_contiguous else copy_view(a, x, view)


def _simplified(source: Array, target: Array) -> tuple[int, list[Axis]]:
    """The bytes that are contiguous on both sides, and at least two axes, the last two being the plane."""
    axes = [Axis(source.itemsize, 1, 1)]
    for axis in reversed(
        [Axis(*fields) for fields in zip(source.shape, source.strides, target.strides, strict=True)]
    ):
        inner = axes[0]
        if axis[1:] == (inner.size * inner.source_stride, inner.size * inner.target_stride):
            axes[0] = inner._replace(size=inner.size * axis.size)
        elif axis.size > 1:
            axes.insert(0, axis)
    element = axes.pop().size
    if not axes:  # Cut one long run into lines, so that threads can share it.
        lines = math.gcd(element, 16) if element > _CHUNK_BYTES else 1
        element //= lines
        axes = [Axis(lines, element, element), Axis(1, element, element)]
    # The axis along which the source is contiguous joins the plane, to be transposed in blocks.
    fastest = next((axis for axis in axes[:-1] if axis.source_stride == element and element <= 8), None)
    if fastest:
        axes.remove(fastest)
        axes.insert(len(axes) - 1, fastest)
    return element, [Axis(1, 0, 0)] * (2 - len(axes)) + axes
