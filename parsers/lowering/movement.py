"""Reshaping, padding, joining, slicing and rearranging."""

from __future__ import annotations

from armnn_py import ops
from armnn_py.errors import require
from armnn_py.graph import UNKNOWN_SHAPE
from armnn_py.parsers.lowering.node import Node, lowers


@lowers("RESHAPE")
def reshape(node: Node) -> None:
    """The shape is the second input if that is a vector, and otherwise an option."""
    if node.has(1) and len(node.tensor(1).shape) == 1 and node.info(1).dtype.kind == "i":
        shape = node.vector(1)
    else:
        shape = tuple(node.options["new_shape"] or ())
        shape = () if shape == (0,) else shape  # How old converters wrote a scalar.
    node.emit(ops.Reshape(shape), [node.input(0)])


@lowers("SQUEEZE")
def squeeze(node: Node) -> None:
    node.emit(ops.Squeeze(tuple(node.options["squeeze_dims"] or ())))


@lowers("EXPAND_DIMS")
def expand_dims(node: Node) -> None:
    node.emit(ops.ExpandDims(node.scalar(1)))


@lowers("PAD", "PADV2")
def pad(node: Node) -> None:
    op = ops.Pad(node.matrix(1), node.scalar(2) if node.has(2) else 0)
    node.emit(op, kind="PadV2" if node.name == "PADV2" else "Pad")


@lowers("MIRROR_PAD")
def mirror_pad(node: Node) -> None:
    node.emit(ops.Pad(node.matrix(1), mode=node.options["mode"].title()))


@lowers("CONCATENATION")
def concatenation(node: Node) -> None:
    node.emit(ops.Concat(node.options["axis"]))


@lowers("PACK")
def pack(node: Node) -> None:
    count = node.options["values_count"]
    require(count == node.input_count, f"values_count is {count}, but it has {node.input_count} inputs")
    node.emit(ops.Stack(node.options["axis"]))


@lowers("UNPACK")
def unpack(node: Node) -> None:
    node.emit(ops.Unstack(node.options["axis"], _part_count(node, "num")))


@lowers("SPLIT")
def split(node: Node) -> None:
    node.emit(ops.Splitter(node.scalar(0), _part_count(node, "num_splits")))


@lowers("SPLIT_V")
def split_v(node: Node) -> None:
    node.emit(ops.Splitter(node.scalar(2), _part_count(node, "num_splits"), node.vector(1)))


def _part_count(node: Node, option: str) -> int:
    count: int = node.options[option]
    require(0 < count == node.output_count, f"{option} is {count}, but it has {node.output_count} outputs")
    return count


BY_VECTOR = {
    "BROADCAST_TO": ops.BroadcastTo,
    "REVERSE_V2": ops.ReverseV2,
    "TILE": ops.Tile,
    "TRANSPOSE": ops.Transpose,
}


@lowers(*BY_VECTOR)
def by_vector(node: Node) -> None:
    node.emit(BY_VECTOR[node.name](node.vector(1)))


@lowers("SLICE")
def slice_(node: Node) -> None:
    node.emit(ops.Slice(node.vector(1), node.vector(2)))


@lowers("STRIDED_SLICE")
def strided_slice(node: Node) -> None:
    node.emit(ops.StridedSlice(node.vector(1), node.vector(2), node.vector(3), **node.options))


@lowers("DEPTH_TO_SPACE", "SPACE_TO_DEPTH")
def depth_and_space(node: Node) -> None:
    op_type = ops.DepthToSpace if node.name == "DEPTH_TO_SPACE" else ops.SpaceToDepth
    node.emit(op_type(node.options["block_size"]))


@lowers("SPACE_TO_BATCH_ND")
def space_to_batch(node: Node) -> None:
    """A pad, then a pure rearrangement. The file gives no padding for batch and channels."""
    if (padding := node.value(2)) is None:
        all_axes = node.add(ops.Pad(((1, 1), (0, 0))), [node.input(2)], name=f"{node.layer_name()}:padding")
        pad = ops.Deferred(ops.Pad(()), {"padding": 2}, (node.info(0).dtype.name,))
        padded = node.add(
            pad, [node.input(0), all_axes], outputs=[node.info(0).with_shape(UNKNOWN_SHAPE)]
        ).output
    elif padding.any():
        padded = node.add(ops.Pad(((0, 0), *node.matrix(2), (0, 0))), [node.input(0)]).output
    else:
        padded = node.input(0)
    node.emit(ops.SpaceToBatchNd(node.vector(1)), [padded], kind="SpaceToBatchND")


@lowers("BATCH_TO_SPACE_ND")
def batch_to_space(node: Node) -> None:
    """A pure rearrangement, then a crop."""
    op, crops = ops.BatchToSpaceNd(node.vector(1)), node.value(2)
    if crops is not None and not crops.any():
        node.emit(op, [node.input(0)], kind="BatchToSpaceND")
    else:
        name, uncropped = node.layer_name("BatchToSpaceND"), node.info(0).with_shape(UNKNOWN_SHAPE)
        whole = node.add(op, [node.input(0)], name=name, outputs=[uncropped])
        node.emit(ops.Crop(node.matrix(2)), [whole], kind="Slice_for:BatchToSpaceND")
