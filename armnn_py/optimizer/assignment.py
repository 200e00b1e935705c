"""Gives each layer to the first preferred backend that takes it."""

from __future__ import annotations

from armnn_py.backends import get_backend
from armnn_py.backends.interface import Backend, Declined
from armnn_py.errors import BackendError, InputError, NotBuiltError, UnsupportedError
from armnn_py.graph import Layer, OptimizedGraph, Output, computes
from armnn_py.optimizer.scheduling import DEVICE_BACKEND, group_by_backend, insert_copies


def assign_backends(graph: OptimizedGraph) -> None:
    preferred = list(graph.options.backends)
    if not preferred:
        raise InputError("the list of backends is empty; expected at least one, such as 'CpuAcc'")
    hinted = [layer.backend_hint for layer in graph.layers if layer.backend_hint]
    available = _available(graph, preferred + hinted)
    if not any(name in available for name in preferred):
        raise BackendError("; ".join(graph.messages))

    refused = []
    for layer in filter(computes, graph.layers):
        candidates = dict.fromkeys(name for name in (layer.backend_hint, *preferred) if name in available)
        _assign(layer, [available[name] for name in candidates if name])
        reasons = [f"{name} declined {layer}: {reason}" for name, reason in layer.refusals.items()]
        graph.messages += reasons
        if layer.backend is None:
            refused += reasons
    if refused:
        raise UnsupportedError("; ".join(refused))

    used = {layer.backend for layer in graph.layers} - {None}
    if len(used) > 1:
        group_by_backend(graph)
        if DEVICE_BACKEND in used:
            insert_copies(graph)
    for backend in available.values():
        backend.rewrite(graph)
    _assign_edges(graph, next(iter(available)))


def _available(graph: OptimizedGraph, names: list[str]) -> dict[str, Backend]:
    available = {}
    for name in dict.fromkeys(names):
        try:
            available[name] = get_backend(name)
        except NotBuiltError:
            raise  # Falling back would hide a broken installation behind a far slower model.
        except BackendError as error:
            graph.messages.append(f"{name} is unavailable: {error}")
    return available


def _assign(layer: Layer, candidates: list[Backend]) -> None:
    layer.backend, layer.refusals = None, {}
    for backend in candidates:
        try:
            backend.check(layer)
        except Declined as reason:
            layer.refusals[backend.name] = str(reason)
        else:
            layer.backend = backend.name
            return


def _assign_edges(graph: OptimizedGraph, default: str) -> None:
    """Inputs and constants take their first reader's backend, and outputs their producer's."""
    for layer in graph.layers:
        if isinstance(layer.op, Output):
            layer.backend = layer.sources[0].layer.backend
        elif not computes(layer):
            readers = (slot.layer for slot in layer.output.connections if computes(slot.layer))
            layer.backend = next((reader.backend for reader in readers), default)
