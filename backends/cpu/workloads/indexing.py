"""Operators that read or write at places given by data."""

from __future__ import annotations

import math

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import (
    Assembler,
    Parameters,
    Rows,
    Step,
    Value,
    computed,
    type_code,
    workloads,
)
from armnn_py.backends.cpu.workloads.copying import copy, copy_view, fill, layout
from armnn_py.backends.cpu.workloads.elementwise import operation_code, plain, scalar
from armnn_py.backends.interface import decline_unless
from armnn_py.graph import Array


def _places(x: Value, axis: int, depth: int, indices: Value) -> tuple[Parameters, str]:
    """An `ann_gathering` in which each `depth` indices pick a slice from `axis` on, and its refusal."""
    decline_unless(indices.itemsize >= 4, f"its indices are {indices.info.data_type}")
    decline_unless(depth <= lib.ANN_COPY_RANK, f"it indexes at most {lib.ANN_COPY_RANK} axes")
    sizes = x.shape[axis : axis + depth]
    places = {
        "slice_bytes": math.prod(x.shape[axis + depth :]) * x.itemsize,
        "depth": depth,
        "sizes": sizes,
        "index_type": type_code(indices.info),
    }
    return places, f"index {{}} is outside an axis of size {' or '.join(map(str, sizes))}"


def _gather(
    a: Assembler, output: Value, x: Value, indices: Value, axis: int, depth: int, batch_dims: int
) -> None:
    places, refusal = _places(x, axis, depth, indices)
    rows, batches = math.prod(x.shape[:axis]), math.prod(x.shape[:batch_dims])
    count = indices.info.size // depth // batches
    index_rows = (
        indices.rows(batches)._replace(repeat=rows // batches) if batches > 1 else Rows(indices.buffer)
    )
    operands = [output.rows(rows), x.rows(rows), index_rows]
    cycles = rows * count * (3 + places["slice_bytes"] / 16)
    a.add(Step("gather", "ann_gathering", places, operands, rows, count, cycles, refusal=refusal))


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


@workloads(ops.EmbeddingLookup)
def embedding_lookup(
    a: Assembler, op: ops.EmbeddingLookup, output: Value, table: Value, indices: Value
) -> None:
    quantization = table.info.quantization
    assert quantization is not None

    def for_rows(values: Array) -> Value:
        each = computed(values.shape, np.float32, lambda: np.asarray(values, np.float32))
        return a.apply(ops.Gather(), each, indices) if quantization.axis == 0 else each

    scales, zero_points = quantization.broadcastable(len(table.shape))
    steps = a.apply(ops.Cast("float32"), a.apply(ops.Gather(), plain(table), indices))
    if zero_points.any():
        steps = a.apply(ops.ElementwiseBinary("Sub"), steps, for_rows(zero_points))
    a.apply(ops.ElementwiseBinary("Mul"), steps, for_rows(scales), into=output)


def _scatter(
    a: Assembler,
    merge: str,
    output: Value,
    start: Value,
    updates: Value,
    indices: Value,
    depth: int,
    *,
    skips_negative: bool = False,
) -> None:
    """Fills the output with `start`, then merges in a slice of `updates` for each `depth` indices."""
    places, refusal = _places(output, 0, depth, indices)
    parameters = {
        "places": places,
        "operation": operation_code(merge),
        "encoding": a.encoding(output.info),
        "count": indices.info.size // depth,
        "update_stride": places["slice_bytes"] if updates.shape else 0,
        "skips_negative": skips_negative,
    }
    fill(a, output, start)
    operands = [value.rows() for value in (output, updates, indices, output)]
    a.add(Step("scatter", "ann_scattering", parameters, operands, refusal=refusal))


def _require_plain(x: Value, *dtypes: str) -> None:
    is_served = x.info.dtype.name in dtypes and not x.info.is_quantized
    decline_unless(is_served, f"it has no kernel for {x.info.data_type}")


@workloads(ops.ScatterNd)
def scatter_nd(a: Assembler, op: ops.ScatterNd, output: Value, indices: Value, updates: Value) -> None:
    _require_plain(updates, "float32", "int32", "int64", "int8", "uint8", "bool")
    _scatter(a, "Add", output, scalar(0, output.info.dtype), updates, indices, indices.shape[-1])


@workloads(ops.SparseToDense)
def sparse_to_dense(
    a: Assembler, op: ops.SparseToDense, output: Value, indices: Value, values: Value, default: Value
) -> None:
    _scatter(a, "Identity", output, default, values, indices, len(output.shape))


@workloads(ops.SegmentReduce)
def segment_reduce(a: Assembler, op: ops.SegmentReduce, output: Value, x: Value, ids: Value) -> None:
    _require_plain(x, "float32", "int32")
    extremes = np.finfo(np.float32) if x.info.is_float else np.iinfo(np.int32)
    merge, start = {
        "Sum": ("Add", 0.0),
        "Prod": ("Mul", 1.0),
        "Max": ("Maximum", float(extremes.min)),
        "Min": ("Minimum", float(extremes.max)),
    }[op.operation]
    _scatter(a, merge, output, scalar(start, x.info.dtype), x, ids, 1, skips_negative=True)


@workloads(ops.ReverseSequence)
def reverse_sequence(a: Assembler, op: ops.ReverseSequence, output: Value, x: Value, lengths: Value) -> None:
    sequence_axis = op.sequence_axis % len(x.shape)
    outer, inner = sorted((sequence_axis, op.batch_axis % len(x.shape)))
    rows, steps = math.prod(x.shape[:inner]), x.shape[sequence_axis]
    places, _ = _places(x, inner, 1, lengths)
    parameters = {
        "lengths": places | {"sizes": [steps + 1]},
        "outer_size": x.shape[outer],
        "rows_between": math.prod(x.shape[outer + 1 : inner]),
        "row_slices": x.shape[inner],
        "rows_are_sequences": sequence_axis == inner,
    }
    operands = [output.rows(rows), x.rows(rows), lengths.rows()]
    cycles = rows * x.shape[inner] + x.info.nbytes / 16
    refusal = f"a sequence length is {{}}; expected 0 to {steps}"
    a.add(
        Step("reverse_sequences", "ann_reversing", parameters, operands, rows, cycles=cycles, refusal=refusal)
    )


@workloads(ops.OneHot)
def one_hot(a: Assembler, op: ops.OneHot, output: Value, indices: Value, on: Value, off: Value) -> None:
    rows = math.prod(output.shape[: op.axis])
    places, _ = _places(output.reshaped((op.depth,)), 0, 1, indices)
    parameters = {"places": places, "count": indices.info.size // rows}
    fill(a, output, off)
    a.add(
        Step(
            "one_hot", "ann_scattering", parameters, [output.rows(rows), indices.rows(rows), on.rows()], rows
        )
    )


@workloads(ops.DynamicUpdateSlice)
def dynamic_update_slice(
    a: Assembler, op: ops.DynamicUpdateSlice, output: Value, x: Value, update: Value, starts: Value
) -> None:
    places, _ = _places(x, 0, len(x.shape), starts)
    copy_view(a, x, layout(x), output)
    block = layout(output)[*map(slice, update.shape)]
    copy(a, output, block, update, layout(update))
    step = a.steps[-1]
    step.kernel, step.struct = "copy_to_start", "ann_placing"
    places["sizes"] = np.subtract(x.shape, update.shape).tolist()
    step.parameters = {"copying": step.parameters, "starts": places, "strides": block.strides}
    step.operands.append(starts.rows())
