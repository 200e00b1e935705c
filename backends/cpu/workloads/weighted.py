"""Convolutions and matrix products, each reduced to products of the weighted kernels."""

from __future__ import annotations

import math

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.chains import MIN_ROWS
from armnn_py.backends.cpu.steps import Assembler, Value, one_to_one, workloads
from armnn_py.backends.cpu.workloads import products, winograd
from armnn_py.backends.cpu.workloads.arithmetic import NO_SCALES, Pass, run_weighted
from armnn_py.backends.cpu.workloads.copying import copy_view, layout, transposed
from armnn_py.backends.cpu.workloads.packing import Weights
from armnn_py.backends.cpu.workloads.products import Product
from armnn_py.backends.interface import decline_unless
from armnn_py.graph import Quantization, TensorInfo
from armnn_py.ops.window import Window


def product_of(a: Assembler, p: Pass, windows: tuple[Window, ...]) -> Product:
    """From the whole of an NHWC input to the whole of the output."""
    images, height, _, depth = p.x.shape
    return Product(
        p.x.rows(images * height),
        images,
        windows,
        depth,
        depth * p.x.itemsize,
        a.zero_point(p.x.info),
        p.weights,
        p.output.rows(images * windows[0].outputs),
        p.weights.channels * p.output.itemsize,
        p.result,
        p.image_zeros if any(w.before or w.after for w in windows) else None,
        p.x.itemsize == 2,
    )


def _along_columns(
    a: Assembler, op: ops.Convolution, output: Value, x: Value, weights: Value, bias: Value | None
) -> bool:
    """Says whether the image was one pixel wide, and has been run as one that is one pixel high."""
    if x.shape[1] == 1 or not x.shape[2] == weights.shape[2] == output.shape[2] == 1:
        return False
    down, across = op.windows(x.info, weights.info)
    if across.before:
        return False
    turned = op.but(
        strides=(1, down.stride), dilations=(1, down.dilation), padding=((0, 0), (down.before, down.after))
    )
    output, x, weights = (v.reshaped((v.shape[0], 1, v.shape[1], v.shape[3])) for v in (output, x, weights))
    first = len(a.steps)
    a.apply(turned, x, weights, *filter(None, [bias]), into=output)
    for step in a.steps[first:]:
        step.window = None  # These rows are not the image's.
    return True


