"""State and control flow.

A graph is a pure function. Whatever outlives a run enters through a `StateInput` and leaves through
the `StateOutput` of the same name.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np

from armnn_py.errors import located, require
from armnn_py.graph import UNKNOWN_SHAPE, Array, Input, Layer, Network, Op, Output, Shape, TensorInfo

_MEMO_SIZE = 64


class StateInput(Input):
    """A tensor that the last run of a stream left. A new stream has `initial`, or real zeros."""

    initial: Array | None = None

    def fresh(self) -> Array:
        if self.initial is not None:
            return self.initial
        return np.full(self.info.shape, self.info.zero_point, self.info.dtype)


class StateOutput(Output):
    """A tensor to keep for the next run of a stream."""


def is_state(layer: Layer) -> bool:
    return isinstance(layer.op, StateInput | StateOutput)


class ControlFlow(Op):
    """An operator whose attributes are networks. Their inputs take the shapes that they are given."""

    arity = (0, None)
    is_pure = False

    @property
    def subgraphs(self) -> dict[str, Network]:
        return self.attributes()

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        """Unlike other shape rules, it also takes unknown shapes."""
        # Without the memo, nested subgraphs would be walked exponentially often.
        outputs = self._inferred.get(inputs)
        if outputs is None:
            if len(self._inferred) >= _MEMO_SIZE:
                self._inferred.clear()
            outputs = self._inferred[inputs] = self._infer(inputs)
        return outputs

    @functools.cached_property
    def _inferred(self) -> dict[tuple[TensorInfo, ...], list[TensorInfo]]:
        return {}

    def _infer(self, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
        raise NotImplementedError

    def _call(self, role: str, arguments: Sequence[TensorInfo]) -> list[TensorInfo]:
        """What one of the subgraphs gives for these arguments."""
        network = self.subgraphs[role]
        with located(role):
            _check_types("takes", [layer.output.info for layer in network.inputs], arguments)
            return result_infos(with_shapes(network, [info.shape for info in arguments]))


class If(ControlFlow):
    """Runs one branch, chosen by the first input, on the other inputs."""

    then_branch: Network
    else_branch: Network

    arity = (1, None)

    @property
    def output_count(self) -> int:
        return len(self.then_branch.outputs)

    def _infer(self, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
        check_condition(inputs[0])
        first, second = (self._call(role, inputs[1:]) for role in self.subgraphs)
        with located("else_branch"):
            _check_types("gives", second, first)
        return [
            a if a.shape == b.shape else a.with_shape(UNKNOWN_SHAPE)
            for a, b in zip(first, second, strict=True)
        ]


class While(ControlFlow):
    """Replaces its inputs by `body`'s results for as long as `condition` holds for them."""

    condition: Network
    body: Network

    @property
    def output_count(self) -> int:
        return len(self.body.inputs)

    def _infer(self, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
        def turn(variables: Sequence[TensorInfo]) -> list[TensorInfo]:
            results = self._call("body", variables)
            with located("body"):
                _check_types("gives", results, variables)
            return results

        variables = loop_invariant(inputs, turn)
        verdicts = self._call("condition", variables)
        require(len(verdicts) == 1, f"the condition has {len(verdicts)} outputs; expected 1")
        check_condition(verdicts[0])
        return variables


def loop_invariant(
    first: Sequence[TensorInfo], turn: Callable[[Sequence[TensorInfo]], Sequence[TensorInfo]]
) -> list[TensorInfo]:
    """Infos that hold on every turn of a loop: shapes that a turn may change become unknown."""
    variables = list(first)
    # A change can take a turn to reach each next variable. Give up early, to stay linear.
    for _ in range(3):
        widened = [
            before if before.shape == after.shape else before.with_shape(UNKNOWN_SHAPE)
            for before, after in zip(variables, turn(variables), strict=True)
        ]
        if widened == variables:
            return variables
        variables = widened
    return [info.with_shape(UNKNOWN_SHAPE) for info in variables]


def with_shapes(network: Network, shapes: Sequence[Shape]) -> Network:
    """A copy of `network` with a shape for each input, in order."""
    return network.resized({layer.name: shape for layer, shape in zip(network.inputs, shapes, strict=True)})


def result_infos(network: Network) -> list[TensorInfo]:
    return [layer.input_infos[0] for layer in network.outputs]


def check_condition(info: TensorInfo) -> None:
    require(
        info.dtype == bool and (info.size == 1 or not info.is_static),
        f"the condition is {info}; expected one boolean",
    )


def _check_types(verb: str, found: Sequence[TensorInfo], expected: Sequence[TensorInfo]) -> None:
    found_types, expected_types = ([info.dtype.name for info in infos] for infos in (found, expected))
    require(found_types == expected_types, f"{verb} {found_types}; expected {expected_types}")
