"""The compiled module, and the instruction sets that it offers on this machine."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import InputError, NotBuiltError
from armnn_py.graph import Array

try:
    from armnn_py.backends.cpu._native import ffi, lib
except ImportError as error:
    raise NotBuiltError(
        f"CpuAcc's compiled module cannot be loaded ({error}); build it with `pip install .` or, in a "
        "checkout, `pip install -e .`, or use only the CpuRef backend"
    ) from error

__all__ = [
    "InstructionSet",
    "address_of",
    "aligned_bytes",
    "call_kernel",
    "ffi",
    "lib",
    "selected",
    "supported",
]

# An instruction set's rank; ARMNN_PY_ISA leaves out those that rank above it.
_RANKS = {"portable": 0, "avx2": 1, "neon": 1, "avx512": 2, "neon_dot": 2, "avx512_vnni": 3, "neon_i8mm": 3}


class InstructionSet:
    """One compilation of the kernels; `ann_isa` in program.h explains the fields."""

    def __init__(self, native: Any) -> None:
        self.name: str = ffi.string(native.name).decode()
        self.lanes: int = native.lanes
        self.byte_type = np.dtype(np.int8 if native.signed_bytes else np.uint8)
        self.widens_bytes: bool = native.widens_bytes
        self.tile_vectors: int = native.tile_vectors
        self.matmul_group: int = native.matmul_group
        self.dot_group: int = native.dot_group
        self.depthwise_vectors: int = native.depthwise_vectors
        entries = itertools.takewhile(
            lambda entry: entry.name, (native.kernels[i] for i in itertools.count())
        )
        self.kernels = {ffi.string(entry.name).decode(): entry.function for entry in entries}
        self.multiplies_halves = "convolution_half" in self.kernels and lib.ann_halves_supported()

    @property
    def widening(self) -> InstructionSet:
        """The best of this one and those below it that multiplies bytes as int16."""
        return next(isa for isa in supported() if isa.widens_bytes and _RANKS[isa.name] <= _RANKS[self.name])

    def byte_shift(self, dtype: np.dtype[Any]) -> int:
        """What is added to a stored value of this type to keep it as `byte_type`."""
        if dtype.char not in "bB" or dtype == self.byte_type:
            return 0
        return 128 if dtype.kind == "i" else -128


@functools.cache
def supported() -> list[InstructionSet]:
    """Those that this processor runs, best first."""
    indices = itertools.takewhile(lib.ann_isa_at, itertools.count())
    return [InstructionSet(lib.ann_isa_at(index)) for index in indices if lib.ann_isa_supported(index)]


def selected() -> InstructionSet:
    """The best supported one, within the cap that ARMNN_PY_ISA sets."""
    return _best_within(os.environ.get("ARMNN_PY_ISA", ""))


@functools.cache
def _best_within(cap: str) -> InstructionSet:
    if not cap:
        return supported()[0]
    if cap.lower() not in _RANKS:
        raise InputError(f"ARMNN_PY_ISA is {cap!r}; expected one of {', '.join(_RANKS)}")
    return next(isa for isa in supported() if _RANKS[isa.name] <= _RANKS[cap.lower()])


def aligned_bytes(size: int, *, zeroed: bool = True) -> tuple[Array, int]:
    """Memory that starts on a cache line and has the kernels' slack after it, and its address."""
    block = (np.zeros if zeroed else np.empty)(size + lib.ANN_SLACK + 64, np.uint8)
    address = address_of(block)
    skipped = -address % 64
    return block[skipped : skipped + size], address + skipped


def address_of(array: Array) -> int:
    return int(ffi.cast("uintptr_t", ffi.from_buffer(array)))


def call_kernel(
    kernel: Any,
    parameters: Any,
    operands: Sequence[tuple[Array, int]],
    rows: int,
    columns: int = 1,
    scratch: int = 0,
) -> None:
    """Runs a kernel here and now, on contiguous arrays with these row strides."""
    memory = np.empty(scratch + lib.ANN_SLACK, np.uint8)
    task = {
        "parameters": parameters,
        "operands": [(ffi.from_buffer(array), stride) for array, stride in operands],
        "end": rows,
        "end_column": columns,
        "scratch": ffi.from_buffer(memory),
    }
    kernel(ffi.new("ann_task *", task))
