"""Assertions and predicates on graphs, and ways to make models for tests.

A failed assertion raises `AssertionError` with what was there instead.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from armnn_py.errors import InputError
from armnn_py.graph import Layer, Network, TensorInfo, computes
from armnn_py.inspection import to_text
from armnn_py.parsers.writer import encode_options, json_to_tflite

__all__ = [
    "assert_backends",
    "assert_connected",
    "assert_counts",
    "assert_layer",
    "assert_layer_types",
    "encode_options",
    "first_layer_with_name",
    "has_input_slots",
    "has_named_layer",
    "has_output_slots",
    "is_connected",
    "json_to_tflite",
]

__tracebackhide__ = True  # pytest then points at the caller's line.


def first_layer_with_name(graph: Network, name: str) -> Layer | None:
    return next((layer for layer in graph.layers if layer.name == name), None)


def has_named_layer(graph: Network, name: str) -> bool:
    return first_layer_with_name(graph, name) is not None


def has_input_slots(layer: Layer, count: int) -> bool:
    return len(layer.input_slots) == count


def has_output_slots(layer: Layer, count: int) -> bool:
    return len(layer.output_slots) == count


def is_connected(
    source: Layer,
    destination: Layer,
    source_slot: int = 0,
    destination_slot: int = 0,
    info: TensorInfo | None = None,
) -> bool:
    """Whether the slots are joined, by a tensor with the shape, type and quantization of `info`."""
    return _connection_fault(source, destination, source_slot, destination_slot, info) is None


def assert_connected(
    source: Layer,
    destination: Layer,
    source_slot: int = 0,
    destination_slot: int = 0,
    info: TensorInfo | None = None,
) -> None:
    if fault := _connection_fault(source, destination, source_slot, destination_slot, info):
        raise AssertionError(fault)


def assert_layer(
    graph: Network,
    name: str,
    *,
    type: str | None = None,
    backend: str | None = None,
    inputs: int | None = None,
    outputs: int | None = None,
    fused: Sequence[str] | None = None,
) -> Layer:
    """Returns the named layer, after checking whatever is given. `inputs` and `outputs` count slots."""
    try:
        layer = graph.layer(name)
    except InputError as error:
        hosts = [f"; it was fused into {host}" for host in graph.layers if name in host.fused]
        raise AssertionError(f"{error}{''.join(hosts)}") from None
    faults = _mismatches(
        {
            "type": (layer.type, type),
            "backend": (layer.backend, backend),
            "input slot count": (len(layer.input_slots), inputs),
            "output slot count": (len(layer.output_slots), outputs),
            "fused": (list(layer.fused), None if fused is None else list(fused)),
        }
    )
    if faults:
        raise AssertionError(f"{layer}: {faults}{_refusals(layer)}")
    return layer


def assert_counts(
    graph: Network, *, layers: int | None = None, inputs: int | None = None, outputs: int | None = None
) -> None:
    """`layers` counts them all: inputs, outputs and constants too."""
    faults = _mismatches(
        {
            "layer count": (len(graph.layers), layers),
            "input count": (len(graph.inputs), inputs),
            "output count": (len(graph.outputs), outputs),
        }
    )
    if faults:
        raise AssertionError(f"{faults}\n\n{to_text(graph)}")


def assert_layer_types(graph: Network, types: Sequence[str]) -> None:
    """Checks the computing layers, in running order. Inputs, outputs and constants are left out."""
    found = [layer.type for layer in graph.layers if computes(layer)]
    if found != list(types):
        raise AssertionError(f"the layers are {found}; expected {list(types)}\n\n{to_text(graph)}")


def assert_backends(graph: Network, *backends: str) -> None:
    """Checks that every computing layer is on one of `backends`."""
    strays = [layer for layer in graph.layers if computes(layer) and layer.backend not in backends]
    if strays:
        lines = "".join(
            f"\n  {layer} is on {layer.backend or 'no backend'}{_refusals(layer)}" for layer in strays
        )
        raise AssertionError(f"expected every layer on {' or '.join(backends)}, but:{lines}")


def _mismatches(properties: Mapping[str, tuple[Any, Any]]) -> str:
    return "; ".join(
        f"{what} is {found!r}, expected {expected!r}"
        for what, (found, expected) in properties.items()
        if expected is not None and found != expected
    )


def _refusals(layer: Layer) -> str:
    return "".join(f" ({backend} declined: {reason})" for backend, reason in layer.refusals.items())


def _connection_fault(
    source: Layer, destination: Layer, source_slot: int, destination_slot: int, info: TensorInfo | None
) -> str | None:
    if not 0 <= source_slot < len(source.output_slots):
        return f"{source} has {len(source.output_slots)} output slots; expected one numbered {source_slot}"
    if not 0 <= destination_slot < len(destination.input_slots):
        count = len(destination.input_slots)
        return f"{destination} has {count} input slots; expected one numbered {destination_slot}"
    output, reader = source.output_slots[source_slot], destination.input_slots[destination_slot]
    if not any(
        (slot.layer.name, slot.index) == (destination.name, reader.index) for slot in output.connections
    ):
        return (
            f"{output} feeds {output.connections or 'nothing'}; expected {reader},"
            f" which is fed by {reader.connection or 'nothing'}"
        )
    if info is not None and output.declared != info:
        return f"{output} is {output.declared!r}; expected {info!r}"
    return None
