"""Reads layers' outputs through plans of their own, so that ordinary runs are untouched."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from armnn_py.backends.interface import LoadContext
from armnn_py.graph import Array, Input, Network, OptimizedGraph, Tensor, TensorInfo, computes
from armnn_py.ops.control import is_state
from armnn_py.optimizer import optimize_with
from armnn_py.runtime.compiler import compile_graph


class Trace(NamedTuple):
    """One run's outputs, and what its layers gave."""

    outputs: dict[str, Array]
    layers: dict[str, list[Tensor]]
    """Each layer's tensors, one per output slot."""


class Probe:
    """Gives the outputs of the named layers; by default, of every input and computing layer."""

    def __init__(self, graph: OptimizedGraph, names: Sequence[str] | None, context: LoadContext) -> None:
        if names is None:
            names = [layer.name for layer in graph.layers if computes(layer) or isinstance(layer.op, Input)]
        self.names = list(dict.fromkeys(names))
        self.taps: list[tuple[str, TensorInfo]] = []
        """The layer name and info of each array that `run` gives."""
        self._skipped = sum(not is_state(layer) for layer in graph.outputs)
        self._plans = []

        present = {layer.name for layer in graph.layers}
        if kept := [name for name in self.names if name in present]:
            tapped = graph.copy()
            count = self._tap(tapped, kept)
            self._plans.append((compile_graph(tapped, context), count))
        if folded := [name for name in self.names if name not in present]:
            source = graph.source.copy()
            count = self._tap(source, folded)
            plain = optimize_with(source, dataclasses.replace(graph.options, rewrite=False))
            self._plans.append((compile_graph(plain, context), count))

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        return [array for plan, count in self._plans for array in plan.run(inputs)[self._skipped :][:count]]

    def _tap(self, network: Network, names: list[str]) -> int:
        """Makes outputs of the layers' slots, and counts them."""
        layers = {layer.name: layer for layer in reversed(network.layers)}
        found = [layers.get(name) or network.layer(name) for name in names]
        slots = [(layer.name, slot) for layer in found for slot in layer.output_slots or layer.sources]
        for name, slot in slots:
            network.add_output(f"Tap:{len(self.taps)}", slot)
            self.taps.append((name, slot.info))
        return len(slots)
