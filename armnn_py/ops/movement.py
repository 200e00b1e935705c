"""Operators that rearrange, repeat or pick elements without computing on them."""

from __future__ import annotations

import math

import numpy as np

from armnn_py.errors import MalformedModelError, require
from armnn_py.graph import Op, Shape, TensorInfo
from armnn_py.ops.checks import broadcast_shape, check_choice, check_same_type, normalized_axis


class Reshaping(Op):
    """A new shape for the same stored elements in the same order."""

    @property
    def layer_type(self) -> str:
        return "Reshape"


class Reshape(Reshaping):
    """One size in `shape` may be -1, for whatever is left."""

    shape: Shape

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        shape = list(self.shape)
        known = math.prod(size for size in shape if size != -1)
        if -1 in shape and known > 0:
            shape[shape.index(-1)] = data.size // known
        if min(shape, default=0) < 0 or math.prod(shape) != data.size:
            raise MalformedModelError(f"cannot reshape {list(data.shape)} to {list(self.shape)}")
        return data.with_shape(shape)


class Transpose(Op):
    """Output axis i is input axis `permutation[i]`."""

    permutation: tuple[int, ...]

    def axes(self) -> tuple[int, ...]:
        """The input axis behind each output axis, counted from 0."""
        return tuple(normalized_axis(axis, len(self.permutation)) for axis in self.permutation)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        require(
            sorted(self.axes()) == list(range(data.rank)),
            f"{list(self.permutation)} is not a permutation of {data.rank} axes",
        )
        return data.with_shape(data.shape[axis] for axis in self.axes())


class Pad(Op):
    """Adds (before, after) elements along each axis: the real `value`, or a Reflect or Symmetric mirror."""

    padding: tuple[tuple[int, int], ...]
    value: float = 0
    mode: str = "Constant"

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_choice(self.mode, ("Constant", "Reflect", "Symmetric"), "padding mode")
        require(
            len(self.padding) == data.rank
            and all(np.shape(pair) == (2,) and min(pair) >= 0 for pair in self.padding),
            f"padding {self.padding} should be {data.rank} non-negative pairs",
        )
        for size, pair in zip(data.shape, self.padding, strict=True):
            reach = {"Reflect": max(size - 1, 0), "Symmetric": size}.get(self.mode, math.inf)
            require(max(pair) <= reach, f"cannot mirror {max(pair)} of {size} elements")
        return data.with_shape(size + sum(pair) for size, pair in zip(data.shape, self.padding, strict=True))


class Concat(Op):
    axis: int

    arity = (1, None)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_same_type(inputs)
        first = inputs[0]
        axis = normalized_axis(self.axis, first.rank)
        before, after = first.shape[:axis], first.shape[axis + 1 :]
        for info in inputs:
            if info.rank != first.rank or (info.shape[:axis], info.shape[axis + 1 :]) != (before, after):
                raise MalformedModelError(f"cannot join {first} and {info} along axis {axis}")
        return first.with_shape((*before, sum(info.shape[axis] for info in inputs), *after))


class Stack(Op):
    """Joins equal shapes along a new axis."""

    axis: int

    arity = (1, None)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_same_type(inputs)
        shape = list(inputs[0].shape)
        for info in inputs:
            require(info.shape == inputs[0].shape, f"cannot stack {shape} and {list(info.shape)}")
        shape.insert(normalized_axis(self.axis, len(shape) + 1), len(inputs))
        return inputs[0].with_shape(shape)


class BroadcastTo(Op):
    shape: Shape

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        require(
            broadcast_shape(data.shape, self.shape) == self.shape and min(self.shape, default=0) >= 0,
            f"cannot broadcast {list(data.shape)} to {list(self.shape)}",
        )
        return data.with_shape(self.shape)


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
        require(indices.dtype.kind == "i", f"indices are {indices}; expected signed integers")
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
        require(
            indices.dtype.kind == "i" and indices.rank and indices.shape[-1] <= data.rank,
            f"indices {indices} cannot index {data}",
        )
        return data.with_shape((*indices.shape[:-1], *data.shape[indices.shape[-1] :]))
