"""The table of reference functions, and the one way to call them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from armnn_py.backends.interface import OperatorTable
from armnn_py.graph import Array, Op, Tensor, TensorInfo
from armnn_py.graph.layer import infer_outputs
from armnn_py.ops import Clamping, Deferred

defines = OperatorTable[Array | Sequence[Array]]()
"""Registers `function(op, output, *inputs)`, which gives the stored values of the outputs.

`output` is the first output's `TensorInfo` and `inputs` are `Tensor`s, which it must not change.
"""


def evaluate(op: Op, inputs: Sequence[Tensor], outputs: Sequence[TensorInfo]) -> list[Array]:
    """Computes `op`. Outputs of unknown shape are inferred, and checked, from these inputs."""
    if isinstance(op, Deferred):
        data_count = len(inputs) - len(op.parameters)
        op, inputs = op.resolve(inputs[data_count:]), inputs[:data_count]
    if not all(info.is_static for info in outputs):
        inputs = [Tensor(data, info.with_shape(data.shape)) for data, info in inputs]
        outputs = infer_outputs(op, [tensor.info for tensor in inputs], outputs)

    with np.errstate(all="ignore"):
        result = defines.find(op)(op, outputs[0], *inputs)
        if isinstance(op, Clamping) and op.activation:
            result = clamp(np.asarray(result), outputs[0], op.bounds)
        results = result if isinstance(result, list | tuple) else [result]
        return [np.asarray(array, info.dtype) for array, info in zip(results, outputs, strict=True)]


def stored_bounds(info: TensorInfo, bounds: tuple[float, float]) -> Array:
    """A real range as the two stored values that bound it."""
    return info.quantize(bounds) if info.is_float or info.is_quantized else info.round_steps(np.array(bounds))


def clamp(stored: Array, info: TensorInfo, bounds: tuple[float, float]) -> Array:
    low, high = stored_bounds(info, bounds)
    return np.asarray(np.clip(stored, low, high))
