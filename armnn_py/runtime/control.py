"""Programs that the runtime runs itself, because they call other plans."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar

from armnn_py import limits
from armnn_py.backends.interface import Program, Session, Timing
from armnn_py.errors import MalformedModelError, located
from armnn_py.graph import Array, Layer, TensorInfo
from armnn_py.ops.control import check_condition
from armnn_py.runtime.plan import Plan, Shapes

_turns: ContextVar[list[int]] = ContextVar("turns")
"""The turns taken so far by the outermost running loop and every loop inside it."""


class _Caller(Program, Session):
    """It keeps nothing between calls, so it is its own session."""

    def new_session(self) -> Session:
        return self


def _holds(verdict: Array, layer: Layer) -> bool:
    if verdict.size != 1:
        with located(layer):
            check_condition(TensorInfo(verdict.shape, verdict.dtype))
    return bool(verdict)


class Branch(_Caller):
    def __init__(self, layer: Layer, then_branch: Plan, else_branch: Plan) -> None:
        self._layer, self._then, self._else = layer, then_branch, else_branch

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        branch = self._then if _holds(inputs[0], self._layer) else self._else
        return [array.copy() for array in branch.run(inputs[1:], timings)]


class Loop(_Caller):
    def __init__(self, layer: Layer, condition: Plan, body: Plan) -> None:
        self._layer, self._condition, self._body = layer, condition, body

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        turns = _turns.get([0])
        token = _turns.set(turns)
        try:
            place, variables = str(self._layer), inputs
            while _holds(self._condition.run(variables, timings)[0], self._layer):
                turns[0] += 1
                limits.check("loop_turns", turns[0], place)
                variables = self._body.run(variables, timings)
        finally:
            _turns.reset(token)
        return [array.copy() for array in variables]


class LateShaped(_Caller):
    """Layers that are planned for the shapes that reach them, which data decides."""

    def __init__(self, plan_for: Callable[[Shapes], Plan | str]) -> None:
        self._plan_for = plan_for

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        plan = self._plan_for(tuple(array.shape for array in inputs))
        if isinstance(plan, str):
            raise MalformedModelError(plan)
        return plan.run(inputs, timings)
