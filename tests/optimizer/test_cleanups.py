"""Constants, dead layers, reshapes, transposes, broadcasts and conversions."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.optimizer import folding
from tests.optimizer.networks import Sketch

TO_NHWC, TO_NCHW = ops.Transpose((0, 2, 3, 1)), ops.Transpose((0, 3, 1, 2))
SIGMOID = ops.Activation("Sigmoid")


def test_the_network_given_is_left_alone(sketch):
    network = sketch.finish(sketch(ops.Activation("ReLu"), sketch.conv(sketch.input(1, 6, 6, 3))))
    before = [(layer.op, layer.fused, layer.backend, layer.sources) for layer in network.layers]
    ann.optimize(network, "CpuRef")
    assert [(layer.op, layer.fused, layer.backend, layer.sources) for layer in network.layers] == before


def test_constant_and_dead_layers_go(sketch):
    x = sketch.input(3, 2)
    sketch(SIGMOID, sketch(SIGMOID, x))
    constant = sketch(ops.Transpose((1, 0)), sketch(SIGMOID, sketch.random(2, 3)))
    assert sketch.types(sketch.binary("Add", x, constant)) == ["ElementwiseBinary"]


def test_shape_arithmetic_folds_away(sketch):
    x = sketch.input(2, 6)
    shape = sketch(ops.ReverseV2((0,)), sketch(ops.ShapeOf(), x))
    reshape = ops.Deferred(ops.Reshape(()), {"shape": 1}, (x.info.dtype.name,))
    (layer,) = sketch.optimized(sketch(reshape, x, shape))
    assert layer.op == ops.Reshape((6, 2))


def test_large_constant_results_are_not_kept():
    sketch = Sketch()
    assert sketch.types(sketch(ops.BroadcastTo((2000, 1000)), sketch.random(1000))) == ["BroadcastTo"]


def test_folding_adds_only_so_much_in_all(monkeypatch):
    monkeypatch.setattr(folding, "MAX_ADDED_ELEMENTS", 2500)
    sketch = Sketch()
    weights = sketch.random(1000)
    assert len(sketch.optimized(weights, *(sketch(SIGMOID, weights) for _ in range(5)))) == 3


@pytest.mark.parametrize(
    ("chain", "types"),
    [
        ([ops.Reshape((6, 4)), ops.ExpandDims(0), ops.Reshape((24,))], ["Reshape"]),
        ([ops.Squeeze(), ops.ExpandDims(0)], []),
        ([TO_NCHW, TO_NHWC], []),
        ([TO_NCHW, TO_NCHW], ["Transpose"]),
        ([TO_NCHW, ops.Reshape((4, 2, 3, 1)), ops.Transpose((1, 2, 3, 0))], ["Reshape"]),
        ([TO_NCHW, ops.Squeeze(), ops.Transpose((2, 1, 0))], ["Transpose", "Reshape", "Transpose"]),
        ([TO_NCHW, ops.Reshape((4, 3, 2)), ops.Transpose((1, 2, 0))], ["Transpose", "Reshape", "Transpose"]),
        ([ops.Transpose((1, 2, 0, 3))], ["Reshape"]),
        ([ops.Reshape((1, 1, 1, 24)), TO_NCHW, ops.Squeeze()], ["Reshape"]),
        ([ops.Pad(((0, 0),) * 4), ops.Tile((1,) * 4), ops.Slice((0,) * 4, (-1,) * 4), ops.Concat(1)], []),
        ([TO_NCHW, ops.Reduce("Mean", (2, 3))], ["Mean"]),
        ([TO_NCHW, ops.Reduce("Mean", (2,))], ["Transpose", "Mean"]),
        ([ops.Transpose((3, 1, 2, 0)), ops.BatchToSpaceNd((2, 2))], ["DepthToSpace"]),
        ([ops.Transpose((3, 1, 2, 0)), ops.BatchToSpaceNd((4, 1))], ["Transpose", "BatchToSpaceNd"]),
    ],
)
def test_chains_of_movement_shorten(sketch, chain, types):
    x = sketch.input(1, 2, 3, 4)
    for op in chain:
        x = sketch(op, x)
    assert sketch.types(x) == types


def test_attention_keeps_its_heads_apart(sketch):
    queries, keys, values = sketch.input(6, 5, 3), sketch.input(6, 3, 5), sketch.input(6, 5, 3)
    scores = sketch(ops.Reshape((2, 3, 5, 5)), sketch(ops.BatchMatMul(), queries, keys))
    shares = sketch(ops.Softmax(), sketch.binary("Add", scores, sketch.input(2, 1, 1, 5)))
    layers = sketch.optimized(sketch(ops.BatchMatMul(), sketch(ops.Reshape((6, 5, 5)), shares), values))
    squares = [layer.type for layer in layers if layer.output.info.shape[-2:] == (5, 5)]
    assert squares == ["BatchMatMul", "ElementwiseBinary", "Softmax"]


def test_equal_siblings_merge(sketch):
    x = sketch.input(1, 3, 3, 3)
    siblings = [TO_NCHW, TO_NHWC, TO_NCHW, ops.Reshape((3, 3, 3)), ops.Squeeze()]
    assert sketch.types(*(sketch(op, x) for op in siblings)) == ["Transpose", "Transpose", "Reshape"]


@pytest.mark.parametrize(("other", "count"), [((3, 4), 1), ((1, 4), 2)])
def test_broadcast_goes_where_the_other_operand_stretches_as_far(sketch, other, count):
    stretched = sketch(ops.BroadcastTo((3, 4)), sketch.input(4))
    assert len(sketch.optimized(sketch.binary("Sub", sketch.input(*other), stretched))) == count


def test_widening_and_narrowing_cancel():
    sketch = Sketch("float16")
    assert not sketch.types(sketch(ops.ConvertFp32ToFp16(), sketch(ops.ConvertFp16ToFp32(), sketch.input(9))))


def test_narrowing_and_widening_keep_their_rounding():
    sketch = Sketch()
    assert (
        len(sketch.types(sketch(ops.ConvertFp16ToFp32(), sketch(ops.ConvertFp32ToFp16(), sketch.input(9)))))
        == 2
    )


@pytest.mark.parametrize(
    ("op", "quantization", "count"),
    [
        (ops.Dequantize(), None, 0),
        (ops.Quantize("uint8"), ann.Quantization(0.05, 121), 0),
        (ops.Quantize("uint8"), ann.Quantization(0.05, 60), 2),
        (ops.Quantize("uint8"), ann.Quantization(0.1, 121), 2),
    ],
)
def test_quantized_round_trip_goes_unless_it_loses_values(op, quantization, count):
    sketch = Sketch("int8")
    there = sketch(op, sketch.input(300), quantization=quantization)
    assert len(sketch.optimized(sketch(ops.Quantize("int8"), there, quantization=sketch.encoding()))) == count


def test_nchw_network_changes_layout_only_at_its_edges(sketch):
    def conv(x, channels):
        return sketch(TO_NCHW, sketch.conv(sketch(TO_NHWC, x), channels, padding="same"))

    x = sketch(ops.Activation("ReLu"), conv(sketch.input(1, 3, 6, 5), 4))
    for _ in range(3):
        y = conv(sketch(ops.Activation("HardSwish"), conv(x, 8)), 4)
        gate = sketch(SIGMOID, conv(sketch(ops.Reduce("Mean", (2, 3), keep_dims=True), y), 4))
        x = sketch.binary("Add", x, sketch.binary("Mul", y, gate))
    joined = sketch(ops.Concat(1), x, sketch.binary("Mul", x, sketch.random(4, 1, 1)))
    padded = sketch(
        ops.Pad(((0, 0), (0, 0), (1, 1), (0, 2))), sketch(ops.Slice((0, 1, 0, 0), (1, 6, 6, 4)), joined)
    )
    types = sketch.types(conv(padded, 2))
    assert types[0] == types[-1] == "Transpose"
    assert not {"Transpose", "Reshape", "Pad"} & set(types[1:-1])


def test_transpose_stays_where_moving_it_would_copy_more(sketch):
    small = sketch(TO_NCHW, sketch.input(1, 2, 2, 3))
    assert sketch.types(sketch(ops.Pad(((0, 0), (0, 0), (4, 4), (4, 4))), small)) == ["Transpose", "Pad"]


def test_plain_integers_keep_every_bit():
    sketch = Sketch("int64")
    floored = sketch.binary("Maximum", sketch.input(9), np.array(2**53 + 1))
    assert len(sketch.optimized(sketch.binary("Minimum", floored, np.array(2**53 + 3)))) == 2
