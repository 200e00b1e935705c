"""Computes ahead of time whatever does not depend on the inputs' values."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference import evaluate
from armnn_py.errors import located
from armnn_py.graph import Array, Layer, Network, Tensor
from armnn_py.ops import Deferred, ShapeOf

MAX_FOLDED_GROWTH = 1 << 20
"""A result with this many more elements than its inputs is cheaper to compute than to keep."""


def remove_dead_layers(network: Network) -> None:
    """Removes layers that no output needs. Inputs stay, since callers still give them."""
    for layer in reversed(network.layers):
        network.remove_if_unused(layer)


def fold_constants(network: Network, *, fixed_shapes: bool) -> None:
    """One sweep in running order, so that each folded shape is known to the layers after it."""
    for layer in network.layers:
        if layer not in network:
            continue
        if not layer.is_static:
            layer = _resolve(network, layer)
            layer.infer()
        if (results := _constant_results(layer, fixed_shapes)) is not None:
            constants = [
                network.add_constant(
                    value, slot.info.quantization, f"Constant:{slot.tensor_name or layer.name}"
                )
                for value, slot in zip(results, layer.output_slots, strict=True)
            ]
            for constant in constants:
                constant.position = layer.position
            network.bypass(layer, *(constant.output for constant in constants))
            for constant in constants:
                network.remove_if_unused(constant)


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


def _constant_results(layer: Layer, fixed_shapes: bool) -> list[Array] | None:
    if not layer.op.is_pure or layer.output.value is not None:
        return None
    if isinstance(layer.op, ShapeOf) and fixed_shapes and layer.is_static:
        return [np.array(layer.input_infos[0].shape, layer.op.dtype)]
    inputs = [Tensor(slot.value, slot.info) for slot in layer.sources if slot.value is not None]
    if len(inputs) < len(layer.input_slots):
        return None
    if sum(info.size for info in layer.output_infos) - sum(x.info.size for x in inputs) > MAX_FOLDED_GROWTH:
        return None
    with located(layer):
        return evaluate(layer.op, inputs, layer.output_infos)
