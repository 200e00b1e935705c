"""Computes ahead of time whatever does not depend on the inputs' values."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference import evaluate
from armnn_py.errors import located
from armnn_py.graph import Layer, Network, Tensor
from armnn_py.ops import Deferred, Range, Rank, ShapeOf
from armnn_py.ops.boxes import PriorBox

MAX_FOLDED_GROWTH = 1 << 20
"""A result with this many more elements than its inputs is cheaper to compute than to keep."""

MAX_ADDED_ELEMENTS = 1 << 26
"""What one sweep may add to the constants in all. Past it, only results as small as shapes fold."""

_SMALL = 64
_SHAPE_READERS = (ShapeOf, Rank, PriorBox)


def remove_dead_layers(network: Network) -> None:
    """Removes layers that no output needs. Inputs stay, since callers still give them."""
    for layer in reversed(network.layers):
        if layer.is_unused:
            network.remove_if_unused(layer)


def fold_constants(network: Network, *, fixed_shapes: bool) -> None:
    """One sweep in running order, so that each folded shape is known to the layers after it."""
    added = 0
    for layer in network.layers:
        if not (layer.input_slots or isinstance(layer.op, Range)) or layer not in network:
            continue
        if not layer.is_static:
            layer = _resolve(network, layer)
            layer.infer()
        if fixed_shapes and isinstance(layer.op, _SHAPE_READERS) and layer.is_static:
            blanks = [Tensor(np.broadcast_to(0, info.shape), info) for info in layer.input_infos]
            _fold(network, layer, blanks)
        elif layer.op.is_pure and all(slot.source.value is not None for slot in layer.input_slots):
            size = sum(info.size for info in layer.output_infos)
            if size - sum(info.size for info in layer.input_infos) > MAX_FOLDED_GROWTH:
                continue
            freed = sum(slot.info.size for slot in layer.sources if slot.connection_count == 1)
            if (layer.is_static and size <= _SMALL) or added + size - freed <= MAX_ADDED_ELEMENTS:
                inputs = [Tensor(np.asarray(slot.value), slot.info) for slot in layer.sources]
                added += _fold(network, layer, inputs) - freed


def fold_shapes(network: Network) -> None:
    """Folds what follows from the inputs' shapes, in a network whose other constants are folded."""
    if any(isinstance(layer.op, _SHAPE_READERS) for layer in network.layers):
        fold_constants(network, fixed_shapes=True)


def _fold(network: Network, layer: Layer, inputs: list[Tensor]) -> int:
    """Gives the number of elements made, which for some operators only the data tells."""
    with located(layer):
        results = evaluate(layer.op, inputs, layer.output_infos)
    constants = []
    for value, slot in zip(results, layer.output_slots, strict=True):
        constant = network.add_constant(
            value, slot.info.quantization, f"Constant:{slot.tensor_name or layer.name}"
        )
        constant.position = layer.position
        constant.output.take_identity(slot)
        constants.append(constant)
    network.bypass(layer, *(constant.output for constant in constants))
    for constant in constants:
        network.remove_if_unused(constant)
    return sum(value.size for value in results)


def _resolve(network: Network, layer: Layer) -> Layer:
    """Replaces a deferred operator whose parameters have become constant."""
    if not isinstance(layer.op, Deferred):
        return layer
    data_count = len(layer.input_slots) - len(layer.op.parameters)
    parameters = [
        Tensor(slot.value, slot.info) for slot in layer.sources[data_count:] if slot.value is not None
    ]
    if len(parameters) < len(layer.op.parameters):
        return layer
    with located(layer):
        op = layer.op.resolve(parameters)
    return network.replace(layer, op, layer.sources[:data_count])
