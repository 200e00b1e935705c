"""What a picture of a network shows, whichever format draws it."""

from __future__ import annotations

import textwrap
from typing import NamedTuple

from armnn_py.formatting import printable
from armnn_py.graph import Layer, Network, computes
from armnn_py.inspection.text import notes, settings, shown_layers

_FILLS = {"CpuAcc": "#d9f0dc", "CpuRef": "#fdf0c8", "GpuAcc": "#dbe7fb"}
_COLUMNS = 44


class Box(NamedTuple):
    title: str
    lines: list[str]
    fill: str
    border: str
    tooltip: str


class Arrow(NamedTuple):
    source: int
    slot: int
    target: int
    label: str
    is_chained: bool
    """Whether both ends run as one unit."""


def diagram(network: Network) -> tuple[list[Box], list[Arrow]]:
    """Boxes are in running order, and arrows refer to them by index."""
    indices = {layer: index for index, layer in enumerate(shown_layers(network))}
    arrows = [
        Arrow(
            indices[source.layer],
            source.index,
            index,
            str(source.declared or "?"),
            layer.chain is not None and layer.chain == source.layer.chain,
        )
        for layer, index in indices.items()
        for source in (slot.connection for slot in layer.input_slots)
        if source and source.layer in indices
    ]
    return [_box(layer) for layer in indices], arrows


def _box(layer: Layer) -> Box:
    sources = (slot.connection for slot in layer.input_slots)
    constants = " ".join(str(slot.info) for slot in sources if slot and slot.value is not None)
    paragraphs = [
        printable(text)
        for text in (layer.name, ", ".join(settings(layer.op)), constants, *notes(layer))
        if text
    ]
    lines = [
        line for text in paragraphs for line in textwrap.wrap(text, _COLUMNS, max_lines=3, placeholder="…")
    ]
    backend = layer.backend if computes(layer) else None
    return Box(
        printable(f"{layer.type} on {backend}" if backend else layer.type),
        lines,
        _FILLS.get(backend or "", "#f1f1f4"),
        "#c62828" if layer.refusals else "#70757d",
        "\n".join(paragraphs),
    )
