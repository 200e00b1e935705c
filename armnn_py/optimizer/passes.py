"""The list of rewrites, and the loop that applies them until nothing changes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from armnn_py import ops
from armnn_py.graph import Layer, Network, Op, computes
from armnn_py.optimizer import attention, clamps, conversions, folding, layout, padding, shapes, weights

Rewrite = Callable[[Network, Layer, Any], Layer | None]
"""Looks at a layer, its operator and what feeds it. After a change, gives the layer to look at next."""

_CLAMPS = (ops.Activation, ops.ElementwiseBinary)
_AFFINE = (ops.BatchNormalization, ops.ElementwiseBinary)
_MAY_BE_IDLE = (
    *(ops.Reshaping, ops.Pad, ops.Slice, ops.Crop, ops.Tile, ops.BroadcastTo, ops.Concat),
    *(ops.Cast, *conversions.CONVERSIONS),
)

REWRITES: list[tuple[type[Op] | tuple[type[Op], ...], Rewrite]] = [
    (_MAY_BE_IDLE, shapes.remove_identity),
    (ops.Reshaping, shapes.merge_reshapes),
    (ops.Transpose, shapes.merge_transposes),
    (ops.Transpose, shapes.cancel_across_reshape),
    (ops.Transpose, shapes.transpose_as_reshape),
    (ops.Reshaping, attention.unflatten_before),
    (ops.BatchMatMul, attention.unflatten_after),
    (ops.Reduce, shapes.reduce_without_transpose),
    (ops.BatchToSpaceNd, shapes.batch_to_space_as_depth_to_space),
    ((ops.ElementwiseBinary, ops.Comparison, ops.Select), shapes.remove_broadcast),
    (conversions.CONVERSIONS, conversions.remove_round_trip),
    (ops.Convolution, padding.fold_pad_into_convolution),
    (ops.Pooling2d, padding.fold_pad_into_pooling),
    (ops.Crop, padding.fold_crop_into_convolution),
    (ops.BatchToSpaceNd, padding.dilate_convolution),
    (_AFFINE, weights.fold_into_weights),
    (_CLAMPS, clamps.fold_clamp),
    (_CLAMPS, clamps.merge_clamps),
    (_CLAMPS, clamps.remove_idle_clamp),
    (_CLAMPS + _AFFINE, shapes.hoist_above_reshape),
]


def apply_rewrites(graph: Network) -> None:
    """Rewrites a network whose constants are folded, in place."""
    _settle(graph)
    if layout.move_transposes(graph):
        folding.fold_constants(graph, fixed_shapes=False)
        _settle(graph)


def _settle(graph: Network) -> None:
    """Each sweep goes in running order and finishes with a layer before the next, so few are needed."""
    changed = True
    while changed:
        shapes.merge_equal_siblings(graph)
        changed = False
        for layer in filter(computes, graph.layers):
            while layer in graph and (successor := _rewrite(graph, layer)):
                layer, changed = successor, True


def _rewrite(graph: Network, layer: Layer) -> Layer | None:
    op_type: type = type(layer.op)
    if (rewrites := _rewrites_for(op_type)) and layer.output.info.is_static:
        for rewrite in rewrites:
            if successor := rewrite(graph, layer, layer.op):
                return successor
    return None


@functools.cache
def _rewrites_for(op_type: type) -> list[Rewrite]:
    return [rewrite for op_types, rewrite in REWRITES if issubclass(op_type, op_types)]
