"""A loaded model: checks the caller's arrays and runs a plan on them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from armnn_py.backends.interface import LoadContext, Timing
from armnn_py.errors import InputError
from armnn_py.graph import Array, OptimizedGraph, TensorInfo
from armnn_py.runtime.plan import Plan

Inputs: TypeAlias = Array | Mapping[str, Array]
"""One array for a model with one input, or arrays by name."""


class Model:
    """A graph that is ready to run. `load` and `Runtime.load` make one."""

    def __init__(self, graph: OptimizedGraph, threads: int) -> None:
        self.graph = graph
        self.threads = threads
        self.inputs: dict[str, TensorInfo] = {layer.name: layer.output.info for layer in graph.inputs}
        self.outputs: dict[str, TensorInfo] = {layer.name: layer.input_infos[0] for layer in graph.outputs}
        self._plan = Plan(graph, LoadContext(threads, graph.options))

    def run(self, inputs: Inputs) -> dict[str, Array]:
        """New arrays by output name, in the model's output order."""
        return dict(zip(self.outputs, self._plan.run(self._checked(inputs)), strict=True))

    def profile(self, inputs: Inputs) -> list[Timing]:
        """Runs once, and gives the time that each layer took."""
        timings: list[Timing] = []
        self._plan.run(self._checked(inputs), timings)
        return timings

    def _checked(self, inputs: Inputs) -> list[Array]:
        if isinstance(inputs, np.ndarray) and len(self.inputs) == 1:
            arrays = [inputs]
        elif isinstance(inputs, Mapping) and inputs.keys() == self.inputs.keys():
            arrays = [inputs[name] for name in self.inputs]
        else:
            given = (
                f"inputs {list(inputs)}" if isinstance(inputs, Mapping) else f"one {type(inputs).__name__}"
            )
            raise InputError(f"got {given}; expected arrays named {list(self.inputs)}")
        for array, (name, info) in zip(arrays, self.inputs.items(), strict=True):
            if not isinstance(array, np.ndarray):
                raise InputError(f"input {name!r} is a {type(array).__name__}; expected a NumPy array")
            if array.dtype != info.dtype:
                raise InputError(f"input {name!r} is {array.dtype}; expected {info.dtype}")
            if array.shape != info.shape:
                raise InputError(f"input {name!r} has shape {list(array.shape)}; expected {list(info.shape)}")
        return arrays
