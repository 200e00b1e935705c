"""Scattering, look-ups, suppression and the other rarer operators against CpuRef."""

import itertools

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from tests.cpu.networks import Sketch, given, plain

pytestmark = pytest.mark.usefixtures("isa")
WIDTHS = (1, 3, 16, 67)


@pytest.mark.parametrize("dtype", ["float32", "int32", "int64", "int8", "uint8", "bool"])
def test_scatter(dtype):
    s = Sketch("float32")
    indices = [given(s, s.rng.integers(0, 3, (2, 9, 2)), kind) for kind in ("int32", "int64")]
    results = [
        s.move(ops.ScatterNd((3, 3, width)), places, plain(s, dtype, 2, 9, width))
        for width, places in itertools.product(WIDTHS, indices)
    ]
    results.append(s.move(ops.ScatterNd((3,)), given(s, s.rng.integers(0, 3, (9, 1))), plain(s, dtype, 9)))
    places = given(s, s.rng.integers(0, 7, (40, 2)))
    for values in (plain(s, dtype, 40), plain(s, dtype)):
        results.append(s.move(ops.SparseToDense((7, 19)), places, values, plain(s, dtype)))
    s.check(*results)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_segments(dtype):
    s = Sketch("float32")
    ids = given(s, s.rng.integers(-1, 5, (2, 9)))
    cases = itertools.product(("Sum", "Prod", "Max", "Min"), WIDTHS)
    for name, width in cases:
        result = s.move(ops.SegmentReduce(name, count=6), plain(s, dtype, 2, 9, width), ids)
        s.network.add_output(f"{name} {width}", result)
    np.testing.assert_equal(s.load("CpuAcc").run(s.arrays), s.load("CpuRef").run(s.arrays))


@pytest.mark.parametrize("index", [-1, 3, 2**32])
def test_scatter_refuses_an_index_out_of_range(index):
    s = Sketch("float32")
    s.network.add_output("y", s.move(ops.ScatterNd((3, 4)), given(s, [[0], [index]]), s.input(2, 4)))
    with pytest.raises(ann.InputError, match=f"index {index} is outside an axis of size 3"):
        s.load("CpuAcc").run(s.arrays)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_embedding_lookup(dtype):
    s = Sketch("float32")
    results = []
    for axis, shape in itertools.product((None, 0, 2), ((), (11,), (2, 3))):
        count = () if axis is None else 5
        stored = ann.Quantization(s.rng.uniform(0.1, 1, count), s.rng.integers(0, 9, count), axis)
        table = s.network.add_constant(s.values((5, 2, 5), dtype), stored)
        results.append(s.move(ops.EmbeddingLookup(), table, given(s, s.rng.integers(0, 5, shape))))
    s.check(*results)


@pytest.mark.parametrize("sigma", [None, 0, 0.4])
def test_suppression(sigma):
    """Corners on a grid, in either order, give equal boxes and empty ones. Hard scores tie too."""
    s = Sketch("float32")
    results = []
    for count, limit, least in ((1, 3, -1), (7, 7, 2), (150, 20, 0.3), (150, 200, -1)):
        scores = s.rng.random(count) if sigma else s.rng.integers(0, 9, count) / 8
        inputs = [s.rng.integers(0, 8, (count, 4)), scores, 0.5, least, *[sigma] * (sigma is not None)]
        op = ops.NonMaxSuppression(limit, soft=sigma is not None)
        results.append(s.move(op, *(given(s, values, "float32") for values in inputs)))
    s.check(*results)


def test_suppression_refuses_a_negative_sigma():
    s = Sketch("float32")
    settings = (given(s, value, "float32") for value in (0.5, 0, -1))
    layer = s.move(ops.NonMaxSuppression(2, soft=True), s.input(3, 4), s.input(3), *settings)
    s.network.add_output("y", layer.output_slots[0])
    with pytest.raises(ann.InputError, match="sigma"):
        s.load("CpuAcc").run(s.arrays)


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int8", "int16", "int32", "int64"])
def test_top_k(dtype):
    s = Sketch("float32")
    x = plain(s, dtype, 3, 67)
    s.arrays["x0"][1] = s.rng.choice(s.arrays["x0"][1, :4], 67)
    if dtype == "float32":
        s.arrays["x0"][2] = s.rng.choice([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1], 67)
    choices = itertools.product((1, 2, 7, 66, 67), ("int16", "int32", "int64"))
    s.check(*(s.move(ops.TopK(*choice), x) for choice in choices))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "float32", "int64"])
