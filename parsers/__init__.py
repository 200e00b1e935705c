"""TFLite readers, and the lowering from their model record to layers."""

from __future__ import annotations

from armnn_py.errors import InputError
from armnn_py.graph import Network
from armnn_py.parsers import record
from armnn_py.parsers.lowering import lower
from armnn_py.parsers.lowering.custom import implements
from armnn_py.parsers.lowering.node import Node, lowers
from armnn_py.parsers.reader import Source, in_file, read

__all__ = ["Node", "Source", "implements", "lowers", "parse", "read", "record"]


def parse(
    source: Source | record.Model, *, subgraph: int = 0, signature: str | None = None, stand_ins: bool = False
) -> Network:
    """The network of a .tflite or JSON model, given as a path, as bytes or as its record.

    A `signature` chooses its own subgraph, and gives its own names to the inputs and outputs.
    With `stand_ins`, unsupported operators become layers that can be inspected but not run.
    """
    if isinstance(model := source, record.Model):
        model.validate()
    else:
        model = read(model)
    with in_file(source):
        if signature is not None:
            entry = model.signature(signature)
            return lower(model, entry.subgraph, entry, stand_ins=stand_ins)
        if not 0 <= subgraph < len(model.subgraphs):
            raise InputError(f"subgraph {subgraph} does not exist; the model has {len(model.subgraphs)}")
        return lower(model, subgraph, None, stand_ins=stand_ins)
