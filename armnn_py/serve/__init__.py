"""Serves models over HTTP by the Open Inference Protocol v2. Needs the `serve` extra."""

from armnn_py.serve.app import create_app
from armnn_py.serve.server import run
from armnn_py.serve.settings import Settings, Source

__all__ = ["Settings", "Source", "create_app", "run"]
