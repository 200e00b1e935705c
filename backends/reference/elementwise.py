"""Element-wise operators. Most quantized ones dequantize, compute in float32 and quantize."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.addition import fixed_sum
from armnn_py.backends.reference.evaluation import clamp, defines
from armnn_py.backends.reference.sigmoid import interpolate, is_interpolated
from armnn_py.errors import InputError
from armnn_py.graph import Array, Tensor, TensorInfo


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _gelu(x: Array) -> Array:
    erfc = np.vectorize(math.erfc, otypes=[np.float32])
    return np.asarray(0.5 * x * erfc(x * -math.sqrt(0.5)))


def _divide(a: Array, b: Array) -> Array:
    """Integer division rounds towards zero, as in C."""
    return np.asarray(a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b)


_FEW_BOUNDARIES = 32
"""Comparing with each of so many is quicker than searching."""

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "Sigmoid": sigmoid,
    "TanH": np.tanh,
    "HardSwish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Gelu": _gelu,
    "GeluTanH": lambda x: x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x)),
}
UNARY: dict[str, Callable[[Array], Array]] = {
    "Abs": np.abs,
    "Ceil": np.ceil,
    "Cos": np.cos,
    "Exp": np.exp,
    "Floor": np.floor,
    "Log": np.log,
    "LogicalNot": np.logical_not,
    "Neg": np.negative,
    "Round": np.rint,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Sign": np.sign,
    "Sin": np.sin,
    "Sqrt": np.sqrt,
    "Square": np.square,
}
BINARY: dict[str, Callable[[Array, Array], Array]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": _divide,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "SqDiff": lambda a, b: np.square(a - b),
    "Power": np.power,
    "FloorDiv": lambda a, b: np.floor(a / b) if a.dtype.kind == "f" else a // b,
    "FloorMod": np.mod,
    "Atan2": np.arctan2,
    "BitwiseXor": np.bitwise_xor,
    "RightShift": lambda a, b: a >> np.clip(b, 0, 8 * a.itemsize - 1),
}
COMPARISONS: dict[str, Callable[[Array, Array], Array]] = {
    "Equal": np.equal,
    "NotEqual": np.not_equal,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
}


@defines(ops.Activation)
def activation(op: ops.Activation, output: TensorInfo, x: Tensor) -> Array:
    if op.bounds is not None:
        return clamp(x.encoded_as(output), output, op.bounds)
    if is_interpolated(op.function, x.info, output):
        return interpolate(op.function, x)
    real = x.real()
    if op.function == "LeakyReLu":
        return output.quantize(_leaky(real, np.asarray(op.alpha, real.dtype)))
    return output.quantize(ACTIVATIONS[op.function](real))


@defines(ops.Prelu)
def prelu(op: ops.Prelu, output: TensorInfo, x: Tensor, alpha: Tensor) -> Array:
    return output.quantize(_leaky(x.real(), alpha.real()))


def _leaky(x: Array, slope: Array) -> Array:
    return np.where(x < 0, x * slope, x)


@defines(ops.ElementwiseUnary)
def unary(op: ops.ElementwiseUnary, output: TensorInfo, x: Tensor) -> Array:
    return output.quantize(UNARY[op.operation](x.real()))


@defines(ops.ElementwiseBinary)
def binary(op: ops.ElementwiseBinary, output: TensorInfo, a: Tensor, b: Tensor) -> Array:
    if rule := fixed_sum(op, output, a.info, b.info):
        total = a.data.astype(np.int32) * rule.first + b.data.astype(np.int32) * rule.second + rule.bias
        return output.round_steps(np.asarray(total >> rule.shift, np.float32))
    left, right = a.real(), b.real()
    if right.dtype.kind in "iu":
        if op.operation in ("Div", "FloorDiv", "FloorMod") and not right.all():
            raise InputError("an integer divisor is 0")
        if op.operation == "Power" and (right < 0).any():
            raise InputError(f"an integer exponent is {right.min()}; expected at least 0")
    return output.quantize(BINARY[op.operation](left, right))


@defines(ops.LogicalBinary)
def logical_binary(op: ops.LogicalBinary, output: TensorInfo, a: Tensor, b: Tensor) -> Array:
    return np.asarray(a.data & b.data if op.operation == "And" else a.data | b.data)


@defines(ops.Comparison)
def comparison(op: ops.Comparison, output: TensorInfo, a: Tensor, b: Tensor) -> Array:
    return COMPARISONS[op.operation](a.real(), b.real())


@defines(ops.Select)
def select(op: ops.Select, output: TensorInfo, condition: Tensor, a: Tensor, b: Tensor) -> Array:
    return np.where(condition.data, a.encoded_as(output), b.encoded_as(output))


@defines(ops.Cast)
def cast(op: ops.Cast, output: TensorInfo, x: Tensor) -> Array:
    return (x.data if output.dtype.kind in "cb" else x.data.real).astype(output.dtype)


@defines(ops.Quantize, ops.Dequantize, ops.ConvertFp16ToFp32, ops.ConvertFp32ToFp16)
def convert(op: object, output: TensorInfo, x: Tensor) -> Array:
    return x.encoded_as(output)


@defines(ops.Bitcast)
def bitcast(op: ops.Bitcast, output: TensorInfo, x: Tensor) -> Array:
    return x.data.ravel().view(output.dtype).reshape(output.shape)


@defines(ops.Bucketize)
def bucketize(op: ops.Bucketize, output: TensorInfo, x: Tensor) -> Array:
    boundaries, values = np.array(op.boundaries, np.float32), x.real()
    if len(boundaries) > _FEW_BOUNDARIES:
        return np.asarray(np.searchsorted(boundaries, values, "right"))
    buckets = np.full(values.shape, len(boundaries), np.uint8)
    for boundary in boundaries:
        buckets -= values < boundary
    return buckets


@defines(ops.FakeQuantization)
def fake_quantization(op: ops.FakeQuantization, output: TensorInfo, x: Tensor) -> Array:
    def round_half_away(values: Array) -> Array:
        """For values that are not negative. Adding 0.5 itself would take the float below it to 1."""
        return np.asarray(np.floor(values + np.nextafter(np.float32(0.5), 0)))

    low, high, top = np.array([op.low, op.high, 2**op.bits - 1], np.float32)
    step = (high - low) / top
    zero_point = round_half_away(np.clip(-low / step, 0, top))
    low, high = -zero_point * step, (top - zero_point) * step
    return np.asarray(round_half_away((np.clip(x.real(), low, high) - low) * (1 / step)) * step + low)
