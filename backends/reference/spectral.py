"""Fourier transforms and complex numbers."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.graph import Array, Tensor, TensorInfo


@defines(ops.Rfft2d)
def rfft2d(op: ops.Rfft2d, output: TensorInfo, x: Tensor) -> Array:
    height, width = op.lengths
    rows = np.fft.rfft(x.data[..., :height, :width].astype(np.float64), width)
    return np.fft.fft(rows, height, -2) if height > 1 else rows


@defines(ops.ComplexPart)
def complex_part(op: ops.ComplexPart, output: TensorInfo, x: Tensor) -> Array:
    return np.abs(x.data) if op.part == "Abs" else x.data.real if op.part == "Real" else x.data.imag
