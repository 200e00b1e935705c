"""Gathering, scattering, segments, and tensors made from shapes."""

from __future__ import annotations

from armnn_py import ops
from armnn_py.graph import Op
from armnn_py.parsers.lowering.node import Node, lower_as, lowers

WITHOUT_OPTIONS: dict[str, Op] = {
    "BROADCAST_ARGS": ops.BroadcastArgs(),
    "DYNAMIC_UPDATE_SLICE": ops.DynamicUpdateSlice(),
    "GATHER_ND": ops.GatherNd(),
    "MATRIX_DIAG": ops.MatrixDiag(),
    "MATRIX_SET_DIAG": ops.MatrixSetDiag(),
    "RANK": ops.Rank(),
    "WHERE": ops.Where(),
    "ZEROS_LIKE": ops.ZerosLike(),
}
SEGMENTS = {f"UNSORTED_SEGMENT_{name.upper()}": name for name in ("Max", "Min", "Prod", "Sum")}


lower_as(WITHOUT_OPTIONS)


@lowers("SEGMENT_SUM")
def segment_sum(node: Node) -> None:
    """Constant ids fix the output's shape."""
    ids = node.value(1)
    count = int(ids.max(initial=-1)) + 1 if ids is not None and ids.dtype.kind == "i" else None
    node.emit(ops.SegmentReduce("Sum", count))


@lowers(*SEGMENTS)
def unsorted_segment(node: Node) -> None:
    node.emit(ops.SegmentReduce(SEGMENTS[node.name], node.scalar(2)))


@lowers("GATHER")
def gather(node: Node) -> None:
    node.emit(ops.Gather(node.options["axis"], node.options["batch_dims"]))


@lowers("EMBEDDING_LOOKUP")
def embedding_lookup(node: Node) -> None:
    dequantizes = node.info(1).is_quantized and node.output_info().is_float
    node.emit(ops.EmbeddingLookup() if dequantizes else ops.Gather(), [node.input(1), node.input(0)])


@lowers("SCATTER_ND")
def scatter_nd(node: Node) -> None:
    node.emit(ops.ScatterNd(node.vector(2)))


@lowers("SPARSE_TO_DENSE")
def sparse_to_dense(node: Node) -> None:
    node.emit(ops.SparseToDense(node.vector(1)))


@lowers("REVERSE_SEQUENCE")
def reverse_sequence(node: Node) -> None:
    node.emit(ops.ReverseSequence(node.options["seq_dim"], node.options["batch_dim"]))


@lowers("ONE_HOT")
def one_hot(node: Node) -> None:
    node.emit(ops.OneHot(node.scalar(1), node.options["axis"]))


@lowers("UNIQUE")
def unique(node: Node) -> None:
    node.emit(ops.Unique(node.output_info(1).dtype.name))


@lowers("SHAPE")
def shape(node: Node) -> None:
    node.emit(ops.ShapeOf(node.output_dtype))


@lowers("FILL")
def fill(node: Node) -> None:
    node.emit(ops.Fill(node.vector(0)))


@lowers("RANGE")
def range_(node: Node) -> None:
    node.emit(ops.Range(node.scalar(0), node.scalar(1), node.scalar(2), node.output_dtype))
