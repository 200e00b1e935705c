"""A network as a table for the terminal, and the wording that its pictures share."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Mapping

import numpy as np

from armnn_py.formatting import abbreviated, table
from armnn_py.graph import Constant, Layer, Network, Op, OutputSlot, TensorInfo, computes
from armnn_py.inspection.cost import multiply_adds
from armnn_py.inspection.description import subgraph_numbers


def tensor_text(info: TensorInfo | None) -> str:
    """Type and shape, with scale and zero point where there is one of each."""
    if info is None:
        return "?"
    return (
        f"{info} scale {np.float32(info.scale)!s} zero point {info.zero_point}" if info.scale else str(info)
    )


def settings(op: Op) -> list[str]:
    """The attributes that differ from their defaults, arrays and tensor infos aside."""
    values = ((field, getattr(op, field.name)) for field in dataclasses.fields(op))
    return [
        _setting(value) if field.name in ("function", "operation") else f"{field.name}={_setting(value)}"
        for field, value in values
        if not isinstance(value, np.ndarray | TensorInfo) and value != field.default
    ]


def _setting(value: object) -> str:
    match value:
        case Op():
            return ",".join(settings(value)) or value.layer_type
        case tuple():
            return f"({','.join(map(_setting, value))})"
        case float():
            return f"{value:g}"
    return str(value)


def notes(layer: Layer) -> list[str]:
    """What the optimizer did to the layer, and which backends declined it."""
    return [
        *([f"fused: {', '.join(layer.fused)}"] if layer.fused else []),
        *([f"chain: {layer.chain}"] if layer.chain else []),
        *(f"{backend} declined: {reason}" for backend, reason in layer.refusals.items()),
    ]


def shown_layers(network: Network) -> list[Layer]:
    """Constants are shown as part of the layers that read them."""
    return [layer for layer in network.layers if not isinstance(layer.op, Constant)]


def to_text(network: Network) -> str:
    """A row for each layer in running order, then the edges' quantization and the totals."""
    subgraphs = subgraph_numbers(network)
    bodies = (f"\nSubgraph {number}\n{_table(body, subgraphs)}" for body, number in subgraphs.items())
    return _table(network, subgraphs) + "".join(bodies)


def _table(network: Network, subgraphs: Mapping[Network, int]) -> str:
    layers = shown_layers(network)
    numbers = {layer: number for number, layer in enumerate(layers)}

    def source(slot: OutputSlot | None) -> str:
        if slot is None or slot.layer not in numbers:
            return "-" if slot is None else str(list(slot.info.shape)).replace(" ", "")
        return f"#{numbers[slot.layer]}" + (f".{slot.index}" if len(slot.layer.output_slots) > 1 else "")

    def calls(layer: Layer) -> list[str]:
        attributes = layer.op.attributes().items()
        return [
            f"{role}: subgraph {subgraphs[body]}" for role, body in attributes if isinstance(body, Network)
        ]

    header = ("#", "Layer", "Type", "Backend", "Inputs", "Outputs", "Mult-adds", "Notes")
    rows = [
        (
            number,
            layer.name,
            layer.type,
            layer.backend or "-",
            " ".join(source(slot.connection) for slot in layer.input_slots),
            " ".join(str(slot.declared or "?").replace(" ", "") for slot in layer.output_slots),
            abbreviated(work) if (work := multiply_adds(layer)) else "",
            "; ".join((*calls(layer), *notes(layer))),
        )
        for layer, number in numbers.items()
    ]
    lines = [*table([header, *rows], right=(0, 6)), "", *table(_edges(network)), "", _totals(network)]
    return "\n".join(lines) + "\n"


def _edges(network: Network) -> list[tuple[str, str, str]]:
    slots = [(layer, layer.output) for layer in network.inputs]
    ends = [(layer, layer.input_slots[0].connection) for layer in network.outputs]
    return [
        (layer.type, layer.name, tensor_text(slot.declared if slot else None))
        for layer, slot in (*slots, *ends)
    ]


def _totals(network: Network) -> str:
    backends = Counter(layer.backend for layer in network.layers if computes(layer))
    shares = ", ".join(f"{count} on {name}" for name, count in backends.most_common() if name)
    constants = sum(layer.op.value.nbytes for layer in network.layers if isinstance(layer.op, Constant))
    return (
        f"Computing layers: {backends.total()}{f' ({shares})' if shares else ''}. "
        f"Multiply-adds: {abbreviated(sum(map(multiply_adds, network.layers)))}. "
        f"Bytes of constants: {abbreviated(constants)}."
    )
