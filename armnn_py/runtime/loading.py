"""Loads optimized graphs, and model files in one step."""

from __future__ import annotations

import numbers
import os
from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.backends.interface import LoadContext
from armnn_py.backends.opencl.options import GpuOptions
from armnn_py.errors import InputError
from armnn_py.graph import OptimizedGraph, OptimizerOptions
from armnn_py.optimizer import backend_names, optimize_owned
from armnn_py.runtime.model import Model
from armnn_py.runtime.threads import default_threads

MAX_THREADS = 256

_MAX_OVERSUBSCRIBED = 8
"""Work cut for more threads than this, and than there are cores, only runs slower."""


@dataclass(frozen=True)
class Runtime:
    """Loads graphs to run on `threads` threads; by default, one for each core that may be used."""

    threads: int | None = None
    gpu: GpuOptions | None = None

    def __post_init__(self) -> None:
        count = self.threads
        if count is not None and not (isinstance(count, numbers.Integral) and 1 <= count <= MAX_THREADS):
            raise InputError(f"threads is {count!r}; expected a whole number from 1 to {MAX_THREADS}")

    def load(self, graph: OptimizedGraph) -> Model:
        if not isinstance(graph, OptimizedGraph):
            raise InputError(f"got a {type(graph).__name__}; expected the graph that `optimize` gives")
        return Model(graph, self)

    def context(self, options: OptimizerOptions) -> LoadContext:
        """What the backends are lent for one model."""
        cores = min(default_threads(), MAX_THREADS)
        threads = min(int(self.threads or cores), max(cores, _MAX_OVERSUBSCRIBED))
        return LoadContext(threads, options, self.gpu, cores)


def load(
    source: str | os.PathLike[str] | bytes,
    backends: Sequence[str] | str = OptimizerOptions.backends,
    *,
    threads: int | None = None,
    fast_math: bool = False,
    signature: str | None = None,
    gpu: GpuOptions | None = None,
) -> Model:
    """Parses, optimizes and loads a .tflite or JSON model, given as a path or as its bytes."""
    from armnn_py.parsers import parse

    runtime = Runtime(threads, gpu)
    options = OptimizerOptions(backend_names(backends), fast_math)
    return runtime.load(optimize_owned(parse(source, signature=signature), options))
