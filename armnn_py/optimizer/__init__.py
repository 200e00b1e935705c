"""Rewrites a copy of a network for speed, and gives each layer a backend."""

from __future__ import annotations

from collections.abc import Sequence

from armnn_py.graph import Network, OptimizedGraph, OptimizerOptions
from armnn_py.optimizer.assignment import assign_backends
from armnn_py.optimizer.folding import fold_constants, fold_shapes, remove_dead_layers
from armnn_py.optimizer.passes import apply_rewrites
from armnn_py.optimizer.unrolling import unroll_control_flow

__all__ = ["backend_names", "optimize", "optimize_owned", "optimize_with"]


def optimize(
    network: Network,
    backends: Sequence[str] | str = OptimizerOptions.backends,
    *,
    fast_math: bool = False,
    rewrite: bool = True,
) -> OptimizedGraph:
    """Optimizes a copy of `network`, giving each layer to the first of `backends` that takes it."""
    return optimize_with(network, OptimizerOptions(backend_names(backends), fast_math, rewrite))


def backend_names(backends: Sequence[str] | str) -> tuple[str, ...]:
    return (backends,) if isinstance(backends, str) else tuple(backends)


def optimize_with(network: Network, options: OptimizerOptions) -> OptimizedGraph:
    source = network.source if isinstance(network, OptimizedGraph) else network
    return optimize_owned(source.copy(), options)


def optimize_owned(source: Network, options: OptimizerOptions) -> OptimizedGraph:
    """For a network that nothing else holds: it is edited, and kept as the graph's `source`."""
    remove_dead_layers(source)
    source.infer()
    # What holds for every input shape is folded in the source, so that all shapes share it.
    fold_constants(source, fixed_shapes=False)

    graph = OptimizedGraph(source, options)
    fold_shapes(graph)
    if options.rewrite:
        unroll_control_flow(graph)
        apply_rewrites(graph)
    assign_backends(graph)
    return graph
