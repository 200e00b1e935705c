"""GpuAcc as the optimizer and the runtime see it."""

from __future__ import annotations

import itertools

from armnn_py.backends.interface import Backend, LoadContext, Program, Segment, decline_unless
from armnn_py.backends.opencl import boxes, movement, weighted  # noqa: F401 (they register their layers)
from armnn_py.backends.opencl.chains import find_chains, lower
from armnn_py.backends.opencl.device import list_devices, typed_errors
from armnn_py.backends.opencl.program import DeviceProgram
from armnn_py.graph import Layer, OptimizedGraph, computes

_MOST_ELEMENTS = 2**30
"""Kernels index with ints, and may count a little past the end."""


class OpenClBackend(Backend):
    name = "GpuAcc"

    def __init__(self) -> None:
        list_devices()

    def check(self, layer: Layer) -> None:
        decline_unless(layer.is_static, "its shapes are not known until it runs")
        for info in (*layer.input_infos, *layer.output_infos):
            decline_unless(
                0 < info.size <= _MOST_ELEMENTS, f"{info} is not of 1 to {_MOST_ELEMENTS} elements"
            )
        lower(layer)

    def rewrite(self, graph: OptimizedGraph) -> None:
        if not graph.options.rewrite:
            return
        for backend, layers in itertools.groupby(filter(computes, graph.layers), lambda layer: layer.backend):
            if backend == self.name:
                for chain in find_chains(list(layers)):
                    for layer in chain.layers if len(chain.layers) > 1 else ():
                        layer.chain = chain.layers[-1].name

    def compile(self, segment: Segment, context: LoadContext) -> Program:
        with typed_errors():
            return DeviceProgram(segment, context)
