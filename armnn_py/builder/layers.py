"""The stream layers that have no weights. Shapes and axes are in the stream's layout."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py import ops
from armnn_py.builder.stream import TO_NHWC, Branch, InputAccessor, StreamLayer, Tail
from armnn_py.errors import InputError
from armnn_py.graph import Array, Layer, Op, OutputSlot, Quantization, Shape, TensorInfo
from armnn_py.graph.tensor import UNKNOWN_SHAPE
from armnn_py.ops import boxes
from armnn_py.ops.checks import normalized_axis
from armnn_py.ops.window import Padding

LAYOUTS = ("NHWC", "NCHW")


def pair(value: int | Sequence[int]) -> tuple[int, int]:
    """(height, width), from both or from one number."""
    if np.shape(value) not in ((), (2,)):
        raise InputError(f"got {value}; expected one number, or a height and a width")
    height, width = np.broadcast_to(value, 2).tolist()
    return height, width


def all_round(padding: int | Padding) -> Padding:
    return ((padding, padding),) * 2 if isinstance(padding, int) else padding


def check_layout(layout: str) -> str:
    if layout not in LAYOUTS:
        raise InputError(f"layout is {layout!r}; expected 'NHWC' or 'NCHW'")
    return layout


def declared(source: OutputSlot, quantization: Quantization | None) -> list[TensorInfo]:
    """The `outputs` that give a layer this quantization, or by default its input's."""
    return [TensorInfo(UNKNOWN_SHAPE, source.info.dtype, quantization)] if quantization else []


def _edge_name(name: str | None, kind: str, edges: Sequence[Layer]) -> str:
    name = name or (f"{kind}_{len(edges)}" if edges else kind)
    if any(layer.name == name for layer in edges):
        raise InputError(f"the network already has an {kind} named {name!r}")
    return name


@dataclass
class InputLayer(StreamLayer):
    """Starts a stream. `layout` holds for the images in it, up to a `PermuteLayer` that changes it."""

    info: TensorInfo
    accessor: InputAccessor | None = None
    layout: str = "NHWC"

    def attach(self, stream: Branch) -> Tail:
        layout, network = check_layout(self.layout), stream.draft.network
        layer = network.add_input(_edge_name(self.name, "input", network.inputs), self.info)
        stream.draft.feeds[layer.name] = self.accessor
        return Tail(layer.output, layout)


def picture_input(size: int, layout: str) -> InputLayer:
    """The input for one square float32 picture of three channels."""
    return InputLayer(
        TensorInfo((1, 3, size, size) if layout == "NCHW" else (1, size, size, 3)), layout=layout
    )


@dataclass
class OutputLayer(StreamLayer):
    """Hands the tail to `accessor` after each run. After a `DetectionOutputLayer` that is the rows in
    use, whose number becomes a second output, NAME/count.
    """

    accessor: Callable[[Array], object] | None = None

    def attach(self, stream: Branch) -> Tail:
        network, count = stream.draft.network, stream.tail.row_count
        name = _edge_name(self.name, "output", network.outputs)
        network.add_output(name, stream.tensor())
        if count:
            network.add_output(f"{name}/count", count)
        if accessor := self.accessor:
            stream.draft.readers.append(
                lambda found: accessor(found[name][: found[f"{name}/count"][0]] if count else found[name])
            )
        return stream.tail


@dataclass
class ActivationLayer(StreamLayer):
    """`function` and its parameters are those of `ops.Activation`."""

    function: str = "ReLu"
    low: float = 0.0
    high: float = 6.0
    alpha: float = 0.01
    output_quantization: Quantization | None = None

    def attach(self, stream: Branch) -> Tail:
        op, source = ops.Activation(self.function, self.low, self.high, self.alpha), stream.tail.slot
        layer = stream.add(op, [source], self.name, declared(source, self.output_quantization))
        return stream.tail._replace(slot=layer.output)


@dataclass
class ImageLayer(StreamLayer):
    """Any operator from one NHWC image to another, such as `ops.Resize`, in a stream of either layout."""

    op: Op

    def attach(self, stream: Branch) -> Tail:
        return stream.image_tail(stream.add(self.op, [stream.image()], self.name))


@dataclass
class TensorLayer(StreamLayer):
    """Any operator of one input, applied to the tail in the stream's layout."""

    op: Op

    def attach(self, stream: Branch) -> Tail:
        return stream.tensor_tail(stream.add(self.op, [stream.tensor()], self.name))


@dataclass
class PoolingLayer(StreamLayer):
    """Max, Average or L2 over windows of `size`; by default, over the whole image."""

    algorithm: str
    size: int | tuple[int, int] | None = None
    stride: int | tuple[int, int] = 1
    padding: int | Padding = 0
    count_padding: bool = False

    def attach(self, stream: Branch) -> Tail:
        image = stream.image()
        size = pair(image.info.shape[1:3] if self.size is None else self.size)
        op = ops.Pooling2d(
            self.algorithm, size, pair(self.stride), all_round(self.padding), self.count_padding
        )
        return stream.image_tail(stream.add(op, [image], self.name))


