"""Measures how fast one core can multiply, as the yardstick for a layer's efficiency."""

from __future__ import annotations

import functools
import time
from typing import TYPE_CHECKING

import numpy as np

from armnn_py.backends.cpu.native import InstructionSet, call_kernel, ffi, selected

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def peak_rate(dtype: DTypeLike) -> float:
    """Multiply-adds per second on one core, in the arithmetic that tensors of this type get."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return _measure(selected(), "peak_f32")
    return _measure(selected(), "peak_q8") / dtype.itemsize  # 16-bit inputs take two passes.


@functools.cache
def _measure(isa: InstructionSet, kernel: str) -> float:
    count, best = np.zeros(1, np.int64), 0.0
    for _ in range(20):
        start = time.perf_counter()
        call_kernel(isa.kernels[kernel], ffi.NULL, [(count, 0)], rows=200_000, scratch=64)
        best = max(best, int(count[0]) / (time.perf_counter() - start))
    return best
