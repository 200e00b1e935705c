"""Places the nodes of an acyclic graph in rows, so that every edge runs downwards between them."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

_GAP = 24
_SWEEPS = 4
_MAX_WAYPOINTS = 20_000
"""Past this many, long edges run straight, which keeps the work in proportion to the graph."""


@dataclass(eq=False)
class Node:
    width: float
    height: float = 0
    row: int = 0
    x: float = 0
    """Of the centre."""
    top: float = 0
    row_bottom: float = 0
    above: list[Node] = field(default_factory=list)
    below: list[Node] = field(default_factory=list)


def arrange(
    nodes: Sequence[Node], edges: Sequence[tuple[int, int, Hashable]], row_gap: float
) -> list[list[Node]]:
    """Places `nodes`, and gives each (source, target, bundle) edge's route through the rows.

    Edges must be sorted by target, and run from lower to higher indices. Those of one bundle share a lane.
    """
    _assign_rows(nodes, edges)
    waypoints: dict[tuple[Hashable, int], Node] = {}
    routes = []
    budget = _MAX_WAYPOINTS
    for source, target, bundle in edges:
        crossed = range(nodes[source].row + 1, nodes[target].row)
        budget -= len(crossed)
        lane = (
            [waypoints.setdefault((bundle, row), Node(0, row=row)) for row in crossed] if budget >= 0 else []
        )
        routes.append([nodes[source], *lane, nodes[target]])
    for upper, lower in dict.fromkeys(pair for route in routes for pair in itertools.pairwise(route)):
        upper.below.append(lower)
        lower.above.append(upper)

    rows: list[list[Node]] = [[] for _ in range(max((node.row + 1 for node in nodes), default=0))]
    for node in (*nodes, *waypoints.values()):
        rows[node.row].append(node)
    for _ in range(_SWEEPS):
        for row in rows:
            _place(row, [fmean(other.x for other in node.above) if node.above else node.x for node in row])
        for row in reversed(rows):
            _place(row, [fmean(other.x for other in node.below) if node.below else node.x for node in row])
    for _ in range(_SWEEPS):  # Straightens lines, in the order that is now settled.
        for row in (*rows, *reversed(rows)):
            _spread(row, [median(other.x for other in (node, *node.above, *node.below)) for node in row])

    top = 0.0
    for row in rows:
        bottom = top + max((node.height for node in row), default=0)
        for node in row:
            node.top, node.row_bottom = top, bottom
        top = bottom + row_gap
    return routes


def _assign_rows(nodes: Sequence[Node], edges: Sequence[tuple[int, int, Hashable]]) -> None:
    """Each node goes as high as it can, but one without sources goes just above its first reader."""
    readers: dict[int, list[Node]] = {}
    for source, target, _ in edges:
        nodes[target].row = max(nodes[target].row, nodes[source].row + 1)
        readers.setdefault(source, []).append(nodes[target])
    for index, targets in readers.items():
        if nodes[index].row == 0:
            nodes[index].row = min(target.row for target in targets) - 1


def _place(row: list[Node], wishes: list[float]) -> None:
    """Orders a row by where its nodes wish to be, which removes most crossings."""
    wish = dict(zip(row, wishes, strict=True))
    row.sort(key=wish.__getitem__)
    _spread(row, sorted(wishes))


def _spread(row: list[Node], wishes: list[float]) -> None:
    """The positions nearest to `wishes`, in least squares, that keep the order and do not overlap.

    Less each node's offset in a tightly packed row, positions must not fall: an isotonic regression.
    """
    steps = ((left.width + right.width) / 2 + _GAP for left, right in itertools.pairwise(row))
    offsets = list(itertools.accumulate(steps, initial=0.0))
    pools: list[tuple[float, int]] = []
    for wish, offset in zip(wishes, offsets, strict=False):
        total, count = wish - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            earlier_total, earlier_count = pools.pop()
            total, count = total + earlier_total, count + earlier_count
        pools.append((total, count))
    shifts = (total / count for total, count in pools for _ in range(count))
    for node, offset, shift in zip(row, offsets, shifts, strict=False):
        node.x = offset + shift
