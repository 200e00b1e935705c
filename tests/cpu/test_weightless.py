"""Element-wise, pooling and moving kernels against CpuRef."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.ops.elementwise import ACTIVATIONS, COMPARISONS, UNARY_OPERATIONS
from armnn_py.ops.recurrent import Lstm
from tests.cpu.networks import TYPES, Sketch

pytestmark = pytest.mark.usefixtures("isa")
each_type = pytest.mark.parametrize("dtype", TYPES)

BROADCASTS = [
    ((1, 5, 9, 21), (1, 5, 9, 21)),
    ((2, 5, 9, 21), (21,)),
    ((2, 5, 9, 16), (2, 1, 1, 16)),
    ((2, 5, 40, 8), (1, 5, 40, 1)),
    ((7, 1), (1, 67)),
    ((3, 1, 4, 1, 5), (2, 1, 6, 1)),
    ((2, 3, 2, 3, 4), (2, 1, 2, 1, 4)),
    ((3001,), ()),
]


@each_type
def test_binary(dtype):
    s = Sketch(dtype)
    operations = ("Add", "Sub", "Mul", "Maximum", "Minimum", "SqDiff", "Div")
    results = []
    for first, second in BROADCASTS:
        a, b = s.input(*first), s.input(*second)
        results += [s.add(ops.ElementwiseBinary(name), a, b, spread=2) for name in operations[:-1]]
        results += [s.add(ops.ElementwiseBinary("Div"), b, a), s.add(ops.Prelu(), a, s.constant(*second))]
        results += [s.move(ops.Select(), s.move(ops.Comparison(name), a, b), a, b) for name in COMPARISONS]
    s.check(*results)


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
@pytest.mark.parametrize("ratio", [2**-11, 2**-10, 0.3, 1, 2 - 2**-23, 255.99, 256])
def test_sums_of_every_pair_of_bytes(dtype, ratio):
    """The zero points are at the ends, where the fixed-point sum is nearest to overflowing."""
    s, limits = Sketch(dtype), np.iinfo(dtype)
    values = np.arange(limits.min, limits.max + 1, dtype=dtype)
    s.arrays = dict(zip("ab", np.meshgrid(values, values), strict=True))
    output = ann.TensorInfo((256, 256), dtype, ann.Quantization(1, limits.min + 100))
    a = ann.TensorInfo((256, 256), dtype, ann.Quantization(ratio, limits.min))
    b = ann.TensorInfo((256, 256), dtype, ann.Quantization(ratio * 0.97, limits.max))
    inputs = s.network.add_input("a", a), s.network.add_input("b", b)
    layers = [s.network.add(ops.ElementwiseBinary(name), inputs, outputs=[output]) for name in ("Add", "Sub")]
    left, right = a.dequantize(s.arrays["a"]), b.dequantize(s.arrays["b"])
    for found, real in zip(
        s.check(*layers).run(s.arrays).values(), (left + right, left - right), strict=True
    ):
        assert np.abs(output.dequantize(found) - real.clip(-100, 155)).max() < 0.54


@each_type
def test_unary(dtype):
    s = Sketch(dtype)
    x = s.input(3, 67 if dtype == "float32" else 301)
    functions = [ops.Activation(name, low=-1) for name in ACTIVATIONS]
    functions += [ops.ElementwiseUnary(name) for name in UNARY_OPERATIONS if name != "LogicalNot"]
    s.check(*(s.add(op, x) for op in functions), s.move(ops.Activation("ReLu"), x), threads=[1])


def test_float_functions_over_their_whole_range():
    s = Sketch("float32")
    x = s.input(4001)
    sizes = np.concatenate([np.geomspace(1e-30, 1e30, 1000), np.linspace(0, 80, 1000)])
    s.arrays["x0"] = np.float32([*sizes, *-sizes, np.nan])
    functions = [
        ops.Activation(name) for name in ("Sigmoid", "TanH", "Elu", "HardSwish", "Gelu", "GeluTanH", "ReLu")
    ]
    functions += [
        ops.ElementwiseUnary(name)
        for name in ("Exp", "Log", "Rsqrt", "Sin", "Cos", "Floor", "Ceil", "Round", "Sign")
    ]
    for op in functions:
        s.network.add_output(repr(op), s.add(op, x))
    expected = s.load("CpuRef").run(s.arrays)
    for name, found in s.load("CpuAcc").run(s.arrays).items():
        np.testing.assert_allclose(found, expected[name], rtol=5e-6, atol=1e-6, err_msg=name)


@each_type
def test_conversions(dtype):
    s = Sketch(dtype)
    x = s.input(5, 27)
    results = [s.move(ops.Cast(name), x) for name in ("float32", "int32", "int16")]
    for name, zero_point in (("uint8", 3), ("int8", -100), ("int16", 0)):
        stored = ann.TensorInfo((-1,), name, ann.Quantization(0.011, zero_point))
        results.append(s.network.add(ops.Quantize(name), [x], outputs=[stored]))
        results.append(s.move(ops.Dequantize(), results[-1]))
    s.check(*results)


def test_float16_rounds_as_numpy_does():
    s = Sketch("float32")
    x = s.input(2 * 31744 + 2)
    halves = np.arange(31745, dtype=np.uint16).view(np.float16).astype(np.float32)
    s.arrays["x0"] = np.float32([*halves, *(halves[:-1] + halves[1:]) / -2, 65520])
    narrowed = s.move(ops.ConvertFp32ToFp16(), x)
    s.network.add_output("y", s.move(ops.Cast("float32"), narrowed))
    np.testing.assert_array_equal(s.load("CpuAcc").run(s.arrays)["y"], s.load("CpuRef").run(s.arrays)["y"])


def test_float16_layers():
    s = Sketch("float16")
    x = s.input(1, 6, 7, 10)
    s.check(
        s.convolve(x, 9, 3),
        s.depthwise(x),
        s.add(ops.ElementwiseBinary("Add"), x, x),
        s.add(ops.Softmax(), x),
    )


@each_type
def test_pooling(dtype):
    s = Sketch(dtype)
    results = []
    for channels in (1, 15, 33, 70):
        x = s.input(2, 9, 10, channels)
        for size, stride, padding in (
            (2, 2, "valid"),
            (3, 2, "same"),
            (9, 1, "valid"),
            (3, 1, ((4, 1), (0, 3))),
        ):
            window = (size, size), (stride, stride), padding, not isinstance(padding, str)
            results += [s.move(ops.Pooling2d("Max", *window), x), s.add(ops.Pooling2d("Average", *window), x)]
    s.check(*results)


@each_type
def test_resize(dtype):
    s = Sketch(dtype)
    inputs = [s.input(2, 5, 7, channels) for channels in (1, 3, 21)]
    s.check(
        *(
            s.move(ops.Resize(method, size, *corners), x)
            for x in inputs
            for method in ("Bilinear", "NearestNeighbor")
            for size, corners in (
                ((17, 23), (True, False)),
                ((10, 14), (False, True)),
                ((2, 3), (False, False)),
            )
        )
    )


@each_type
def test_movement(dtype):
    s = Sketch(dtype)
    x, wide = s.input(2, 19, 18, 20), s.input(70, 131)
    moves = [ops.Transpose(order) for order in ((0, 3, 1, 2), (0, 2, 3, 1), (2, 1, 0, 3), (3, 2, 1, 0))]
    moves += [
        ops.Pad(((0, 1), (2, 0), (1, 1), (3, 40)), 0.5),
        ops.Pad(((0, 0), (2, 1), (0, 3), (1, 1)), mode="Reflect"),
    ]
    moves += [
        ops.Slice((1, 2, 3, 4), (1, 9, 9, 9)),
        ops.ReverseV2((1, 3)),
        ops.Tile((1, 2, 1, 2)),
        ops.DepthToSpace(2),
    ]
    moves += [ops.Splitter(3, 4), ops.Splitter(0, 2)]
    s.check(
        *(s.move(op, x) for op in moves),
        s.move(ops.Transpose((1, 0)), wide),
        s.move(ops.BroadcastTo((5, 3, 70)), s.input(5, 1, 1)),
        s.move(ops.Gather(3), x, np.int32([[19, 0], [4, 4]])),
        s.move(ops.GatherNd(), x, np.int64([[1, 18], [0, 2]])),
        *(s.add(ops.Concat(axis), x, s.input(2, 19, 18, 20), x) for axis in (0, 1, 3)),
    )


@pytest.mark.parametrize("index", [-1, 5, 2**40])
def test_an_index_outside_the_data_is_refused(index):
    s = Sketch("float32")
    indices = s.network.add_input("indices", ann.TensorInfo((3,), np.int64))
    s.arrays["indices"] = np.int64([4, 0, 2])
    model = s.check(s.move(ops.Gather(), s.input(5, 4), indices))
    with pytest.raises(ann.InputError, match=f"index {index} is outside an axis of size 5"):
        model.run(s.arrays | {"indices": np.int64([0, index, 1])})


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int8"])
@pytest.mark.parametrize("regular", [False, True])
def test_detection(dtype, regular):
    s = Sketch(dtype)
    anchors = s.rng.uniform(0.2, 0.8, (300, 4)).astype(np.float32)
    op = ops.DetectionPostProcess(anchors, 19, 12, 0.4, 0.1, 1 if regular else 3, 4, regular)
    s.check(s.move(op, s.input(1, 300, 4), s.input(1, 300, 20)))


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize(("batch", "units"), [(1, 20), (7, 70)])
def test_lstm(dtype, batch, units):
    s = Sketch(dtype)
    x, state = s.input(batch, 6, 11), s.input(batch, units)
    if dtype == "float32":
        op, cell = Lstm(ops.Activation("TanH"), cell_clip=1.5), s.input(batch, units)
        weights = [s.values((4 * units, depth), dtype) / 4 for depth in (11, units)]
        bias = s.values(4 * units, dtype)
    else:
        op = Lstm(ops.Activation("TanH"), cell_clip=1.5, hidden_scale=1 / 128, hidden_zero_point=-3)
        s.arrays["cell"] = s.values((batch, units), np.int16)
        cell = s.network.add_input("cell", ann.TensorInfo((batch, units), np.int16, ann.Quantization(2**-13)))
        weights = [
            s.network.add_constant(s.values((4 * units, depth), dtype), ann.Quantization(0.002))
            for depth in (11, units)
        ]
        bias = s.values(4 * units, np.int8).astype(np.int32)
    s.check(s.move(op, x, state, cell, *weights, bias))
