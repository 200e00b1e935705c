"""Cuts an optimized graph into segments, and has each one compiled."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator, Sequence

from armnn_py import ops
from armnn_py.backends import get_backend
from armnn_py.backends.interface import LoadContext, Program, Segment
from armnn_py.errors import located, require
from armnn_py.graph import Layer, Network, OptimizedGraph, OutputSlot, TensorInfo, computes
from armnn_py.limits import MemoryTally
from armnn_py.ops.control import ControlFlow, If, While, loop_invariant, result_infos, with_shapes
from armnn_py.optimizer import optimize_owned, optimize_with
from armnn_py.runtime.control import Branch, LateShaped, Loop
from armnn_py.runtime.memory import constant_bytes, measurable_runs, peak_bytes
from armnn_py.runtime.plan import Plan, plan_cache, state_last
from armnn_py.runtime.relay import Relay

_WORTH_PLANNING = (ops.Weighted, ops.BatchMatMul, ControlFlow)
"""Planning for a new shape takes milliseconds. Only these layers gain more than that from it."""

_MAX_LATE_DEPTH = 8
"""How many data-dependent shapes in a row are planned for. What follows them stays on CpuRef."""


def compile_graph(graph: OptimizedGraph, context: LoadContext) -> Plan:
    return _Compiler(context, 0).compile(graph)


def compile_network(network: Network, context: LoadContext, late_depth: int = 0) -> Plan:
    """Takes `network` over, as `optimize_owned` does."""
    return _Compiler(context, late_depth).compile(optimize_owned(network, context.options))


class _Compiler:
    def __init__(self, context: LoadContext, late_depth: int) -> None:
        self._context = context
        self._late_depth = late_depth
        self._memory = MemoryTally()
        self._subgraph_plans: dict[Hashable, Plan] = {}

    def compile(self, graph: OptimizedGraph, *, copies: bool = True) -> Plan:
        peak = peak_bytes(graph)
        self._memory.add(constant_bytes(graph) + peak)
        inputs = [layer.output for layer in state_last(graph.inputs)]
        outputs = [layer.sources[0] for layer in state_last(graph.outputs)]
        groups = itertools.groupby(
            filter(computes, graph.layers), lambda layer: (layer.backend, _is_late(layer))
        )
        parts = [part for _, layers in groups for part in self._parts(list(layers), inputs, outputs)]
        self._memory.add(max(sum(program.working_bytes for _, program in parts) - peak, 0))
        if [(segment.inputs, segment.outputs) for segment, _ in parts] == [(inputs, outputs)]:
            return Plan(graph, parts[0][1])
        return Plan(graph, Relay(inputs, outputs, parts, copies=copies))

    def _parts(self, layers: list[Layer], *edges: Sequence[OutputSlot]) -> Iterator[tuple[Segment, Program]]:
        if (
            _is_late(layers[0])
            and self._late_depth < _MAX_LATE_DEPTH
            and self._context.options.backends != ("CpuRef",)
            and any(isinstance(layer.op, _WORTH_PLANNING) for layer in layers)
        ):
            segment = _segment(layers)
            yield segment, self._late_shaped(segment)
            return
        for is_control, group in itertools.groupby(layers, lambda layer: isinstance(layer.op, ControlFlow)):
            if is_control:
                for layer in group:
                    yield Segment([layer], layer.sources, layer.output_slots), self._control_flow(layer)
            else:
                for run in measurable_runs(list(group)):
                    segment = _in_order_of(_segment(run), *edges)
                    yield segment, get_backend(str(layers[0].backend)).compile(segment, self._context)

    def _late_shaped(self, segment: Segment) -> Program:
        context, depth = self._context, self._late_depth + 1
        return LateShaped(
            plan_cache(_extracted(segment), lambda network: compile_network(network, context, depth))
        )

    def _control_flow(self, layer: Layer) -> Program:
        op, arguments = layer.op, layer.input_infos
        assert isinstance(op, If | While)
        with located(layer):
            # The shape rule has not run if a shape was unknown, and it also checks types.
            found, stated = (
                [info.dtype.name for info in infos] for infos in (op.infer(*arguments), layer.output_infos)
            )
            require(found == stated, f"outputs are declared {stated}; its subgraphs give {found}")
            if isinstance(op, If):
                return Branch(
                    layer, *(self._subgraph(branch, arguments[1:]) for branch in op.subgraphs.values())
                )
            # Optimizing folds shape arithmetic, so it proves more shapes steady than the shape rule does.
            variables = loop_invariant(
                arguments, lambda infos: result_infos(self._subgraph(op.body, infos).graph)
            )
            return Loop(layer, self._subgraph(op.condition, variables), self._subgraph(op.body, variables))

    def _subgraph(self, network: Network, arguments: Sequence[TensorInfo]) -> Plan:
        shapes = tuple(info.shape for info in arguments)
        if (network, shapes) not in self._subgraph_plans:
            graph = optimize_with(with_shapes(network, shapes), self._context.options)
            self._subgraph_plans[network, shapes] = self.compile(graph, copies=False)
        return self._subgraph_plans[network, shapes]


def _is_late(layer: Layer) -> bool:
    return not all(info.is_static for info in layer.input_infos)


def _segment(layers: list[Layer]) -> Segment:
    members = set(layers)
    sources = (slot for layer in layers for slot in layer.sources)
    inputs = dict.fromkeys(slot for slot in sources if slot.layer not in members and slot.value is None)
    outputs = [
        slot
        for layer in layers
        for slot in layer.output_slots
        if any(reader.layer not in members for reader in slot.connections)
    ]
    return Segment(layers, list(inputs), outputs)


def _in_order_of(segment: Segment, *edges: Sequence[OutputSlot]) -> Segment:
    """A segment with the graph's own edges takes their order, and so needs no relay."""
    inputs, outputs = (
        list(edge) if len(edge) == len(slots) and set(edge) == set(slots) else slots
        for slots, edge in zip((segment.inputs, segment.outputs), edges, strict=True)
    )
    return Segment(segment.layers, inputs, outputs)


def _extracted(segment: Segment) -> Network:
    """The segment as a network of its own."""
    network = Network()
    twins = {
        slot: network.add_input(f"input_{index}", slot.info).output
        for index, slot in enumerate(segment.inputs)
    }
    constants = dict.fromkeys(
        x.layer for layer in segment.layers for x in layer.sources if x.value is not None
    )
    for layer in (*constants, *segment.layers):
        sources = [twins[slot] for slot in layer.sources]
        twin = network.add(layer.op, sources, name=layer.name, outputs=layer.output_infos)
        twin.backend_hint = layer.backend_hint
        twins.update(zip(layer.output_slots, twin.output_slots, strict=True))
    for index, slot in enumerate(segment.outputs):
        network.add_output(f"output_{index}", twins[slot])
    return network
