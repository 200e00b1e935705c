"""A network as a self-contained SVG picture. It needs no Graphviz."""

from __future__ import annotations

import itertools
import unicodedata
from html import escape

from armnn_py.graph import Network
from armnn_py.inspection.diagram import Arrow, Box, diagram
from armnn_py.inspection.layout import Node, arrange

_CHAR_WIDTH = 6.7
"""Of an 11-pixel monospace font."""
_LINE = 14
_PADDING = 8
_ROW_GAP = 46
_MARGIN = 16
_INK = "#4a4f57"


def to_svg(network: Network) -> str:
    boxes, arrows = diagram(network)
    nodes = [
        Node(
            max(map(_text_width, (box.title, *box.lines))) + 2 * _PADDING,
            _LINE * (1 + len(box.lines)) + 1.5 * _PADDING,
        )
        for box in boxes
    ]
    routes = arrange(nodes, [(arrow.source, arrow.target, arrow[:2]) for arrow in arrows], _ROW_GAP)
    labels = _labels(arrows, routes)

    spans = [(node.x, node.width) for node in itertools.chain(nodes, *routes)]
    spans += [(x, _text_width(text)) for text, x, _ in labels]
    left = min((x - size / 2 for x, size in spans), default=0) - _MARGIN
    width = max((x + size / 2 for x, size in spans), default=0) + _MARGIN - left
    height = max((node.row_bottom for node in nodes), default=0) + 2 * _MARGIN
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}"'
        f' viewBox="0 0 {width:.0f} {height:.0f}" font-family="monospace" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<g text-anchor="middle" transform="translate({-left:.1f} {_MARGIN})">',
        *map(_arrow, arrows, routes),
        *itertools.starmap(_label, labels),
        *map(_box, boxes, nodes),
        "</g></svg>\n",
    ]
    return "\n".join(elements)


def _text_width(text: str) -> float:
    return _CHAR_WIDTH * sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def _box(box: Box, node: Node) -> str:
    texts = "".join(
        f'<text x="{node.x:.1f}" y="{node.top + _PADDING / 4 + _LINE * (row + 1):.1f}"'
        f' font-weight="{"normal" if row else "bold"}">{escape(text)}</text>'
        for row, text in enumerate((box.title, *box.lines))
    )
    return (
        f"<g><title>{escape(box.tooltip)}</title>"
        f'<rect x="{node.x - node.width / 2:.1f}" y="{node.top:.1f}" width="{node.width:.1f}"'
        f' height="{node.height:.1f}" rx="6" fill="{box.fill}" stroke="{box.border}"/>{texts}</g>'
    )


def _port(node: Node, other: Node) -> float:
    """Where an edge meets `node`: towards its other end, so that several edges fan out."""
    reach = node.width / 2 - 2 * _PADDING if node.width else 0
    return node.x + max(-reach, min(reach, (other.x - node.x) / 3))


def _arrow(arrow: Arrow, route: list[Node]) -> str:
    path = f"M{_port(route[0], route[1]):.1f} {route[0].top + route[0].height:.1f}"
    for upper, lower in itertools.pairwise(route):
        start, end = _port(upper, lower), _port(lower, upper)
        middle = (upper.row_bottom + lower.top) / 2
        curve = (start, middle, end, middle, end, lower.top - 6)
        path += f"V{upper.row_bottom:.1f}C" + " ".join(f"{value:.1f}" for value in curve)
    return (
        f'<path d="{path}" fill="none" stroke="{_INK}" stroke-width="{3.5 if arrow.is_chained else 1}"/>'
        f'<path d="M{end:.1f} {lower.top:.1f}l-4 -7h8z" fill="{_INK}"/>'
    )


def _labels(arrows: list[Arrow], routes: list[list[Node]]) -> list[tuple[str, float, float]]:
    """A tensor is labelled once: under its layer, or over a reader if the layer has several outputs."""
    has_several = {arrow.source for arrow in arrows if arrow.slot}
    labels = {}
    for arrow, route in zip(arrows, routes, strict=True):
        source, target = route[0], route[-1]
        if arrow.source in has_several:
            labels[arrow[:2]] = (arrow.label, _port(target, route[-2]), target.top - _LINE)
        else:
            labels[arrow[:2]] = (arrow.label, source.x, source.top + source.height + _LINE)
    return list(labels.values())


def _label(text: str, x: float, y: float) -> str:
    width = _text_width(text) * 0.85
    return (
        f'<rect x="{x - width / 2:.1f}" y="{y - 9:.1f}" width="{width:.1f}" height="12" fill="white"/>'
        f'<text x="{x:.1f}" y="{y:.1f}" font-size="9" fill="{_INK}">{escape(text)}</text>'
    )
