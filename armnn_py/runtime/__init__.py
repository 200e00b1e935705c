"""Loads optimized graphs and runs them."""

from armnn_py.runtime.loading import Runtime, load
from armnn_py.runtime.model import Model
from armnn_py.runtime.state import State
from armnn_py.runtime.threads import default_threads
from armnn_py.runtime.tracing import Trace

__all__ = ["Model", "Runtime", "State", "Trace", "default_threads", "load"]
