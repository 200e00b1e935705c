"""Operators that compute each output element from the matching input elements."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import UnsupportedError, require
from armnn_py.graph import Op, TensorInfo
from armnn_py.ops.checks import broadcast_shape, check_choice, check_real, check_same_type

ACTIVATIONS = ("ReLu", "BoundedReLu", "LeakyReLu", "Sigmoid", "TanH", "HardSwish", "Elu", "Gelu", "GeluTanH")
UNARY_OPERATIONS = (
    *("Abs", "Ceil", "Cos", "Exp", "Floor", "Log", "LogicalNot", "Neg"),
    *("Round", "Rsqrt", "Sign", "Sin", "Sqrt", "Square"),
)
BINARY_OPERATIONS = (
    *("Add", "Sub", "Mul", "Div", "Maximum", "Minimum", "SqDiff", "Power"),
    *("FloorDiv", "FloorMod", "Atan2", "BitwiseXor", "RightShift"),
)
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
        if self.bounds is None:
            check_real(inputs[0])
        return inputs[0]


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
        require(
            outputs[0].is_quantized == inputs[0].is_quantized and not outputs[0].is_per_channel,
            f"output {outputs[0]!r} is not quantized in the way that input {inputs[0]!r} is",
        )


class ElementwiseUnary(Op):
    operation: str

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


class Quantize(Op):
    """Stores real values in the quantization that its output slot declares."""

    dtype: str

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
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
