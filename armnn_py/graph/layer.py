"""Layers, and the slots that join them."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from armnn_py.errors import Error, InputError, MalformedModelError, UnsupportedError, located
from armnn_py.graph.op import Constant, Input, Op, Output
from armnn_py.graph.tensor import UNKNOWN_SHAPE, Array, TensorInfo

if TYPE_CHECKING:
    from armnn_py.graph.network import Network

SavedLayer: TypeAlias = tuple[tuple[Op, str, int, int], tuple[Any, ...], list[tuple[Any, ...]]]


class OutputSlot:
    """Where a layer puts one tensor. It feeds any number of input slots."""

    __slots__ = ("_readers", "declared", "index", "layer", "tensor_index", "tensor_name")

    def __init__(self, layer: Layer, index: int) -> None:
        self.layer = layer
        self.index = index
        self.declared: TensorInfo | None = None
        self.tensor_name: str | None = None
        self.tensor_index: int | None = None
        """With `tensor_name`, the tensor of the model file that this slot holds."""
        self._readers: dict[InputSlot, None] = {}

    @property
    def info(self) -> TensorInfo:
        if self.declared is None:
            raise MalformedModelError(f"{self} has no tensor info until its layer is connected")
        return self.declared

    @info.setter
    def info(self, info: TensorInfo) -> None:
        self.declared = info

    @property
    def value(self) -> Array | None:
        """The stored values, if they are constant."""
        op = self.layer.op
        return op.value if isinstance(op, Constant) else None

    @property
    def connections(self) -> list[InputSlot]:
        return list(self._readers)

    @property
    def connection_count(self) -> int:
        return len(self._readers)

    def connect(self, destination: InputSlot) -> None:
        """Feeds `destination`, in place of whatever fed it."""
        if destination.layer.network is not self.layer.network:
            raise InputError(f"{self} and {destination} belong to different networks")
        if destination.connection is not None:
            destination.disconnect()
        destination.connection = self
        self._readers[destination] = None
        self.layer.network.forget_order()

    def take_identity(self, other: OutputSlot) -> None:
        """Has this slot stand for the same tensor of the model file as `other`."""
        self.tensor_name, self.tensor_index = other.tensor_name, other.tensor_index

    def move_connections(self, source: OutputSlot) -> None:
        """Has `source` feed everything that this slot feeds."""
        for reader in self.connections:
            source.connect(reader)

    def __repr__(self) -> str:
        return f"output {self.index} of {self.layer}"


class InputSlot:
    """Where a layer reads one tensor."""

    __slots__ = ("connection", "index", "layer")

    def __init__(self, layer: Layer, index: int) -> None:
        self.layer = layer
        self.index = index
        self.connection: OutputSlot | None = None

    @property
    def source(self) -> OutputSlot:
        """The connection, which must exist."""
        if self.connection is None:
            raise MalformedModelError(f"{self} is not connected")
        return self.connection

    @property
    def info(self) -> TensorInfo:
        return self.source.info

    def disconnect(self) -> None:
        if self.connection is not None:
            del self.connection._readers[self]
            self.connection = None
        self.layer.network.forget_order()

    def __repr__(self) -> str:
        return f"input {self.index} of {self.layer}"


class Layer:
    """One operator in a network. `Network.add` makes them."""

    def __init__(self, network: Network, op: Op, name: str, input_count: int, position: int) -> None:
        self.network = network
        self.op = op
        self.name = name
        self.position = position
        """Among layers that are ready to run, the lowest position goes first."""
        self.input_slots = [InputSlot(self, index) for index in range(input_count)]
        self.output_slots = [OutputSlot(self, index) for index in range(op.output_count)]
        self.backend_hint: str | None = None
        """A backend to try before the preferred ones."""
        self.backend: str | None = None
        self.refusals: dict[str, str] = {}
        """Why each backend that was tried first declined this layer."""
        self.fused: tuple[str, ...] = ()
        """The names of the layers that were folded into this one."""
        self.chain: str | None = None
        """Layers that their backend runs as one unit share the name of that unit's last layer."""
        self._checked: tuple[object, ...] = ()
        """The operator and infos that `infer` last found to agree."""

    @property
    def type(self) -> str:
        return self.op.layer_type

    @property
    def sources(self) -> list[OutputSlot]:
        return [slot.source for slot in self.input_slots]

    @property
    def input_infos(self) -> list[TensorInfo]:
        return [slot.source.info for slot in self.input_slots]

    @property
    def output_infos(self) -> list[TensorInfo]:
        return [slot.info for slot in self.output_slots]

    @property
    def output(self) -> OutputSlot:
        """The first output slot."""
        return self.output_slots[0]

    @property
    def is_static(self) -> bool:
        """Whether every shape that it reads and writes is known before running."""
        return UNKNOWN_SHAPE not in [slot.info.shape for slot in (*self.sources, *self.output_slots)]

    @property
    def is_unused(self) -> bool:
        """Whether it has outputs, and nothing reads them."""
        for slot in self.output_slots:
            if slot._readers:
                return False
        return bool(self.output_slots)

    def infer(self, *, resized: bool = False) -> None:
        """Sets the output infos from the inputs, checking them against any that were declared.

        With `resized`, declared shapes are out of date and are replaced unchecked.
        """
        inputs = self.input_infos
        declared = [slot.declared for slot in self.output_slots]
        if self._checked and not resized and same_objects(self._checked, (self.op, *inputs, *declared)):
            return
        try:
            infos = infer_outputs(self.op, inputs, declared, check_shapes=not resized)
        except Error as error:
            may_fit_later = self.network.provisional and any(slot.value is None for slot in self.sources)
            with located(self):
                if not (may_fit_later and isinstance(error, MalformedModelError)):
                    raise
                infos = infer_outputs(self.op, [info.with_shape(UNKNOWN_SHAPE) for info in inputs], declared)
        for slot, info in zip(self.output_slots, infos, strict=True):
            slot.declared = info
        self._checked = (self.op, *inputs, *infos) if not self.network.provisional else ()

    def saved(self) -> SavedLayer:
        """All but its network and its connections."""
        return (
            (self.op, self.name, len(self.input_slots), self.position),
            (self.backend_hint, self.backend, self.refusals.copy(), self.fused, self.chain, self._checked),
            [(slot.declared, slot.tensor_name, slot.tensor_index) for slot in self.output_slots],
        )

    @classmethod
    def restored(cls, network: Network, saved: SavedLayer) -> Layer:
        arguments, marks, outputs = saved
        layer = cls(network, *arguments)
        layer.backend_hint, layer.backend, layer.refusals, layer.fused, layer.chain, layer._checked = marks
        for slot, tensor in zip(layer.output_slots, outputs, strict=True):
            slot.declared, slot.tensor_name, slot.tensor_index = tensor
        return layer

    def __repr__(self) -> str:
        return f"layer {self.name!r} ({self.type})"


