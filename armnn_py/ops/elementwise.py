"""Operators that compute each output element from the matching input elements."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import MalformedModelError, UnsupportedError, require
from armnn_py.graph import Op, TensorInfo
from armnn_py.ops.checks import (
    broadcast_shape,
    check_choice,
    check_kind,
    check_per_tensor,
    check_real,
    check_same_type,
)

ACTIVATIONS = ("ReLu", "BoundedReLu", "LeakyReLu", "Sigmoid", "TanH", "HardSwish", "Elu", "Gelu", "GeluTanH")
UNARY_OPERATIONS = (
    *("Abs", "Ceil", "Cos", "Exp", "Floor", "Log", "LogicalNot", "Neg"),
    *("Round", "Rsqrt", "Sign", "Sin", "Sqrt", "Square"),
)
BINARY_OPERATIONS = (
    *("Add", "Sub", "Mul", "Div", "Maximum", "Minimum", "SqDiff", "Power"),
    *("FloorDiv", "FloorMod", "Atan2", "BitwiseXor", "RightShift"),
)
_OPERAND_KINDS = {
    "Add": "fiuc",
    "Sub": "fiuc",
    "Mul": "fiuc",
    "Atan2": "f",
    "BitwiseXor": "iu",
    "RightShift": "iu",
}
COMPARISONS = ("Equal", "NotEqual", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")


class Activation(Op):
    """BoundedReLu clamps to `low`..`high`; LeakyReLu has slope `alpha` below zero."""

    function: str
    low: float = 0.0
    high: float = 6.0
    alpha: float = 0.01

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The range it clamps to, if it does nothing else."""
        return {"ReLu": (0.0, math.inf), "BoundedReLu": (self.low, self.high)}.get(self.function)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_choice(self.function, ACTIVATIONS, "activation")
        require(self.low <= self.high, f"bounds {self.low}..{self.high} are not in order")
        check_kind(inputs[0], "fiu")
        if self.bounds is None:
            check_real(inputs[0])
        return inputs[0]

    def check_outputs(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        check_per_tensor(*outputs)


class Clamping(Op):
    """An operator into which a ReLu or BoundedReLu that follows it can be folded."""

    activation: Activation | None = dataclasses.field(default=None, kw_only=True)

    @property
    def bounds(self) -> tuple[float, float]:
        """The real range that its results are clamped to."""
        return (self.activation and self.activation.bounds) or (-math.inf, math.inf)

    def check_outputs(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        if self.activation is not None:
            self.activation.infer(outputs[0])
            if self.activation.bounds is None:
                raise UnsupportedError(f"{self.activation.function} needs a layer of its own")
        if outputs[0].is_quantized != inputs[0].is_quantized or outputs[0].is_per_channel:
            raise MalformedModelError(
                f"output {outputs[0]!r} is not quantized in the way that input {inputs[0]!r} is"
            )


class ElementwiseUnary(Op):
    operation: str

    @property
    def layer_type(self) -> str:
        return "Floor" if self.operation == "Floor" else "ElementwiseUnary"

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_choice(self.operation, UNARY_OPERATIONS, "operation")
        if self.operation == "LogicalNot":
            require(inputs[0].dtype == bool, f"input is {inputs[0]}; expected Boolean")
        elif not (inputs[0].dtype.kind == "i" and self.operation in ("Abs", "Neg", "Sign", "Square")):
            check_real(inputs[0])
        return inputs[0]


class ElementwiseBinary(Clamping):
    """Arithmetic with NumPy's broadcasting."""

    operation: str

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_choice(self.operation, BINARY_OPERATIONS, "operation")
        for info in inputs:
            check_kind(info, _OPERAND_KINDS.get(self.operation, "fiu"))
            if info.is_quantized and self.operation in ("BitwiseXor", "RightShift"):
                raise UnsupportedError(f"input is {info}; expected plain integers")
        return _broadcast(inputs)


class LogicalBinary(Op):
    """And or Or, with broadcasting."""

    operation: str

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_choice(self.operation, ("And", "Or"), "operation")
        check_kind(inputs[0], "b")
        return _broadcast(inputs)


class Prelu(Op):
    """x where it is positive, otherwise x * alpha; alpha is the second input."""

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_real(inputs[0])
        return _broadcast(inputs)


class Comparison(Op):
    operation: str

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_choice(self.operation, COMPARISONS, "comparison")
        return TensorInfo(_broadcast(inputs).shape, bool)


class Select(Op):
    """The second input where the first is true, otherwise the third, with broadcasting."""

    arity = (3, 3)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        condition, *values = inputs
        require(condition.dtype == bool, f"condition is {condition}; expected Boolean")
        chosen = _broadcast(values)
        return chosen.with_shape(broadcast_shape(condition.shape, chosen.shape))


class Cast(Op):
    """Converts stored values as C does, whatever their quantization."""

    dtype: str

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        return TensorInfo(inputs[0].shape, self.dtype)


class Bitcast(Op):
    """The same bytes as another type. Where the two differ in size, the last axis makes it up."""

    dtype: str

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_kind(TensorInfo((), self.dtype), "fiuc", "output")
        old, new = data.dtype.itemsize, np.dtype(self.dtype).itemsize
        if old >= new:
            return TensorInfo((*data.shape, old // new) if old > new else data.shape, self.dtype)
        require(data.shape[-1:] == (new // old,), f"input is {data}; expected a last axis of {new // old}")
        return TensorInfo(data.shape[:-1], self.dtype)


class Bucketize(Op):
    """How many of `boundaries` each value reaches."""

    boundaries: tuple[float, ...]

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_kind(inputs[0], "fi")
        require(list(self.boundaries) == sorted(self.boundaries), "boundaries are not in order")
        return TensorInfo(inputs[0].shape, np.int32)


class FakeQuantization(Op):
    """Rounds floats to the nearest of 2**bits levels that span about `low`..`high` and include 0."""

    low: float
    high: float
    bits: int = 8

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_kind(inputs[0], "f")
        require(self.low < self.high, f"bounds {self.low}..{self.high} are not in order")
        require(1 <= self.bits <= 16, f"bits is {self.bits}; expected 1 to 16")
        return inputs[0]


class Quantize(Op):
    """Stores real values in the quantization that its output slot declares."""

    dtype: str

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_kind(inputs[0], "fiu")
        return TensorInfo(inputs[0].shape, self.dtype)

    def check_outputs(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        require(outputs[0].is_quantized, "output has no scale and zero point")


class Dequantize(Op):
    """Quantized or float16 values as float32."""

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        require(inputs[0].is_quantized or inputs[0].is_float, "input has no scale and zero point")
        return TensorInfo(inputs[0].shape, np.float32)


class ConvertFp16ToFp32(Op):
    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        require(inputs[0].dtype == np.float16, f"input is {inputs[0]}; expected Float16")
        return TensorInfo(inputs[0].shape, np.float32)


class ConvertFp32ToFp16(Op):
    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        require(inputs[0].dtype == np.float32, f"input is {inputs[0]}; expected Float32")
        return TensorInfo(inputs[0].shape, np.float16)


def _broadcast(inputs: Sequence[TensorInfo]) -> TensorInfo:
    check_same_type(inputs)
    return inputs[0].with_shape(broadcast_shape(*(info.shape for info in inputs)))
