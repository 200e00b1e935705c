"""Rewrites that fold a float scale and shift for each channel into the weights before them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from armnn_py import ops
from armnn_py.graph import Array, Layer, Network, OutputSlot
from armnn_py.graph.network import Source
from armnn_py.optimizer.matching import absorb, exclusive_producer


class Affine(NamedTuple):
    """source * scale + shift, with float64 constants that vary along the last axis only."""

    source: OutputSlot
    scale: Array
    shift: Array


def as_affine(layer: Layer) -> Affine | None:
    """Describes a float32 batch normalization, or arithmetic with a constant for each channel."""
    op, info = layer.op, layer.output.info
    if info.dtype != np.float32 or not info.rank:
        return None
    variables = [slot for slot in layer.sources if slot.value is None]
    if len(variables) != 1 or variables[0].info != info:
        return None
    (source,) = variables
    values = [_real(slot) for slot in layer.sources if slot.value is not None]
    if any(value.shape[-1:] not in ((), (value.size,)) for value in values):
        return None
    constants = [value.astype(np.float64).reshape(-1) for value in values]
    is_first = source is layer.sources[0]
    one, zero = np.ones(1), np.zeros(1)

    with np.errstate(all="ignore"):
        match op:
            case ops.BatchNormalization(epsilon=epsilon) if is_first:
                mean, variance, beta, gamma = constants
                scale = gamma / np.sqrt(variance + epsilon)
                return Affine(source, scale, beta - mean * scale)
            case ops.ElementwiseBinary(operation="Add"):
                return Affine(source, one, constants[0])
            case ops.ElementwiseBinary(operation="Sub"):
                return Affine(source, one, -constants[0]) if is_first else Affine(source, -one, constants[0])
            case ops.ElementwiseBinary(operation="Mul"):
                return Affine(source, constants[0], zero)
            case ops.ElementwiseBinary(operation="Div") if is_first:
                return Affine(source, 1 / constants[0], zero)
    return None


def fold_into_weights(graph: Network, layer: Layer, op: object) -> Layer | None:
    """(w . x + b) * k + c becomes (w * k) . x + (b * k + c)."""
    affine = as_affine(layer)
    if not affine or not (first := exclusive_producer(affine.source, ops.Weighted)) or first.op.activation:
        return None
    data, weights, *biases = first.layer.sources
    if weights.value is None or any(slot.value is None for slot in biases):
        return None
    bias = np.zeros(layer.output.info.shape[-1]) + sum(_real(slot).reshape(-1) for slot in biases)
    rescales = (affine.scale != 1).any()
    # Quantized weights would be rounded again, and shared ones stored again for each reader.
    if rescales and (weights.info.dtype != np.float32 or weights.connection_count > 1):
        return None

    with np.errstate(all="ignore"):
        bias = (bias * affine.scale + affine.shift).astype(np.float32)
        scale = affine.scale.reshape(-1, *[1] * (weights.info.rank - 1 - first.op.channel_axis))
        scaled = weights.value * scale.astype(np.float32) if rescales else weights.value
    if not (np.isfinite(bias).all() and np.isfinite(scaled).all()):
        return None
    inputs: list[Source] = [data, scaled if rescales else weights, bias]
    activation = op.activation if isinstance(op, ops.Clamping) else None
    return absorb(graph, first.layer, layer, first.op.but(activation=activation), inputs)


def _real(constant: OutputSlot) -> Array:
    return constant.info.dequantize(np.asarray(constant.value))