def test_one_hot_and_updates(dtype):
    """Indices out of range light nothing, and starts out of range are moved to fit."""
    s = Sketch("float32")
    classes = given(s, [[0, -1, 4], [5, 2**32, 2]])
    on, off = given(s, 1, dtype), given(s, 0, dtype)
    results = [s.move(ops.OneHot(5, axis), classes, on, off) for axis in (0, 1, -1)]
    x = plain(s, dtype, 3, 4, 37)
    for shape, starts in itertools.product(((1, 1, 1), (2, 4, 37), (3, 2, 20)), ((1, 1, 5), (-1, 9, 2**40))):
        results.append(s.move(ops.DynamicUpdateSlice(), x, plain(s, dtype, *shape), given(s, starts)))
    s.check(*results)


def test_convolution_3d():
    s = Sketch("float32")
    x = s.input(2, 6, 9, 8, 3)
    choices = itertools.product(((1, 1, 1), (2, 1, 3)), ("same", "valid"), ((1, 1, 1), (2, 2, 1)))
    s.check(*(s.weighted(ops.Convolution3d(*choice), x, 3, 3, 3, 3, 10) for choice in choices))


def test_transposed_convolution_3d():
    s = Sketch("float32")
    x = s.input(2, 3, 5, 4, 6)
    paddings = "same", "valid", ((0, 1), (3, 0), (1, 1))
    choices = itertools.product(((1, 1, 1), (2, 2, 2), (2, 1, 3)), paddings, ((1, 1, 1), (2, 2, 1)))
    layers = [ops.TransposeConvolution3d(*choice, activation=ops.Activation("ReLu")) for choice in choices]
    s.check(*(s.weighted(op, x, 3, 3, 2, 5, 6) for op in layers))


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32", "int64"])
def test_reversing_filling_and_padding(dtype):
    s = Sketch("float32")
    results = []
    for width in (*WIDTHS, 2, 4, 8, 15, 17, 32):
        x = plain(s, dtype, 2, 3, width)
        functions = [ops.ReverseV2((2,)), ops.ReverseV2((0, 1, 2)), ops.ZerosLike()]
        functions.append(ops.Pad(((1, 0), (0, 2), (width, 1)), value=7))
        results += [s.move(op, x) for op in functions]
    s.check(*results)


def test_powers():
    s = Sketch("float32")
    bases = np.concatenate(
        [np.geomspace(1e-9, 1e9, 400), [0, -0.0, -2, np.inf, np.nan], np.linspace(0.1, 9, 99)]
    )
    x = given(s, bases, "float32")
    for exponent in (0, 3, -0.75, 1.5, 4, np.inf):
        power = s.move(ops.ElementwiseBinary("Power"), x, np.array(exponent, np.float32))
        s.network.add_output(str(exponent), power)
    expected = s.load("CpuRef").run(s.arrays)
    for name, found in s.load("CpuAcc").run(s.arrays).items():
        np.testing.assert_allclose(found, expected[name], rtol=5e-6, err_msg=name)


@pytest.mark.parametrize("op", [ops.Gather(), ops.GatherNd()])
def test_indices_are_checked_when_the_result_is_empty(op):
    s = Sketch("float32")
    s.network.add_output("y", s.move(op, s.input(5, 0), given(s, [[4]])))
    model = ann.Runtime().load(ann.optimize(s.network, ["CpuAcc", "CpuRef"]))
    assert model.run(s.arrays)["y"].size == 0
    with pytest.raises(ann.InputError, match="index 5 is outside an axis of size 5"):
        model.run(s.arrays | {"x1": np.int64([[5]])})


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32", "int64"])
def test_reverse_sequence(dtype):
    s = Sketch("float32")
    results = []
    for shape in ((2, 5, 4, 37), (6, 19, 3)):
        x = plain(s, dtype, *shape)
        for steps, batch in itertools.permutations(range(len(shape)), 2):
            lengths = [shape[steps], 0, *s.rng.integers(0, shape[steps], shape[batch] - 2)]
            op = ops.ReverseSequence(steps - len(shape), batch)
            results.append(s.move(op, x, given(s, lengths, ("int32", "int64")[steps % 2])))
    s.check(*results)


@pytest.mark.parametrize("axes", [(0, 1), (1, 0)])
@pytest.mark.parametrize("length", [-1, 4])
def test_a_sequence_length_out_of_range_is_refused(axes, length):
    s = Sketch("float32")
    s.network.add_output("y", s.move(ops.ReverseSequence(*axes), s.input(3, 3), given(s, [3, 0, length])))
    with pytest.raises(ann.InputError, match=f"a sequence length is {length}; expected 0 to 3"):
        s.load("CpuAcc").run(s.arrays)
