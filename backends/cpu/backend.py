"""CpuAcc as the optimizer and the runtime see it."""

from __future__ import annotations

import itertools

from armnn_py.backends.cpu.assembly import Assembly
from armnn_py.backends.cpu.chains import choose_chains
from armnn_py.backends.cpu.fusion import fuse_gate, fuse_lookups
from armnn_py.backends.cpu.native import selected
from armnn_py.backends.cpu.program import CpuProgram
from armnn_py.backends.cpu.steps import Assembler
from armnn_py.backends.interface import Backend, LoadContext, Program, Segment
from armnn_py.graph import Layer, OptimizedGraph


class CpuBackend(Backend):
    name = "CpuAcc"

    def check(self, layer: Layer) -> None:
        Assembly(Assembler(selected())).add(layer)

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
                layers, assembly = list(group), Assembly(Assembler(selected(), graph.options.fast_math))
                choose_chains(layers, [assembly.add(layer) for layer in layers])

    def compile(self, segment: Segment, context: LoadContext) -> Program:
        return CpuProgram(segment, context)
