"""The memory that a graph needs, whatever its backends."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from armnn_py.graph import Constant, Layer, Network, Output, OutputSlot

_MOST_UNMEASURED = 4
"""How many layers in a row may make tensors of any size before the total is measured."""


def constant_bytes(graph: Network) -> int:
    return sum(layer.op.value.nbytes for layer in graph.layers if isinstance(layer.op, Constant))


def peak_bytes(graph: Network) -> int:
    """The most that a run holds at once, if no layers are fused. Unknown shapes count for nothing."""
    live: dict[OutputSlot, int] = {}
    held = peak = 0
    # Backwards, a tensor lives from its last reader to its writer. Inputs and repeated outputs never go.
    layers = [layer for layer in graph.layers if not isinstance(layer.op, (Constant, Output))]
    for layer in graph.outputs:
        held += live.setdefault(layer.sources[0], _size(layer.sources[0]))
    for layer in reversed(layers):
        for slot in layer.sources + layer.output_slots:
            if slot not in live and slot.value is None:
                held += live.setdefault(slot, _size(slot))
        peak = max(peak, held)
        if layer.input_slots:
            held -= sum(map(live.pop, layer.output_slots))
    return max(peak, held)


def measurable_runs(layers: Sequence[Layer]) -> Iterator[list[Layer]]:
    """Cuts layers into runs so short that the tensors which data shapes can be measured between them."""
    counts = itertools.accumulate(not layer.is_static for layer in layers)
    pairs = zip(counts, layers, strict=True)
    for _, run in itertools.groupby(pairs, lambda pair: pair[0] // _MOST_UNMEASURED):
        yield [layer for _, layer in run]


def _size(slot: OutputSlot) -> int:
    return max(slot.info.nbytes, 0)
