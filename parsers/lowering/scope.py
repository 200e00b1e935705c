"""Lowers one subgraph: follows its tensors from operator to operator, and builds its network."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from armnn_py.errors import Error, MalformedModelError, UnsupportedError, require
from armnn_py.graph import UNKNOWN_SHAPE, Array, Constant, Network, OutputSlot, StandIn, TensorInfo
from armnn_py.limits import MemoryTally
from armnn_py.ops.control import StateInput, StateOutput
from armnn_py.parsers import record, schema, tensors
from armnn_py.parsers.lowering.node import BUILTIN, CUSTOM, Node

_OPAQUE = TensorInfo(UNKNOWN_SHAPE, np.uint8)
"""Takes the place of a tensor of an unsupported type, so that lowering can go on."""


class Job:
    """What the subgraphs of one model share while they are lowered."""

    def __init__(self, model: record.Model) -> None:
        self.model = model
        self.refusals: dict[str, list[str]] = {}
        """Each thing that is unsupported, with the places where it occurs."""
        self.memory = MemoryTally()
        """The constants so far. Tensors that share a buffer each count, since each is decoded and packed."""
        self._lowered: dict[object, Network] = {}

    def lower(self, index: int, signature: record.Signature | None) -> Network:
        """The subgraph that the user runs."""
        scope = Scope(self, index, Network())
        listed = {index: scope.subgraph.tensors[index] for index in scope.subgraph.inputs}
        # Some files list a constant as an input, or one tensor twice.
        inputs = {index: tensor for index, tensor in listed.items() if not tensor.is_constant}
        # Files give each free axis size 1, which suits a batch but may be too small for a picture.
        scope.network.provisional = any(
            x.free_axes not in ((), (0,)) or len(x.free_axes) == len(x.shape) == 1 for x in inputs.values()
        )
        scope.add_inputs(list(inputs), None, signature.inputs if signature else {})
        scope.add_operators()
        scope.add_outputs(signature.outputs if signature else {})
        return scope.network

    def call(self, index: int, infos: Sequence[TensorInfo] | None) -> Network:
        """A subgraph that an operator runs. Callers with equal input infos share it."""
        key = index, infos if infos is None else tuple(infos)
        if key not in self._lowered:
            scope = Scope(self, index, Network())
            scope.add_inputs(scope.subgraph.inputs, infos, {})
            scope.add_operators()
            scope.add_outputs({})
            self._lowered[key] = scope.network
        return self._lowered[key]


class Scope:
    """One subgraph on its way into a network, and the slot that holds each of its tensors."""

    def __init__(self, job: Job, index: int, network: Network, suffix: str = "") -> None:
        self.job = job
        self.index = index
        self.subgraph = job.model.subgraphs[index]
        self.network = network
        self.suffix = suffix
        """Ends the layer names of an inlined subgraph, to tell its copies apart."""
        self.shared: dict[object, OutputSlot] = {}
        """Helper slots that several operators may use, under keys that their lowerings choose."""
        self._slots: dict[int, OutputSlot] = {}
        self._declared: dict[int, TensorInfo] = {}
        self._values: dict[int, Array | None] = {}
        self._states: dict[int, str] = {}
        self._written = {*self.subgraph.inputs, *(i for op in self.subgraph.operators for i in op.outputs)}

    def inline(self, index: int, inputs: Sequence[OutputSlot], operator: int) -> list[OutputSlot]:
        suffix = f"@{self.index}:{operator}{self.suffix}"
        inner = Scope(self.job, index, self.network, suffix)
        inner._check_arguments([slot.info for slot in inputs])
        inner._slots.update(zip(inner.subgraph.inputs, inputs, strict=True))
        inner.add_operators()
        outputs = [inner.slot(output) for output in inner.subgraph.outputs]
        inner._add_state_outputs()
        return outputs

    def add_inputs(
        self, indices: Sequence[int], infos: Sequence[TensorInfo] | None, aliases: dict[str, int]
    ) -> None:
        if infos is not None:
            self._check_arguments(infos)
        for position, (index, name) in enumerate(self._named(indices, "input", aliases)):
            try:
                info = self.declared(index) if infos is None else infos[position]
            except UnsupportedError as error:
                self._refuse(str(error), f"input {position}")
                info = _OPAQUE
            free_axes = [axis for axis in self.subgraph.tensors[index].free_axes if axis < info.rank]
            self.bind(index, self.network.add_input(name, info, free_axes).output)

    def add_operators(self) -> None:
        for index in range(len(self.subgraph.operators)):
            self._add_operator(Node(self, index))

    def add_outputs(self, aliases: dict[str, int]) -> None:
        for index, name in self._named(self.subgraph.outputs, "output", aliases):
            self.network.add_output(name, self.slot(index))
        self._add_state_outputs()

    def declared(self, index: int) -> TensorInfo:
        """A tensor's info as the file gives it."""
        if index not in self._declared:
            try:
                self._declared[index] = tensors.describe(self.subgraph.tensors[index])
            except Error as error:
                error.locate(self._describe(index))
                raise
        return self._declared[index]

    def expected(self, index: int) -> TensorInfo:
        """What inference must confirm. An empty shape may just be left out, and a free one is a guess."""
        tensor, info = self.subgraph.tensors[index], self.declared(index)
        return info if info.shape and not tensor.free_axes else info.with_shape(UNKNOWN_SHAPE)

    def info(self, index: int) -> TensorInfo:
        return self._slots[index].info if index in self._slots else self.declared(index)

    def value(self, index: int) -> Array | None:
        """A tensor's values, if they are constant."""
        if self.subgraph.tensors[index].is_variable:
            return None
        return self._slots[index].value if index in self._slots else self._stored(index)

    def slot(self, index: int) -> OutputSlot:
        """Where a tensor is. A constant or a variable gets its layer when it is first read."""
        if index not in self._slots:
            tensor, info, value = self.subgraph.tensors[index], self.declared(index), self._stored(index)
            if tensor.is_variable:
                self._states[index] = tensor.name
                layer = self.network.add(StateInput(info, initial=value), name=self._states[index])
            elif value is not None:
                layer = self.network.add(Constant(value, info), name=f"Constant:{tensor.name}")
            else:
                raise MalformedModelError(
                    f"{self._describe(index)} has no data, and no earlier operator writes it"
                )
            self.bind(index, layer.output)
        return self._slots[index]

    def bind(self, index: int, slot: OutputSlot) -> None:
        self._slots[index] = slot
        if slot.tensor_index is None:
            slot.tensor_name = self.subgraph.tensors[index].name
            slot.tensor_index = None if self.suffix else index

    def _stored(self, index: int) -> Array | None:
        if index not in self._values:
            tensor, info = self.subgraph.tensors[index], self.declared(index)
            has_value = tensor.is_constant or (not info.size and index not in self._written)
            try:
                self.job.memory.add(info.nbytes if has_value else 0)
                self._values[index] = tensors.decode(tensor, info) if has_value else None
            except Error as error:
                error.locate(self._describe(index))
                raise
        return self._values[index]

    def _check_arguments(self, infos: Sequence[TensorInfo]) -> None:
        given, taken = (
            [i.dtype.name for i in infos],
            [self.declared(i).dtype.name for i in self.subgraph.inputs],
        )
        require(given == taken, f"subgraph {self.index} takes {taken}, but is given {given}")

    def _add_state_outputs(self) -> None:
        for index, name in self._states.items():
            self.network.add(StateOutput(), [self._slots[index]], name=name)

    def _add_operator(self, node: Node) -> None:
        operator = node.operator
        place = f"operator {node.index}" + (f" of subgraph {self.index}" if self.index else "")
        name = f"custom operator {node.name!r}" if operator.is_custom else node.name
        try:
            if lowering := (CUSTOM if operator.is_custom else BUILTIN).get(node.name):
                lowering(node)
            else:
                self._stand_in(node, name, place)
        except UnsupportedError as error:
            self._stand_in(node, f"{name} ({error})", place)
        except Error as error:
            error.locate(f"{place} ({name})")
            raise
        if len(node.results) != node.output_count:
            raise MalformedModelError(
                f"{place} ({name}) has {node.output_count} outputs; expected {len(node.results)}"
            )
        for index, slot in node.updates.items():
            self.bind(index, slot)
        for index, slot in zip(operator.outputs, node.results, strict=True):
            tensor = self.subgraph.tensors[index]
            if (index in self._slots or tensor.is_constant) and not tensor.is_variable:
                raise MalformedModelError(
                    f"{place} ({name}) writes {self._describe(index)}, which has a value"
                )
            self.bind(index, slot)

    def _stand_in(self, node: Node, reason: str, place: str) -> None:
        """Notes an unsupported operator and goes on, so that all of them can be named together."""
        self._refuse(reason, place)
        for layer in node.layers:
            self.network.remove(layer)
        node.updates.clear()
        inputs, outputs = [], []
        for position in range(node.input_count):
            with suppress(UnsupportedError):
                inputs += node.inputs(position)
        for position in range(node.output_count):
            try:
                outputs.append(node.output_info(position))
            except UnsupportedError:
                outputs.append(_OPAQUE)
        builtin = "CUSTOM" if node.operator.is_custom else node.name
        code = schema.members("BuiltinOperator").get(builtin, builtin.removeprefix("BUILTIN_"))
        name = f"{node.layer_name('StandIn')}:{code}"
        layer = node.add(StandIn(node.name, reason, infos=tuple(outputs)), inputs, name=name, outputs=outputs)
        node.bind(*layer.output_slots)

    def _refuse(self, reason: str, place: str) -> None:
        self.job.refusals.setdefault(reason, []).append(place)

    def _named(self, indices: Sequence[int], role: str, aliases: dict[str, int]) -> Iterable[tuple[int, str]]:
        """Each tensor with a name of its own, though the file's may be empty or repeated."""
        unused: dict[int, list[str]] = {}
        for alias, index in reversed(aliases.items()):
            unused.setdefault(index, []).append(alias)
        wanted = [
            unused[index].pop() if unused.get(index) else self.subgraph.tensors[index].name or f"{role}_{n}"
            for n, index in enumerate(indices)
        ]
        taken, repeats = set(wanted), Counter[str]()
        for index, name in zip(indices, wanted, strict=True):
            unique = name
            while repeats[name] and (unique := f"{name}_{repeats[name]}") in taken:
                repeats[name] += 1
            repeats[name] += 1
            taken.add(unique)
            yield index, unique

    def _describe(self, index: int) -> str:
        return f"tensor {index} ({self.subgraph.tensors[index].name!r})"
