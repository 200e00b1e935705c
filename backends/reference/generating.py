"""Tensors made from numbers or from other tensors' shapes."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.graph import Array, Tensor, TensorInfo
from armnn_py.ops.checks import broadcast_shape


def zeros(info: TensorInfo) -> Array:
    """A new array of real zeros."""
    return np.full(info.shape, info.zero_point, info.dtype)


@defines(ops.Range)
def arange(op: ops.Range, output: TensorInfo) -> Array:
    """A running sum, so that floats gather the same rounding errors as in TFLite."""
    steps = np.full(output.shape, np.array(op.delta).astype(output.dtype))
    steps[:1] = np.array(op.start).astype(output.dtype)
    return np.cumsum(steps, dtype=output.dtype)


@defines(ops.ShapeOf)
def shape_of(op: ops.ShapeOf, output: TensorInfo, x: Tensor) -> Array:
    return np.array(x.info.shape)


@defines(ops.Rank)
def rank(op: ops.Rank, output: TensorInfo, x: Tensor) -> Array:
    return np.array(x.info.rank)


@defines(ops.ZerosLike)
def zeros_like(op: ops.ZerosLike, output: TensorInfo, x: Tensor) -> Array:
    return zeros(output)


@defines(ops.BroadcastArgs)
def broadcast_args(op: ops.BroadcastArgs, output: TensorInfo, *shapes: Tensor) -> Array:
    return np.array(broadcast_shape(*(tuple(shape.data.tolist()) for shape in shapes)))


@defines(ops.MatrixDiag, ops.MatrixSetDiag)
def set_diagonals(op: ops.MatrixDiag | ops.MatrixSetDiag, output: TensorInfo, *inputs: Tensor) -> Array:
    matrices = inputs[0].data.copy() if isinstance(op, ops.MatrixSetDiag) else zeros(output)
    places = np.arange(min(output.shape[-2:]))
    matrices[..., places, places] = inputs[-1].data
    return matrices
