"""Reductions, softmax, normalization and transforms along axes."""

from __future__ import annotations

from armnn_py import ops
from armnn_py.parsers.lowering.elementwise import widened_input
from armnn_py.parsers.lowering.node import Node, lowers

REDUCTIONS = {
    "MEAN": "Mean",
    "REDUCE_ALL": "All",
    "REDUCE_ANY": "Any",
    "REDUCE_MAX": "Max",
    "REDUCE_MIN": "Min",
    "REDUCE_PROD": "Prod",
    "SUM": "Sum",
}
ON_BOOLEANS = {"Max": "Any", "Sum": "Any", "Min": "All", "Prod": "All"}


@lowers(*REDUCTIONS)
def reduce(node: Node) -> None:
    operation = REDUCTIONS[node.name]
    if node.info(0).dtype == bool:
        operation = ON_BOOLEANS.get(operation, operation)
    node.emit(ops.Reduce(operation, node.vector(1), node.options["keep_dims"]))


@lowers("ARG_MAX", "ARG_MIN")
def arg_min_max(node: Node) -> None:
    node.emit(ops.ArgMinMax(node.name.removeprefix("ARG_").title(), node.scalar(1), node.output_dtype))


@lowers("CUMSUM")
def cumsum(node: Node) -> None:
    node.emit(ops.Cumsum(node.scalar(1), node.options["exclusive"], node.options["reverse"]))


@lowers("TOPK_V2")
def top_k(node: Node) -> None:
    node.emit(ops.TopK(node.scalar(1), node.output_info(1).dtype.name), kind="TopKV2")


@lowers("SOFTMAX")
def softmax(node: Node) -> None:
    node.emit(ops.Softmax(node.options["beta"]), [widened_input(node)])


@lowers("LOG_SOFTMAX")
def log_softmax(node: Node) -> None:
    node.emit(ops.LogSoftmax())


@lowers("L2_NORMALIZATION")
def l2_normalization(node: Node) -> None:
    node.emit(ops.L2Normalization())


@lowers("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(node: Node) -> None:
    node.emit(ops.Normalization(*node.pick("radius", "bias", "alpha", "beta")))


@lowers("RFFT2D")
def rfft2d(node: Node) -> None:
    node.emit(ops.Rfft2d(node.vector(1)))
