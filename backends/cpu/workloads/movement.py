"""Operators that move elements. Many need no step at all: their output is a place in another buffer."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.steps import (
    Assembler,
    Rows,
    Step,
    Value,
    computed,
    one_to_one,
    temporary,
    workloads,
)
from armnn_py.backends.cpu.workloads.copying import copy, copy_view, fill, layout, offset_of
from armnn_py.backends.cpu.workloads.elementwise import encoded_as, scalar
from armnn_py.backends.cpu.workloads.indexing import take
from armnn_py.backends.interface import decline_unless
from armnn_py.graph import Array


@workloads(ops.Reshaping)
def reshape(a: Assembler, op: ops.Reshaping, output: Value, x: Value) -> None:
    a.alias(output, x)


@workloads(ops.Viewing)
def view(a: Assembler, op: ops.Viewing, *values: Value) -> None:
    *outputs, x = values
    for output, seen in zip(outputs, op.views(layout(x)), strict=True):
        if not seen.flags.c_contiguous:
            copy_view(a, x, seen, output)
        elif seen.size:
            a.alias(output, x, offset_of(seen))


@workloads(ops.Concat, ops.Stack)
def join(a: Assembler, op: ops.Concat | ops.Stack, output: Value, *inputs: Value) -> None:
    outer = math.prod(output.shape[: op.axis])
    whole, start = layout(output).reshape(outer, -1), 0
    for x in inputs:
        if x.info.size:
            part = encoded_as(a, x, output.info).reshaped((outer, x.info.size // outer))
            target = whole[:, start : start + part.shape[1]]
            if not _write_in_place(output, target, part):
                copy(a, output, target, part, layout(part))
            start += part.shape[1]


def _write_in_place(output: Value, target: Array, part: Value) -> bool:
    """Has whatever makes `part` put it straight into `target`, if it can."""
    root, _ = part.buffer.root()
    if root.recipe or root.size != part.info.nbytes or root is output.buffer:
        return False
    if len(target) > 1:
        # Only weighted layers can leave gaps between pixels, and no other reader would expect them.
        step, pixel_bytes = root.writer, target.shape[1] * target.itemsize
        if not (step and root is part.buffer and part.has_one_reader and step.pixel_bytes == pixel_bytes):
            return False
        step.parameters.get("convolution", step.parameters)["output_pixel_stride"] = target.strides[0]
        rows = step.operands[0]
        step.operands[0] = rows._replace(stride=rows.stride // pixel_bytes * target.strides[0])
        root.size = root.size // pixel_bytes * target.strides[0]
    root.home, root.offset = output.buffer, offset_of(target)
    return True


@workloads(ops.Pad)
def pad(a: Assembler, op: ops.Pad, output: Value, x: Value) -> None:
    padded_axes = [axis for axis, pair in enumerate(op.padding) if any(pair)]
    filling = computed((64,), output.info.dtype, lambda: np.full(64, output.info.quantize(op.value)))
    if not padded_axes:
        a.alias(output, x)
    elif op.mode != "Constant":
        _mirror(a, op, output, x, padded_axes)
    elif len(padded_axes) == 1:
        _pad_axis(a, output, x, padded_axes[0], op.padding[padded_axes[0]][0], filling)
    else:
        inside = layout(output)
        for axis in padded_axes:
            before = op.padding[axis][0]
            first, inside, last = np.split(inside, [before, before + x.shape[axis]], axis)
            for margin in (first, last):
                fill(a, output, filling.reshaped(()), margin)
        copy(a, output, inside, x, layout(x))


def _mirror(a: Assembler, op: ops.Pad, output: Value, x: Value, axes: list[int]) -> None:
    """One axis at a time, the last first."""
    for axis in reversed(axes):
        shape = (*x.shape[:axis], *output.shape[axis:])
        result = output if axis == axes[0] else temporary(x.info.with_shape(shape))
        places = np.arange(x.shape[axis], dtype=np.int32)
        mode: Literal["reflect", "symmetric"] = "reflect" if op.mode == "Reflect" else "symmetric"
        take(a, result, x, axis, np.pad(places, op.padding[axis], mode))
        x = result


def _pad_axis(a: Assembler, output: Value, x: Value, axis: int, before: int, filling: Value) -> None:
    is_banded = len(x.shape) == 4 and axis >= 2
    rows = math.prod(x.shape[: 2 if is_banded else axis])
    inner = math.prod(x.shape[axis + 1 :]) * x.itemsize
    pixels, size = math.prod(x.shape[:axis]) // rows, x.shape[axis]
    a.add(
        Step(
            "pad",
            "ann_padding",
            {
                "pixels": pixels,
                "before": before * inner,
                "bytes": size * inner,
                "after": (output.shape[axis] - size - before) * inner,
            },
            [output.rows(rows), x.rows(rows), Rows(filling.buffer)],
            rows,
            cycles=output.info.nbytes / 16 + 8 * rows * pixels,
            window=one_to_one(x.shape[1]) if is_banded else None,
        )
    )


@workloads(ops.ZerosLike)
def zeros_like(a: Assembler, op: ops.ZerosLike, output: Value, x: Value) -> None:
    decline_unless(not output.info.is_per_channel, "it is quantized per channel")
    fill(a, output, scalar(output.info.zero_point, output.info.dtype))
