"""What the rewrites share: finding a layer's producers, and adding or merging layers around it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from armnn_py.graph import InputSlot, Layer, Network, Op, OutputSlot
from armnn_py.graph.network import Source

OpT = TypeVar("OpT", bound=Op)


class Match(NamedTuple, Generic[OpT]):
    """A layer whose type of operator is known."""

    layer: Layer
    op: OpT

    @property
    def source(self) -> OutputSlot:
        return self.layer.input_slots[0].source


def producer(slot: OutputSlot, op_type: type[OpT]) -> Match[OpT] | None:
    """The layer behind `slot`, if it has this type."""
    return Match(slot.layer, slot.layer.op) if isinstance(slot.layer.op, op_type) else None


def exclusive_producer(slot: OutputSlot, op_type: type[OpT]) -> Match[OpT] | None:
    """The layer behind `slot`, if it has this type and only one reader."""
    return producer(slot, op_type) if slot.connection_count == 1 else None


def keeps_encoding(layer: Layer) -> bool:
    """Whether stored values mean the same in the layer's first input and its output."""
    return layer.input_slots[0].info.same_encoding(layer.output.info)


def skip(graph: Network, layer: Layer, source: OutputSlot) -> Layer:
    """Removes a layer whose result `source` already holds."""
    graph.bypass(layer, source)
    return source.layer


def insert(graph: Network, op: Op, source: OutputSlot) -> OutputSlot:
    """A new layer that reads `source`, named and placed after it."""
    layer = graph.add(op, [source], name=f"{op.layer_type}_for:{source.layer.name}:{source.index}")
    layer.position = source.layer.position
    return layer.output


def restore(graph: Network, op: Op, slot: OutputSlot, readers: Sequence[InputSlot]) -> None:
    """`slot` has been rearranged. `op` undoes that for these readers, and stands for the file's tensor."""
    restored = insert(graph, op, slot)
    restored.take_identity(slot)
    for reader in readers:
        restored.connect(reader)


def absorb(
    graph: Network, first: Layer, last: Layer, op: Op, inputs: Sequence[Source] | None = None
) -> Layer:
    """Has `first`, as `op`, give the result of `last`, which is its only reader."""
    if inputs is not None:
        first = graph.replace(first, first.op, inputs)
    first.op = op
    first.fused += (last.name, *last.fused)
    first.output.info = last.output.info
    first.output.take_identity(last.output)
    return skip(graph, last, first.output)
