"""Operators that rescale values by statistics."""

from __future__ import annotations

from armnn_py.errors import require
from armnn_py.graph import Op, TensorInfo
from armnn_py.ops.checks import check_real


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
