"""GpuAcc: OpenCL kernels."""

from armnn_py.backends.interface import Backend
from armnn_py.errors import BackendError


def create() -> Backend:
    raise BackendError("GpuAcc is not part of this build")
