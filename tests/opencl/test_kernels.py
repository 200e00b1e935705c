"""GpuAcc against CpuRef. A kernel takes about half a second to build on PoCL, so most of this is slow."""

import itertools

import numpy as np
import pytest

from armnn_py import ops
from armnn_py.graph import Quantization, TensorInfo
from armnn_py.ops.boxes import BOX_QUANTIZATION, BoundingBoxTransform
from armnn_py.ops.elementwise import ACTIVATIONS, BINARY_OPERATIONS, UNARY_OPERATIONS
from tests.opencl.cases import ADD, CASES, MUL, drawn
from tests.opencl.sketch import TYPES, Sketch

QUICK = [
    ("inverted residual", "uint8"),
    ("inverted residual", "float32"),
    ("long epilogue", "int8"),
    ("ragged convolution", "float16"),
    ("matmul", "int8"),
    ("average pool", "uint8"),
    ("mean", "int8"),
    ("softmax", "uint8"),
    ("bilinear", "int8"),
    ("pad", "uint8"),
    ("join many", "uint8"),
    ("transpose", "float32"),
]
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 0.5, -2.5, 7, 40, -40], np.float32)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        pytest.param(*pair, marks=() if pair in QUICK else pytest.mark.slow)
        for pair in itertools.product(CASES, TYPES)
    ],
)
def test_matches_the_reference(name, dtype):
    drawn(name, dtype).check()


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(
    "name",
    ["fully connected", "ragged convolution", "pointwise", "merged strided", "depthwise", "mean", "softmax"],
)
def test_every_setting_that_the_tuner_can_choose(name, dtype, monkeypatch):
    from armnn_py.backends.opencl.tuner import Tuner

    sketch, choose, seen = drawn(name, dtype), Tuner.choose, set()

    def choose_unseen(tuner, launches, places):
        (variants,) = choose(tuner, launches, places)
        settings = {variant.name: set(variant.macros.items()) - seen for variant in variants}
        variants.sort(key=lambda variant: -len(settings[variant.name]))
        seen.update(settings[variants[0].name])
        return [variants]

    monkeypatch.setattr(Tuner, "choose", choose_unseen)
    count = -1
    while count < (count := len(seen)):
        sketch.check()
    assert count > 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "op",
    [
        *map(ops.Activation, ACTIVATIONS),
        *(ops.ElementwiseUnary(name) for name in UNARY_OPERATIONS if name != "LogicalNot"),
        *(
            ops.ElementwiseBinary(name)
            for name in BINARY_OPERATIONS
            if name not in ("BitwiseXor", "RightShift")
        ),
    ],
    ids=lambda op: getattr(op, "function", None) or op.operation,
)
def test_infinities_and_nan(op):
    sketch = Sketch("float32")
    sketch(op, *map(sketch.given, [SPECIAL, SPECIAL[:, None]][: op.arity[0]]))
    found, expected = (sketch.load([backend]).run(sketch.inputs)["y0"] for backend in ("GpuAcc", "CpuRef"))
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-30)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int32", "int64", "complex64", "bool"])
def test_any_type_can_be_moved(dtype):
    sketch = Sketch("float32")
    a, b = (sketch.given(sketch.rng.integers(-(2**31), 2**31, (3, n)).astype(dtype)) for n in (4, 2))
    sketch(ops.Transpose((1, 0)), sketch(ops.Concat(1), a, b))
    sketch.check()


@pytest.mark.slow
def test_long_sums_keep_their_small_terms():
    sketch = Sketch("float32")
    sketch(ops.Reduce("Mean", (0,)), sketch.given(np.full(2**24, 0.1, np.float32)))
    sketch(ops.Softmax(), sketch.given(np.float32([0] + [-18] * 250_000)))
    sketch.check()


def test_division_is_correctly_rounded():
    sketch = Sketch("float32")
    a, b = np.exp(sketch.rng.uniform(-20, 20, (2, 200_000))).astype(np.float32) * np.float32([[-1], [1]])
    sketch(ops.ElementwiseBinary("Div"), sketch.given(a), sketch.given(b))
    np.testing.assert_array_equal(sketch.load().run(sketch.inputs)["y0"], a / b)


@pytest.mark.parametrize("dtype", ["int8", pytest.param("int16", marks=pytest.mark.slow)])
def test_multiplications_and_additions_round_apart(dtype):
    sketch = Sketch(dtype)
    sketch(ADD, sketch(MUL, sketch.input(600, 1), sketch.input(600)), sketch.input(600, 600))
    sketch.check()


@pytest.mark.parametrize("bias", [0, 2**31 - 1, -(2**31)])
@pytest.mark.slow
def test_extreme_sums(bias):
    sketch = Sketch("uint8")
    x = sketch.given(np.full((1, 4096), 255, np.uint8), TensorInfo((1, 4096), "uint8", Quantization(1, 0)))
    weights = np.repeat(np.uint8([[0], [255]]), 4096, 1)
    operands = [x, sketch.network.add_constant(weights, Quantization(1, 100)), np.full(2, bias, np.int32)]
    output = TensorInfo((1, 2), "uint8", Quantization(2.0**25, 128))
    sketch.network.add(ops.FullyConnected(), operands, outputs=[output])
    sketch.check()


@pytest.mark.parametrize(
    "dtype", ["uint8", *(pytest.param(name, marks=pytest.mark.slow) for name in TYPES[2:])]
)
def test_bounding_box_transform(dtype):
    sketch = Sketch(dtype)
    corners = np.sort(sketch.rng.uniform(0, 900, (200, 2, 2)), 1).reshape(200, 4)
    info = (
        TensorInfo((200, 4), "uint16", BOX_QUANTIZATION) if dtype == "uint8" else TensorInfo((200, 4), dtype)
    )
    op = BoundingBoxTransform(800, 600, 3, True, (1, 0.5, 1.5, 0.3), True)
    sketch.network.add(op, [sketch.given(info.quantize(corners), info), sketch.input(200, 40)])
    sketch.check()
