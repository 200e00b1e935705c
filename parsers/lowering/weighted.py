"""Convolutions and matrix products."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.errors import require
from armnn_py.graph import UNKNOWN_SHAPE, Layer, TensorInfo
from armnn_py.parsers.lowering.elementwise import widened_input
from armnn_py.parsers.lowering.node import Node, lowers


@lowers("CONV_2D", "DEPTHWISE_CONV_2D")
def convolution(node: Node) -> None:
    """The depth multiplier follows from the weights; like LiteRT, this does not read the option."""
    op_type = ops.Convolution2d if node.name == "CONV_2D" else ops.DepthwiseConvolution2d
    dilations = node.pick("dilation_h_factor", "dilation_w_factor")
    node.emit(op_type(node.pick("stride_h", "stride_w"), node.padding, dilations))


@lowers("TRANSPOSE_CONV")
def transpose_convolution(node: Node) -> None:
    op = ops.TransposeConvolution2d(node.pick("stride_h", "stride_w"), node.padding, node.vector(0))
    node.emit(op, [node.input(2), node.input(1), *node.inputs(3)])


@lowers("CONV_3D", "CONV_3D_TRANSPOSE")
def convolution_3d(node: Node) -> None:
    strides = node.pick("stride_d", "stride_h", "stride_w")
    dilations = node.pick("dilation_d_factor", "dilation_h_factor", "dilation_w_factor")
    if node.name == "CONV_3D":
        node.emit(ops.Convolution3d(strides, node.padding, dilations))
    else:
        op = ops.TransposeConvolution3d(strides, node.padding, dilations, node.vector(0))
        node.emit(op, [node.input(2), node.input(1), *node.inputs(3)])


@lowers("FULLY_CONNECTED")
def fully_connected(node: Node) -> None:
    op = ops.FullyConnected(node.options["keep_num_dims"])
    if node.options["weights_format"] == "DEFAULT":
        node.emit(op, [widened_input(node), node.input(1), *node.inputs(2)])
    else:
        node.emit(op, [widened_input(node), _unshuffled(node), *node.inputs(2)], outputs=[node.output_info()])
        node.bind(*node.results, node.input(0))  # The second output is a scratch copy of the input.


def _unshuffled(node: Node) -> Layer:
    """SHUFFLED4x16INT8 weights are stored in tiles of 4 by 16, with their top bits flipped."""
    stored, info = node.constant(1)
    require(
        info.dtype == np.uint8 and info.rank == 2 and info.shape[0] % 4 == info.shape[1] % 16 == 0,
        f"shuffled weights are {info}; expected uint8 tiles of 4 by 16",
    )
    node.scope.job.memory.add(info.nbytes)
    tiles = stored.reshape(info.shape[0] // 4, info.shape[1] // 16, 4, 16)
    weights = tiles.swapaxes(1, 2).reshape(info.shape) ^ 0x80
    return node.scope.network.add_constant(weights, info.quantization, f"Constant:{node.tensor(1).name}")


@lowers("BATCH_MATMUL")
def batch_matmul(node: Node) -> None:
    op = ops.BatchMatMul(node.options["adj_x"], node.options["adj_y"])
    if (node.info(0).dtype.name, node.output_dtype) != ("int8", "int32"):
        node.emit(op, kind="BatchMatMul")
        return
    # These are the bare sums of stored values, which float64 holds exactly.
    name, wide = node.layer_name("BatchMatMul"), [TensorInfo(UNKNOWN_SHAPE, np.float64)]
    factors = [
        node.add(ops.Cast("float64"), [node.input(i)], name=f"{name}:{i}", outputs=wide) for i in (0, 1)
    ]
    node.emit(ops.Cast("int32"), [node.add(op, factors, name=name)], kind="Cast_for:BatchMatMul")
