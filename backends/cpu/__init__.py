"""CpuAcc: SIMD kernels in C."""

from armnn_py.backends.interface import Backend
from armnn_py.errors import BackendError


def create() -> Backend:
    raise BackendError("CpuAcc is not part of this build")
