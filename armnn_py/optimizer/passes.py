"""The list of rewrites, and the loop that applies them until nothing changes."""

from __future__ import annotations

from collections.abc import Callable

from armnn_py import ops
from armnn_py.graph import Layer, Network, Op
from armnn_py.optimizer import fusion

Rewrite = Callable[[Network, Layer], bool]
"""Looks at one layer and what feeds it, and says whether it changed the graph."""

REWRITES: list[tuple[type[Op] | tuple[type[Op], ...], Rewrite]] = [
    (ops.Activation, fusion.fold_activation),
    (ops.Convolution, fusion.fold_pad_into_convolution),
]


def apply_rewrites(graph: Network) -> None:
    changed = True
    while changed:
        changed = False
        for layer in graph.layers:
            for op_types, rewrite in REWRITES:
                if isinstance(layer.op, op_types) and layer in graph and layer.is_static:
                    changed |= rewrite(graph, layer)
