"""Operators that only change how a constant is stored."""

from __future__ import annotations

from armnn_py.graph import Constant
from armnn_py.parsers.lowering.node import Node, lowers


@lowers("DENSIFY")
def densify(node: Node) -> None:
    """Sparse constants are dense once they are read."""
    node.emit(Constant(*node.constant(0)))
