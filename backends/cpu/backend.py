"""CpuAcc as the optimizer and the runtime see it."""

from __future__ import annotations

import itertools
from typing import cast

from armnn_py.backends.cpu.assembly import Assembly
from armnn_py.backends.cpu.chains import choose_chains
from armnn_py.backends.cpu.fusion import fuse_gate, fuse_lookups
from armnn_py.backends.cpu.native import selected
from armnn_py.backends.cpu.program import CpuProgram
from armnn_py.backends.cpu.steps import Assembler
from armnn_py.backends.interface import Backend, LoadContext, Program, Segment
from armnn_py.graph import Layer, OptimizedGraph


class CpuBackend(Backend):
    """Checking, chaining and compiling each need the layers' steps, and hand them on as the graph's draft."""

    name = "CpuAcc"

    def check(self, layer: Layer) -> None:
        graph = cast(OptimizedGraph, layer.network)
        if self.name not in graph.drafts:
            graph.drafts[self.name] = Assembly(Assembler(selected(), graph.options.fast_math))
        graph.drafts[self.name].add(layer)

    def rewrite(self, graph: OptimizedGraph) -> None:
        if not graph.options.rewrite:
            return
        for fuse in (fuse_gate, fuse_lookups):
            for layer in graph.layers:
                if layer.backend == self.name:
                    fuse(graph, layer)
        assigned = (layer for layer in graph.layers if layer.backend)
        for backend, group in itertools.groupby(assigned, lambda layer: layer.backend):
            if backend == self.name:
                layers = list(group)
                assembly = graph.drafts[self.name] = self._assembled(layers, graph.options.fast_math)
                choose_chains(layers, [assembly.steps[layer] for layer in layers])

    def compile(self, segment: Segment, context: LoadContext) -> Program:
        return CpuProgram(self._assembled(segment.layers, context.options.fast_math), segment, context)

    def _assembled(self, layers: list[Layer], fast_math: bool) -> Assembly:
        """The draft is taken out of the graph, because a program changes its assembly."""
        draft: Assembly | None = cast(OptimizedGraph, layers[0].network).drafts.pop(self.name, None)
        assembler = Assembler(selected(), fast_math)
        if draft and draft.matches(assembler, layers):
            return draft
        assembly = Assembly(assembler)
        for layer in layers:
            assembly.add(layer)
        return assembly
