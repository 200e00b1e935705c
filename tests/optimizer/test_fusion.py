"""Clamps, padding, dilation, scales and shifts fold into their neighbours, and only where that is exact."""

import math

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from tests.optimizer.networks import Sketch

RELU = ops.Activation("ReLu")
BORDER = ((0, 0), (1, 2), (0, 1), (0, 0))


def test_activation_folds_into_its_producer(sketch):
    conv = sketch.conv(sketch.input(1, 6, 6, 3))
    (layer,) = sketch.optimized(sketch(RELU, conv, name="relu"))
    assert (layer.name, layer.fused, layer.op.bounds) == (conv.layer.name, ("relu",), (0, math.inf))


def test_activation_stays_when_its_input_has_another_reader(sketch):
    conv = sketch.conv(sketch.input(1, 6, 6, 3))
    assert sketch.types(sketch(RELU, conv), conv) == ["Convolution2d", "Activation"]


def test_activation_that_requantizes_stays():
    sketch = Sketch("int8")
    relu = sketch(RELU, sketch.conv(sketch.input(1, 6, 6, 3)), quantization=ann.Quantization(0.03, -128))
    assert sketch.types(relu) == ["Convolution2d", "Activation"]


@pytest.mark.parametrize(("second", "bounds"), [((0.25, 2), (0.25, 0.5)), ((1, 2), (1, 1))])
def test_clamps_in_a_row_fold_together(sketch, second, bounds):
    first = sketch(ops.Activation("BoundedReLu", -0.5, 0.5), sketch.conv(sketch.input(1, 6, 6, 3)))
    (layer,) = sketch.optimized(sketch(ops.Activation("BoundedReLu", *second), first))
    assert layer.op.bounds == bounds


def test_maximum_then_minimum_is_one_activation(sketch):
    floored = sketch.binary("Maximum", sketch.constant(-0.25), sketch.input(4, 9))
    (layer,) = sketch.optimized(sketch.binary("Minimum", floored, sketch.constant([0.5])))
    assert layer.op.function == "BoundedReLu"
    assert layer.op.bounds == pytest.approx((-0.25, 0.5))


@pytest.mark.parametrize("shape", [(9,), (1, 1, 1)])
def test_minimum_with_many_values_or_more_axes_is_no_clamp(sketch, shape):
    limited = sketch.binary("Minimum", sketch(RELU, sketch.input(4, 9)), sketch.random(*shape))
    assert sketch.types(limited) == ["Activation", "ElementwiseBinary"]


@pytest.mark.parametrize(("high", "types"), [(6, []), (5.9, ["Activation"])])
def test_clamp_to_the_whole_stored_range_goes(high, types):
    sketch = Sketch("uint8")
    x = sketch.network.add_input("x", ann.TensorInfo([50], np.uint8, ann.Quantization(6 / 255)))
    assert sketch.types(sketch(ops.Activation("BoundedReLu", 0, high), x)) == types


def test_clamp_of_a_clamped_tensor_goes(sketch):
    first = sketch(ops.Activation("BoundedReLu"), sketch.input(50))
    assert sketch.types(first, sketch(RELU, first)) == ["Activation"]


@pytest.mark.parametrize("convolution", [Sketch.conv, Sketch.depthwise])
def test_pads_fold_into_convolution(sketch, convolution):
    padded = sketch(ops.Pad(BORDER), sketch(ops.Pad(BORDER), sketch.input(2, 5, 6, 3)))
    (layer,) = sketch.optimized(convolution(sketch, padded, padding="same", strides=(2, 2)))
    assert layer.op.padding == ((3, 5), (0, 3))


@pytest.mark.parametrize(
    "pad", [ops.Pad(BORDER, 0.5), ops.Pad(BORDER, mode="Reflect"), ops.Pad(((0, 0), (1, 1), (1, 1), (0, 1)))]
)
def test_other_pads_stay(sketch, pad):
    assert sketch.types(sketch.conv(sketch(pad, sketch.input(1, 5, 6, 3)))) == ["Pad", "Convolution2d"]


@pytest.mark.parametrize("algorithm", ["Max", "Average", "L2"])
def test_zero_pad_counts_in_pooling(sketch, algorithm):
    padded = sketch(ops.Pad(BORDER), sketch.input(1, 5, 6, 3))
    (layer,) = sketch.optimized(sketch(ops.Pooling2d(algorithm, (2, 2)), padded))
    assert (layer.op.padding, layer.op.count_padding) == (BORDER[1:3], True)


