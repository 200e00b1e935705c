"""Operators that combine the values along axes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import UnsupportedError, require
from armnn_py.graph import Op, TensorInfo
from armnn_py.ops.checks import (
    check_choice,
    check_count,
    check_kind,
    check_per_tensor,
    check_real,
    check_rows,
    normalized_axis,
)


class Reduce(Op):
    """Sum, Mean, Max, Min, Prod, Any or All over `axes`."""

    operation: str
    axes: tuple[int, ...]
    keep_dims: bool = False

    @property
    def layer_type(self) -> str:
        return "Mean" if self.operation == "Mean" else "Reduce"

    def reduced_axes(self, rank: int) -> tuple[int, ...]:
        return tuple(sorted({normalized_axis(axis, rank) for axis in self.axes})) if rank else ()

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_choice(self.operation, ("Sum", "Mean", "Max", "Min", "Prod", "Any", "All"), "reduction")
        check_kind(data, "b" if self.operation in ("Any", "All") else "fiu")
        axes = self.reduced_axes(data.rank)
        if self.keep_dims:
            return data.with_shape(1 if axis in axes else size for axis, size in enumerate(data.shape))
        return data.with_shape(size for axis, size in enumerate(data.shape) if axis not in axes)

    def check_outputs(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        check_per_tensor(*inputs, *outputs)


class ArgMinMax(Op):
    """The first index along `axis` of the Min or Max."""

    function: str
    axis: int
    dtype: str = "int32"

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_choice(self.function, ("Min", "Max"), "function")
        check_choice(self.dtype, ("int32", "int64"), "index type")
        shape = list(inputs[0].shape)
        require(shape.pop(normalized_axis(self.axis, len(shape))), f"axis {self.axis} is empty")
        return TensorInfo(shape, self.dtype)


class Softmax(Op):
    """exp(beta * x), normalized along the last axis."""

    beta: float = 1.0

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_rows(inputs[0])
        require(0 <= self.beta < math.inf, f"beta is {self.beta}; expected a finite number, at least 0")
        if inputs[0].is_quantized and inputs[0].dtype.itemsize > 2:
            raise UnsupportedError(f"input is {inputs[0]}; expected a float, or 8 or 16 bits")
        return inputs[0]

    def check_outputs(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        check_real(outputs[0], "output")


class LogSoftmax(Op):
    """The logarithm of softmax along the last axis."""

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_rows(inputs[0])
        return inputs[0]


class Cumsum(Op):
    """Running sums along `axis`; `exclusive` ones leave out the element that they stand at."""

    axis: int
    exclusive: bool = False
    reverse: bool = False

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_kind(inputs[0], "fi")
        normalized_axis(self.axis, inputs[0].rank)
        return inputs[0]


class TopK(Op):
    """The `k` greatest values along the last axis and their indices; the lower index wins a tie."""

    k: int
    dtype: str = "int32"

    output_count = 2

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        (data,) = inputs
        check_kind(data, "fiu")
        check_choice(self.dtype, ("int16", "int32", "int64"), "index type")
        check_count(self.k, "k")
        require(data.rank and self.k <= data.shape[-1], f"cannot take the {self.k} greatest of {data}")
        require(
            data.shape[-1] - 1 <= np.iinfo(self.dtype).max, f"{self.dtype} cannot index the rows of {data}"
        )
        shape = (*data.shape[:-1], self.k)
        return data.with_shape(shape), TensorInfo(shape, self.dtype)
