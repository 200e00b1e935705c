"""Convolution of volumes, as that of images whose channels hold the planes under the kernel."""

from __future__ import annotations

import math
import operator

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.steps import Assembler, Value, divide_up, workloads
from armnn_py.backends.cpu.workloads.copying import copy_view, layout
from armnn_py.backends.interface import decline_unless
from armnn_py.graph import Array
from armnn_py.ops.views import interleaved

_MOST_STACKED = 1 << 28
_MOST_WASTE, _FEW_CHANNELS = 4, 16
"""A transposed convolution may take so many times the products that it needs. Fewer channels would leave
vectors part empty anyway."""


@workloads(ops.Convolution3d)
def convolution_3d(
    a: Assembler, op: ops.Convolution3d, output: Value, x: Value, weights: Value, *bias: Value
) -> None:
    decline_unless(weights.is_constant and weights.info.is_float, "its weights are not constant floats")
    deep, down, across = op.windows(x.info, weights.info)
    planes = max(deep.before + deep.size + deep.after, deep.outputs * deep.kernel)
    decline_unless(
        x.info.size // deep.size * planes <= _MOST_STACKED, "its planes would take too much memory"
    )

    first = len(a.steps)
    padded = a.apply(ops.Pad(((0, 0), (deep.before, deep.after), (0, 0), (0, 0), (0, 0))), x)
    stacks = np.lib.stride_tricks.sliding_window_view(layout(padded), deep.span, 1)
    stacked = copy_view(a, padded, stacks[:, :: deep.stride, ..., :: deep.dilation].mT)
    count, depth = x.shape[0] * deep.outputs, deep.kernel * x.shape[4]
    kernel = weights.derived(
        weights.info.with_shape((output.shape[4], down.kernel, across.kernel, depth)),
        "stacked",
        lambda values: values.transpose(4, 1, 2, 0, 3),
    )
    planar = ops.Convolution2d(
        strides=(down.stride, across.stride),
        padding=((down.before, down.after), (across.before, across.after)),
        dilations=(down.dilation, across.dilation),
        activation=op.activation,
    )
    images = stacked.reshaped((count, down.size, across.size, depth))
    a.apply(planar, images, kernel, *bias, into=output.reshaped((count, *output.shape[2:])))
    for step in a.steps[first:]:
        step.window = None  # These rows are not an image's.


@workloads(ops.TransposeConvolution3d)
def transpose_convolution_3d(
    a: Assembler, op: ops.TransposeConvolution3d, output: Value, x: Value, weights: Value, *bias: Value
) -> None:
    """One ordinary convolution gives each voxel's tile of the output, a stride on each side, as channels."""
    is_known = all(value.is_constant and value.info.is_float for value in (weights, *bias))
    decline_unless(is_known, "its weights are not constant floats")
    windows = op.windows(x.info, weights.info)
    taps = [divide_up(w.span, w.stride) for w in windows]
    places, (channels, depth) = math.prod(op.strides), weights.shape[3:]
    info = weights.info.with_shape((*taps, depth, places * channels))
    needed = weights.info.size // channels * max(channels, _FEW_CHANNELS)
    decline_unless(info.size <= _MOST_WASTE * needed, "it would mostly multiply by zeros")

    def by_place(values: Array) -> Array:
        spread = np.zeros((*np.multiply(taps, op.strides), channels, depth), values.dtype)
        spread[*(slice(0, w.span, w.dilation) for w in windows)] = values
        split = spread.reshape(*interleaved(taps, op.strides), channels, depth)
        return np.flip(split.transpose(0, 2, 4, 7, 1, 3, 5, 6), (0, 1, 2)).reshape(info.shape)

    kernel = weights.derived(info, ("by place", op.strides, op.dilations), by_place)
    tiled = [
        value.derived(
            value.info.with_shape(info.shape[4:]), places, lambda values: np.resize(values, info.shape[4])
        )
        for value in bias
    ]
    padding = tuple(
        (count - 1, max(divide_up(w.before + w.size, w.stride) - size, 0))
        for w, count, size in zip(windows, taps, x.shape[1:4], strict=True)
    )
    tiles = a.apply(ops.Convolution3d(padding=padding, activation=op.activation), x, kernel, *tiled)
    batch, *counts, _ = tiles.shape
    view = layout(tiles).reshape(batch, *counts, *op.strides, channels).transpose(0, 1, 4, 2, 5, 3, 6, 7)
    whole = copy_view(a, tiles, view).reshaped((batch, *map(operator.mul, counts, op.strides), channels))
    a.apply(ops.Slice((0, *(w.before for w in windows), 0), output.shape), whole, into=output)
