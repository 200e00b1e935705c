"""Operators that reshape, pad or join tensors without computing on them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from armnn_py.errors import MalformedModelError, require
from armnn_py.graph import Op, Shape, TensorInfo
from armnn_py.ops.checks import (
    check_choice,
    check_has_axes,
    check_pairs,
    check_per_tensor,
    check_same_type,
    normalized_axis,
)


class Reshaping(Op):
    """A new shape for the same stored elements in the same order."""

    layer_type = "Reshape"


class MemCopy(Reshaping):
    """Marks where a tensor passes between the CPU's memory and a device's."""

    layer_type = "MemCopy"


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


class Flatten(Reshaping):
    """Joins every axis after the first."""

    layer_type = "Flatten"

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_has_axes(data)
        return data.with_shape((data.shape[0], math.prod(data.shape[1:])))


class Squeeze(Reshaping):
    """Drops `axes`, or by default every axis of size 1."""

    axes: tuple[int, ...] = ()

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        units = {axis for axis, size in enumerate(data.shape) if size == 1}
        dropped = {normalized_axis(axis, data.rank) for axis in self.axes} or units
        require(dropped <= units, f"axes {list(self.axes)} of shape {list(data.shape)} are not all of size 1")
        return data.with_shape(size for axis, size in enumerate(data.shape) if axis not in dropped)


class ExpandDims(Reshaping):
    axis: int

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        shape = list(inputs[0].shape)
        shape.insert(normalized_axis(self.axis, len(shape) + 1), 1)
        return inputs[0].with_shape(shape)


class Pad(Op):
    """Adds (before, after) elements along each axis: the real `value`, or a Reflect or Symmetric mirror."""

    padding: tuple[tuple[int, int], ...]
    value: float = 0
    mode: str = "Constant"

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_choice(self.mode, ("Constant", "Reflect", "Symmetric"), "padding mode")
        check_pairs(self.padding, data.rank, "padding")
        for size, pair in zip(data.shape, self.padding, strict=True):
            reach = {"Reflect": max(size - 1, 0), "Symmetric": size}.get(self.mode, math.inf)
            require(max(pair) <= reach, f"cannot mirror {max(pair)} of {size} elements")
        return data.with_shape(size + sum(pair) for size, pair in zip(data.shape, self.padding, strict=True))

    def check_outputs(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        check_per_tensor(*inputs, *outputs)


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

    def check_outputs(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        check_per_tensor(*outputs)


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

    def check_outputs(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        check_per_tensor(*outputs)
