"""Pooling and resizing."""

from __future__ import annotations

from armnn_py import ops
from armnn_py.errors import UnsupportedError
from armnn_py.parsers.lowering.node import Node, lowers

POOLS = {"AVERAGE_POOL_2D": "Average", "L2_POOL_2D": "L2", "MAX_POOL_2D": "Max"}
RESIZES = {"RESIZE_BILINEAR": "Bilinear", "RESIZE_NEAREST_NEIGHBOR": "NearestNeighbor"}


@lowers(*POOLS)
def pooling(node: Node) -> None:
    size, strides = node.pick("filter_height", "filter_width"), node.pick("stride_h", "stride_w")
    node.emit(ops.Pooling2d(POOLS[node.name], size, strides, node.padding))


@lowers(*RESIZES)
def resize(node: Node) -> None:
    method, options = RESIZES[node.name], node.options
    op = ops.Resize(method, node.vector(1), options["align_corners"], options["half_pixel_centers"])
    if method == "Bilinear" and op.align_corners and op.half_pixel_centers:
        raise UnsupportedError("align_corners and half_pixel_centers are both set; expected one at most")
    node.emit(op, kind=f"Resize:{method.upper()}")
