"""Convolution of volumes, as that of images whose channels hold the planes under the kernel."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.steps import Assembler, Value, workloads
from armnn_py.backends.cpu.workloads.copying import copy_view, layout
from armnn_py.backends.interface import decline_unless

_MOST_STACKED = 1 << 28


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
