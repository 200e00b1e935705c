"""Settings that a stream applies to the layers that follow them."""

from __future__ import annotations

from enum import Enum
from typing import TypeAlias

from armnn_py.backends import TARGETS


class Target(Enum):
    """Where layers run. Each value lists backends in order of preference."""

    NEON = TARGETS["NEON"]
    CL = TARGETS["CL"]
    REF = TARGETS["REF"]


class ConvolutionMethod(Enum):
    Default = "Default"
    GEMM = "GEMM"
    Direct = "Direct"
    Winograd = "Winograd"


class DepthwiseConvolutionMethod(Enum):
    Default = "Default"
    GEMV = "GEMV"
    Optimized3x3 = "Optimized3x3"


class FastMathHint(Enum):
    """Whether weighted layers may use arithmetic narrower than float32."""

    Enabled = True
    Disabled = False


Hint: TypeAlias = Target | ConvolutionMethod | DepthwiseConvolutionMethod | FastMathHint
