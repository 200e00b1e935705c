"""Operators that move elements. Many need no step at all: their output is a place in another buffer."""

from __future__ import annotations

import math

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import (
    Assembler,
    Rows,
    Step,
    Value,
    computed,
    one_to_one,
    temporary,
    type_code,
    workloads,
)
from armnn_py.backends.cpu.workloads.copying import copy, copy_view, layout, offset_of
from armnn_py.backends.cpu.workloads.elementwise import encoded_as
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
    """One axis at a time, the last first."""
    padded_axes = [axis for axis, pair in enumerate(op.padding) if any(pair)]
    if not padded_axes:
        a.alias(output, x)
    filling = computed((64,), output.info.dtype, lambda: np.full(64, output.info.quantize(op.value)))
    for axis in reversed(padded_axes):
        before, after = op.padding[axis]
        shape = (*x.shape[:axis], *output.shape[axis:])
        result = output if axis == padded_axes[0] else temporary(x.info.with_shape(shape))
        if op.mode == "Constant":
            _pad_axis(a, result, x, axis, before, filling)
        else:
            places = np.arange(x.shape[axis], dtype=np.int32)
            take(
                a,
                result,
                x,
                axis,
                np.pad(places, (before, after), "reflect" if op.mode == "Reflect" else "symmetric"),
            )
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


def take(a: Assembler, output: Value, x: Value, axis: int, indices: Array) -> None:
    """Picks along one axis by fixed indices."""
    _gather(a, output, x, computed(indices.shape, indices.dtype, lambda: indices), axis, 1, 0)


@workloads(ops.Gather)
def gather(a: Assembler, op: ops.Gather, output: Value, x: Value, indices: Value) -> None:
    axis, batch_dims = op.axes(x.info, indices.info)
    _gather(a, output, x, indices, axis, 1, batch_dims)


@workloads(ops.GatherNd)
def gather_nd(a: Assembler, op: ops.GatherNd, output: Value, x: Value, indices: Value) -> None:
    _gather(a, output, x, indices, 0, indices.shape[-1], 0)


def _gather(
    a: Assembler, output: Value, x: Value, indices: Value, axis: int, depth: int, batch_dims: int
) -> None:
    """Each `depth` indices pick a slice from that many axes, starting at `axis`."""
    decline_unless(indices.itemsize >= 4, f"its indices are {indices.info.data_type}")
    decline_unless(depth <= lib.ANN_COPY_RANK, f"it indexes at most {lib.ANN_COPY_RANK} axes")
    rows, batches = math.prod(x.shape[:axis]), math.prod(x.shape[:batch_dims])
    sizes, count = x.shape[axis : axis + depth], indices.info.size // depth // batches
    slice_bytes = math.prod(x.shape[axis + depth :]) * x.itemsize
    index_rows = (
        indices.rows(batches)._replace(repeat=rows // batches) if batches > 1 else Rows(indices.buffer)
    )
    a.add(
        Step(
            "gather",
            "ann_gathering",
            {
                "slice_bytes": slice_bytes,
                "depth": depth,
                "sizes": sizes,
                "index_type": type_code(indices.info),
            },
            [output.rows(rows), x.rows(rows), index_rows],
            rows,
            count,
            cycles=rows * count * (3 + slice_bytes / 16),
            refusal=f"index {{}} is outside an axis of size {' or '.join(map(str, sizes))}",
        )
    )
