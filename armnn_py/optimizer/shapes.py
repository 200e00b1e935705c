"""Clean-ups of reshapes, transposes and broadcasts."""

from __future__ import annotations

from collections.abc import Sequence

from armnn_py import ops
from armnn_py.graph import Layer, Network, Op, Shape
from armnn_py.ops.checks import broadcast_shape
from armnn_py.optimizer.clamps import as_clamp
from armnn_py.optimizer.matching import exclusive_producer, keeps_encoding, producer, skip
from armnn_py.optimizer.weights import as_affine


def keeps_order(shape: Shape, axes: Sequence[int]) -> bool:
    """Whether transposing by `axes` leaves the elements where they are."""
    moved = [axis for axis in axes if shape[axis] != 1]
    return moved == sorted(moved)


def remove_identity(graph: Network, layer: Layer, _: object) -> Layer | None:
    """Removes a layer of a kind that does nothing when its one input is described like its output."""
    (source, *others) = layer.sources
    return skip(graph, layer, source) if not others and source.info == layer.output.info else None


def merge_reshapes(graph: Network, layer: Layer, _: object) -> Layer | None:
    """reshape(reshape(x)) becomes reshape(x)."""
    if not (first := producer(layer.sources[0], ops.Reshaping)):
        return None
    return graph.replace(layer, ops.Reshape(layer.output.info.shape), [first.source])


def merge_transposes(graph: Network, layer: Layer, op: ops.Transpose) -> Layer | None:
    """transpose(transpose(x)) becomes transpose(x)."""
    if not (first := producer(layer.sources[0], ops.Transpose)):
        return None
    axes = tuple(first.op.axes()[axis] for axis in op.axes())
    return graph.replace(layer, op.but(permutation=axes), [first.source])


def cancel_across_reshape(graph: Network, layer: Layer, op: ops.Transpose) -> Layer | None:
    """transpose(reshape(transpose(x))) becomes reshape(x), if the reshape only changes axes of size 1."""
    reshape = producer(layer.sources[0], ops.Reshaping)
    if not reshape or not (first := producer(reshape.source, ops.Transpose)):
        return None
    shape, reshaped = first.source.info.shape, reshape.layer.output.info.shape
    origins = [axis for axis in first.op.axes() if shape[axis] != 1]
    places = [axis for axis, size in enumerate(reshaped) if size != 1]
    if [shape[axis] for axis in origins] != [reshaped[axis] for axis in places]:
        return None
    if [origins[places.index(axis)] for axis in op.axes() if axis in places] != sorted(origins):
        return None
    return graph.replace(layer, ops.Reshape(layer.output.info.shape), [first.source])


def transpose_as_reshape(graph: Network, layer: Layer, op: ops.Transpose) -> Layer | None:
    """A transpose that moves only axes of size 1 becomes a reshape."""
    if not keeps_order(layer.input_infos[0].shape, op.axes()):
        return None
    return graph.replace(layer, ops.Reshape(layer.output.info.shape), layer.sources)


def reduce_without_transpose(graph: Network, layer: Layer, op: ops.Reduce) -> Layer | None:
    """reduce(transpose(x)) becomes reduce(x), where the axes that remain stay in order."""
    first = producer(layer.sources[0], ops.Transpose)
    if not first or op.keep_dims or op.operation == "Prod" or not keeps_encoding(first.layer):
        return None
    axes = first.op.axes()
    reduced = tuple(axes[axis] for axis in op.reduced_axes(len(axes)))
    kept = [axis for axis in axes if axis not in reduced]
    return graph.replace(layer, op.but(axes=reduced), [first.source]) if kept == sorted(kept) else None


def batch_to_space_as_depth_to_space(graph: Network, layer: Layer, op: ops.BatchToSpaceNd) -> Layer | None:
    """Swapping one image's channels into the batch and spreading them is depth_to_space."""
    swap = producer(layer.sources[0], ops.Transpose)
    if not swap or swap.op.axes() != (3, 1, 2, 0) or len(set(op.block_shape)) > 1:
        return None
    batch, _, _, channels = layer.output.info.shape
    if (batch, channels) != (1, 1):
        return None
    return graph.replace(layer, ops.DepthToSpace(op.block_shape[0]), [swap.source])


def remove_broadcast(graph: Network, layer: Layer, op: Op) -> Layer | None:
    """f(broadcast_to(x), y) becomes f(x, y), where y already stretches x as far."""
    for index, source in enumerate(layer.sources):
        if (first := producer(source, ops.BroadcastTo)) and keeps_encoding(first.layer):
            sources = layer.sources
            sources[index] = first.source
            if broadcast_shape(*(slot.info.shape for slot in sources)) == layer.output.info.shape:
                return graph.replace(layer, op, sources)
    return None


def hoist_above_reshape(graph: Network, layer: Layer, op: Op) -> Layer | None:
    """f(reshape(conv(x))) becomes reshape(f(conv(x))), for an f that can then be folded."""
    clamp = as_clamp(layer)
    if not (step := clamp or as_affine(layer)):
        return None
    reshape = exclusive_producer(step.source, ops.Reshaping)
    if (
        not reshape
        or not keeps_encoding(reshape.layer)
        or not exclusive_producer(reshape.source, ops.Weighted)
    ):
        return None
    inner, outer = reshape.source.info, layer.output.info
    others = [slot for slot in layer.sources if slot is not step.source]
    if any(slot.info.rank > inner.rank for slot in others) or not (
        clamp or inner.shape[-1] == outer.shape[-1]
    ):
        return None
    sources = [reshape.source if slot is step.source else slot for slot in layer.sources]
    hoisted = graph.add(op, sources, name=layer.name, outputs=[inner])
    hoisted.position, hoisted.fused = reshape.layer.position, layer.fused
    hoisted.output.connect(reshape.layer.input_slots[0])
    reshape.layer.output.take_identity(layer.output)
    graph.bypass(layer, reshape.layer.output)
    return hoisted


def merge_equal_siblings(graph: Network) -> None:
    """Equal reshapes, or equal transposes, of one tensor become one."""
    firsts: dict[object, Layer] = {}
    for layer in graph.layers:
        if isinstance(layer.op, ops.Reshaping | ops.Transpose) and layer.is_static:
            axes = layer.op.axes() if isinstance(layer.op, ops.Transpose) else None
            first = firsts.setdefault((layer.sources[0], layer.output.info, axes), layer)
            if first is not layer:
                graph.bypass(layer, first.output)
