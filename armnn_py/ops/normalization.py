"""Operators that rescale values by statistics."""

from __future__ import annotations

from armnn_py.errors import require
from armnn_py.graph import Op, TensorInfo
from armnn_py.ops.checks import check_real, check_rows


class BatchNormalization(Op):
    """gamma * (x - mean) / sqrt(variance + epsilon) + beta, along the last axis.

    Inputs: x, mean, variance, beta, gamma.
    """

    epsilon: float = 1e-5

    arity = (5, 5)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, *vectors = inputs
        check_real(data)
        for role, info in zip(("mean", "variance", "beta", "gamma"), vectors, strict=True):
            require(info.shape == data.shape[-1:], f"{role} is {info}; expected {list(data.shape[-1:])}")
        return data


class L2Normalization(Op):
    """Scales each vector along the last axis to length 1, or by 1 / `epsilon` if that is less."""

    epsilon: float = 1e-6

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_rows(inputs[0])
        return inputs[0]


class Normalization(Op):
    """Local response normalization: x / (bias + alpha * sum(x**2))**beta, over channels within `radius`."""

    radius: int
    bias: float = 1.0
    alpha: float = 1.0
    beta: float = 0.5

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_rows(inputs[0])
        require(self.radius >= 0, f"radius is {self.radius}; expected at least 0")
        return inputs[0]
