"""Reductions, arg-min and arg-max, and softmax."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.graph import Array, Tensor, TensorInfo


def rescale(source: TensorInfo, output: TensorInfo) -> np.float32:
    """The size of one of `source`'s steps, in `output`'s steps."""
    with np.errstate(over="ignore"):
        return np.float32(source.scale or 1) / np.float32(output.scale or 1)


def summands(x: Tensor) -> Array:
    """What to add up: quantized values sum exactly, as integers less their zero point."""
    return x.info.centered(x.data, np.int64) if x.info.is_quantized else x.real()


def store_mean(sums: Array, counts: Array | int, source: TensorInfo, output: TensorInfo) -> Array:
    """Sums of `summands` divided by `counts`, rounded once."""
    if source.is_quantized:
        return output.round_steps(sums.astype(np.float32) * (rescale(source, output) / np.float32(counts)))
    return np.asarray(sums / counts if source.is_float else (sums - np.fmod(sums, counts)) // counts)


@defines(ops.Reduce)
def reduce(op: ops.Reduce, output: TensorInfo, x: Tensor) -> Array:
    axes = op.reduced_axes(x.data.ndim)

    def fold(combine: np.ufunc, values: Array, **options: Any) -> Array:
        return np.asarray(combine.reduce(values, axes, keepdims=op.keep_dims, **options))

    if op.operation in ("Sum", "Mean"):
        count = math.prod(x.data.shape[axis] for axis in axes) if op.operation == "Mean" else 1
        wide = np.float64 if x.info.is_float else np.int64
        return store_mean(fold(np.add, summands(x), dtype=wide), count, x.info, output).astype(output.dtype)
    if op.operation in ("Any", "All"):
        return fold(np.logical_or if op.operation == "Any" else np.logical_and, x.data)
    if op.operation == "Prod":
        return output.quantize(fold(np.multiply, x.real()))
    low, high = (-math.inf, math.inf) if x.info.is_float else x.info.stored_range
    combine, initial = (np.maximum, low) if op.operation == "Max" else (np.minimum, high)
    return Tensor(fold(combine, x.data, initial=initial), x.info).encoded_as(output)


@defines(ops.ArgMinMax)
def arg_min_max(op: ops.ArgMinMax, output: TensorInfo, x: Tensor) -> Array:
    return np.asarray((np.argmax if op.function == "Max" else np.argmin)(x.data, op.axis))


def softmax_table(op: ops.Softmax, info: TensorInfo) -> Array:
    """exp(-beta * scale * d) for each distance d below a row's greatest value, in units of 2**-24."""
    distances = np.arange(1 << 8 * info.dtype.itemsize)
    return np.asarray(np.rint(np.exp(-op.beta * info.scale * distances) * 2**24), np.int32)


@defines(ops.Softmax)
def softmax(op: ops.Softmax, output: TensorInfo, x: Tensor) -> Array:
    if not x.data.size:
        return x.data
    if x.info.is_float:
        real = x.real()
        powers = np.exp((real - real.max(-1, keepdims=True)) * op.beta)
        return output.quantize(powers / powers.sum(-1, keepdims=True))
    stored = x.data.astype(np.int32)
    powers = softmax_table(op, x.info)[stored.max(-1, keepdims=True) - stored]
    totals = powers.sum(-1, np.int64, keepdims=True).astype(np.float32)
    return output.quantize(powers.astype(np.float32) * (1 / totals))


@defines(ops.LogSoftmax)
def log_softmax(op: ops.LogSoftmax, output: TensorInfo, x: Tensor) -> Array:
    if x.info.is_quantized and x.info.dtype.itemsize == 1 and x.data.size:
        distances = x.data.max(-1, keepdims=True).astype(np.int32) - x.data
        totals = softmax_table(ops.Softmax(), x.info)[distances].sum(-1, np.int64, keepdims=True)
        logarithms = np.log(totals * 2.0**-24).astype(np.float32)
        return output.quantize(distances.astype(np.float32) * -x.info.scale - logarithms)
    real = x.real()
    shifted = real - real.max(-1, keepdims=True, initial=-math.inf)
    return output.quantize(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))


@defines(ops.Cumsum)
def cumsum(op: ops.Cumsum, output: TensorInfo, x: Tensor) -> Array:
    order = slice(None, None, -1 if op.reverse else 1)
    sums = np.moveaxis(x.real(), op.axis, 0)[order].cumsum(0)
    if op.exclusive:
        sums = np.concatenate([np.zeros_like(sums[:1]), sums[:-1]])
    return output.quantize(np.moveaxis(sums[order], 0, op.axis))


@defines(ops.TopK)
def top_k(op: ops.TopK, output: TensorInfo, x: Tensor) -> list[Array]:
    # Both -x and ~x reverse the order, but only the second is safe for every integer.
    indices = np.argsort(-x.data if x.info.is_float else ~x.data, kind="stable")[..., : op.k]
    return [np.take_along_axis(x.data, indices, -1), indices]
