"""One subgraph as LiteRT presents it: numbered tensors to resize, allocate, set, invoke and get."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from armnn_py import parsers
from armnn_py.compat.errors import error_as, raised_as
from armnn_py.compat.litert.details import Details, tensor_details
from armnn_py.errors import Error
from armnn_py.graph import Array, OptimizerOptions, Shape, TensorInfo
from armnn_py.optimizer import optimize_owned
from armnn_py.parsers import record
from armnn_py.parsers.variables import state_name
from armnn_py.runtime import Runtime, State
from armnn_py.runtime.engine import Engine, Route


class Settings(NamedTuple):
    """What an interpreter's subgraphs share."""

    model: record.Model
    runtime: Runtime
    options: OptimizerOptions
    preserves_all: bool
    state: State


class Allocation:
    """The tensors for one set of input shapes. It is replaced whole, so its parts always agree."""

    def __init__(
        self,
        engine: Engine,
        route: Route,
        state: State,
        inputs: dict[int, Array],
        unset: set[int],
        results: Sequence[Array] = (),
    ) -> None:
        self.engine = engine
        self.route = route
        self.run = engine.runner(route, state)
        self.inputs = inputs
        self.arguments = list(inputs.values())
        self.unset = unset
        self.results = results
        """What the last run gave."""
        self.infos: dict[int, TensorInfo] = {}
        """The inferred infos, filled when a shape is first asked for."""


