"""GpuAcc: OpenCL kernels, specialised for each layer's shapes. OpenCL is imported on first use."""

import importlib

from armnn_py.backends.interface import Backend
from armnn_py.errors import BackendError


def create() -> Backend:
    try:
        importlib.import_module("pyopencl")
    except ImportError as error:
        raise BackendError(f"it needs pyopencl, from `pip install 'armnn-py[opencl]'` ({error})") from error
    from armnn_py.backends.opencl.backend import OpenClBackend

    return OpenClBackend()