def computes(layer: Layer) -> bool:
    """Whether a backend has work to do for this layer."""
    return not isinstance(layer.op, (Input, Output, Constant))


def same_objects(first: Sequence[object], second: Sequence[object]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def infer_outputs(
    op: Op, inputs: Sequence[TensorInfo], declared: Sequence[TensorInfo | None], *, check_shapes: bool = False
) -> list[TensorInfo]:
    """The infos of `op`'s outputs: inferred shapes, with the declared quantization."""
    least, most = op.arity
    if not least <= len(inputs) <= (len(inputs) if most is None else most):
        expected = least if least == most else f"{least} to {most or 'any number'}"
        raise MalformedModelError(f"has {len(inputs)} inputs; expected {expected}")
    for given in inputs:
        if given.shape == UNKNOWN_SHAPE:
            return [(info or inputs[0]).with_shape(UNKNOWN_SHAPE) for info in declared]

    inferred = op.infer(*inputs)
    outputs = [inferred] if isinstance(inferred, TensorInfo) else list(inferred)
    for index, (found, stated) in enumerate(zip(outputs, declared, strict=True)):
        if stated is not None:
            if stated.dtype != found.dtype:
                raise UnsupportedError(
                    f"output {index} is declared {stated.dtype}; its inputs give {found.dtype}"
                )
            if stated.shape == found.shape:
                outputs[index] = stated
            elif check_shapes and stated.is_static and found.is_static:
                raise MalformedModelError(
                    f"output {index} is declared {list(stated.shape)}; its inputs give {list(found.shape)}"
                )
            else:
                outputs[index] = stated.with_shape(found.shape)
        outputs[index].validate()
    op.check_outputs(inputs, outputs)
    return outputs
