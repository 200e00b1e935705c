"""Pooling and resizing."""

from __future__ import annotations

import math

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import clamp, defines
from armnn_py.backends.reference.generating import zeros
from armnn_py.backends.reference.reduction import rescale, store_mean, summands
from armnn_py.backends.reference.windows import taps
from armnn_py.graph import Array, Tensor, TensorInfo


@defines(ops.Pooling2d)
def pooling(op: ops.Pooling2d, output: TensorInfo, x: Tensor) -> Array:
    if not output.size:
        return zeros(output)
    windows = op.windows(x.info)

    def pool(combine: np.ufunc, image: Array, initial: float = 0) -> Array:
        """Down the rows, then across the columns."""
        for window in windows:
            pooled = np.full((len(image), window.outputs, *image.shape[2:]), initial, image.dtype)
            for tap in taps([window]):
                combine(pooled[tap.outputs], image[tap.inputs], out=pooled[tap.outputs])
            image = pooled.swapaxes(1, 2)
        return image

    counts = pool(np.add, np.ones((1, *x.data.shape[1:3], 1), np.float32))
    area = np.float32(math.prod(op.size))
    if op.algorithm == "Max":
        greatest = pool(np.maximum, x.data, -math.inf if x.info.is_float else x.info.stored_range[0])
        if op.count_padding:
            np.maximum(greatest, x.info.zero_point, out=greatest, where=counts < area)
        return Tensor(greatest, x.info).encoded_as(output)
    if op.count_padding:
        counts[...] = area
    if op.algorithm == "L2":
        return output.quantize(np.sqrt(pool(np.add, np.square(x.real())) / counts))
    return store_mean(pool(np.add, summands(x)), counts, x.info, output)


@defines(ops.MaxPoolingWithArgmax2d)
def max_pooling_with_argmax(op: ops.MaxPoolingWithArgmax2d, output: TensorInfo, x: Tensor) -> list[Array]:
    """MediaPipe adds 0.1 to each place, so that it survives being truncated."""
    greatest, places = np.full(output.shape, -math.inf, output.dtype), zeros(output)
    for (row, column), inputs, outputs in taps(op.pooling.windows(x.info)):
        better = x.data[inputs] > greatest[outputs]
        greatest[outputs][better] = x.data[inputs][better]
        places[outputs][better] = row * op.pooling.size[1] + column
    return [clamp(greatest, output, op.pooling.bounds), places + 0.1]


@defines(ops.MaxUnpooling2d)
def max_unpooling(op: ops.MaxUnpooling2d, output: TensorInfo, x: Tensor, places: Tensor) -> Array:
    """The windows are centred on the image as a group, and what falls outside it is dropped."""
    batch, row, column, channel = np.broadcast_arrays(*np.indices(x.data.shape, sparse=True))
    down, across = np.divmod(places.data.astype(np.int32), op.size[1])
    top, left = (
        max((count - 1) * (stride - size), 0) // 2
        for count, stride, size in zip(x.data.shape[1:3], op.strides, op.size, strict=True)
    )
    row, column = row * op.strides[0] - top + down, column * op.strides[1] - left + across
    inside = (row >= 0) & (row < output.shape[1]) & (column >= 0) & (column < output.shape[2])
    image = zeros(output)
    image[batch[inside], row[inside], column[inside], channel[inside]] = x.data[inside]
    return image


@defines(ops.Resize)
def resize(op: ops.Resize, output: TensorInfo, x: Tensor) -> Array:
    if not output.size:
        return zeros(output)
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
