"""Reductions, arg-min and arg-max, and softmax."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from armnn_py import ops
from armnn_py.backends.interface import decline_unless
from armnn_py.backends.opencl import variants
from armnn_py.backends.opencl.epilogue import Epilogue
from armnn_py.backends.opencl.expressions import c_type, dense_strides, literal, offset
from armnn_py.backends.opencl.launch import Argument, Launch, Macros, Upload, launches
from armnn_py.backends.reference.reduction import rescale, softmax_table
from armnn_py.graph import Layer, TensorInfo
from armnn_py.ops.checks import normalized_axis

_FOLDS = {
    "Sum": ("SUM", "0"),
    "Mean": ("SUM", "0"),
    "Prod": ("PRODUCT", "1"),
    "Max": ("greatest", "-INFINITY"),
    "Min": ("least", "INFINITY"),
}
"""How each reduction combines two values, and the value that changes nothing."""


def sum_type(info: TensorInfo, terms: int) -> str:
    """A type to add up `terms` values in, exactly if they are integers."""
    return "float" if info.is_float else "int" if terms << 8 * info.dtype.itemsize < 2**31 else "long"


@launches(ops.Reduce)
def reduce(op: ops.Reduce, layer: Layer) -> list[Launch]:
    (data,) = layer.input_infos
    decline_unless(
        op.operation in _FOLDS and (data.is_float or (data.is_quantized and op.operation != "Prod")),
        f"it does not implement {op.operation} for {data.data_type}",
    )
    return [fold(layer, op.operation, op.reduced_axes(data.rank))]


def fold(
    layer: Layer, operation: str, axes: Sequence[int], bounds: tuple[float, float] = (-math.inf, math.inf)
) -> Launch:
    (data,), output = layer.input_infos, layer.output.info
    strides, terms = dense_strides(data.shape), data.size // output.size
    kept = [axis for axis in range(data.rank) if axis not in axes]
    picks = operation in ("Max", "Min")
    geometry: Macros = {
        "X_TYPE": c_type(data),
        "SUM_TYPE": "float" if picks else sum_type(data, terms),
        "COMBINE": _FOLDS[operation][0],
        "IDENTITY": _FOLDS[operation][1],
        "COUNT": output.size,
        "TERMS": terms,
        "START(i)": offset((data.shape[axis] for axis in kept), (strides[axis] for axis in kept)),
        "TERM(i)": offset((data.shape[axis] for axis in axes), (strides[axis] for axis in axes)),
        "TERMS_ARE_ADJACENT": data.rank - 1 in axes,
    }
    if picks:
        epilogue = Epilogue().recode(data, output)
    else:
        divisor = np.float32(terms if operation == "Mean" else 1)
        epilogue = Epilogue().scale(rescale(data, output) / divisor).round(output)
    epilogue.clamp(output, bounds)
    ways = variants.shared(output.size, terms)
    constants = {"X_ZERO": 0 if picks else data.zero_point}
    return Launch("reduce", layer.output, layer.sources, geometry, ways, epilogue, constants)


@launches(ops.ArgMinMax)
def arg_min_max(op: ops.ArgMinMax, layer: Layer) -> list[Launch]:
    (data,), count = layer.input_infos, layer.output.info.size
    axis = normalized_axis(op.axis, data.rank)
    geometry: Macros = {
        "X_TYPE": c_type(data),
        "INDEX_TYPE": "int" if op.dtype == "int32" else "long",
        "IS_MAX": op.function == "Max",
        "COUNT": count,
        "TERMS": data.shape[axis],
        "STEP": dense_strides(data.shape)[axis],
    }
    return [Launch("arg_best", layer.output, layer.sources, geometry, variants.flat(count))]


@launches(ops.Softmax)
def softmax(op: ops.Softmax, layer: Layer) -> list[Launch]:
    (data,) = layer.input_infos
    terms, rows = data.shape[-1], math.prod(data.shape[:-1])
    geometry: Macros = {"X_TYPE": c_type(data), "QUANTIZED": data.is_quantized, "COUNT": rows, "TERMS": terms}
    inputs: list[Argument] = [*layer.sources]
    if data.is_quantized:
        inputs.append(Upload(lambda: softmax_table(op, data), (op, data.dtype, data.scale)))
    epilogue = Epilogue().quantize(layer.output.info)
    ways = variants.shared(rows, terms)
    return [Launch("softmax", layer.output, inputs, geometry, ways, epilogue, {"BETA": literal(op.beta)})]
