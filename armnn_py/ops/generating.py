"""Operators that make a tensor from numbers or from other tensors' shapes."""

from __future__ import annotations

import math

import numpy as np

from armnn_py.errors import require
from armnn_py.graph import Op, TensorInfo
from armnn_py.ops.checks import check_has_axes, check_indices, check_kind, check_rank, check_same_type


class Range(Op):
    """start, start + delta, and so on, short of `limit`."""

    start: float
    limit: float
    delta: float = 1
    dtype: str = "int32"

    arity = (0, 0)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_kind(TensorInfo((), self.dtype), "fi", "output")
        distance = self.limit - self.start
        require(
            self.delta and distance * self.delta >= 0,
            f"steps of {self.delta} do not lead from {self.start} to {self.limit}",
        )
        with np.errstate(all="ignore"):
            is_float = np.dtype(self.dtype).kind == "f"
            steps = np.float32(distance) / np.float32(self.delta) if is_float else -(-distance // self.delta)
        require(math.isfinite(steps), f"the range from {self.start} to {self.limit} has no end")
        return TensorInfo((math.ceil(steps),), self.dtype)


class Rank(Op):
    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        return TensorInfo((), np.int32)


class ZerosLike(Op):
    pass


class BroadcastArgs(Op):
    """The shape that two shapes, given as vectors, broadcast to."""

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_same_type(inputs)
        for info in inputs:
            check_indices(info, "sizes")
            check_rank(info, 1, "shape")
        return max(inputs, key=lambda info: info.size)


class MatrixDiag(Op):
    """Square matrices of zeros with the last axis on their diagonals."""

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (diagonals,) = inputs
        check_has_axes(diagonals)
        return diagonals.with_shape((*diagonals.shape, diagonals.shape[-1]))


class MatrixSetDiag(Op):
    """Matrices with the second input on their diagonals."""

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        matrices, diagonals = inputs
        check_same_type(inputs)
        require(matrices.rank >= 2, f"input is {matrices}; expected matrices")
        expected = (*matrices.shape[:-2], min(matrices.shape[-2:]))
        require(diagonals.shape == expected, f"diagonals are {diagonals}; expected {list(expected)}")
        return matrices
