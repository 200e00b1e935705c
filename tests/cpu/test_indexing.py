"""Scattering, look-ups, suppression and the other rarer operators against CpuRef."""

import itertools

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.ops.elementwise import COMPARISONS
from tests.cpu.networks import TYPES, Sketch

pytestmark = pytest.mark.usefixtures("isa")
WIDTHS = (1, 3, 16, 67)


def given(s, values, dtype=None):
    """An input with these values, and no quantization."""
    name, array = f"x{len(s.arrays)}", np.asarray(values, dtype)
    s.arrays[name] = array
    return s.network.add_input(name, ann.TensorInfo(array.shape, array.dtype))


def plain(s, dtype, *shape):
    if dtype == "bool":
        return given(s, s.rng.random(shape) < 0.2)
    if dtype == "int64":
        return given(s, s.rng.integers(-(2**63), 2**63, shape))
    return given(s, s.values(shape, dtype))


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


@pytest.mark.parametrize("dtype", ["float32", "int32", "int64"])
def test_cumsum(dtype):
    s = Sketch("float32")
    inputs = [plain(s, dtype, 2, 5, width) for width in WIDTHS]
    choices = list(itertools.product((0, 1, -1), (False, True), (False, True)))
    s.check(*(s.move(ops.Cumsum(*choice), x) for choice in choices for x in inputs))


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


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_long_sums_of_extreme_bytes(dtype):
    s = Sketch(dtype)
    x = s.input(3, 9001)
    s.arrays["x0"][:2] = [[np.iinfo(dtype).min], [np.iinfo(dtype).max]]
    columns = s.move(ops.Transpose((1, 0)), x)
    s.check(s.add(ops.Reduce("Mean", (1,)), x, spread=3), s.add(ops.Reduce("Mean", (0,)), columns, spread=3))


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int8"])
def test_normalizing_rows(dtype):
    s = Sketch(dtype)
    inputs = [s.input(*shape) for shape in ((3, 1), (3, 67), (1, 20, 9, 16), (2, 40000))]
    s.arrays["x1"][0] = inputs[1].output.info.zero_point
    s.check(
        *(s.add(ops.L2Normalization(), x, spread=0.1) for x in inputs),
        *(s.add(ops.LogSoftmax(), x, spread=6) for x in inputs),
    )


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


@pytest.mark.parametrize("dtype", TYPES)
def test_extremes_of_tensors_stored_alike(dtype):
    s = Sketch(dtype)
    x = s.input(3, 131)
    others = s.move(ops.ReverseV2((0, 1)), x), s.move(ops.Slice((0, 5), (3, 1)), x)
    pairs = [pair for other in others for pair in ((x, other), (other, x))]
    s.check(
        *(s.move(ops.ElementwiseBinary(name), *pair) for name in ("Maximum", "Minimum") for pair in pairs)
    )


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_narrow_integers(dtype):
    s = Sketch("float32")
    x, divisor = plain(s, dtype, 3, 67), given(s, s.values(67, dtype) | 1)
    names = ("Add", "Sub", "Mul", "Div", "FloorDiv", "FloorMod", "Maximum")
    results = [s.move(ops.ElementwiseBinary(name), x, divisor) for name in names]
    s.arrays["x0"][0, ::3] = 0
    targets = ("int8", "uint8", "int16", *["bool"] * (dtype != "int16"))
    s.check(*results, *(s.move(ops.Cast(name), x) for name in targets))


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


