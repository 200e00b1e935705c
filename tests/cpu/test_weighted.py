"""Weighted kernels against CpuRef, at sizes just below, at and above each tile."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from tests.cpu.networks import TYPES, Sketch

pytestmark = [pytest.mark.usefixtures("isa"), pytest.mark.parametrize("dtype", TYPES)]

WIDTHS = [1, 3, 4, 7, 8, 9, 15, 16, 17, 24, 31, 33, 48, 63, 64, 65, 100]


def test_matrix_tiles(dtype):
    s = Sketch(dtype)
    rows = [*range(1, 15), 25, 49, 203]
    sizes = zip(rows, WIDTHS[::-1], np.roll(WIDTHS, 5), strict=True)
    sizes = [*sizes, *((count, 37, channels) for count in (1, 11) for channels in WIDTHS)]
    s.check(*(s.weighted(ops.FullyConnected(), s.input(m, k), n, k) for m, k, n in sizes))


def test_convolution_windows(dtype):
    s = Sketch(dtype)
    results = []
    for depth in (1, 3, 18, 35):
        x = s.input(2, 11, 13, depth)
        results += [
            s.convolve(x, 19, 3, method="Direct"),
            s.convolve(x, 8, 3, 2, activation=ops.Activation("BoundedReLu", -0.5, 0.75)),
            s.convolve(x, 5, 1, 2),
            s.convolve(x, 17, 5, 3, "valid"),
            s.convolve(x, 6, 3, dilations=(2, 3)),
            s.convolve(x, 4, 2, padding=((4, 0), (3, 5))),
            s.convolve(x, 9, 3, 2, method="GEMM"),
        ]
    s.check(*results, s.convolve(s.input(1, 3, 450, 2), 7, 3, method="Direct"))


def test_winograd(dtype):
    s = Sketch(dtype)
    method = "Default" if dtype == "int16" else "Winograd"
    shapes = [(1, 3, 3, 1, 1), (2, 9, 14, 5, 18), (1, 31, 30, 33, 70), (1, 7, 7, 64, 130)]
    results = [
        s.convolve(s.input(*shape), channels, 3, 1, padding, method=method)
        for *shape, channels in shapes
        for padding in ("same", "valid")
    ]
    s.check(*results)


def test_winograd_at_the_largest_sums(dtype):
    s = Sketch("int8" if dtype == "int16" else dtype)
    op, results = ops.Convolution2d(padding="same", method="Winograd"), []
    for depth, zero_point in ((112, 128), (120, 128), (48, 28), (48, 27)):
        x = s.input(1, 12, 12, depth)
        s.arrays[x.name][0, :6] = s.arrays[x.name].max()
        steps = np.where(np.arange(32) % 2, 255, -255)[:, None, None, None]
        layer = s.weighted(op, x, 32, 3, 3, depth, zero_point=zero_point, steps=steps)
        results.append(s.add(op, *layer.sources, spread=depth / 2))
    s.check(*results)


def test_depthwise(dtype):
    s = Sketch(dtype)
    results = []
    for channels, width in zip((2, 8, 15, 16, 17, 40, 63, 89), (1, 7, 8, 9, 18, 35, 4, 5), strict=True):
        x = s.input(2, 6, width, channels)
        results += [s.depthwise(x, kernel, stride) for kernel in (1, 3, 5, 7) for stride in (1, 2, 3)]
        results += [
            s.depthwise(x, dilations=(2, 2)),
            s.depthwise(x, 5, dilations=(1, 3)),
            s.depthwise(x, method="GEMV"),
        ]
    results += [s.depthwise(s.input(1, 2, 301, 3), *form) for form in ((3, 1), (3, 2), (5, 1), (4, 1))]
    s.check(*results)


def test_one_dimensional_kernels(dtype):
    s = Sketch(dtype)
    results = []
    for image, kernel in (((40, 1), (9, 1)), ((1, 40), (1, 9)), ((21, 1), (3, 1))):
        x = s.input(3, *image, 20)
        results += [
            s.weighted(ops.DepthwiseConvolution2d(padding="same"), x, 1, *kernel, 20),
            s.weighted(ops.Convolution2d((2, 2), "same"), x, 12, *kernel, 20),
        ]
    s.check(*results)


def test_groups_and_multipliers(dtype):
    s = Sketch(dtype)
    x, grey = s.input(2, 7, 9, 12), s.input(1, 12, 10, 1)
    s.check(
        s.weighted(ops.Convolution2d(padding="same"), x, 15, 3, 3, 4),
        s.weighted(ops.Convolution2d(), x, 40, 1, 1, 6),
        s.weighted(ops.DepthwiseConvolution2d(padding="same"), x, 1, 3, 3, 36),
        s.weighted(ops.DepthwiseConvolution2d((2, 2), "same"), grey, 1, 5, 4, 8),
    )


def test_transposed_convolution(dtype):
    s = Sketch(dtype)
    x = s.input(2, 5, 6, 9)
    s.check(
        *(
            s.weighted(ops.TransposeConvolution2d((stride, stride), padding), x, channels, kernel, kernel, 9)
            for kernel, stride, channels in (
                (2, 2, 1),
                (2, 2, 20),
                (3, 2, 7),
                (4, 2, 3),
                (3, 1, 17),
                (2, 3, 4),
            )
            for padding in ("same", "valid")
        )
    )


def test_weights_that_are_not_constant(dtype):
    s = Sketch("int8" if dtype == "int16" else dtype, seed=len(dtype))
    results = []
    for transpose_x, transpose_y in np.ndindex(2, 2):
        for batches, (m, k, n) in (
            (((3,), (3,)), (13, 21, 35)),
            (((2, 1), (3,)), (1, 40, 9)),
            (((4,), ()), (7, 5, 66)),
        ):
            x = s.input(*batches[0], *((k, m) if transpose_x else (m, k)))
            y = s.input(*batches[1], *((n, k) if transpose_y else (k, n)))
            results.append(s.add(ops.BatchMatMul(bool(transpose_x), bool(transpose_y)), x, y, spread=8))
    results.append(s.add(ops.DepthwiseConvolution2d(), s.input(1, 6, 6, 19), s.input(1, 3, 3, 19), spread=4))
    s.check(*results)


def test_extreme_weight_zero_points(dtype):
    s = Sketch(dtype)
    x = s.input(1, 9, 9, 75)
    s.check(
        *(
            s.weighted(op, x, *shape, zero_point=zero_point)
            for zero_point in (0, 128, 255)
            for op, shape in (
                (ops.Convolution2d(padding="same", method="Direct"), (10, 3, 3, 75)),
                (ops.DepthwiseConvolution2d(padding="same"), (1, 3, 3, 75)),
                (ops.DepthwiseConvolution2d(padding="same"), (1, 6, 2, 75)),
                (ops.FullyConnected(), (10, 9 * 9 * 75)),
            )
        )
    )


def test_the_largest_sums_of_long_rows(dtype):
    s = Sketch(dtype)
    results = []
    for rows, depth in ((1, 250), (5, 255), (5, 257), (5, 515), (3, 1100)):
        x = s.input(rows, depth)
        s.arrays[x.name][0] = s.arrays[x.name].min()
        layer = s.weighted(ops.FullyConnected(), x, 2, depth, steps=np.array([[255], [-255]]))
        results.append(s.add(layer.op, *layer.sources, spread=64))
    s.check(*results)


def test_sums_that_could_overflow_are_declined(dtype):
    network = ann.Network()
    info = ann.TensorInfo((1, 70_000), dtype, None if dtype == "float32" else ann.Quantization(1))
    weights = network.add_constant(np.full((1, 70_000), 127, np.int8), ann.Quantization(1e-9))
    layer = network.add(ops.FullyConnected(), [network.add_input("x", info), weights], name="sum")
    network.add_output("y", layer)
    assert "overflow" in ann.optimize(network).layer("sum").refusals["CpuAcc"]
