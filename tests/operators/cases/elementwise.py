"""Activations, arithmetic, comparisons and conversions."""

import numpy as np

from armnn_py.graph import Quantization, TensorInfo
from tests.operators.drawing import EVERY, FITTED, NUMBERS, QUANTIZED, REAL, Case, draws, given

POSITIVE = {"low": 0.2, "high": 3}
COMPARABLE = ("float32", "float16", "uint8", "int8", "int32", "int64")
"""LiteRT takes neighbours as equal where the scale is under 1 / 256, as it is for 16 bits."""
INTEGERS = ("int32", "int16", "uint32", "uint16", "plain-int8", "plain-uint8")


def pair(d, first=None, second=None, same=False):
    """Two operands that broadcast; either may be the smaller, and the second may be constant."""
    shape = d.shape()
    shapes = d.choice([shape, d.broadcastable(shape)], [d.broadcastable(shape), d.broadcastable(shape)])
    a = d.data(shapes[0], **first or {})
    b = d.data(shapes[1], **second or {}, like=a if same else None)
    return [a, b._replace(is_constant=d.flag())]


def fixed(d, low, high):
    """The encoding that TFLite requires of an operator whose results lie in this range."""
    if not d.is_quantized:
        return FITTED
    if d.type == "16x8":
        return TensorInfo((), d.dtype, Quantization(2**-15))
    scale = (high - low) / 256
    return TensorInfo((), d.dtype, Quantization(scale, np.iinfo(d.dtype).min + min(255, round(-low / scale))))


@draws("RELU RELU6 LEAKY_RELU GELU", *REAL)
@draws("RELU_0_TO_1 RELU_N1_TO_1 HARD_SWISH", "float32", "uint8", "int8")
@draws("ELU", "float32", "int8")
@draws("EXP", "float32", "int8", "16x8")
@draws("ABS", "float32", "int8", "16x8", "int32")
@draws("NEG", "float32", "int8", "16x8", "int32", "int64")
@draws("SIGN", "float32", "int32")
@draws("CEIL COS FLOOR SIN SQUARE", "float32")
@draws("LOGICAL_NOT", "bool")
def unary(d):
    options = {"LEAKY_RELU": {"alpha": d.rng.uniform(0.01, 1.5)}, "GELU": {"approximate": d.flag()}}
    return Case([d.data(d.shape(), -7, 7)], options.get(d.name, {}), [FITTED])


@draws("ROUND", "float32")
def round_(d):
    return Case([given(d.rng.integers(-20, 20, d.shape()) / 4, "float32")])


@draws("LOG RSQRT SQRT", "float32", "int8", "16x8")
def unary_of_positives(d):
    return Case([d.data(d.shape(), **POSITIVE)], outputs=[FITTED])


@draws("LOGISTIC TANH", *REAL)
def squashing(d):
    return Case([d.data(d.shape(), -7, 7)], outputs=[fixed(d, -1 if d.name == "TANH" else 0, 1)])


@draws("ADD SUB MUL", *NUMBERS)
def arithmetic(d):
    options = d.activation() | ({} if d.name == "MUL" else {"pot_scale_int16": False})
    return Case(pair(d, second={"low": -1, "high": d.choice(1, 9)}), options, [FITTED])


@draws("DIV", *REAL, "int32")
def divide(d):
    return Case(pair(d, second=POSITIVE), d.activation(), [FITTED])


@draws("FLOOR_DIV", "float32", "int32", "int16", "plain-int8")
@draws("FLOOR_MOD", "float32", "int32", "int64", "int16", "plain-int8")
def floor_divide(d):
    return Case(pair(d, second=d.choice(POSITIVE, {"low": -3, "high": -0.2})))


@draws("POW", "float32", "int32")
def power(d):
    return Case(pair(d, POSITIVE, {"low": -2 if d.type == "float32" else 0, "high": 1}))


@draws("MAXIMUM MINIMUM", *NUMBERS)
def extreme(d):
    return Case(pair(d, same=True))


@draws("SQUARED_DIFFERENCE", "float32", "int8", "int32")
@draws("BITWISE_XOR RIGHT_SHIFT", *INTEGERS)
@draws("LOGICAL_AND LOGICAL_OR", "bool")
def binary(d):
    return Case(pair(d), outputs=[FITTED])


@draws("PRELU", *REAL)
def prelu(d):
    shape = d.shape()
    alpha = d.data(d.choice(shape[-1:], d.broadcastable(shape)), -1, 1)
    return Case([d.data(shape), d.stored(alpha)], outputs=[FITTED])


@draws("ATAN2", "float32")
@draws("ADD_N", "float32", "int32")
def of_equal_shapes(d):
    shape = d.shape()
    return Case([d.data(shape) for _ in range(d.integer(2, 4) if d.name == "ADD_N" else 2)])


@draws("EQUAL NOT_EQUAL", *COMPARABLE, "bool")
@draws("GREATER GREATER_EQUAL LESS LESS_EQUAL", *COMPARABLE)
def comparison(d):
    narrow = {"low": -1, "high": 1}
    return Case(pair(d, narrow, narrow, same=True), outputs=["bool"])


@draws("SELECT SELECT_V2", *EVERY)
def select(d):
    shape = d.shape()
    if d.name == "SELECT":
        shapes = d.choice(shape, shape[:1], []), shape, shape
    else:
        shapes = [d.broadcastable(shape) for _ in range(3)]
    a = d.data(shapes[1])
    return Case([given(d.rng.random(shapes[0]) < 0.5, "bool"), a, d.data(shapes[2], like=a)])


@draws("CAST", *EVERY, "complex64")
def cast(d):
    target = d.choice("float32", "int32", "int64", "int16", "uint8", "int8", "bool")
    return Case([d.data(d.shape(), 0 if target == "uint8" else -20, 20, dtype=d.dtype)], outputs=[target])


@draws("BITCAST", "float32", *INTEGERS)
def bitcast(d):
    target = np.dtype(d.choice("uint8", "int16", "int32", "uint32", "int64"))
    joined = [target.itemsize // d.dtype.itemsize] if target.itemsize > d.dtype.itemsize else []
    return Case([d.data([*d.shape(1, 3), *joined])], outputs=[target.name])


@draws("QUANTIZE", *REAL)
def quantize(d):
    targets = ["int8", "int16"] + ["uint8"] * (d.type != "16x8")
    output = d.encoding(-3, 4, d.choice(*targets))
    if d.type == "float32" and d.flag():
        count = d.length(2)
        scales = d.rng.uniform(0.02, 0.05, count)
        return Case([d.data([3, count])], outputs=[TensorInfo((), np.int8, Quantization(scales, 0, 1))])
    return Case([d.data(d.shape())], outputs=[output])


@draws("DEQUANTIZE", *QUANTIZED, "float16")
@draws("COMPLEX_ABS IMAG REAL", "complex64")
def to_float(d):
    return Case([d.data(d.shape())], outputs=["float32"])


@draws("FAKE_QUANT", "float32")
def fake_quant(d):
    options = {"min": d.rng.uniform(-3, 0.5), "max": d.rng.uniform(1, 3), "num_bits": d.choice(4, 8, 16)}
    return Case([d.data(d.shape())], options)


@draws("BUCKETIZE", "float32", "int32", "int64")
def bucketize(d):
    boundaries = sorted(map(float, d.integers(d.integer(1, 6), -4, 4)))
    return Case([d.data(d.shape())], {"boundaries": boundaries}, ["int32"])
