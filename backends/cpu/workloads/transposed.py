"""Transposed convolution, as ordinary convolutions that each make part of the output."""

from __future__ import annotations

import itertools
import math

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.steps import Assembler, Rows, Value, divide_up, temporary, workloads
from armnn_py.backends.cpu.workloads import products
from armnn_py.backends.cpu.workloads.arithmetic import NO_SCALES, Pass, run_weighted
from armnn_py.backends.cpu.workloads.copying import copy_view, layout
from armnn_py.backends.cpu.workloads.packing import Weights
from armnn_py.backends.cpu.workloads.weighted import multiply_rows, part_of, product_of
from armnn_py.backends.interface import decline_unless
from armnn_py.graph import Array
from armnn_py.ops.window import Window


@workloads(ops.TransposeConvolution2d)
def transpose_convolution(
    a: Assembler,
    op: ops.TransposeConvolution2d,
    output: Value,
    x: Value,
    weights: Value,
    bias: Value | None = None,
) -> None:
    """Outputs a stride apart meet the same taps, so each such phase is a convolution of its own."""
    windows = op.windows(x.info, weights.info)
    images, height, width, channels = output.shape
    decline_unless(
        images * math.prod(min(w.stride, w.size) for w in windows) <= 4096, "it would take over 4096 steps"
    )

    is_tiling = all(
        w.kernel == w.stride and w.size == size * w.stride and not w.before
        for w, size in zip(windows, x.shape[1:3], strict=True)
    )

    def multiply(p: Pass) -> None:
        if is_tiling and channels < a.isa.lanes:
            _multiply_into_tiles(a, p)
            return
        pixel_bytes = channels * p.output.itemsize
        for top, left in itertools.product(*(range(min(w.stride, w.size)) for w in windows)):
            (down, rows), (across, columns) = map(_phase, windows, x.shape[1:3], (top, left))
            taps = part_of(p.weights.value, (slice(None), rows, columns))
            product = product_of(
                a,
                p._replace(weights=p.weights._replace(value=taps if taps.info.size else _zeros_like(taps))),
                (down, across),
            )
            for image in range(images):
                start = ((image * height + top) * width + left) * pixel_bytes
                part = product._replace(
                    x=product.x._replace(offset=image * p.x.info.nbytes // images),
                    images=1,
                    output=Rows(p.output.buffer, start, windows[0].stride * width * pixel_bytes),
                    output_pixel_stride=windows[1].stride * pixel_bytes,
                )
                products.convolve(a, part)
                a.steps[-1].window, a.steps[-1].pixel_bytes = None, 0

    run_weighted(a, op, output, x, Weights(weights, channels, bias, NO_SCALES), multiply, images)


def _multiply_into_tiles(a: Assembler, p: Pass) -> None:
    """Where each pixel has a tile of the output to itself, few channels fill a vector better all at once."""
    weights = p.weights
    _, tile_height, tile_width, _ = weights.value.shape
    places, channels = tile_height * tile_width, weights.channels
    taps = part_of(weights.value, (slice(None),))
    bias = weights.bias and part_of(weights.bias, (slice(None),))
    stacked = Weights(
        taps.derived(taps.info, "by place", lambda values: np.moveaxis(values, 0, 2)),
        places * channels,
        bias
        and bias.derived(
            bias.info.with_shape((places, channels)),
            places,
            lambda values: np.resize(values, (places, channels)),
        ),
        np.resize(weights.scales, places * channels),
    )
    tiles = temporary(p.output.info.with_shape((*p.x.shape[:3], tile_height, tile_width, channels)))
    multiply_rows(a, p._replace(output=tiles, weights=stacked))
    copy_view(a, tiles, layout(tiles).swapaxes(2, 3), p.output)


def _phase(window: Window, size: int, first: int) -> tuple[Window, slice]:
    """The convolution that gives outputs `first`, `first` + stride and so on, and its taps."""
    nearest, tap = divmod(first + window.before, window.stride)
    taps = range(tap, window.kernel, window.stride)
    kernel, outputs = max(len(taps), 1), divide_up(window.size - first, window.stride)
    before = kernel - 1 - nearest
    backwards = slice(taps[-1], None, -window.stride) if taps else slice(0)
    return Window(size, kernel, 1, 1, before, outputs + kernel - 1 - before - size), backwards


def _zeros_like(taps: Value) -> Value:
    """Stands in where a stride is longer than the kernel, and outputs have only their bias."""
    info = taps.info.with_shape(max(size, 1) for size in taps.shape)

    def zeros(_: Array) -> Array:
        return np.full(info.shape, info.zero_point, info.dtype)

    return taps.derived(info, "zeros", zeros)
