"""The fixed-point rule by which every backend adds and subtracts 8-bit tensors."""

from __future__ import annotations

import math
from typing import NamedTuple

from armnn_py import ops
from armnn_py.backends.reference.reduction import rescale
from armnn_py.graph import TensorInfo

_FRACTION_BITS = 20
"""Of the greater multiplier, which leaves room in 32 bits for both products and the rounding term."""


class FixedSum(NamedTuple):
    """The output's steps are `(first * a + second * b + bias) >> shift`, for stored `a` and `b`."""

    first: int
    second: int
    bias: int
    shift: int


def fixed_sum(op: ops.ElementwiseBinary, output: TensorInfo, a: TensorInfo, b: TensorInfo) -> FixedSum | None:
    """None for other layers, and where the scales are too far apart."""
    if op.operation not in ("Add", "Sub") or not all(
        x.scale and x.dtype.itemsize == 1 for x in (output, a, b)
    ):
        return None
    ratios = float(rescale(a, output)), float(rescale(b, output))
    if not 2**-10 <= max(ratios) < 2**8:
        return None
    shift = _FRACTION_BITS + 1 - math.frexp(max(ratios))[1]
    first, second = (round(math.ldexp(ratio, shift)) for ratio in ratios)
    second *= -1 if op.operation == "Sub" else 1
    return FixedSum(first, second, (1 << shift - 1) - first * a.zero_point - second * b.zero_point, shift)
