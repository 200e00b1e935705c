"""MediaPipe's custom operators, whose options are TFLite's C structures of 32-bit fields."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.errors import UnsupportedError, require
from armnn_py.ops.window import Padding
from armnn_py.parsers.lowering.node import FUSED_ACTIVATIONS, Node, lowers

PADDINGS: dict[int, Padding] = {1: "same", 2: "valid"}
ACTIVATIONS = dict(enumerate(map(FUSED_ACTIVATIONS.get, ("NONE", "RELU", "RELU_N1_TO_1", "RELU6"))))


def _fields(node: Node, count: int) -> tuple[Padding, list[int]]:
    """The padding, which comes first, and the `count` fields after it."""
    options, needed = node.custom_options, 4 * (1 + count)
    require(len(options) >= needed, f"options have {len(options)} bytes; expected at least {needed}")
    padding, *fields = np.frombuffer(options, "<i4", 1 + count).tolist()
    require(padding in PADDINGS, f"padding is {padding}; expected 1 (same) or 2 (valid)")
    return PADDINGS[padding], fields


@lowers("Convolution2DTransposeBias", custom=True)
def transpose_convolution(node: Node) -> None:
    padding, (stride_w, stride_h) = _fields(node, 2)
    node.emit(ops.TransposeConvolution2d((stride_h, stride_w), padding), kind=node.name)


@lowers("MaxPoolingWithArgmax2D", custom=True)
def max_pooling_with_argmax(node: Node) -> None:
    padding, (stride_w, stride_h, width, height, activation) = _fields(node, 5)
    if activation not in ACTIVATIONS:
        raise UnsupportedError(f"activation is {activation}; expected one of {list(ACTIVATIONS)}")
    pooling = ops.Pooling2d(
        "Max", (height, width), (stride_h, stride_w), padding, activation=ACTIVATIONS[activation]
    )
    node.emit(ops.MaxPoolingWithArgmax2d(pooling), kind=node.name)


@lowers("MaxUnpooling2D", custom=True)
def max_unpooling(node: Node) -> None:
    _, (stride_w, stride_h, width, height) = _fields(node, 4)
    node.emit(ops.MaxUnpooling2d((height, width), (stride_h, stride_w)), kind=node.name)
