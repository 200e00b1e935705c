"""Networks: layers joined through slots, and the tensors that flow between them."""

from armnn_py.graph.layer import InputSlot, Layer, OutputSlot, computes
from armnn_py.graph.network import Network
from armnn_py.graph.op import Constant, Input, Op, Output, StandIn
from armnn_py.graph.optimized import OptimizedGraph, OptimizerOptions
from armnn_py.graph.quantization import Quantization
from armnn_py.graph.tensor import UNKNOWN_SHAPE, Array, Shape, Tensor, TensorInfo

__all__ = [
    "UNKNOWN_SHAPE",
    "Array",
    "Constant",
    "Input",
    "InputSlot",
    "Layer",
    "Network",
    "Op",
    "OptimizedGraph",
    "OptimizerOptions",
    "Output",
    "OutputSlot",
    "Quantization",
    "Shape",
    "StandIn",
    "Tensor",
    "TensorInfo",
    "computes",
]
