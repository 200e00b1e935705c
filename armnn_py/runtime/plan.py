"""A compiled graph that any number of threads can run, and a cache of them by input shape."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from armnn_py.backends.interface import Program, Timing
from armnn_py.errors import MalformedModelError, UnsupportedError
from armnn_py.graph import Array, Layer, Network, OptimizedGraph, Shape
from armnn_py.ops.control import is_state

Shapes = tuple[Shape, ...]

MAX_CACHED_PLANS = 16
"""How many sets of input shapes, besides the declared one, a model keeps a plan for."""


def state_last(edges: Sequence[Layer]) -> list[Layer]:
    """The order in which a plan takes a graph's inputs and gives its outputs."""
    return sorted(edges, key=is_state)


class Plan:
    """Runs one graph. Each call borrows a session, so calls share weights but no working memory.

    It takes no lock, which a fork could leave held.
    """

    def __init__(self, graph: OptimizedGraph, program: Program) -> None:
        self.graph = graph
        self.program = program
        self._idle = [program.new_session()]

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        """`inputs` must already be checked against the graph's."""
        try:
            session = self._idle.pop()
        except IndexError:
            session = self.program.new_session()
        outputs = session.run(inputs, timings)
        # A session that was interrupted is not used again.
        self._idle.append(session)
        return outputs


def plan_cache(network: Network, build: Callable[[Network], Plan]) -> Callable[[Shapes], Plan | str]:
    """A function from input shapes to their plan, or to the reason that the network cannot take them."""
    names = [layer.name for layer in state_last(network.inputs)]

    @functools.lru_cache(MAX_CACHED_PLANS)
    def plan_for(shapes: Shapes) -> Plan | str:
        try:
            return build(network.resized(dict(zip(names, shapes, strict=True))))
        except (MalformedModelError, UnsupportedError) as error:
            return str(error)

    return plan_for
