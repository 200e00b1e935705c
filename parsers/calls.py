"""Checks the calls between subgraphs before any is lowered, so that a runaway model is refused at once."""

from __future__ import annotations

from typing import NamedTuple

from armnn_py import limits
from armnn_py.errors import MalformedModelError
from armnn_py.parsers import record

CALLEES = {
    "IF": ("then_subgraph_index", "else_subgraph_index"),
    "WHILE": ("cond_subgraph_index", "body_subgraph_index"),
    "CALL_ONCE": ("init_subgraph_index",),
    "STABLEHLO_COMPOSITE": ("decomposition_subgraph_index",),
}
"""For each operator that calls subgraphs, the options that name them."""


class _Extent(NamedTuple):
    """A subgraph's size, with each call replaced by what it calls."""

    operators: int
    nesting: int


def check_calls(model: record.Model, entry: int) -> None:
    """The subgraphs that `entry` reaches must exist, must not recurse, and must be within the limits."""
    total = _measure(model, entry, (), {})
    limits.check("nesting", total.nesting, "the model")
    limits.check("layers", total.operators, "the model")


def _measure(
    model: record.Model, index: int, callers: tuple[int, ...], extents: dict[int, _Extent]
) -> _Extent:
    if not 0 <= index < len(model.subgraphs):
        raise MalformedModelError(
            f"subgraph {callers[-1]} calls subgraph {index}; the model has {len(model.subgraphs)}"
        )
    if index in callers:
        raise MalformedModelError(f"subgraph {index} calls itself, through {[*callers, index]}")
    limits.check("nesting", len(callers), f"subgraph {index}")
    if index not in extents:
        operators = model.subgraphs[index].operators
        inner = [
            _measure(model, operator.options.get(key, 0), (*callers, index), extents)
            for operator in operators
            if not operator.is_custom
            for key in CALLEES.get(operator.name, ())
        ]
        extents[index] = _Extent(
            len(operators) + sum(extent.operators for extent in inner),
            max((extent.nesting + 1 for extent in inner), default=0),
        )
    return extents[index]
