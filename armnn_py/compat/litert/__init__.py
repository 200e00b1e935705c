"""LiteRT's and tflite_runtime's `interpreter` module."""

from armnn_py.compat.litert.delegate import Delegate, load_delegate
from armnn_py.compat.litert.interpreter import Interpreter, OpResolverType, SignatureRunner

__all__ = ["Delegate", "Interpreter", "OpResolverType", "SignatureRunner", "load_delegate"]
