"""Rescaling by statistics along the last axis."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.graph import Array, Tensor, TensorInfo


@defines(ops.BatchNormalization)
def batch_normalization(op: ops.BatchNormalization, output: TensorInfo, *inputs: Tensor) -> Array:
    x, mean, variance, beta, gamma = (tensor.real() for tensor in inputs)
    return output.quantize((x - mean) * (gamma / np.sqrt(variance + op.epsilon)) + beta)


@defines(ops.L2Normalization)
def l2_normalization(op: ops.L2Normalization, output: TensorInfo, x: Tensor) -> Array:
    if x.info.is_quantized:
        steps, scale = x.info.centered(x.data, np.int64), np.float32(x.info.scale)
        lengths = np.sqrt(np.square(steps).sum(-1, keepdims=True).astype(np.float32)) * scale
        return output.quantize(steps.astype(np.float32) * (scale / np.maximum(lengths, op.epsilon)))
    real = x.real()
    lengths = np.sqrt(np.square(real).sum(-1, keepdims=True))
    return output.quantize(real / np.maximum(lengths, op.epsilon))


@defines(ops.Normalization)
def local_response_normalization(op: ops.Normalization, output: TensorInfo, x: Tensor) -> Array:
    real = x.real()
    squares = np.square(real)
    sums = squares.copy()
    for distance in range(1, min(op.radius + 1, real.shape[-1])):
        sums[..., distance:] += squares[..., :-distance]
        sums[..., :-distance] += squares[..., distance:]
    return output.quantize(real * (op.bias + op.alpha * sums) ** -op.beta)
