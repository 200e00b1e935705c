"""Arithmetic, comparisons and casts of plain integers and other stored values, against CpuRef."""

import itertools

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.ops.elementwise import COMPARISONS
from tests.cpu.networks import TYPES, Sketch, given, plain

pytestmark = pytest.mark.usefixtures("isa")


def test_integers():
    s = Sketch("int32")
    a, b = (s.network.add_input(name, ann.TensorInfo((75,), np.int32)) for name in "ab")
    s.arrays = {"a": s.values(75, np.int32), "b": np.int32([-1, 7, -(2**31), 1000, -3] * 15)}
    names = ("Add", "Sub", "Mul", "Div", "FloorDiv", "FloorMod", "Maximum", "Minimum")
    casts = [s.move(ops.Cast(name), a) for name in ("int64", "uint8", "int8", "bool", "float32")]
    model = s.check(
        *(s.move(ops.ElementwiseBinary(name), a, b) for name in names),
        *casts,
        s.move(ops.Comparison("Less"), a, b),
    )
    with pytest.raises(ann.InputError, match="divisor is 0"):
        model.run(s.arrays | {"b": np.arange(-74, 1, dtype=np.int32)})


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_narrow_integers(dtype):
    s = Sketch("float32")
    x, divisor = plain(s, dtype, 3, 67), given(s, s.values(67, dtype) | 1)
    names = ("Add", "Sub", "Mul", "Div", "FloorDiv", "FloorMod", "Maximum")
    results = [s.move(ops.ElementwiseBinary(name), x, divisor) for name in names]
    s.arrays["x0"][0, ::3] = 0
    targets = ("int8", "uint8", "int16", *["bool"] * (dtype != "int16"))
    s.check(*results, *(s.move(ops.Cast(name), x) for name in targets))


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


@pytest.mark.parametrize("dtype", TYPES)
def test_extremes_of_tensors_stored_alike(dtype):
    s = Sketch(dtype)
    x = s.input(3, 131)
    others = s.move(ops.ReverseV2((0, 1)), x), s.move(ops.Slice((0, 5), (3, 1)), x)
    pairs = [pair for other in others for pair in ((x, other), (other, x))]
    s.check(
        *(s.move(ops.ElementwiseBinary(name), *pair) for name in ("Maximum", "Minimum") for pair in pairs)
    )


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
