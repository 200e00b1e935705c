"""Lets users implement a custom operator as a function on arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from armnn_py.errors import require
from armnn_py.ops.custom import PythonOperator
from armnn_py.parsers.lowering.node import Node, lowers

_F = TypeVar("_F", bound=Callable[..., Any])


def implements(name: str) -> Callable[[_F], _F]:
    """Registers `function(options, *inputs)` as the custom operator `name`.

    It gets the FlexBuffer options and real-valued arrays, and returns one array or a tuple of them.
    """

    def register(function: _F) -> _F:
        @lowers(name, custom=True)
        def lower(node: Node) -> None:
            require(node.output_count, "has no outputs")
            inputs = node.inputs()
            shapes = tuple(slot.info.shape for slot in inputs)
            node.emit(PythonOperator(function, node.options, shapes, infos=tuple(node.output_infos)), inputs)

        return function

    return register
