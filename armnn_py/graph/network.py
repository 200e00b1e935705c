"""A network: its layers, their running order, and the edits that keep them wired."""

from __future__ import annotations

import heapq
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from armnn_py import limits
from armnn_py.errors import InputError, MalformedModelError
from armnn_py.graph.layer import Layer, OutputSlot
from armnn_py.graph.op import Constant, Input, Op, Output
from armnn_py.graph.quantization import Quantization
from armnn_py.graph.tensor import Array, Shape, TensorInfo

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Source: TypeAlias = OutputSlot | Layer | Array
"""What can feed a layer: a slot, a layer's first output, or an array to add as a constant."""

_EDGES = (Input, Output)
_LAYER_LISTS = ("inputs", "outputs", "_order")


class Network:
    """A graph of layers, parsed from a model or built by hand."""

    def __init__(self) -> None:
        self.inputs: list[Layer] = []
        self.outputs: list[Layer] = []
        self.provisional = False
        """Whether the input shapes are placeholders. A layer that they do not fit is checked later."""
        self._layers: dict[Layer, None] = {}
        self._order: list[Layer] | None = None
        self._added = 0

    @property
    def layers(self) -> list[Layer]:
        """Every layer, in running order."""
        if self._order is None:
            self._order = self._sorted()
        return self._order

    def layer(self, name: str) -> Layer:
        """The first layer with this name."""
        for layer in self.layers:
            if layer.name == name:
                return layer
        import difflib

        near = difflib.get_close_matches(name, [layer.name for layer in self.layers], 5, 0)
        raise InputError(f"no layer is named {name!r}; the nearest names are {near}")

    def tensor_slots(self) -> dict[int, OutputSlot]:
        """The slots that hold tensors of the model file, by tensor index."""
        slots = (slot for layer in self.layers for slot in layer.output_slots)
        return {slot.tensor_index: slot for slot in slots if slot.tensor_index is not None}

    def __contains__(self, layer: Layer) -> bool:
        return layer in self._layers

    def add(
        self,
        op: Op,
        inputs: Sequence[Source] | int | None = None,
        *,
        name: str | None = None,
        outputs: Sequence[TensorInfo | None] = (),
    ) -> Layer:
        """Adds a layer.

        Given sources, it is connected and checked now. Given a count or nothing, its slots are left
        to connect by hand. `outputs` declares quantization, and shapes for inference to confirm.
        """
        if inputs is None:
            inputs = op.arity[0]
        size = len(self._layers)
        try:
            sources = [] if isinstance(inputs, int) else list(map(self._slot, inputs))
            layer = self._new_layer(op, inputs if isinstance(inputs, int) else len(sources), name, outputs)
            is_ready = len(sources) == len(layer.input_slots)
            for index, source in enumerate(sources):
                source.connect(layer.input_slots[index])
                is_ready &= source.declared is not None
            if is_ready:
                layer.infer()
        except BaseException:
            while len(self._layers) > size:
                self.remove(next(reversed(self._layers)))
            raise
        if isinstance(op, _EDGES):
            (self.inputs if isinstance(op, Input) else self.outputs).append(layer)
        return layer

    def add_input(self, name: str, info: TensorInfo, free_axes: Sequence[int] = ()) -> Layer:
        return self.add(Input(info, tuple(free_axes)), name=name)

    def add_output(self, name: str, source: Source | None = None) -> Layer:
        return self.add(Output(), None if source is None else [source], name=name)

    def add_constant(
        self, value: ArrayLike, quantization: Quantization | None = None, name: str | None = None
    ) -> Layer:
        """Adds a constant. A writable array is copied, so later changes to it have no effect."""
        array = np.asarray(value)
        if array.dtype.kind not in "biufc":
            raise InputError(f"a constant holds {array.dtype} values; expected numbers")
        if array.flags.writeable or (isinstance(array.base, np.ndarray) and array.base.flags.writeable):
            array = array.copy()
            array.flags.writeable = False
        return self.add(Constant(array, TensorInfo(array.shape, array.dtype, quantization)), name=name)

    def remove(self, layer: Layer) -> None:
        """Removes a layer and its connections."""
        for slot in layer.input_slots:
            slot.disconnect()
        for output in layer.output_slots:
            for reader in output.connections:
                reader.disconnect()
        del self._layers[layer]
        self.forget_order()
        if isinstance(layer.op, _EDGES):
            self.inputs = [other for other in self.inputs if other is not layer]
            self.outputs = [other for other in self.outputs if other is not layer]

    def remove_if_unused(self, layer: Layer) -> None:
        """Removes a layer whose results nothing reads, then whatever only it needed."""
        pending = [layer]
        while pending:
            layer = pending.pop()
            if layer.is_unused and layer in self and not isinstance(layer.op, Input):
                pending += [slot.connection.layer for slot in layer.input_slots if slot.connection]
                self.remove(layer)

    def replace(
        self, old: Layer, op: Op, inputs: Sequence[Source], *, absorbed: Sequence[Layer] = ()
    ) -> Layer:
        """Puts a layer with the same name and outputs in the place of `old`."""
        new = self.add(op, inputs, name=old.name, outputs=old.output_infos)
        new.position, new.backend_hint, new.backend = old.position, old.backend_hint, old.backend
        new.fused = old.fused
        for other in absorbed:
            new.fused = (*new.fused, other.name, *other.fused)
        for before, after in zip(old.output_slots, new.output_slots, strict=True):
            after.take_identity(before)
        self.bypass(old, *new.output_slots)
        return new

    def bypass(self, layer: Layer, *sources: OutputSlot) -> None:
        """Feeds the readers of `layer` from `sources`, and removes it."""
        for slot, source in zip(layer.output_slots, sources, strict=True):
            slot.move_connections(source)
        self.remove_if_unused(layer)

    def infer(self) -> None:
        """Checks every layer and sets its output infos."""
        for layer in self.layers:
            layer.infer()

    def resized(self, shapes: Mapping[str, Shape]) -> Self:
        """A copy whose named inputs have new shapes."""
        network = self.copy()
        network.provisional = False
        for layer in network.inputs:
            if layer.name in shapes:
                layer.op = layer.op.but(info=layer.output.info.with_shape(shapes[layer.name]))
        for layer in network.layers:
            layer.infer(resized=True)
        return network

    def copy(self) -> Self:
        """A network that can be edited apart from this one. Weights are shared."""
        network = type(self).__new__(type(self))
        network.__setstate__(self.__getstate__())
        return network

    def forget_order(self) -> None:
        self._order = None

    def _new_layer(
        self, op: Op, input_count: int, name: str | None, outputs: Sequence[TensorInfo | None]
    ) -> Layer:
        limits.check("layers", len(self._layers) + 1, "the network")
        name = f"{op.layer_type}:{self._added}" if name is None else name
        layer = Layer(self, op, name, input_count, self._added)
        if outputs and len(outputs) != op.output_count:
            raise MalformedModelError(f"{layer}: has {len(outputs)} outputs; expected {op.output_count}")
        for index, info in enumerate(outputs):
            layer.output_slots[index].declared = info
        self._added += 1
        self._layers[layer] = None
        self._order = None
        return layer

    def _slot(self, source: Source) -> OutputSlot:
        if isinstance(source, OutputSlot):
            return source
        return (source if isinstance(source, Layer) else self.add_constant(source)).output

    def _sorted(self) -> list[Layer]:
        layers = sorted(self._layers, key=attrgetter("position"))
        ranks = {layer: rank for rank, layer in enumerate(layers)}
        waiting = [0] * len(layers)
        readers: list[list[int]] = [[] for _ in layers]
        for rank, layer in enumerate(layers):
            for slot in layer.input_slots:
                if slot.connection:
                    waiting[rank] += 1
                    readers[ranks[slot.connection.layer]].append(rank)
        ready = [rank for rank, count in enumerate(waiting) if not count]
        order = []
        while ready:
            order.append(layers[first := heapq.heappop(ready)])
            for rank in readers[first]:
                waiting[rank] -= 1
                if not waiting[rank]:
                    heapq.heappush(ready, rank)
        if len(order) < len(layers):
            stuck = next(layer for layer, count in zip(layers, waiting, strict=True) if count)
            raise MalformedModelError(f"{stuck} depends on a cycle of layers")
        return order

    # Copying and pickling go through a flat form, since following slots would recurse per layer.

    def __getstate__(self) -> dict[str, Any]:
        numbers = {layer: number for number, layer in enumerate(self._layers)}
        wires = [
            (numbers[source.layer], source.index, number, slot.index)
            for layer, number in numbers.items()
            for slot in layer.input_slots
            if (source := slot.connection)
        ]
        lists = {key: [numbers[layer] for layer in getattr(self, key) or ()] for key in _LAYER_LISTS}
        return vars(self) | lists | {"_layers": (list(map(Layer.saved, numbers)), wires)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        saved, wires = state["_layers"]
        layers = [Layer.restored(self, layer) for layer in saved]
        for source, output, reader, position in wires:
            layers[source].output_slots[output].connect(layers[reader].input_slots[position])
        self._layers = dict.fromkeys(layers)
        self.inputs, self.outputs, order = ([layers[number] for number in state[key]] for key in _LAYER_LISTS)
        self._order = order or None

    def _repr_svg_(self) -> str:
        """The picture that notebooks show."""
        from armnn_py.inspection import to_svg

        return to_svg(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self._layers)} layers>"
