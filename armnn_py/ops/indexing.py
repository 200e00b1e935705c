"""Operators that read or write at places given by data. Those places are checked at each run."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from armnn_py.errors import require
from armnn_py.graph import UNKNOWN_SHAPE, Op, Shape, TensorInfo
from armnn_py.ops.checks import (
    check_choice,
    check_count,
    check_indices,
    check_kind,
    check_rank,
    check_same_type,
    check_sizes,
    normalized_axis,
)


class Gather(Op):
    """Picks along `axis` by the second input, whose first `batch_dims` axes pair with the data's."""

    axis: int = 0
    batch_dims: int = 0

    arity = (2, 2)

    def axes(self, data: TensorInfo, indices: TensorInfo) -> tuple[int, int]:
        """`axis` and `batch_dims`, counted from 0."""
        batch_dims = self.batch_dims + indices.rank if self.batch_dims < 0 else self.batch_dims
        return normalized_axis(self.axis, data.rank), batch_dims

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, indices = inputs
        check_indices(indices)
        axis, batch_dims = self.axes(data, indices)
        require(
            0 <= batch_dims <= min(axis, indices.rank)
            and data.shape[:batch_dims] == indices.shape[:batch_dims],
            f"{data} and indices {indices} do not share {self.batch_dims} batch axes before axis {axis}",
        )
        return data.with_shape((*data.shape[:axis], *indices.shape[batch_dims:], *data.shape[axis + 1 :]))


class GatherNd(Op):
    """Each row of the second input indexes the leading axes of the first."""

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, indices = inputs
        return data.with_shape(_addressed_shape(data.shape, indices))


class EmbeddingLookup(Op):
    """The rows of a quantized table that the second input names, as float32."""

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        table, indices = inputs
        check_indices(indices)
        require(table.rank and table.is_quantized, f"table is {table}; expected quantized rows")
        return TensorInfo((*indices.shape, *table.shape[1:]), np.float32)


class ScatterNd(Op):
    """The inverse of `GatherNd`: adds updates into zeros of `shape`. Inputs: indices, updates."""

    shape: Shape

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        indices, updates = inputs
        check_sizes(self.shape)
        expected = _addressed_shape(self.shape, indices)
        require(updates.shape == expected, f"updates are {updates}; expected {list(expected)}")
        return updates.with_shape(self.shape)


class SparseToDense(Op):
    """Inputs: indices [count, rank], one value or one for each index, and the value elsewhere."""

    shape: Shape

    arity = (3, 3)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        indices, values, default = inputs
        check_indices(indices)
        check_same_type([values, default])
        check_sizes(self.shape)
        count, rank = (*indices.shape, 1, 1)[:2]
        require(
            indices.rank <= 2 and rank == len(self.shape),
            f"indices {indices} cannot index shape {list(self.shape)}",
        )
        require(values.shape in ((), (count,)), f"values are {values}; expected a scalar or [{count}]")
        require(default.size == 1, f"default is {default}; expected one value")
        return values.with_shape(self.shape)


class DynamicUpdateSlice(Op):
    """Inputs: data, a block to write over it, and where; a block that overhangs is moved to fit."""

    arity = (3, 3)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, update, starts = inputs
        check_same_type([data, update])
        check_indices(starts, "starts")
        require(starts.shape == (data.rank,), f"starts are {starts}; expected [{data.rank}]")
        require(
            update.rank == data.rank and all(map(int.__le__, update.shape, data.shape)),
            f"update {update} does not fit in {data}",
        )
        return data


class ReverseSequence(Op):
    """For each index along `batch_axis`, reverses as many steps as the second input gives."""

    sequence_axis: int
    batch_axis: int = 0

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, lengths = inputs
        check_indices(lengths, "lengths")
        steps, batch = (normalized_axis(axis, data.rank) for axis in (self.sequence_axis, self.batch_axis))
        require(steps != batch, f"axis {batch} cannot be both sequence and batch")
        require(
            lengths.shape == (data.shape[batch],), f"lengths are {lengths}; expected [{data.shape[batch]}]"
        )
        return data


class OneHot(Op):
    """Inputs: indices, the value at each index along the new `axis`, and the value elsewhere."""

    depth: int
    axis: int = -1

    arity = (3, 3)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        indices, on, off = inputs
        check_indices(indices)
        check_same_type([on, off])
        require(on.size == off.size == 1, f"on and off are {on} and {off}; expected one value each")
        shape = list(indices.shape)
        shape.insert(normalized_axis(self.axis, len(shape) + 1), self.depth)
        check_sizes(shape)
        return on.with_shape(shape)


class SegmentReduce(Op):
    """The Sum, Prod, Max or Min of the rows that share an id in the second input.

    Rows with a negative id are left out. Without `count`, the ids decide the number of segments.
    """

    operation: str
    count: int | None = None

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, ids = inputs
        check_choice(self.operation, ("Sum", "Prod", "Max", "Min"), "reduction")
        check_kind(data, "fi")
        check_indices(ids, "segment ids")
        require(data.shape[: ids.rank] == ids.shape, f"segment ids {ids} do not match the rows of {data}")
        if self.count is None:
            return data.with_shape(UNKNOWN_SHAPE)
        check_count(self.count, "the number of segments")
        return data.with_shape((self.count, *data.shape[ids.rank :]))


class Where(Op):
    """The coordinates of each element that is not zero, as [count, rank]."""

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        return TensorInfo(UNKNOWN_SHAPE, np.int64)


class Unique(Op):
    """A vector's distinct values in order of appearance, and each element's place among them."""

    dtype: str = "int32"

    output_count = 2

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        (data,) = inputs
        check_rank(data, 1, "input")
        check_choice(self.dtype, ("int32", "int64"), "index type")
        return data.with_shape(UNKNOWN_SHAPE), TensorInfo(data.shape, self.dtype)


def _addressed_shape(shape: Shape, indices: TensorInfo) -> Shape:
    """The shape of what the rows of `indices` pick from a tensor of `shape`."""
    check_indices(indices)
    require(
        indices.rank and indices.shape[-1] <= len(shape),
        f"indices {indices} cannot index shape {list(shape)}",
    )
    return (*indices.shape[:-1], *shape[indices.shape[-1] :])
