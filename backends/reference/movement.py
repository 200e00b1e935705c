"""Operators that move stored elements. Joins requantize their inputs; the rest copy as they are."""

from __future__ import annotations

import math

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.errors import InputError
from armnn_py.graph import Array, Tensor, TensorInfo


def check_indices(indices: Array, size: int) -> None:
    outside = indices[(indices < 0) | (indices >= size)]
    if outside.size:
        raise InputError(f"index {outside.flat[0]} is outside an axis of size {size}")


@defines(ops.Reshaping)
def reshape(op: ops.Reshaping, output: TensorInfo, x: Tensor) -> Array:
    return x.data.reshape(output.shape)


@defines(ops.ShapeOf)
def shape_of(op: ops.ShapeOf, output: TensorInfo, x: Tensor) -> Array:
    return np.array(x.info.shape, output.dtype)


@defines(ops.Transpose)
def transpose(op: ops.Transpose, output: TensorInfo, x: Tensor) -> Array:
    return x.data.transpose(op.axes())


@defines(ops.Pad)
def pad(op: ops.Pad, output: TensorInfo, x: Tensor) -> Array:
    if not any(map(any, op.padding)):
        return x.data
    if op.mode == "Constant":
        return np.pad(x.data, op.padding, constant_values=output.quantize(op.value))
    return np.pad(x.data, op.padding, "reflect" if op.mode == "Reflect" else "symmetric")


@defines(ops.Concat, ops.Stack)
def join(op: ops.Concat | ops.Stack, output: TensorInfo, *inputs: Tensor) -> Array:
    parts = [tensor.encoded_as(output) for tensor in inputs]
    return np.stack(parts, op.axis) if isinstance(op, ops.Stack) else np.concatenate(parts, op.axis)


@defines(ops.BroadcastTo)
def broadcast_to(op: ops.BroadcastTo, output: TensorInfo, x: Tensor) -> Array:
    return np.broadcast_to(x.data, output.shape)


@defines(ops.Gather)
def gather(op: ops.Gather, output: TensorInfo, x: Tensor, indices: Tensor) -> Array:
    axis, batch_dims = op.axes(x.info, indices.info)
    check_indices(indices.data, x.data.shape[axis])
    result = np.empty(output.shape, output.dtype)
    for batch in np.ndindex(x.data.shape[:batch_dims]):
        result[batch] = x.data[batch].take(indices.data[batch], axis - batch_dims)
    return result


@defines(ops.GatherNd)
def gather_nd(op: ops.GatherNd, output: TensorInfo, x: Tensor, indices: Tensor) -> Array:
    depth = indices.data.shape[-1]
    rows = np.zeros(indices.data.shape[:-1], np.int64)
    for axis, size in enumerate(x.data.shape[:depth]):
        check_indices(indices.data[..., axis], size)
        rows = rows * size + indices.data[..., axis]
    return np.asarray(x.data.reshape(math.prod(x.data.shape[:depth]), *x.data.shape[depth:])[rows])
