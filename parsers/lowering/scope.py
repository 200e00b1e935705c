"""Lowers one subgraph: follows its tensors from operator to operator, and builds its network."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from armnn_py import limits
from armnn_py.errors import Error, MalformedModelError, UnsupportedError, located, require
from armnn_py.graph import UNKNOWN_SHAPE, Array, Constant, Network, OutputSlot, StandIn, TensorInfo
from armnn_py.parsers import record, schema, tensors
from armnn_py.parsers.lowering.node import BUILTIN, CUSTOM, Node

_OPAQUE = TensorInfo(UNKNOWN_SHAPE, np.uint8)
"""Takes the place of a tensor of an unsupported type, so that lowering can go on."""


class Job:
    """What the subgraphs of one model share while they are lowered."""

    def __init__(self, model: record.Model) -> None:
        self.model = model
        self.shared: dict[Any, Any] = {}
        self.refusals: dict[str, list[str]] = {}
        """Each thing that is unsupported, with the places where it occurs."""
        self._operators = 0
        self._lowered: dict[object, tuple[Network, int]] = {}

    def lower(
        self, index: int, infos: Sequence[TensorInfo] | None = None, callers: tuple[int, ...] = ()
    ) -> Network:
        count = len(self.model.subgraphs)
        require(0 <= index < count, f"subgraph {index} does not exist; the model has {count}")
        require(index not in callers, f"subgraph {index} calls itself, through {[*callers, index]}")
        limits.check("nesting", len(callers), f"subgraph {index}")
        key, before = (index, len(callers), infos if infos is None else tuple(infos)), self._operators
        if key in self._lowered:
            self._count(self._lowered[key][1])
        else:
            self._count(max(1, len(self.model.subgraphs[index].operators)))
            self._lowered[key] = Scope(self, index, callers).lower(infos), self._operators - before
        return self._lowered[key][0]

    def _count(self, operators: int) -> None:
        self._operators += operators
        limits.check("layers", self._operators, "the model")


class Scope:
    """One subgraph's network, and the slot that holds each of its tensors."""

    def __init__(self, job: Job, index: int, callers: tuple[int, ...]) -> None:
        self.model = job.model
        self.shared = job.shared
        self.index = index
        self.subgraph = job.model.subgraphs[index]
        self.network = Network()
        self._job = job
        self._callers = callers
        self._slots: dict[int, OutputSlot] = {}
        self._declared: dict[int, TensorInfo] = {}
        self._values: dict[int, Array | None] = {}
        self._written = {*self.subgraph.inputs, *(i for op in self.subgraph.operators for i in op.outputs)}

    def lower(self, infos: Sequence[TensorInfo] | None) -> Network:
        self._add_inputs(infos)
        for index in range(len(self.subgraph.operators)):
            self._add_operator(Node(self, index))
        outputs = self.subgraph.outputs
        for index, name in zip(outputs, self._unique_names(outputs, "output"), strict=True):
            self.network.add_output(name, self.slot(index))
        return self.network

    def call(self, index: int, infos: Sequence[TensorInfo] | None) -> Network:
        return self._job.lower(index, infos, (*self._callers, self.index))

    def declared(self, index: int) -> TensorInfo:
        """A tensor's info as the file gives it."""
        if index not in self._declared:
            with located(self._describe(index)):
                self._declared[index] = self.subgraph.tensors[index].info
        return self._declared[index]

    def expected(self, index: int) -> TensorInfo:
        """What inference must confirm. An empty shape may just be left out, and a free one is a guess."""
        tensor, info = self.subgraph.tensors[index], self.declared(index)
        return info if info.shape and not tensor.free_axes else info.with_shape(UNKNOWN_SHAPE)

    def info(self, index: int) -> TensorInfo:
        return self._slots[index].info if index in self._slots else self.declared(index)

    def value(self, index: int) -> Array | None:
        if index in self._slots:
            return None if self.subgraph.tensors[index].is_variable else self._slots[index].value
        if index not in self._values:
            tensor, info = self.subgraph.tensors[index], self.declared(index)
            has_value = tensor.is_constant or (not info.size and index not in self._written)
            with located(self._describe(index)):
                self._values[index] = tensors.decode(tensor, info) if has_value else None
        return self._values[index]

    def slot(self, index: int) -> OutputSlot:
        """Where a tensor is. A constant gets its layer when it is first read."""
        if index not in self._slots:
            tensor, info, value = self.subgraph.tensors[index], self.declared(index), self.value(index)
            if value is None and tensor.is_variable:
                value = np.broadcast_to(np.array(info.zero_point, info.dtype), info.shape)
            if value is None:
                raise MalformedModelError(
                    f"{self._describe(index)} has no data, and is read before it is written"
                )
            self.bind(index, self.network.add(Constant(value, info), name=f"Constant:{tensor.name}").output)
        return self._slots[index]

    def bind(self, index: int, slot: OutputSlot) -> None:
        self._slots[index] = slot
        if slot.tensor_index is None:
            slot.tensor_index, slot.tensor_name = index, self.subgraph.tensors[index].name

    def _add_inputs(self, infos: Sequence[TensorInfo] | None) -> None:
        records, indices = self.subgraph.tensors, list(self.subgraph.inputs)
        if not self._callers:
            # Some files list a constant, or one tensor twice. Callers of a subgraph still pass each.
            indices = [index for index in dict.fromkeys(indices) if not records[index].is_constant]
        if infos is not None and len(infos) != len(indices):
            raise MalformedModelError(
                f"subgraph {self.index} has {len(indices)} inputs, but is given {len(infos)}"
            )
        for position, (index, name) in enumerate(
            zip(indices, self._unique_names(indices, "input"), strict=True)
        ):
            try:
                info = self.declared(index) if infos is None else infos[position]
            except UnsupportedError as error:
                self._refuse(str(error), f"input {position}")
                info = _OPAQUE
            free_axes = [axis for axis in records[index].free_axes if axis < info.rank]
            self.bind(index, self.network.add_input(name, info, free_axes).output)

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
            error.args = (f"{place} ({name}): {error}",)
            raise
        if len(node.results) != node.output_count:
            raise MalformedModelError(
                f"{place} ({name}) has {node.output_count} outputs; expected {len(node.results)}"
            )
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
        layer = node.add(StandIn(node.name, reason, tuple(outputs)), inputs, name=name, outputs=outputs)
        node.bind(*layer.output_slots)

    def _refuse(self, reason: str, place: str) -> None:
        self._job.refusals.setdefault(reason, []).append(place)

    def _unique_names(self, indices: Sequence[int], role: str) -> Iterable[str]:
        wanted = [self.subgraph.tensors[index].name or f"{role}_{n}" for n, index in enumerate(indices)]
        taken, repeats = set(wanted), Counter[str]()
        for name in wanted:
            unique = name
            while repeats[name] and (unique := f"{name}_{repeats[name]}") in taken:
                repeats[name] += 1
            repeats[name] += 1
            taken.add(unique)
            yield unique

    def _describe(self, index: int) -> str:
        return f"tensor {index} ({self.subgraph.tensors[index].name!r})"