class ReshapeLayer(TensorLayer):
    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__(ops.Reshape(tuple(shape)))


@dataclass
class SoftmaxLayer(StreamLayer):
    """Along the channels of an image, and the last axis of anything else."""

    beta: float = 1.0

    def attach(self, stream: Branch) -> Tail:
        is_image, info = stream.info.rank == 4, stream.info
        source = stream.image() if is_image else stream.tensor()
        shares = (
            Quantization(256.0**-info.dtype.itemsize, info.stored_range[0]) if info.is_quantized else None
        )
        layer = stream.add(ops.Softmax(self.beta), [source], self.name, declared(source, shares))
        return stream.image_tail(layer) if is_image else stream.tensor_tail(layer)


class FlattenLayer(StreamLayer):
    """Joins every axis after the first."""

    def attach(self, stream: Branch) -> Tail:
        tail = stream.tensor_tail(stream.add(ops.Flatten(), [stream.tensor()], self.name))
        return tail._replace(flattened=stream.tail if stream.info.rank == 4 else stream.tail.flattened)


@dataclass
class PermuteLayer(StreamLayer):
    """Output axis i is input axis `permutation[i]`. The stream goes on in `layout`, if that is given."""

    permutation: Shape
    layout: str | None = None

    def attach(self, stream: Branch) -> Tail:
        layout = check_layout(self.layout or stream.tail.layout)
        layer = stream.add(ops.Permute(tuple(self.permutation)), [stream.tensor()], self.name)
        return Tail(layer.output, layout)


class _Join(StreamLayer):
    """A layer that reads the tails of other streams."""

    def __init__(self, *branches: Branch) -> None:
        if not branches:
            raise InputError(f"{type(self).__name__} got no sub-streams; expected at least one")
        self.branches = branches

    def _join(
        self, stream: Branch, op: Op, *, as_images: bool, quantization: Quantization | None = None
    ) -> Tail:
        sources = [branch.image() if as_images else branch.tensor() for branch in self.branches]
        layer = stream.add(op, sources, self.name, declared(sources[0], quantization))
        return self.branches[0].image_tail(layer) if as_images else self.branches[0].tensor_tail(layer)

    @property
    def _are_images(self) -> bool:
        return all(branch.info.rank == 4 for branch in self.branches)


class ConcatLayer(_Join):
    """Joins sub-streams along `axis`: by default the channels of images, or else the last axis."""

    def __init__(self, *branches: Branch, axis: int | None = None) -> None:
        super().__init__(*branches)
        self.axis = axis

    def attach(self, stream: Branch) -> Tail:
        first = self.branches[0]
        if len(self.branches) == 1:
            return first.tail
        axis = -1 if self.axis is None else self.axis
        if self.axis is not None and self._are_images and first.tail.layout == "NCHW":
            axis = TO_NHWC.index(normalized_axis(self.axis, 4))
        return self._join(stream, ops.Concat(axis), as_images=self._are_images)


class EltwiseLayer(_Join):
    """Add, Sub, Mul or another operation of `ops.ElementwiseBinary`, between two sub-streams."""

    def __init__(
        self, first: Branch, second: Branch, operation: str, output_quantization: Quantization | None = None
    ) -> None:
        super().__init__(first, second)
        self.op, self.quantization = ops.ElementwiseBinary(operation), output_quantization

    def attach(self, stream: Branch) -> Tail:
        return self._join(stream, self.op, as_images=self._are_images, quantization=self.quantization)


class BoundingBoxTransformLayer(_Join):
    def __init__(self, rectangles: Branch, deltas: Branch, info: boxes.BoundingBoxTransform) -> None:
        super().__init__(rectangles, deltas)
        self.info = info

    def attach(self, stream: Branch) -> Tail:
        return self._join(stream, self.info, as_images=False)


@dataclass
class PriorBoxLayer(StreamLayer):
    """The default boxes for the feature map at the tail."""

    image: Branch
    info: boxes.PriorBox

    def attach(self, stream: Branch) -> Tail:
        return stream.tensor_tail(stream.add(self.info, [stream.image(), self.image.image()], self.name))


@dataclass
class DetectionOutputLayer(StreamLayer):
    """Detections, from the locations at the tail."""

    confidences: Branch
    priors: Branch
    info: boxes.DetectionOutput

    def attach(self, stream: Branch) -> Tail:
        sources = [branch.tensor() for branch in (stream, self.confidences, self.priors)]
        real = [
            slot if slot.info.dtype == np.float32 else stream.add(ops.Dequantize(), [slot], None).output
            for slot in sources
        ]
        layer = stream.add(self.info, real, self.name)
        return stream.tensor_tail(layer)._replace(row_count=layer.output_slots[1])
