"""The arithmetic that a layer stands for."""

from __future__ import annotations

import math

from armnn_py import ops
from armnn_py.graph import Layer
from armnn_py.ops.recurrent import Recurrent


def _is_resolved(layer: Layer) -> bool:
    """Whether it is connected, and all its shapes are known."""
    slots = [*(slot.connection for slot in layer.input_slots), *layer.output_slots]
    return all(slot and slot.declared and slot.declared.is_static for slot in slots)


def multiply_adds(layer: Layer) -> int:
    """The products that the layer's definition sums, padding included; 0 if it has no weights.

    A kernel may need fewer, as Winograd's does.
    """
    if not _is_resolved(layer):
        return 0
    op, inputs = layer.op, layer.input_infos
    if isinstance(op, ops.TransposeConvolution2d):
        return inputs[0].size * inputs[1].size // inputs[1].shape[3]
    if isinstance(op, ops.Weighted):
        return layer.output.info.size * inputs[1].size // inputs[1].shape[op.channel_axis]
    if isinstance(op, ops.BatchMatMul):
        return layer.output.info.size * inputs[0].shape[-2 if op.transpose_x else -1]
    if isinstance(op, Recurrent):
        matrices = (info for role, info in op.named(inputs).items() if "weights" in role and info.rank == 2)
        return math.prod(inputs[0].shape[:-1]) * sum(info.size for info in matrices)
    return 0
