"""Reading and writing at places given by data."""

from __future__ import annotations

import math

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.backends.reference.generating import zeros
from armnn_py.errors import InputError
from armnn_py.graph import Array, Shape, Tensor, TensorInfo

_LONG_ROW = 128
"""From this many elements, a call for each row is quicker than `ufunc.at`."""


def check_indices(indices: Array, size: int) -> None:
    outside = indices[(indices < 0) | (indices >= size)]
    if outside.size:
        raise InputError(f"index {outside.flat[0]} is outside an axis of size {size}")


def _addressed(indices: Array, shape: Shape) -> tuple[Array, Shape]:
    """Each row of coordinates as one index, and `shape` with the axes that they span merged."""
    depth = indices.shape[-1]
    rows = np.zeros(indices.shape[:-1], np.int64)
    for axis, size in enumerate(shape[:depth]):
        check_indices(indices[..., axis], size)
        rows = rows * size + indices[..., axis]
    return rows, (math.prod(shape[:depth]), *shape[depth:])


@defines(ops.Gather)
def gather(op: ops.Gather, output: TensorInfo, x: Tensor, indices: Tensor) -> Array:
    axis, batch_dims = op.axes(x.info, indices.info)
    check_indices(indices.data, x.data.shape[axis])
    result = np.empty(output.shape, output.dtype)
    for batch in np.ndindex(x.data.shape[:batch_dims]) if result.size else ():
        result[batch] = x.data[batch].take(indices.data[batch], axis - batch_dims)
    return result


@defines(ops.GatherNd)
def gather_nd(op: ops.GatherNd, output: TensorInfo, x: Tensor, indices: Tensor) -> Array:
    rows, merged = _addressed(indices.data, x.data.shape)
    return np.asarray(x.data.reshape(merged)[rows])


@defines(ops.EmbeddingLookup)
def embedding_lookup(op: ops.EmbeddingLookup, output: TensorInfo, table: Tensor, indices: Tensor) -> Array:
    assert table.info.quantization is not None
    check_indices(indices.data, len(table.data))
    stored, scales, zero_points = (
        np.broadcast_to(values, table.data.shape)[indices.data].astype(np.float32)
        for values in (table.data, *table.info.quantization.broadcastable(table.data.ndim))
    )
    return np.asarray((stored - zero_points) * scales)


@defines(ops.ScatterNd)
def scatter_nd(op: ops.ScatterNd, output: TensorInfo, indices: Tensor, updates: Tensor) -> Array:
    rows, merged = _addressed(indices.data, output.shape)
    values = updates.real()
    sums = np.zeros(merged, values.dtype)
    np.add.at(sums, rows, values)
    return output.quantize(sums.reshape(output.shape))


@defines(ops.SparseToDense)
def sparse_to_dense(
    op: ops.SparseToDense, output: TensorInfo, indices: Tensor, values: Tensor, default: Tensor
) -> Array:
    rows, _ = _addressed(indices.data.reshape((*indices.data.shape, 1, 1)[:2]), output.shape)
    dense = np.full(output.size, default.data.reshape(()))
    dense[rows] = values.data
    return dense.reshape(output.shape)


@defines(ops.DynamicUpdateSlice)
def dynamic_update_slice(
    op: ops.DynamicUpdateSlice, output: TensorInfo, x: Tensor, update: Tensor, starts: Tensor
) -> Array:
    sizes = np.array(update.data.shape, np.int64)
    firsts = np.clip(starts.data, 0, np.array(x.data.shape, np.int64) - sizes)
    result = x.data.copy()
    result[tuple(map(slice, firsts, firsts + sizes))] = update.data
    return result


@defines(ops.ReverseSequence)
def reverse_sequence(op: ops.ReverseSequence, output: TensorInfo, x: Tensor, lengths: Tensor) -> Array:
    axes = op.batch_axis, op.sequence_axis
    sequences = np.moveaxis(x.data, axes, (0, 1)).copy()
    for sequence, length in zip(sequences, lengths.data.tolist(), strict=True):
        if not 0 <= length <= len(sequence):
            raise InputError(f"a sequence length is {length}; expected 0 to {len(sequence)}")
        sequence[:length] = sequence[:length][::-1]
    return np.moveaxis(sequences, (0, 1), axes)


@defines(ops.OneHot)
def one_hot(op: ops.OneHot, output: TensorInfo, indices: Tensor, on: Tensor, off: Tensor) -> Array:
    if not output.size:
        return zeros(output)
    hot = np.moveaxis(indices.data[..., None] == np.arange(op.depth), -1, op.axis)
    return np.where(hot, on.data.reshape(()), off.data.reshape(()))


@defines(ops.SegmentReduce)
def segment_reduce(op: ops.SegmentReduce, output: TensorInfo, x: Tensor, ids: Tensor) -> Array:
    values = x.real()
    kept = ids.data >= 0
    count = int(ids.data.max(initial=-1)) + 1 if op.count is None else op.count
    check_indices(ids.data[kept], count)
    output = output.with_shape((count, *values.shape[ids.data.ndim :]))
    output.validate()
    extremes = np.finfo(values.dtype) if values.dtype.kind == "f" else np.iinfo(values.dtype)
    folds: dict[str, tuple[np.ufunc, float | np.floating]] = {
        "Sum": (np.add, 0),
        "Prod": (np.multiply, 1),
        "Max": (np.maximum, extremes.min),
        "Min": (np.minimum, extremes.max),
    }
    combine, initial = folds[op.operation]
    segments = np.full(output.shape, initial, values.dtype)
    if math.prod(output.shape[1:]) < _LONG_ROW:
        combine.at(segments, ids.data[kept], values[kept])
    else:
        for segment, row in zip(ids.data[kept].tolist(), values[kept], strict=True):
            combine(segments[segment], row, out=segments[segment])
    return output.quantize(segments)


@defines(ops.Where)
def where(op: ops.Where, output: TensorInfo, x: Tensor) -> Array:
    places = np.flatnonzero(x.data if x.data.dtype == bool else x.data != 0)
    places = places.astype(
        np.min_scalar_type(max((x.data.size, *x.data.shape)))
    )  # Narrow integers divide faster.
    coordinates = np.empty((len(places), x.data.ndim), np.int64)
    for axis in range(x.data.ndim - 1, 0, -1):  # Several times as fast as np.argwhere.
        rest = places // x.data.shape[axis]
        coordinates[:, axis], places = places - rest * x.data.shape[axis], rest
    coordinates[:, :1] = places[:, None]
    return coordinates


@defines(ops.Unique)
def unique(op: ops.Unique, output: TensorInfo, x: Tensor) -> list[Array]:
    keys, count = _small_keys(x.data), len(x.data)
    firsts = np.full(keys.max(initial=0) + 1, count)
    np.minimum.at(firsts, keys, np.arange(count))
    in_order = np.sort(firsts[firsts < count])
    places = np.empty(len(firsts), op.dtype)
    places[keys[in_order]] = np.arange(len(in_order))
    return [x.data[in_order], places.take(keys)]


def _small_keys(values: Array) -> Array:
    """Numbers that can index a table, and are equal where those are. Each NaN has its own."""
    if values.dtype.kind in "iu" and values.size and int(values.max()) - int(values.min()) < 4 * values.size:
        return np.asarray(np.subtract(values, values.min(), dtype=np.intp, casting="unsafe"))
    return np.unique(values, return_inverse=True, equal_nan=False)[1]
