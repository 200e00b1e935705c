"""Loads optimized graphs and runs them."""

from __future__ import annotations

import os

from armnn_py.errors import InputError
from armnn_py.graph import OptimizedGraph
from armnn_py.runtime.model import Model

__all__ = ["Model", "Runtime"]


class Runtime:
    """Loads graphs to run on `threads` threads; by default, one for each core."""

    def __init__(self, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"threads is {threads}; expected at least 1")
        self.threads = threads or os.cpu_count() or 1

    def load(self, graph: OptimizedGraph) -> Model:
        return Model(graph, self.threads)
