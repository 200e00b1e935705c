"""Replaces control flow whose course is known ahead of time by the layers that it would run.

Converted recurrent layers are such loops. Unrolled, their counters fold away, every shape becomes
known, and a backend runs the whole sequence in one call.
"""

from __future__ import annotations

from collections.abc import Sequence

from armnn_py import limits
from armnn_py.backends.reference import evaluate
from armnn_py.errors import located
from armnn_py.graph import (
    UNKNOWN_SHAPE,
    Array,
    Input,
    Layer,
    Network,
    Output,
    OutputSlot,
    Tensor,
    TensorInfo,
    computes,
)
from armnn_py.ops.control import ControlFlow, If, While, result_infos
from armnn_py.optimizer.folding import fold_constants, remove_dead_layers

MAX_UNROLLED_LAYERS = 10_000
"""Each layer adds to load time, so loops past this many in a graph stay loops."""

MAX_UNROLLED_PER_SHAPE = 500
"""The same for a graph with free axes, which is optimized again for each new sequence length."""

_ROUNDS = 3
"""Each round reaches one level deeper into nested control flow."""

_COUNTER_SIZE = 16
"""Larger tensors are taken to have no say in how many turns a loop takes."""


def unroll_control_flow(graph: Network) -> None:
    """The graph's constants must be folded already, and are afterwards."""
    is_free = any(isinstance(layer.op, Input) and layer.op.free_axes for layer in graph.inputs)
    most = MAX_UNROLLED_PER_SHAPE if is_free else MAX_UNROLLED_LAYERS
    budget = min(most, (limits.current.layers - len(graph.layers)) // 2)
    kept: set[Layer] = set()
    for _ in range(_ROUNDS):
        layers = [layer for layer in graph.layers if isinstance(layer.op, ControlFlow) and layer not in kept]
        for layer in layers:
            with located(layer):
                course, work = _course(layer, budget)
            budget -= work
            if course is None:
                kept.add(layer)
            else:
                _inline(graph, layer, course)
        if kept.issuperset(layers):
            return
        remove_dead_layers(graph)
        fold_constants(graph, fixed_shapes=True)


def _course(layer: Layer, budget: int) -> tuple[list[Network] | None, int]:
    """The subgraphs that the layer would run, if that is known, and the share of `budget` spent."""
    if layer not in layer.network or not _passes_values_unchanged(layer):
        return None, 0
    op, values = layer.op, [slot.value for slot in layer.sources]
    if isinstance(op, If):
        if values[0] is None:
            return None, 0
        branch = op.then_branch if values[0].all() else op.else_branch
        return ([branch], _size(branch)) if _size(branch) <= budget else (None, 0)

    assert isinstance(op, While)
    cost = max(_size(op.body), _size(op.condition), 1)
    for turns in range(min(budget // cost, limits.current.loop_turns) + 1):
        (verdict,) = _known_results(op.condition, values)
        if verdict is None or verdict.size != 1:
            return None, turns * cost
        if not verdict:
            # Weights are decoded once, so that all turns share them.
            body = op.body.copy()
            fold_constants(body, fixed_shapes=False)
            return [body] * turns, turns * cost
        values = _known_results(op.body, values)
    return None, budget // 2


def _size(network: Network) -> int:
    return sum(map(computes, network.layers))


def _passes_values_unchanged(layer: Layer) -> bool:
    """Stored values cross a subgraph's edge as they are, so both sides must read them alike."""
    op = layer.op
    assert isinstance(op, If | While)
    op.infer(*layer.input_infos)  # It checks types, and has not run if a shape was unknown.
    arguments, results = _arguments(layer), layer.output_infos
    pairs = [([slot.info for slot in arguments], results)] if isinstance(op, While) else []
    for network in op.subgraphs.values() if isinstance(op, If) else [op.body]:
        pairs.append(([slot.info for slot in arguments], [edge.output.info for edge in network.inputs]))
        pairs.append((results, result_infos(network)))
    return all(all(map(TensorInfo.same_encoding, *pair)) for pair in pairs)


def _arguments(layer: Layer) -> list[OutputSlot]:
    return layer.sources[1:] if isinstance(layer.op, If) else layer.sources


def _known_results(network: Network, arguments: Sequence[Array | None]) -> list[Array | None]:
    """The results that follow from the known arguments by arithmetic on small tensors."""
    values = dict(zip((layer.output for layer in network.inputs), arguments, strict=True))

    def known(slot: OutputSlot) -> Array | None:
        value = values.get(slot, slot.value)
        return value if value is not None and value.size <= _COUNTER_SIZE else None

    for layer in filter(computes, network.layers):
        inputs = [Tensor(value, slot.info) for slot in layer.sources if (value := known(slot)) is not None]
        if layer.op.is_pure and len(inputs) == len(layer.input_slots):
            with located(layer):
                results = evaluate(layer.op, inputs, layer.output_infos)
            pairs = zip(layer.output_slots, results, strict=True)
            values.update((slot, result) for slot, result in pairs if result.size <= _COUNTER_SIZE)
    return [known(layer.sources[0]) for layer in network.outputs]


def _inline(graph: Network, layer: Layer, course: Sequence[Network]) -> None:
    slots = _arguments(layer)
    twins: dict[OutputSlot, OutputSlot] = {}
    for turn, network in enumerate(course):
        twins.update(zip((edge.output for edge in network.inputs), slots, strict=True))
        for inner in network.layers:
            if isinstance(inner.op, Input | Output) or (turn and not computes(inner)):
                continue
            outputs = [info.with_shape(UNKNOWN_SHAPE) for info in inner.output_infos]
            sources = [twins[slot] for slot in inner.sources]
            twin = graph.add(inner.op, sources, name=f"{layer.name}/{turn}/{inner.name}", outputs=outputs)
            twin.position, twin.backend_hint = layer.position, inner.backend_hint
            twins.update(zip(inner.output_slots, twin.output_slots, strict=True))
        slots = [twins[edge.sources[0]] for edge in network.outputs]
    graph.bypass(layer, *slots)
