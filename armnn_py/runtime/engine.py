"""Runs a graph on positional arrays of any shape: finds the plan, carries state, splits batches."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.backends.interface import LoadContext, Timing
from armnn_py.errors import InputError
from armnn_py.graph import UNKNOWN_SHAPE, Array, Input, OptimizedGraph, Shape, TensorInfo
from armnn_py.ops.control import StateInput, is_state
from armnn_py.runtime.compiler import compile_graph, compile_network
from armnn_py.runtime.plan import Plan, Shapes, plan_cache, state_last
from armnn_py.runtime.state import State
from armnn_py.runtime.tracing import Probe


class Route(NamedTuple):
    """How inputs of some shapes are run."""

    plan: Plan
    """The plan for all of them at once, or for one sample."""
    batch: int | None = None
    """The number of samples, where they are run one by one."""


class Engine:
    """What `Model` and `Interpreter` share. Its callers check types and names."""

    def __init__(self, graph: OptimizedGraph, context: LoadContext) -> None:
        self.context = context
        self.plan = compile_graph(graph, self.context)
        """The plan for the declared shapes."""
        self.inputs = {x.name: x.op for x in graph.inputs if isinstance(x.op, Input) and not is_state(x)}
        self.outputs = {y.name: y.input_infos[0] for y in graph.outputs if not is_state(y)}
        self.fresh_state = {x.name: x.op.fresh() for x in graph.inputs if isinstance(x.op, StateInput)}
        self._kept = [layer.name for layer in graph.outputs if is_state(layer)]
        self.is_stateful = bool(self.fresh_state or self._kept)
        self._declared = tuple(layer.output.info.shape for layer in state_last(graph.inputs))
        self.probe = functools.lru_cache(2)(functools.partial(Probe, context=context))
        self._plan_for = plan_cache(graph.source, functools.partial(compile_network, context=self.context))

    def route(self, shapes: Shapes, *, any_axis: bool = False) -> Route:
        """Only free axes, and a batch of 1, may differ from the declared shapes, unless `any_axis`."""
        state_shapes = self._declared[len(shapes) :]
        whole = self._find(shapes, state_shapes, any_axis)
        if isinstance(whole, Plan):
            return Route(whole)
        batches = {
            shape[:1] for shape, op in zip(shapes, self.inputs.values(), strict=True) if _is_batched(op)
        }
        if len(batches) == 1 and (batch := batches.pop()) not in ((), (1,)):
            samples = tuple(
                (1, *shape[1:]) if _is_batched(op) else shape
                for shape, op in zip(shapes, self.inputs.values(), strict=True)
            )
            if isinstance(sample := self._find(samples, state_shapes, any_axis), Plan):
                return Route(sample, *batch)
        raise InputError(whole)

    def output_infos(self, route: Route) -> list[TensorInfo]:
        infos = [layer.input_infos[0] for layer in route.plan.graph.outputs if not is_state(layer)]
        if route.batch is None:
            return infos
        return [x.with_shape(_batched(x.shape, route.batch)) if x.is_static else x for x in infos]

    def run(
        self,
        route: Route,
        arrays: Sequence[Array],
        state: State | None = None,
        timings: list[Timing] | None = None,
    ) -> list[Array]:
        """`state` is advanced only if the whole run succeeds."""
        if route.batch is None and not self.is_stateful:
            return route.plan.run(arrays, timings)
        if route.batch == 0:
            return [np.empty(x.shape if x.is_static else 0, x.dtype) for x in self.output_infos(route)]
        count = len(self.outputs)
        before = self.resumed(route, state)
        rows = [plan.run(inputs, timings) for plan, inputs in self.samples(route, arrays, before)]
        outputs = joined(route, list(self.outputs), [row[:count] for row in rows])
        if state is not None and self.is_stateful:
            state.samples = [
                tensors | dict(zip(self._kept, row[count:], strict=True))
                for tensors, row in zip(before, rows, strict=True)
            ]
        return outputs

    def resumed(self, route: Route, state: State | None) -> list[dict[str, Array]]:
        """Each sample's state before a run."""
        count = 1 if route.batch is None else route.batch
        if state is None or not state.samples or not self.is_stateful:
            return [self.fresh_state] * count
        if len(state.samples) != count:
            raise InputError(
                f"the state is of {len(state.samples)} streams; expected {count}, one per sample"
            )
        return [self.fresh_state | tensors for tensors in state.samples]

    def samples(
        self, route: Route, arrays: Sequence[Array], states: list[dict[str, Array]]
    ) -> Iterator[tuple[Plan, list[Array]]]:
        """Each plan to run, with its inputs."""
        for index, tensors in enumerate(states):
            inputs = [
                array[index : index + 1] if route.batch and _is_batched(op) else array
                for array, op in zip(arrays, self.inputs.values(), strict=True)
            ]
            inputs += [tensors[name] for name in self.fresh_state]
            yield self._plan_with_state(route.plan, inputs, tensors), inputs

    def _plan_with_state(self, plan: Plan, inputs: Sequence[Array], tensors: dict[str, Array]) -> Plan:
        """A variable may have been given a new shape, and a state may come from another model."""
        resized = False
        for name, fresh in self.fresh_state.items():
            if tensors[name].dtype != fresh.dtype:
                raise InputError(f"state {name!r} is {tensors[name].dtype}; expected {fresh.dtype}")
            resized |= tensors[name].shape != fresh.shape
        found = self._plan_for(tuple(array.shape for array in inputs)) if resized else plan
        if isinstance(found, str):
            raise InputError(f"the state does not fit the model: {found}")
        return found

    def _find(self, shapes: Shapes, state_shapes: Shapes, any_axis: bool) -> Plan | str:
        if shapes + state_shapes == self._declared:
            return self.plan
        for shape, (name, op) in zip(shapes, self.inputs.items(), strict=True):
            if not (any_axis or _fits(shape, op)):
                return _misfit(name, shape, op)
        found = self._plan_for(shapes + state_shapes)
        if isinstance(found, str):
            return f"the model cannot take inputs of shape {', '.join(str(list(s)) for s in shapes)}: {found}"
        return found


def joined(route: Route, names: Sequence[str], rows: list[list[Array]]) -> list[Array]:
    """The samples' results as a batch: along their first axis if that is 1, else along a new one."""
    if route.batch is None:
        return rows[0]
    results = []
    for name, parts in zip(names, zip(*rows, strict=True), strict=True):
        if len(shapes := {part.shape for part in parts}) > 1:
            raise InputError(f"{name!r} has shapes {sorted(shapes)} in one batch; run its samples one by one")
        results.append(np.stack(parts).reshape(_batched(parts[0].shape, route.batch)))
    return results


def _batched(shape: Shape, batch: int) -> Shape:
    return (batch, *shape[1:]) if shape[:1] == (1,) else (batch, *shape)


def _is_batched(op: Input) -> bool:
    return op.info.shape[:1] == (1,)


def _fits(shape: Shape, op: Input) -> bool:
    declared = op.info.shape
    return declared == UNKNOWN_SHAPE or (
        len(shape) == len(declared)
        and all(size == declared[axis] or axis in op.free_axes for axis, size in enumerate(shape))
    )


def _misfit(name: str, shape: Shape, op: Input) -> str:
    expected = ", ".join(
        "any" if axis in op.free_axes else str(size) for axis, size in enumerate(op.info.shape)
    )
    advice = " (array[None] adds the batch axis)" if _fits((1, *shape), op) else ""
    return f"input {name!r} has shape {list(shape)}; expected [{expected}]{advice}"
