"""CpuAcc: SIMD kernels in C, planned in Python and run in one call."""

from armnn_py.backends.cpu.backend import CpuBackend as create  # noqa: N813
from armnn_py.backends.cpu.native import selected
from armnn_py.backends.cpu.peak import peak_rate

__all__ = ["create", "instruction_set", "peak_rate"]


def instruction_set() -> str:
    """The name of the instruction set that models loaded now will use."""
    return selected().name