def multiply_rows(a: Assembler, p: Pass, label: str = "") -> None:
    """Each row of the input by its matrix, as a pointwise convolution on one image for each matrix."""
    weights = p.weights
    rows = p.x.info.size // weights.depth // weights.matrices
    # Where each matrix has one of a tensor's image rows, as attention heads do, those can be chained.
    is_banded = (
        len(p.x.shape) == len(p.output.shape) == 4
        and weights.matrices == math.prod(p.x.shape[:2]) >= MIN_ROWS
    )
    widths = [rows] if is_banded else range(min(max(rows // 8, 1), 24), 0, -1)
    width = next(width for width in widths if rows % width == 0)
    image = p.x.reshaped((weights.matrices, rows // width, width, weights.depth))
    products.convolve(
        a, product_of(a, p._replace(x=image), (one_to_one(rows // width), one_to_one(width))), label
    )
    a.steps[-1].window = one_to_one(p.x.shape[1]) if is_banded else None


def _check_method(op: ops.Convolution, *methods: str) -> None:
    decline_unless(
        op.method in ("Default", *methods), f"it has no method {op.method!r}, only {', '.join(methods)}"
    )


@workloads(ops.Convolution2d)
def convolution(
    a: Assembler, op: ops.Convolution2d, output: Value, x: Value, weights: Value, bias: Value | None = None
) -> None:
    _check_method(op, "GEMM", "Direct", "Winograd")
    if _along_columns(a, op, output, x, weights, bias):
        return
    windows = op.windows(x.info, weights.info)
    groups = x.shape[3] // weights.shape[3]

    def multiply(p: Pass) -> None:
        product = product_of(a, p, windows)
        can_transform = groups == 1 and p.output is output and winograd.can_transform(product)
        decline_unless(
            can_transform or op.method != "Winograd",
            "Winograd needs constant 3 x 3 weights, stride 1 and no dilation",
        )
        tile = (
            winograd.fastest_tile(a, product) if can_transform and op.method in ("Default", "Winograd") else 1
        )
        if tile > 1 or op.method == "Winograd":
            winograd.convolve(a, product, max(tile, 2))
        elif groups > 1:
            for group in range(groups):
                products.convolve(a, _group_of(product, group, groups))
        elif op.method == "GEMM" and not p.image_zeros:
            multiply_rows(a, p._replace(x=_patches(a, p.x, windows)), f"gemm_{p.weights.suffix}")
        else:
            products.convolve(a, product)

    run_weighted(a, op, output, x, Weights(weights, weights.shape[0], bias, NO_SCALES), multiply, x.shape[0])


def _patches(a: Assembler, x: Value, windows: tuple[Window, ...]) -> Value:
    """The input of each output pixel, side by side."""
    padded = a.apply(ops.Pad(((0, 0), *((w.before, w.after) for w in windows), (0, 0))), x)
    down, across = windows
    view = np.lib.stride_tricks.sliding_window_view(layout(padded), (down.span, across.span), (1, 2))
    view = view[:, :: down.stride, :: across.stride, :, :: down.dilation, :: across.dilation]
    return copy_view(a, padded, np.moveaxis(view, 3, -1))


def part_of(value: Value, index: tuple[slice, ...]) -> Value:
    """Part of a constant, which keeps only the zero point of its quantization."""
    decline_unless(value.is_constant, "its weights are not constant")
    quantization = value.info.quantization and Quantization(1, value.info.quantization.zero_points[0])
    info = TensorInfo(layout(value)[index].shape, value.info.dtype, quantization)
    return value.derived(info, repr(index), lambda values: values[index])


def _group_of(product: Product, group: int, groups: int) -> Product:
    weights, channels = product.weights, product.weights.channels // groups
    outputs = slice(group * channels, (group + 1) * channels)
    return product._replace(
        x=product.x._replace(offset=group * product.input_pixel_stride // groups),
        depth=product.depth // groups,
        weights=Weights(
            part_of(weights.value, (outputs,)),
            channels,
            weights.bias and part_of(weights.bias.reshaped((weights.channels,)), (outputs,)),
            weights.scales[outputs] if weights.scales.size > 1 else weights.scales,
        ),
        output=product.output._replace(offset=group * product.output_pixel_stride // groups),
    )


@workloads(ops.DepthwiseConvolution2d)
def depthwise(
    a: Assembler,
    op: ops.DepthwiseConvolution2d,
    output: Value,
    x: Value,
    weights: Value,
    bias: Value | None = None,
) -> None:
    _check_method(op, "GEMV", "Optimized3x3")
    if _along_columns(a, op, output, x, weights, bias):
        return
    windows, channels = op.windows(x.info, weights.info), weights.shape[3]
    is_unrolled = products.is_unrolled(windows)
    if op.method == "Optimized3x3":
        decline_unless(
            is_unrolled and windows[0].kernel == 3,
            "Optimized3x3 needs 3 x 3 weights, and stride 1, or stride 2 without dilation",
        )

    def multiply(p: Pass) -> None:
        if x.shape[3] == 1 and op.method == "Default":  # Every output reads all of the input.
            products.convolve(a, product_of(a, p, windows))
            return
        if channels > x.shape[3]:
            repeated = np.broadcast_to(layout(p.x)[..., None], (*x.shape, channels // x.shape[3]))
            p = p._replace(x=copy_view(a, p.x, repeated).reshaped((*x.shape[:3], channels)))
        products.convolve_depthwise(a, product_of(a, p, windows), op.method == "GEMV" or not is_unrolled)

    run_weighted(
        a, op, output, x, Weights(weights, channels, bias, NO_SCALES, transposed=True), multiply, x.shape[0]
    )


@workloads(ops.FullyConnected)
def fully_connected(
    a: Assembler, op: ops.FullyConnected, output: Value, x: Value, weights: Value, bias: Value | None = None
) -> None:
    matrix = Weights(weights, weights.shape[0], bias, NO_SCALES)
    run_weighted(a, op, output, x, matrix, lambda p: multiply_rows(a, p), x.info.size // matrix.depth)


@workloads(ops.BatchMatMul)
def batch_matmul(a: Assembler, op: ops.BatchMatMul, output: Value, x: Value, y: Value) -> None:
    if op.transpose_x:
        x = transposed(a, x, [*range(len(x.shape) - 2), -1, -2])
    x = _broadcast(a, x, output.shape[:-2])
    if y.info.size > math.prod(y.shape[-2:]):
        y = _broadcast(a, y, output.shape[:-2])
    matrices = Weights(y, output.shape[-1], None, NO_SCALES, not op.transpose_y, math.prod(y.shape[:-2]))
    run_weighted(a, op, output, x, matrices, lambda p: multiply_rows(a, p), x.info.size // matrices.depth)


def _broadcast(a: Assembler, x: Value, batch: tuple[int, ...]) -> Value:
    if math.prod(x.shape[:-2]) == math.prod(batch):
        return x
    decline_unless(not x.info.is_per_channel, "it does not broadcast per-channel weights")
    return copy_view(a, x, np.broadcast_to(layout(x), (*batch, *x.shape[-2:])))
