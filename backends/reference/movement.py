"""Operators that move stored elements. Joins requantize their inputs; the rest copy as they are."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.graph import Array, Tensor, TensorInfo


@defines(ops.Reshaping)
def reshape(op: ops.Reshaping, output: TensorInfo, x: Tensor) -> Array:
    return x.data.reshape(output.shape)


@defines(ops.Viewing)
def view(op: ops.Viewing, output: TensorInfo, x: Tensor) -> list[Array]:
    inferred = op.infer(x.info)
    infos = [inferred] if isinstance(inferred, TensorInfo) else inferred
    return [part.reshape(info.shape) for part, info in zip(op.views(x.data), infos, strict=True)]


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
