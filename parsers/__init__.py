"""TFLite readers, and the lowering from their model record to layers."""

from __future__ import annotations

from armnn_py.errors import InputError
from armnn_py.graph import Network
from armnn_py.parsers import record
from armnn_py.parsers.lowering import lower
from armnn_py.parsers.lowering.node import Node, lowers
from armnn_py.parsers.reader import Source, in_file, read

__all__ = ["Node", "Source", "lowers", "parse", "read", "record"]


def parse(source: Source | record.Model, *, subgraph: int = 0, stand_ins: bool = False) -> Network:
    """The network of a .tflite or JSON model, given as a path, as bytes or as its record.

    With `stand_ins`, unsupported operators become layers that can be inspected but not run.
    """
    if isinstance(model := source, record.Model):
        model.validate()
    else:
        model = read(model)
    with in_file(source):
        if not 0 <= subgraph < len(model.subgraphs):
            raise InputError(f"subgraph {subgraph} does not exist; the model has {len(model.subgraphs)}")
        return lower(model, subgraph, stand_ins=stand_ins)