class Subgraph:
    def __init__(self, settings: Settings, index: int) -> None:
        self.record = record = settings.model.subgraphs[index]
        self.allocation: Allocation | None = None
        self._settings = settings
        self._state = settings.state
        self._index = index
        self._shapes: dict[int, Shape] = {
            i: tuple(record.tensors[i].shape) for i in record.inputs if not record.tensors[i].is_constant
        }
        inner = (i for op in record.operators for i in op.outputs if record.tensors[i].type != "RESOURCE")
        kept = dict.fromkeys([*record.outputs, *(inner if settings.preserves_all else ())])
        self._outputs = {index: position for position, index in enumerate(kept)}
        """Where each tensor that is kept comes among a run's results."""
        self._engine: Engine | None = None
        self._previous: Allocation | None = None
        """The last allocation made, which still tells shapes after a resize."""

    def resize(self, index: int, shape: Shape, *, strict: bool) -> None:
        if operator.index(index) not in self._shapes:
            raise error_as(
                RuntimeError, f"tensor {index} is not an input; the inputs are {list(self._shapes)}"
            )
        signature = self.details(index)["shape_signature"].tolist()
        fits = len(shape) == len(signature) and all(
            b in (a, -1) for a, b in zip(shape, signature, strict=True)
        )
        if min(shape, default=0) < 0 or (strict and not fits):
            expected = f"{signature}, where only -1 may change" if strict else "no negative size"
            raise error_as(
                RuntimeError, f"cannot resize {self._describe(index)} to {list(shape)}; expected {expected}"
            )
        if shape != self._shapes[index]:
            self._shapes[index], self.allocation = shape, None

    def allocate(self) -> None:
        if self.allocation is not None:
            return
        engine, route = self._routed(tuple(self._shapes.values()))
        inputs, unset, previous = {}, set(), self._previous
        for index, shape in self._shapes.items():
            if previous and index not in previous.unset and previous.inputs[index].shape == shape:
                inputs[index] = previous.inputs[index]
            else:
                inputs[index] = np.zeros(shape, self.record.tensors[index].info.dtype)
                unset.add(index)
        self._adopt(Allocation(engine, route, self._state, inputs, unset))

    def set(self, index: int, value: Any) -> None:
        allocation = self.allocation
        target = allocation.inputs.get(index) if allocation else None
        if allocation is None or target is None:
            self._set_variable(index, value)
            return
        if type(value) is not np.ndarray or value.shape != target.shape or value.dtype != target.dtype:
            value = self._checked(index, value, target.shape)
        target[...] = value
        allocation.unset.discard(index)

    def invoke(self, allocation: Allocation | None) -> None:
        if allocation is None:
            raise error_as(
                RuntimeError, "the model is not ready; call allocate_tensors() first, and after a resize"
            )
        if allocation.unset:
            raise error_as(
                RuntimeError, f"{self._describe(min(allocation.unset))} was never set; call set_tensor()"
            )
        try:
            allocation.results = allocation.run(allocation.arguments)
        except Error:
            with raised_as(RuntimeError):  # Entering this costs too much for every run.
                raise

    def call(self, values: Mapping[int, Any]) -> dict[int, Array]:
        """Resizes, allocates, sets and invokes as one step, which other threads cannot disturb."""
        inputs = {index: self._checked(index, values.get(index), None).copy() for index in self._shapes}
        shapes = {index: array.shape for index, array in inputs.items()}
        allocation = Allocation(*self._routed(tuple(shapes.values())), self._state, inputs, set())
        self._adopt(allocation)
        self._shapes = shapes
        self.invoke(allocation)
        return dict(zip(self._outputs, allocation.results, strict=True))

    def get(self, index: int) -> Array:
        """The tensor's own array, which the caller must copy or guard."""
        allocation = self.allocation
        if allocation and allocation.results and index in self._outputs:
            return allocation.results[self._outputs[index]]
        tensor = self.tensor(index)
        if tensor.is_constant and not tensor.is_variable:
            with raised_as(ValueError):
                return np.asarray(tensor.value)
        if allocation is None:
            raise error_as(ValueError, f"{self._describe(index)} has no data; call allocate_tensors() first")
        if index in allocation.inputs:
            return allocation.inputs[index]
        if index in self._outputs:
            return np.zeros(self._shape(index), tensor.info.dtype)
        if (name := state_name(self._index, index)) in allocation.engine.fresh_state:
            return self._variables(allocation)[name]
        raise error_as(
            ValueError,
            f"{self._describe(index)} is not kept; pass experimental_preserve_all_tensors=True to read it",
        )

    def expose(self, index: int) -> Array:
        """The tensor's own array, to be written through. An input then counts as set."""
        array = self.get(index)
        if self.allocation:
            self.allocation.unset.discard(index)
        return array

    def tensor(self, index: int) -> record.Tensor:
        count = len(self.record.tensors)
        if not isinstance(index, int | np.integer):
            raise error_as(
                TypeError, f"the tensor index is {index!r}; expected an int, such as details['index']"
            )
        if not 0 <= index < count:
            raise error_as(ValueError, f"the tensor index is {index}; expected 0 to {count - 1}")
        return self.record.tensors[index]

    def details(self, index: int) -> Details:
        return tensor_details(self.tensor(index), int(index), self._shape(index))

    def reset_variables(self) -> None:
        """As in LiteRT, this resets variable tensors, and leaves resource variables."""
        state = self._state
        names = {
            state_name(self._index, i) for i, tensor in enumerate(self.record.tensors) if tensor.is_variable
        }
        samples = [
            {name: array for name, array in sample.items() if name not in names} for sample in state.samples
        ]
        state.samples = samples if any(samples) else []

    def __getstate__(self) -> dict[str, Any]:
        arrays = (allocation := self.allocation) and (allocation.inputs, allocation.unset, allocation.results)
        return vars(self) | {"allocation": arrays, "_engine": None, "_previous": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if arrays := state["allocation"]:
            self.allocation = self._previous = Allocation(
                *self._routed(tuple(self._shapes.values())), self._state, *arrays
            )

    def _routed(self, shapes: tuple[Shape, ...]) -> tuple[Engine, Route]:
        with raised_as(RuntimeError):
            if self._engine is None:
                model, runtime, options, *_ = self._settings
                subgraphs = list(model.subgraphs)
                subgraphs[self._index] = replace(self.record, outputs=list(self._outputs))
                network = parsers.parse(replace(model, subgraphs=subgraphs), subgraph=self._index)
                self._engine = Engine(
                    optimize_owned(network, options), runtime.context(options), any_axis=True
                )
            return self._engine, self._engine.route(shapes)

    def _adopt(self, allocation: Allocation) -> None:
        previous = self._previous
        if previous and any(
            previous.inputs[i].shape != array.shape for i, array in allocation.inputs.items()
        ):
            self.reset_variables()
            if previous.route.batch != allocation.route.batch:
                self._state.reset()  # Each sample had variables of its own.
        self.allocation = self._previous = allocation

    def _variables(self, allocation: Allocation) -> dict[str, Array]:
        """The state, as arrays that may be written."""
        state = self._state
        if allocation.route.batch is not None:
            raise error_as(
                ValueError, "variable tensors cannot be reached while a batch runs sample by sample"
            )
        (tensors,) = allocation.engine.resumed(allocation.route, state)
        state.samples = [{name: array.copy() for name, array in tensors.items()}]
        return state.samples[0]

    def _set_variable(self, index: int, value: Any) -> None:
        if not self.tensor(index).is_variable and index not in self._shapes:
            raise error_as(
                ValueError, f"{self._describe(index)} is not an input; the inputs are {list(self._shapes)}"
            )
        target = self.get(index)
        target[...] = self._checked(index, value, target.shape)

    def _checked(self, index: int, value: Any, shape: Shape | None) -> Array:
        array: Array = np.asarray(value)
        with raised_as(RuntimeError):
            dtype = self.tensor(index).info.dtype
        if array.dtype != dtype:
            raise error_as(
                ValueError, f"cannot set {self._describe(index)} to {array.dtype} values; expected {dtype}"
            )
        if shape is not None and array.shape != shape:
            raise error_as(
                ValueError,
                f"cannot set {self._describe(index)} to shape {list(array.shape)}; expected {list(shape)}",
            )
        return array

    def _shape(self, index: int) -> Shape:
        if index in self._shapes:
            return self._shapes[index]
        declared, allocation = tuple(self.record.tensors[index].shape), self._previous
        if allocation is None:
            return declared
        if allocation.results and index in self._outputs:
            return tuple(allocation.results[self._outputs[index]].shape)
        if not allocation.infos:
            slots = allocation.route.plan.graph.source.tensor_slots()
            allocation.infos = {i: slot.info for i, slot in slots.items()} | dict(
                zip(self._outputs, allocation.engine.output_infos(allocation.route), strict=True)
            )
        info = allocation.infos.get(index)
        return info.shape if info and info.is_static else declared

    def _describe(self, index: int) -> str:
        return f"tensor {index} ({self.tensor(index).name!r})"
