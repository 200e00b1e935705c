"""Reductions and normalizations against CpuRef."""

import itertools

import numpy as np
import pytest

from armnn_py import ops
from tests.cpu.networks import TYPES, Sketch, given, plain

pytestmark = pytest.mark.usefixtures("isa")


@pytest.mark.parametrize("dtype", TYPES)
def test_reductions(dtype):
    s = Sketch(dtype)
    results = []
    for shape in ((2, 5, 7, 21), (1, 40, 33, 3), (3, 1, 2, 200)):
        x = s.input(*shape)
        for axes in ((3,), (1, 2), (0, 2), (1, 3), (0, 1, 2, 3)):
            results += [s.add(ops.Reduce("Mean", axes), x), s.add(ops.Reduce("Sum", axes), x, spread=30)]
            results += [s.move(ops.Reduce(name, axes), x) for name in ("Max", "Min")]
        results += [
            s.move(ops.ArgMinMax(name, axis, index), x)
            for name, index in (("Max", "int64"), ("Min", "int32"))
            for axis in (1, 3)
        ]
        results.append(s.add(ops.Softmax(0.7), x, spread=0.3))
    s.check(*results)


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


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_long_sums_of_extreme_bytes(dtype):
    s = Sketch(dtype)
    x = s.input(3, 9001)
    s.arrays["x0"][:2] = [[np.iinfo(dtype).min], [np.iinfo(dtype).max]]
    columns = s.move(ops.Transpose((1, 0)), x)
    s.check(s.add(ops.Reduce("Mean", (1,)), x, spread=3), s.add(ops.Reduce("Mean", (0,)), columns, spread=3))


def test_sums_of_16_bits_that_outgrow_32():
    s = Sketch("int16")
    x = s.input(3, 70001, 3)
    s.arrays["x0"][:2] = [[[-32768]], [[32767]]]
    results = [s.add(ops.Reduce("Mean", axes), x, spread=2) for axes in ((1,), (1, 2))]
    s.check(*results, s.add(ops.Reduce("Sum", (1,)), x, spread=1e5))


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


@pytest.mark.parametrize("dtype", ["float32", "int32", "int64"])
def test_cumsum(dtype):
    s = Sketch("float32")
    inputs = [plain(s, dtype, 2, 5, width) for width in (1, 3, 16, 67)]
    choices = list(itertools.product((0, 1, -1), (False, True), (False, True)))
    s.check(*(s.move(ops.Cumsum(*choice), x) for choice in choices for x in inputs))


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int8"])
def test_normalizing_rows(dtype):
    s = Sketch(dtype)
    inputs = [s.input(*shape) for shape in ((3, 1), (3, 67), (1, 20, 9, 16), (2, 40000))]
    s.arrays["x1"][0] = inputs[1].output.info.zero_point
    s.check(
        *(s.add(ops.L2Normalization(), x, spread=0.1) for x in inputs),
        *(s.add(ops.LogSoftmax(), x, spread=6) for x in inputs),
    )


def test_local_response_normalization():
    s = Sketch("float32")
    inputs = [s.input(*shape) for shape in ((2, 13, 9, 21), (1, 1, 1, 67), (1, 3, 5, 1))]
    s.check(
        *(
            s.move(ops.Normalization(radius=radius, bias=2, alpha=0.3, beta=0.75), x)
            for x in inputs
            for radius in (0, 2, 2**31 - 1)
        )
    )
