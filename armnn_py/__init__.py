"""An Arm NN-style inference engine for TFLite models."""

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
from armnn_py.runtime import Model, Runtime

__version__ = "0.1.0"

__all__ = [
    "BackendError",
    "Error",
    "FileError",
    "InputError",
    "Layer",
    "LimitError",
    "MalformedModelError",
    "Model",
    "Network",
    "OptimizedGraph",
    "Quantization",
    "Runtime",
    "TensorInfo",
    "UnsupportedError",
    "optimize",
]
