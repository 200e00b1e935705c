"""Convolutions and matrix products.

Quantized sums are carried in float64, where they are exact: a product is below 2**32.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.backends.reference.windows import taps
from armnn_py.graph import Array, Tensor, TensorInfo
from armnn_py.ops.weighted import output_scales
from armnn_py.ops.window import Window


def operands(x: Tensor, weights: Tensor) -> tuple[Array, Array]:
    """Both factors, ready to multiply: real values, or integers less their zero points."""
    if x.info.is_float:
        return x.real(), weights.real()
    return x.info.centered(x.data, np.float64), weights.info.centered(weights.data, np.float64)


def finish(sums: Array, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Array:
    """Adds the bias and stores the result, rounding once."""
    if x.info.is_float:
        return output.quantize(sums + bias.real().reshape(-1) if bias else sums)
    exact = sums + bias.data.reshape(-1) if bias else sums
    return output.round_steps(exact.astype(np.float32) * output_scales(x.info, weights.info, output))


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
    image, kernel = operands(x, weights)
    windows = op.windows(x.info, weights.info)
    groups = image.shape[-1] // kernel.shape[-1]
    pairs = zip(np.split(image, groups, -1), np.split(np.moveaxis(kernel, 0, -1), groups, -1), strict=True)
    return finish(np.concatenate([convolve(*pair, windows) for pair in pairs], -1), output, x, weights, bias)


@defines(ops.DepthwiseConvolution2d)
def depthwise(
    op: ops.DepthwiseConvolution2d, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    image, kernel = operands(x, weights)
    image = (
        image.repeat(kernel.shape[-1] // image.shape[-1], -1) if kernel.shape[-1] > image.shape[-1] else image
    )
    sums = np.zeros(output.shape, image.dtype)
    for tap in taps(op.windows(x.info, weights.info)):
        sums[tap.outputs] += image[tap.inputs] * kernel[0, *tap.position]
    return finish(sums, output, x, weights, bias)


@defines(ops.TransposeConvolution2d)
def transpose_convolution(
    op: ops.TransposeConvolution2d, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    image, kernel = operands(x, weights)
    sums = convolve_transposed(image, np.moveaxis(kernel, 0, -1), op.windows(x.info, weights.info))
    return finish(sums, output, x, weights, bias)


@defines(ops.Convolution3d)
def convolution_3d(
    op: ops.Convolution3d, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    return finish(convolve(*operands(x, weights), op.windows(x.info, weights.info)), output, x, weights, bias)


@defines(ops.TransposeConvolution3d)
def transpose_convolution_3d(
    op: ops.TransposeConvolution3d, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    image, kernel = operands(x, weights)
    sums = convolve_transposed(image, kernel.mT, op.windows(x.info, weights.info))
    return finish(sums, output, x, weights, bias)


@defines(ops.FullyConnected)
def fully_connected(
    op: ops.FullyConnected, output: TensorInfo, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Array:
    rows, matrix = operands(x, weights)
    sums = rows.reshape(-1, matrix.shape[1]) @ matrix.T
    return finish(sums.reshape(output.shape), output, x, weights, bias)


@defines(ops.BatchMatMul)
def batch_matmul(op: ops.BatchMatMul, output: TensorInfo, x: Tensor, y: Tensor) -> Array:
    left, right = operands(x, y)
    sums = (left.mT if op.transpose_x else left) @ (right.mT if op.transpose_y else right)
    return finish(sums, output, x, y)
