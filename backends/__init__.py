"""The backends, by name. Each is imported when it is first asked for."""

from __future__ import annotations

import functools
import importlib

from armnn_py.backends.interface import Backend
from armnn_py.errors import InputError

_PACKAGES = {"CpuAcc": "cpu", "CpuRef": "reference", "GpuAcc": "opencl"}
BACKEND_NAMES = tuple(_PACKAGES)
TARGETS = {"NEON": ("CpuAcc", "CpuRef"), "CL": ("GpuAcc", "CpuAcc", "CpuRef"), "REF": ("CpuRef",)}
"""The Compute Library's targets, as lists of preferred backends."""


@functools.cache
def get_backend(name: str) -> Backend:
    """Raises `BackendError` if the backend cannot run on this machine."""
    if name not in _PACKAGES:
        raise InputError(f"no backend is named {name!r}; expected one of {', '.join(_PACKAGES)}")
    backend: Backend = importlib.import_module(f"{__name__}.{_PACKAGES[name]}").create()
    return backend