def test_pad_stays_before_pooling_that_leaves_its_own_padding_out(sketch):
    padded = sketch(ops.Pad(BORDER), sketch.input(1, 5, 6, 3))
    assert sketch.types(sketch(ops.Pooling2d("Average", (3, 3), padding="same"), padded)) == [
        "Pad",
        "Pooling2d",
    ]


@pytest.mark.parametrize("value", [0, -1e9])
def test_pad_below_every_value_is_left_out_of_max_pooling(sketch, value):
    padded = sketch(ops.Pad(BORDER, value), sketch(RELU, sketch.input(1, 5, 6, 3)))
    _, pool = sketch.optimized(sketch(ops.Pooling2d("Max", (3, 3)), padded))
    assert (pool.op.padding, pool.op.count_padding) == (BORDER[1:3], False)


@pytest.mark.parametrize("convolution", [Sketch.conv, Sketch.depthwise])
def test_convolution_between_space_and_batch_becomes_dilated(sketch, convolution):
    padded = sketch(ops.Pad(((0, 0), (2, 3), (3, 5), (0, 0))), sketch.input(2, 7, 7, 3))
    conv = convolution(sketch, sketch(ops.SpaceToBatchNd((2, 3)), padded))
    cropped = sketch(ops.Crop(((0, 1), (0, 2))), sketch(ops.BatchToSpaceNd((2, 3)), conv))
    (layer,) = sketch.optimized(sketch(RELU, cropped))
    assert (layer.name, layer.op.dilations, layer.op.padding) == (conv.layer.name, (2, 3), ((2, 2), (3, 3)))


def test_strided_convolution_between_space_and_batch_stays(sketch):
    conv = sketch.conv(sketch(ops.SpaceToBatchNd((2, 2)), sketch.input(1, 12, 12, 3)), strides=(2, 2))
    assert len(sketch.optimized(sketch(ops.BatchToSpaceNd((2, 2)), conv))) == 3


WEIGHTED = {
    "convolution": lambda s, x, bias: s.conv(x, bias=bias),
    "depthwise": lambda s, x, bias: s.depthwise(x, bias=bias),
    "transposed": lambda s, x, bias: s.weighted(ops.TransposeConvolution2d(), x, 4, 2, 2, 4, bias=bias),
    "fully connected": lambda s, x, bias: s.weighted(ops.FullyConnected(), x, 4, 24, bias=bias),
}


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("kind", WEIGHTED)
def test_batch_normalization_and_arithmetic_fold_into_weights(kind, bias):
    sketch = Sketch()
    y = sketch.batch_norm(WEIGHTED[kind](sketch, sketch.input(1, 6, 6, 4), bias))
    y = sketch.binary("Mul", sketch.random(1, 4), y)
    y = sketch.binary("Sub", sketch.random(4), sketch.binary("Sub", y, sketch.random()))
    y = sketch.binary("Add", sketch.binary("Div", y, sketch.random(4)), sketch.random(4))
    (layer,) = sketch.optimized(sketch(RELU, y))
    assert len(layer.fused) == 7


@pytest.mark.parametrize(
    "follow",
    [
        lambda s, y: s.batch_norm(s(RELU, y)),
        lambda s, y: s.binary("Mul", y, s.random(4, 1)),
        lambda s, y: s.binary("Add", y, s.random(1, 1, 1, 1, 4)),
        lambda s, y: s.binary("Div", s.random(4), y),
        lambda s, y: s.binary("Mul", y, y),
    ],
)
def test_other_arithmetic_stays(follow):
    sketch = Sketch()
    assert len(sketch.optimized(follow(sketch, sketch.conv(sketch.input(1, 6, 6, 4))))) == 2


def test_quantized_arithmetic_stays():
    sketch = Sketch("int8")
    assert (
        len(sketch.optimized(sketch.binary("Mul", sketch.conv(sketch.input(1, 6, 6, 4)), sketch.random(4))))
        == 2
    )


def test_bias_and_clamp_fold_across_a_reshape():
    sketch = Sketch()
    rows = sketch(ops.Reshape((16, 4)), sketch.conv(sketch.input(1, 6, 6, 3)))
    result = sketch(RELU, sketch.binary("Add", rows, sketch.random(4)))
    assert sketch.types(result) == ["Convolution2d", "Reshape"]
