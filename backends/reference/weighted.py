"""Convolutions and matrix products. Quantized sums are carried in a float type that holds them exactly."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.backends.reference.windows import taps
from armnn_py.graph import Array, Tensor, TensorInfo
from armnn_py.ops.weighted import output_scales
from armnn_py.ops.window import Window


def round_rows(rows: Array, asymmetric: bool) -> Array:
    """Each row moved to the nearest of 8-bit steps that span its values, and zero."""
    low, high = rows.min(-1, keepdims=True, initial=0), rows.max(-1, keepdims=True, initial=0)
    step = (high - low) / 255 if asymmetric else np.maximum(high, -low) / 127
    step[step == 0] = 1
    lowest = np.rint(low / step) if asymmetric else -127
    return np.asarray(np.clip(np.rint(rows / step), lowest, lowest + 255) * step)


def operands(x: Tensor, weights: Tensor, terms: int = 2**20) -> tuple[Array, Array]:
    """Both factors, ready for sums of `terms` products: real values, or integers less their zero points.

    Where only the weights are quantized, each index along the first axis of `x` is rounded to 8 bits.
    """
    if x.info.is_float:
        real = x.real()
        if weights.info.is_quantized and real.size:
            real = round_rows(real.reshape(len(real), -1), asymmetric=True).reshape(real.shape)
        return real, weights.real()
    largest_sum = terms << 8 * (x.data.itemsize + weights.data.itemsize)
    exact = np.float32 if largest_sum <= 2**24 else np.float64
    return x.info.centered(x.data, exact), weights.info.centered(weights.data, exact)


def fan_in(op: ops.Weighted, weights: Tensor) -> int:
    """The number of weights behind each output channel."""
    return weights.info.size // weights.info.shape[op.channel_axis]


def finish(sums: Array, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Array:
    """Adds the bias and stores the result, rounding once. It may overwrite `sums`."""
    if x.info.is_float:
        return output.quantize(sums + bias.real().reshape(-1) if bias else sums)
    steps = sums.astype(np.float32, copy=False)
    if bias:
        np.add(sums, bias.data.reshape(-1), out=steps, dtype=np.float64)
    steps *= output_scales(x.info, weights.info, output)
    return output.round_steps(steps)


def convolve(image: Array, kernel: Array, windows: Sequence[Window]) -> Array:
    """An ungrouped convolution of any rank, with a kernel of [*positions, in, out]."""
    if all(w.kernel == w.stride == 1 and w.outputs == w.size for w in windows):
        return np.tensordot(image, kernel.reshape(kernel.shape[-2:]), 1)
    sums = np.zeros((len(image), *(w.outputs for w in windows), kernel.shape[-1]), image.dtype)
    for tap in taps(windows):
        sums[tap.outputs] += np.tensordot(image[tap.inputs], kernel[tap.position], 1)
    return sums


def convolve_transposed(image: Array, kernel: Array, windows: Sequence[Window]) -> Array:
    """Scatters each pixel through the kernel: `convolve` with inputs and outputs exchanged."""
    sums = np.zeros((len(image), *(w.size for w in windows), kernel.shape[-1]), image.dtype)
    for tap in taps(windows, image.shape[1:-1]):
        sums[tap.inputs] += np.tensordot(image[tap.outputs], kernel[tap.position], 1)
    return sums


@defines(ops.Convolution2d)
def convolution(
    op: ops.Convolution2d, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    image, kernel = operands(x, weights, fan_in(op, weights))
    windows = op.windows(x.info, weights.info)
    groups = image.shape[-1] // kernel.shape[-1]
    pairs = zip(np.split(image, groups, -1), np.split(np.moveaxis(kernel, 0, -1), groups, -1), strict=True)
    sums = [convolve(*pair, windows) for pair in pairs]
    return finish(np.concatenate(sums, -1) if groups > 1 else sums[0], output, x, weights, bias)


@defines(ops.DepthwiseConvolution2d)
def depthwise(
    op: ops.DepthwiseConvolution2d, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    image, kernel = operands(x, weights, fan_in(op, weights))
    if (multiplier := kernel.shape[-1] // image.shape[-1]) > 1:
        image = image.repeat(multiplier, -1)
    sums = np.zeros(output.shape, image.dtype)
    for tap in taps(op.windows(x.info, weights.info)):
        sums[tap.outputs] += image[tap.inputs] * kernel[0, *tap.position]
    return finish(sums, output, x, weights, bias)


@defines(ops.TransposeConvolution2d)
def transpose_convolution(
    op: ops.TransposeConvolution2d, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    image, kernel = operands(x, weights, fan_in(op, weights))
    sums = convolve_transposed(image, np.moveaxis(kernel, 0, -1), op.windows(x.info, weights.info))
    return finish(sums, output, x, weights, bias)


@defines(ops.Convolution3d)
def convolution_3d(
    op: ops.Convolution3d, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    return finish(
        convolve(*operands(x, weights, fan_in(op, weights)), op.windows(x.info, weights.info)),
        output,
        x,
        weights,
        bias,
    )


@defines(ops.TransposeConvolution3d)
def transpose_convolution_3d(
    op: ops.TransposeConvolution3d, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    image, kernel = operands(x, weights, fan_in(op, weights))
    sums = convolve_transposed(image, kernel.mT, op.windows(x.info, weights.info))
    return finish(sums, output, x, weights, bias)


@defines(ops.FullyConnected)
def fully_connected(
    op: ops.FullyConnected, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    depth = fan_in(op, weights)
    rows, matrix = operands(Tensor(x.data.reshape(-1, depth), x.info), weights, depth)
    return finish((rows @ matrix.T).reshape(output.shape), output, x, weights, bias)


@defines(ops.BatchMatMul)
def batch_matmul(op: ops.BatchMatMul, output: TensorInfo, x: Tensor, y: Tensor) -> Array:
    left = x.data.mT if op.transpose_x else x.data
    *leading, depth = left.shape
    rows, right = operands(Tensor(left.reshape(math.prod(leading), depth), x.info), y, depth)
    return finish(rows.reshape(left.shape) @ (right.mT if op.transpose_y else right), output, x, y)
