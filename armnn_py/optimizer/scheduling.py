"""Orders the layers of a graph that spans backends, and marks where tensors change memory.

Both run while inputs, constants and outputs still have no backend.
"""

from __future__ import annotations

import heapq
from collections import defaultdict

from armnn_py import ops
from armnn_py.graph import Network

DEVICE_BACKEND = "GpuAcc"
"""The backend with memory of its own."""


def group_by_backend(graph: Network) -> None:
    """Stays on a backend while it has a layer ready to run, so that switches are few."""
    layers = graph.layers
    ranks = {layer: rank for rank, layer in enumerate(layers)}
    waiting = {layer: len(layer.input_slots) for layer in layers}
    ready: defaultdict[str | None, list[int]] = defaultdict(list)
    for layer in layers:
        if not layer.input_slots:
            ready[layer.backend].append(ranks[layer])

    running: list[int] = []
    for position in range(len(layers)):
        if not (ready[None] or running):
            running = min(filter(None, ready.values()), key=lambda heap: heap[0])
        layer = layers[heapq.heappop(ready[None] or running)]
        layer.position = position
        for reader in (reader.layer for slot in layer.output_slots for reader in slot.connections):
            waiting[reader] -= 1
            if not waiting[reader]:
                heapq.heappush(ready[reader.backend], ranks[reader])
    graph.forget_order()


def insert_copies(graph: Network) -> None:
    """Puts one MemCopy on each tensor that passes between the device and another backend.

    It runs beside the device's layer: just after its producer, or just before its first reader.
    """
    layers = graph.layers
    for rank, layer in enumerate(layers):
        layer.position = 2 * rank
    for layer in (layer for layer in layers if layer.backend):
        leaves = layer.backend == DEVICE_BACKEND
        for slot in layer.output_slots:
            across = [
                reader
                for reader in slot.connections
                if reader.layer.backend and (reader.layer.backend == DEVICE_BACKEND) != leaves
            ]
            if across:
                copy = graph.add(ops.MemCopy(), [slot], name=f"MemCopy_for:{layer.name}:{slot.index}")
                copy.backend = DEVICE_BACKEND
                copy.position = layer.position + 1 if leaves else min(r.layer.position for r in across) - 1
                for reader in across:
                    copy.output.connect(reader)
