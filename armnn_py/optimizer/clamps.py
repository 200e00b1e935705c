"""Rewrites of layers that only clamp: ReLu, BoundedReLu, and maximum or minimum with a scalar."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from armnn_py import ops
from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.optimizer.matching import absorb, exclusive_producer, skip

Bounds = tuple[float, float]


class Clamp(NamedTuple):
    source: OutputSlot
    bounds: Bounds


def as_clamp(layer: Layer) -> Clamp | None:
    """What a layer clamps, if it does nothing else. Wide integers are left out: bounds are floats."""
    op, info = layer.op, layer.output.info
    if not (info.is_float or (info.scale and info.dtype.itemsize <= 2)):
        return None
    clamp = None
    if isinstance(op, ops.Activation) and op.bounds:
        clamp = Clamp(layer.sources[0], op.bounds)
    elif isinstance(op, ops.ElementwiseBinary) and op.operation in ("Maximum", "Minimum"):
        source, limit = sorted(layer.sources, key=lambda slot: slot.value is not None)
        if limit.value is not None and limit.value.size == 1 and np.isfinite(limit.value).all():
            value = limit.info.dequantize(limit.value).item()
            bounds = (value, math.inf) if op.operation == "Maximum" else (-math.inf, value)
            clamp = Clamp(source, _composed(bounds, op.bounds))
    return clamp if clamp and clamp.source.info == info else None


def fold_clamp(graph: Network, layer: Layer, _: object) -> Layer | None:
    """clamp(f(x)) becomes f(x) with bounds."""
    clamp = as_clamp(layer)
    if not clamp or not (first := exclusive_producer(clamp.source, ops.Clamping)) or as_clamp(first.layer):
        return None
    bounds = _composed(first.op.bounds, clamp.bounds)
    return absorb(graph, first.layer, layer, first.op.but(activation=_activation(bounds)))


def merge_clamps(graph: Network, layer: Layer, _: object) -> Layer | None:
    """clamp(clamp(x)), such as minimum(maximum(x, a), b), becomes one activation."""
    second = as_clamp(layer)
    if not second or second.source.connection_count > 1 or not (first := as_clamp(second.source.layer)):
        return None
    activation = _activation(_composed(first.bounds, second.bounds))
    return graph.replace(layer, activation, [first.source], absorbed=[second.source.layer])


def remove_idle_clamp(graph: Network, layer: Layer, _: object) -> Layer | None:
    """A clamp goes if its input cannot leave its bounds."""
    if not (clamp := as_clamp(layer)):
        return None
    reach, info = known_bounds(clamp.source), clamp.source.info
    if not np.array_equal(info.quantize(reach), info.quantize(_composed(reach, clamp.bounds))):
        return None
    return skip(graph, layer, clamp.source)


def known_bounds(slot: OutputSlot) -> Bounds:
    """A real range that a tensor's values stay in, up to their rounding."""
    op = slot.layer.op
    bounds = op.bounds if isinstance(op, ops.Activation | ops.Clamping) else None
    return bounds or (-math.inf, math.inf)


def _composed(first: Bounds, second: Bounds) -> Bounds:
    low, high = (min(max(bound, second[0]), second[1]) for bound in first)
    return low, high


def _activation(bounds: Bounds) -> ops.Activation:
    return ops.Activation("ReLu") if bounds == (0, math.inf) else ops.Activation("BoundedReLu", *bounds)
