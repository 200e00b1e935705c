"""Moves transposes through layers that work in any layout, where that leaves less to transpose.

Connected layers of that kind form a region. A region changes layout as a whole, by gaining a
transpose at each edge; those cancel the transposes that were there.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from armnn_py import ops
from armnn_py.graph import InputSlot, Layer, Network, Op, OutputSlot
from armnn_py.optimizer.conversions import CONVERSIONS
from armnn_py.optimizer.matching import insert, producer, restore
from armnn_py.optimizer.shapes import keeps_order

Axes = tuple[int, ...]
Region = dict[Layer, None]
Edges = dict[OutputSlot, list[InputSlot]]

_ELEMENTWISE = (
    *(ops.Activation, ops.ElementwiseUnary, ops.ElementwiseBinary, ops.Prelu, ops.Comparison),
    *(ops.Select, ops.Cast, *CONVERSIONS),
)


def move_transposes(graph: Network) -> bool:
    """Says whether it changed the graph, which then needs its transposes merged."""
    if not any(isinstance(layer.op, ops.Transpose) for layer in graph.layers):
        return False
    changed = False
    for region in list(_regions(graph)):
        entries, exits = _edges(region)
        if (axes := _best_layout(region, entries, exits)) is not None:
            _change_layout(graph, region, entries, exits, axes)
            changed = True
    return changed


def _is_agnostic(layer: Layer) -> bool:
    op = layer.op
    return (
        (
            isinstance(op, _ELEMENTWISE)
            or type(op) in (ops.Concat, ops.Splitter, ops.Pad, ops.Slice)
            # A float product depends on the order of its factors, and so does its rounding to bytes.
            or (isinstance(op, ops.Reduce) and op.keep_dims and op.operation != "Prod")
        )
        and layer.is_static
        and layer.output.info.rank > 1
        and not any(info.is_per_channel for info in (*layer.input_infos, *layer.output_infos))
    )


def _in_layout(op: Op, axes: Axes) -> Op:
    """The operator for tensors whose axis `axes[i]` is what was axis i."""
    order = _inverse(axes)
    match op:
        case ops.Concat() | ops.Splitter():
            return op.but(axis=axes[op.axis])
        case ops.Reduce():
            return op.but(axes=tuple(axes[axis] for axis in op.axes))
        case ops.Pad():
            return op.but(padding=tuple(op.padding[axis] for axis in order))
        case ops.Slice():
            return op.but(begin=tuple(op.begin[i] for i in order), size=tuple(op.size[i] for i in order))
    return op


def _regions(graph: Network) -> Iterator[Region]:
    """Layers are connected by what they pass to each other, and by a transposed tensor that they share."""
    free = dict.fromkeys(filter(_is_agnostic, graph.layers))
    shared = {layer.output for layer in graph.layers if isinstance(layer.op, ops.Transpose)}
    while free:
        members = [free.popitem()[0]]
        for layer in members:
            tensors = [*layer.output_slots, *(slot for slot in layer.sources if slot in shared)]
            shared.difference_update(tensors)
            readers = (reader.layer for slot in tensors for reader in slot.connections)
            for other in (*readers, *(slot.layer for slot in layer.sources)):
                if other in free and other.output.info.rank == layer.output.info.rank:
                    del free[other]
                    members.append(other)
        yield dict.fromkeys(members)


def _edges(region: Region) -> tuple[Edges, Edges]:
    """The tensors that enter and that leave a region, each with its readers on the far side."""
    entries: Edges = {}
    exits: Edges = {}
    for layer in region:
        for reader in layer.input_slots:
            if reader.source.layer not in region:
                entries.setdefault(reader.source, []).append(reader)
        for slot in layer.output_slots:
            if readers := [reader for reader in slot.connections if reader.layer not in region]:
                exits[slot] = readers
    return entries, exits


def _best_layout(region: Region, entries: Edges, exits: Edges) -> Axes | None:
    """The transposition to move from the region's entries to its exits, if one saves copying."""
    rank = next(iter(region)).output.info.rank
    savings: Counter[Axes] = Counter()
    bare_entries, bare_exits = [], []
    for slot, readers in entries.items():
        before = producer(slot, ops.Transpose)
        if before and slot.info.rank == rank and len(readers) == slot.connection_count:
            savings[before.op.axes()] += slot.info.nbytes
        elif slot.value is None:
            bare_entries.append(slot)
    for slot, readers in exits.items():
        after = [op for reader in readers if isinstance(op := reader.layer.op, ops.Transpose)]
        for op in after:
            savings[_inverse(op.axes())] += slot.info.nbytes
        if len(after) < len(readers):
            bare_exits.append(slot)
    if not savings:
        return None

    ((axes, saved),) = savings.most_common(1)
    # An entry whose transpose stays for other readers can still be read from before it.
    bare_entries = [
        s for s in bare_entries if not ((t := producer(s, ops.Transpose)) and t.op.axes() == axes)
    ]
    bare = bare_entries + bare_exits
    added = sum(s.info.nbytes for s in bare if not keeps_order(_full_shape(s, rank), _inverse(axes)))
    return axes if saved > added else None


def _change_layout(graph: Network, region: Region, entries: Edges, exits: Edges, axes: Axes) -> None:
    for slot, readers in entries.items():
        if slot.info.rank < len(axes):
            slot = insert(graph, ops.Reshape(_full_shape(slot, len(axes))), slot)
        moved = insert(graph, ops.Transpose(_inverse(axes)), slot)
        for reader in readers:
            moved.connect(reader)
    for layer in region:
        layer.op = _in_layout(layer.op, axes)
        for slot in layer.output_slots:
            slot.info = slot.info.with_shape(slot.info.shape[axis] for axis in _inverse(axes))
            if slot in exits:
                restore(graph, ops.Transpose(axes), slot, exits[slot])
            slot.tensor_name = slot.tensor_index = None


def _full_shape(slot: OutputSlot, rank: int) -> Axes:
    return (1,) * (rank - slot.info.rank) + slot.info.shape


def _inverse(axes: Axes) -> Axes:
    return tuple(map(axes.index, range(len(axes))))
