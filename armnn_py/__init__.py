"""An Arm NN-style inference engine for TFLite models."""

import importlib
from typing import TYPE_CHECKING, Any

from armnn_py import limits
from armnn_py.backends.opencl.options import GpuOptions
from armnn_py.errors import (
    BackendError,
    Error,
    FileError,
    InputError,
    LimitError,
    MalformedModelError,
    UnsupportedError,
)
from armnn_py.graph import Layer, Network, OptimizedGraph, Quantization, TensorInfo
from armnn_py.optimizer import optimize
from armnn_py.runtime import Model, Runtime, State, load

if TYPE_CHECKING:
    from armnn_py.compat.litert import Interpreter, OpResolverType, load_delegate
    from armnn_py.parsers import parse

__version__ = "0.1.0"

__all__ = [
    "BackendError",
    "Error",
    "FileError",
    "GpuOptions",
    "InputError",
    "Interpreter",
    "Layer",
    "LimitError",
    "MalformedModelError",
    "Model",
    "Network",
    "OpResolverType",
    "OptimizedGraph",
    "Quantization",
    "Runtime",
    "State",
    "TensorInfo",
    "UnsupportedError",
    "limits",
    "load",
    "load_delegate",
    "optimize",
    "parse",
]

_IMPORTED_ON_USE = {
    "Interpreter": "compat.litert",
    "OpResolverType": "compat.litert",
    "load_delegate": "compat.litert",
    "parse": "parsers",
}

if not TYPE_CHECKING:  # A type checker would take this to mean that every name exists.

    def __getattr__(name: str) -> Any:
        if name not in _IMPORTED_ON_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_IMPORTED_ON_USE[name]}"), name)
