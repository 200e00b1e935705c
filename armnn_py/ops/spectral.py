"""Fourier transforms and complex numbers."""

from __future__ import annotations

import numpy as np

from armnn_py.errors import require
from armnn_py.graph import Op, TensorInfo
from armnn_py.ops.checks import check_choice, check_kind


class Rfft2d(Op):
    """The Fourier transform of the last two axes, cropped or padded with zeros to `lengths`."""

    lengths: tuple[int, ...]

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_kind(data, "f")
        require(data.rank >= 2 and min(data.shape[-2:]), f"input is {data}; expected matrices with elements")
        require(
            len(self.lengths) == 2 and min(self.lengths) > 0,
            f"lengths are {list(self.lengths)}; expected two positive numbers",
        )
        height, width = self.lengths
        return TensorInfo((*data.shape[:-2], height, width // 2 + 1), np.complex64)


class ComplexPart(Op):
    """The Real part, Imag part or Abs of complex numbers."""

    part: str

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        check_choice(self.part, ("Real", "Imag", "Abs"), "part")
        check_kind(inputs[0], "c")
        return TensorInfo(inputs[0].shape, np.finfo(inputs[0].dtype).dtype)
