"""An optimized graph, cut into segments and compiled."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from armnn_py.backends import get_backend
from armnn_py.backends.interface import LoadContext, Segment, Session, Timing
from armnn_py.graph import Array, Layer, OptimizedGraph
from armnn_py.optimizer.assignment import computes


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


class Plan:
    """Runs one graph. Any number of threads may call it: each call borrows a session."""

    def __init__(self, graph: OptimizedGraph, context: LoadContext) -> None:
        self.graph = graph
        runs = itertools.groupby(filter(computes, graph.layers), lambda layer: str(layer.backend))
        self.segments, self.programs = [], []
        for backend, layers in runs:
            self.segments.append(_segment(list(layers)))
            self.programs.append(get_backend(backend).compile(self.segments[-1], context))
        self._idle = [self._new_session()]

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        """`inputs` must already be checked against the graph's."""
        try:
            session = self._idle.pop()
        except IndexError:
            session = self._new_session()
        try:
            return session.run(inputs, timings)
        finally:
            self._idle.append(session)

    def _new_session(self) -> Session:
        sessions = [program.new_session() for program in self.programs]
        edges = (
            [layer.output for layer in self.graph.inputs],
            [layer.sources[0] for layer in self.graph.outputs],
        )
        if [(segment.inputs, segment.outputs) for segment in self.segments] == [edges]:
            return sessions[0]
        return _Relay(self.graph, list(zip(self.segments, sessions, strict=True)))


class _Relay(Session):
    """Hands tensors from one segment to the next."""

    def __init__(self, graph: OptimizedGraph, parts: list[tuple[Segment, Session]]) -> None:
        self._parts = parts
        self._inputs = [layer.output for layer in graph.inputs]
        self._outputs = [layer.sources[0] for layer in graph.outputs]
        self._constants = {slot: slot.value for slot in self._outputs if slot.value is not None}
        last_readers = {slot: index for index, (segment, _) in enumerate(parts) for slot in segment.inputs}
        self._last_readers = last_readers | dict.fromkeys(self._outputs, len(parts))
        # Each output must be the caller's own array, even one that repeats or was never computed.
        firsts = {slot: index for index, slot in reversed(list(enumerate(self._outputs)))}
        self._is_fresh = [
            computes(slot.layer) and firsts[slot] == index for index, slot in enumerate(self._outputs)
        ]

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        values = self._constants | dict(zip(self._inputs, inputs, strict=True))
        for index, (segment, session) in enumerate(self._parts):
            given = [
                values.pop(slot) if self._last_readers[slot] == index else values[slot]
                for slot in segment.inputs
            ]
            values.update(zip(segment.outputs, session.run(given, timings), strict=True))
        return [
            values[slot] if fresh else values[slot].copy()
            for slot, fresh in zip(self._outputs, self._is_fresh, strict=True)
        ]
