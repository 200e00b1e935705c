"""Convolutions and matrix products."""

from __future__ import annotations

from armnn_py import ops
from armnn_py.errors import UnsupportedError
from armnn_py.parsers.lowering.node import Node, lowers


@lowers("CONV_2D", "DEPTHWISE_CONV_2D")
def convolution(node: Node) -> None:
    """The depth multiplier follows from the weights; like LiteRT, this does not read the option."""
    op_type = ops.Convolution2d if node.name == "CONV_2D" else ops.DepthwiseConvolution2d
    node.emit(op_type(node.pair("stride_{}"), node.padding, node.pair("dilation_{}_factor")))


@lowers("TRANSPOSE_CONV")
def transpose_convolution(node: Node) -> None:
    op = ops.TransposeConvolution2d(node.pair("stride_{}"), node.padding, node.vector(0))
    node.emit(op, [node.input(2), node.input(1), *node.inputs(3)])


@lowers("CONV_3D", "CONV_3D_TRANSPOSE")
def convolution_3d(node: Node) -> None:
    strides, dilations = (node.pair(name, "d", "h", "w") for name in ("stride_{}", "dilation_{}_factor"))
    if node.name == "CONV_3D":
        node.emit(ops.Convolution3d(strides, node.padding, dilations))
    else:
        op = ops.TransposeConvolution3d(strides, node.padding, dilations, node.vector(0))
        node.emit(op, [node.input(2), node.input(1), *node.inputs(3)])


@lowers("FULLY_CONNECTED")
def fully_connected(node: Node) -> None:
    if (weights_format := node.options["weights_format"]) != "DEFAULT":
        raise UnsupportedError(f"weights_format is {weights_format}; expected DEFAULT")
    node.emit(ops.FullyConnected(node.options["keep_num_dims"]))


@lowers("BATCH_MATMUL")
def batch_matmul(node: Node) -> None:
    node.emit(ops.BatchMatMul(node.options["adj_x"], node.options["adj_y"]), kind="BatchMatMul")
