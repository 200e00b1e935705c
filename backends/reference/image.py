"""Pooling and resizing."""

from __future__ import annotations

import functools
import math

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.backends.reference.reduction import rescale, store_mean, summands
from armnn_py.backends.reference.windows import taps
from armnn_py.graph import Array, Tensor, TensorInfo


@defines(ops.Pooling2d)
def pooling(op: ops.Pooling2d, output: TensorInfo, x: Tensor) -> Array:
    windows = op.windows(x.info)

    def pool(combine: np.ufunc, image: Array, fill: float = 0) -> Array:
        return np.asarray(functools.reduce(combine, (met for _, met in taps(image, windows, fill))))

    if op.algorithm == "Max":
        lowest = -math.inf if x.info.is_float else x.info.stored_range[0]
        greatest = pool(np.maximum, x.data, x.info.zero_point if op.count_padding else lowest)
        return Tensor(greatest, x.info).encoded_as(output)
    counts = pool(np.add, np.ones((1, *x.data.shape[1:3], 1), np.float32), op.count_padding)
    if op.algorithm == "L2":
        return output.quantize(np.sqrt(pool(np.add, np.square(x.real())) / counts))
    return store_mean(pool(np.add, summands(x)), counts, x.info, output)


@defines(ops.Resize)
def resize(op: ops.Resize, output: TensorInfo, x: Tensor) -> Array:
    top, bottom, down = op.samples(x.data.shape[1], op.size[0])
    left, right, across = op.samples(x.data.shape[2], op.size[1])
    if op.method == "NearestNeighbor":
        return Tensor(x.data[:, top][:, :, left], x.info).encoded_as(output)

    def blend(a: Array, b: Array, weight: Array) -> Array:
        return np.asarray(a + (b - a) * weight)

    image = x.info.centered(x.data, np.float32)
    wide = blend(image[:, :, left], image[:, :, right], across[:, None])
    blended = blend(wide[:, top], wide[:, bottom], down[:, None, None])
    return blended if output.is_float else output.round_steps(blended * rescale(x.info, output))