@pytest.mark.parametrize("dtype", ["int8", "uint8", "bool"])
def test_extremes_of_long_rows_of_bytes(dtype):
    s = Sketch("float32" if dtype == "bool" else dtype)
    reductions = ("Any", "All") if dtype == "bool" else ("Max", "Min")
    results = []
    for length in (31, 33, 65, 128, 129, 1001):
        # Each row has one peak and one trough, which may be at either end.
        rows = np.eye(length, dtype=int)[[0, 1, length // 2, -2, -1]]
        if dtype == "bool":
            x = given(s, [*rows, *1 - rows, 0 * rows[0], rows[0] | 1], bool)
        else:
            x = s.input(*rows.shape)
            s.arrays[x.name] = (100 + 20 * rows - 110 * rows[::-1]).astype(dtype)
        results += [s.move(ops.ArgMinMax(name, 1), x) for name in ("Max", "Min")]
        results += [s.move(ops.Reduce(name, (axis,)), x) for name in reductions for axis in (0, 1)]
    s.check(*results)


def test_booleans():
    s = Sketch("float32")
    x, y = plain(s, "bool", 3, 131), given(s, [[True], [False], [True]])
    functions = [
        ops.LogicalBinary("And"),
        ops.LogicalBinary("Or"),
        *map(ops.Comparison, ("Equal", "NotEqual")),
    ]
    casts = [s.move(ops.Cast(name), x) for name in ("int8", "uint8", "int32", "float32")]
    casts.append(s.move(ops.Reduce("Any", (1,)), y))
    s.check(*casts, *(s.move(op, *pair) for op in functions for pair in ((x, y), (y, x))))


@pytest.mark.parametrize("length", [1, 5, 16, 67, 300])
def test_extremes_keep_nan(length):
    s = Sketch("float32")
    rows = s.values((7, length), "float32")
    for row, places in zip(
        rows, (0, length // 2, -1, slice(None), slice(length // 3, None, 9)), strict=False
    ):
        row[places] = np.nan
    results = []
    for axis, x in enumerate((given(s, rows.T), given(s, rows))):
        for name in ("Max", "Min"):
            results += [s.move(ops.Reduce(name, (axis,)), x), s.move(ops.ArgMinMax(name, axis), x)]
    s.check(*results)


@pytest.mark.parametrize("op", [ops.Gather(), ops.GatherNd()])
def test_indices_are_checked_when_the_result_is_empty(op):
    s = Sketch("float32")
    s.network.add_output("y", s.move(op, s.input(5, 0), given(s, [[4]])))
    model = ann.Runtime().load(ann.optimize(s.network, ["CpuAcc", "CpuRef"]))
    assert model.run(s.arrays)["y"].size == 0
    with pytest.raises(ann.InputError, match="index 5 is outside an axis of size 5"):
        model.run(s.arrays | {"x1": np.int64([[5]])})


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_wide_integers(dtype):
    """Every pair of some edge values, in vectors whose lanes all fit in 32 bits and in mixed ones."""
    s, limits = Sketch("float32"), np.iinfo(dtype)
    edges = [1, -1, 2, 7, -7, -3, 1000, 2**31 - 1, -(2**31), 2**31, -(2**31) - 1, 2**32, 5 - 2**32]
    edges = [value for value in edges if limits.min <= value <= limits.max] + [limits.min, limits.max]
    dividends, divisors = np.meshgrid(np.array([0, *edges], dtype), np.array(edges, dtype))
    pairs = [
        (given(s, dividends), given(s, divisors)),
        (given(s, dividends.repeat(9)), given(s, divisors.repeat(9))),
        (given(s, dividends[0, :, None]), given(s, edges, dtype)),
        (plain(s, dtype, 3, 67), given(s, [[5], [-1], [limits.max]], dtype)),
    ]
    results = []
    for x, y in pairs:
        names = ("Add", "Sub", "Mul", "Div", "FloorDiv", "FloorMod", "Maximum", "Minimum", "SqDiff")
        results += [s.move(ops.ElementwiseBinary(name), x, y) for name in names]
        results += [s.move(ops.Select(), s.move(ops.Comparison(name), x, y), x, y) for name in COMPARISONS]
        results += [s.move(ops.Cast(name), x) for name in ("float32", "bool")]
        results += [s.move(ops.Activation(name, low=-1, high=6), x) for name in ("ReLu", "BoundedReLu")]
    model = s.check(*results)
    divisors[-1, -1] = 0
    with pytest.raises(ann.InputError, match="divisor is 0"):
        model.run(s.arrays | {"x1": divisors})


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32"])
def test_plain_reductions(dtype):
    s = Sketch("float32")
    results = []
    for shape in ((2, 5, 7, 21), (1, 40, 9, 3), (3, 1, 2, 131), (1, 1, 2, 1)):
        if dtype == "float32":
            x, names = (
                given(s, s.rng.uniform(0.9, 1.1, shape) * s.rng.choice([-1, 1], shape), dtype),
                ["Prod"],
            )
        else:
            x, names = plain(s, dtype, *shape), ["Sum", "Mean", "Max", "Min", "Prod"]
            s.arrays[x.name] |= 1  # Or every long product would be 0.
        for axes in ((), (3,), (1,), (1, 2), (0, 2), (1, 3), (0, 1, 2, 3)):
            results += [s.move(ops.Reduce(name, axes), x) for name in names]
    s.check(*results)


def test_sums_of_16_bits_that_outgrow_32():
    s = Sketch("int16")
    x = s.input(3, 70001, 3)
    s.arrays["x0"][:2] = [[[-32768]], [[32767]]]
    results = [s.add(ops.Reduce("Mean", axes), x, spread=2) for axes in ((1,), (1, 2))]
    s.check(*results, s.add(ops.Reduce("Sum", (1,)), x, spread=1e5))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "float16"])
def test_comparisons_of_tensors_stored_alike(dtype):
    s = Sketch(dtype)
    x = s.input(3, 131)
    others = x, s.move(ops.ReverseV2((0, 1)), x), s.move(ops.Slice((0, 5), (3, 1)), x)
    s.check(*(s.move(ops.Comparison(name), other, x) for name in COMPARISONS for other in others))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "float32", "int64"])
def test_selecting_whole_rows(dtype):
    s = Sketch("float32")
    condition = given(s, [[True], [False], [True]])
    choices = plain(s, dtype, 3, 601), plain(s, dtype, 601), plain(s, dtype, 3, 1)
    s.check(*(s.move(ops.Select(), condition, *pair) for pair in itertools.permutations(choices, 2)))


def test_casts_by_way_of_float32():
    s = Sketch("float32")
    halves, whole = given(s, s.rng.uniform(0, 99, 67), "float16"), given(s, np.arange(-3000, 3000), "int32")
    casts = [s.move(ops.Cast(name), halves) for name in ("int32", "uint8", "bool")]
    s.check(*casts, s.move(ops.Cast("int32"), s.move(ops.Cast("float16"), whole)))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "float32"])
def test_bitcast(dtype):
    s = Sketch("float32")
    results = []
    for target in map(np.dtype, ("int8", "uint8", "uint16", "int32", "int64")):
        shape = 67, max(target.itemsize // np.dtype(dtype).itemsize, 1)
        sources = plain(s, dtype, *shape), s.values(shape, dtype)
        results += [s.move(ops.Bitcast(target.name), x) for x in sources]
    s.check(*results)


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
