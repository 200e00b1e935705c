"""Runs a graph on positional arrays of any shape: finds the plan, carries state, splits batches."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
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

    def __init__(self, graph: OptimizedGraph, context: LoadContext, *, any_axis: bool = False) -> None:
        """Only free axes, and a batch of 1, may differ from the declared shapes, unless `any_axis`."""
        self.context = context
        self.plan = compile_graph(graph, self.context)
        """The plan for the declared shapes."""
        self.inputs = {x.name: x.op for x in graph.inputs if isinstance(x.op, Input) and not is_state(x)}
        self.outputs = {y.name: y.input_infos[0] for y in graph.outputs if not is_state(y)}
        self.fresh_state = {x.name: x.op.fresh() for x in graph.inputs if isinstance(x.op, StateInput)}
        self._kept = [layer.name for layer in graph.outputs if is_state(layer)]
        self.is_stateful = bool(self.fresh_state or self._kept)
        self._declared = tuple(layer.output.info.shape for layer in state_last(graph.inputs))
        self._any_axis = any_axis
        self._recent = self._declared[: len(self.inputs)], Route(self.plan)
        afresh = functools.partial(_run_afresh, self.plan, self.fresh_state.values(), len(self.outputs))
        self.run_declared = afresh if self.is_stateful else self.plan.run
        """Runs inputs of the declared shapes from fresh state, by the fewest calls."""
        self.probe = functools.lru_cache(2)(functools.partial(Probe, context=context))
        self._plan_for = plan_cache(graph.source, functools.partial(compile_network, context=self.context))

    def route(self, shapes: Shapes) -> Route:
        recent = self._recent
        if shapes != recent[0]:
            recent = self._recent = shapes, self._new_route(shapes)
        return recent[1]

    def output_infos(self, route: Route) -> list[TensorInfo]:
        infos = [layer.input_infos[0] for layer in route.plan.graph.outputs if not is_state(layer)]
        if route.batch is None:
            return infos
        return [x.with_shape(_batched(x.shape, route.batch)) if x.is_static else x for x in infos]

    def runner(self, route: Route, state: State) -> Callable[[Sequence[Array]], list[Array]]:
        """`run` on one route, by the fewest calls."""
        if route.batch is None and not self.is_stateful:
            return route.plan.run
        return functools.partial(self.run, route, state=state)

    def run(
        self,
        route: Route,
        arrays: Sequence[Array],
        state: State | None = None,
        timings: list[Timing] | None = None,
    ) -> list[Array]:
        """`state` is advanced only if the whole run succeeds."""
        plan, batch = route
        if batch is None and not self.is_stateful:
            return plan.run(arrays, timings)
        count = len(self.outputs)
        if batch == 0:
            return [np.empty(x.shape if x.is_static else 0, x.dtype) for x in self.output_infos(route)]
        if state is None or not self.is_stateful:
            fresh = self.fresh_state.values()
            if batch is None:
                return _run_afresh(plan, fresh, count, arrays, timings)
            samples = self._samples(arrays, range(batch))
            return joined(route, self.outputs, [_run_afresh(plan, fresh, count, x, timings) for x in samples])

        rows, states = [], self.resumed(route, state)
        for index, tensors in enumerate(states):
            plan, inputs = self.sample(route, arrays, index, tensors)
            results = plan.run(inputs, timings)
            rows.append(results[:count])
            tensors.update(zip(self._kept, results[count:]))  # noqa: B905 (the check would cost time)
        outputs = joined(route, self.outputs, rows)
        state.samples = states
        return outputs

    def resumed(self, route: Route, state: State | None) -> list[dict[str, Array]]:
        """Each sample's state before a run, in a dict of its own."""
        count = 1 if route.batch is None else route.batch
        if state is None or not state.samples or not self.is_stateful:
            return [self.fresh_state.copy() for _ in range(count)]
        if len(state.samples) != count:
            raise InputError(
                f"the state is of {len(state.samples)} streams; expected {count}, one per sample"
            )
        return [self.fresh_state | tensors for tensors in state.samples]

    def sample(
        self, route: Route, arrays: Sequence[Array], index: int, tensors: dict[str, Array]
    ) -> tuple[Plan, list[Array]]:
        """The plan to run for one sample in this state, and its inputs."""
        inputs, resized = list(next(self._samples(arrays, [index])) if route.batch else arrays), False
        # A variable may have been given a new shape, and a state may come from another model.
        for name, fresh in self.fresh_state.items():
            inputs.append(tensor := tensors[name])
            if tensor.dtype != fresh.dtype:
                raise InputError(f"state {name!r} is {tensor.dtype}; expected {fresh.dtype}")
            resized |= tensor.shape != fresh.shape
        plan = self._plan_for(tuple(array.shape for array in inputs)) if resized else route.plan
        if isinstance(plan, str):
            raise InputError(f"the state does not fit the model: {plan}")
        return plan, inputs

    def _samples(self, arrays: Sequence[Array], indices: Sequence[int]) -> Iterator[Sequence[Array]]:
        """The inputs of these samples of a batch."""
        pairs = zip(arrays, self.inputs.values(), strict=True)
        columns = (
            [x[i : i + 1] for i in indices] if _is_batched(op) else [x] * len(indices) for x, op in pairs
        )
        return zip(*columns, strict=True)

    def _new_route(self, shapes: Shapes) -> Route:
        whole = self._find(shapes)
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
            if isinstance(sample := self._find(samples), Plan):
                return Route(sample, *batch)
        raise InputError(whole)

    def _find(self, shapes: Shapes) -> Plan | str:
        state_shapes = self._declared[len(shapes) :]
        if shapes + state_shapes == self._declared:
            return self.plan
        for shape, (name, op) in zip(shapes, self.inputs.items(), strict=True):
            if not (self._any_axis or _fits(shape, op)):
                return _misfit(name, shape, op)
        found = self._plan_for(shapes + state_shapes)
        if isinstance(found, str):
            return f"the model cannot take inputs of shape {', '.join(str(list(s)) for s in shapes)}: {found}"
        return found


def _run_afresh(
    plan: Plan,
    state: Iterable[Array],
    count: int,
    arrays: Sequence[Array],
    timings: list[Timing] | None = None,
) -> list[Array]:
    return plan.run([*arrays, *state], timings)[:count]


def joined(route: Route, names: Iterable[str], rows: list[list[Array]]) -> list[Array]:
    """The samples' results as a batch: along their first axis if that is 1, else along a new one."""
    if route.batch is None:
        return rows[0]
    results = []
    for name, parts in zip(names, zip(*rows, strict=True), strict=True):
        if len(shapes := {part.shape for part in parts}) > 1:
            raise InputError(f"{name!r} has shapes {sorted(shapes)} in one batch; run its samples one by one")
        results.append(np.array(parts).reshape(_batched(parts[0].shape, route.batch)))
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
