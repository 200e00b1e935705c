"""Softmax, and the other layers that rescale by statistics along the last axis."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import (
    Assembler,
    Rows,
    Step,
    Value,
    computed,
    one_to_one,
    require_real,
    temporary,
    workloads,
)
from armnn_py.backends.cpu.workloads.copying import transposed
from armnn_py.backends.cpu.workloads.elementwise import (
    encoded_as,
    scalar,
)
from armnn_py.backends.cpu.workloads.image import pool
from armnn_py.backends.cpu.workloads.reduction import along_axis
from armnn_py.backends.interface import decline_unless
from armnn_py.backends.reference.reduction import softmax_table
from armnn_py.graph import TensorInfo
from armnn_py.ops.window import Window


def _powers(op: ops.Softmax, x: Value) -> Value:
    key = "softmax", op.beta, x.info.scale, x.itemsize
    return computed((1 << 8 * x.itemsize,), np.int32, lambda: softmax_table(op, x.info), key)


@workloads(ops.Softmax)
def softmax(a: Assembler, op: ops.Softmax, output: Value, x: Value) -> None:
    require_real(output, x)
    parameters = {"result": a.result(output.info)}
    if x.info.is_float:
        parameters["input"] = a.encoding(x.info) | {"scale": op.beta}
    extra = [] if x.info.is_float else [Rows(_powers(op, x).buffer)]
    along_axis(a, "softmax", parameters, output, x, len(x.shape) - 1, 1.5, *extra)


def _normalize_bytes(a: Assembler, operation: int, output: Value, x: Value, extra: Value) -> None:
    require_real(output, x)
    length = x.shape[-1]
    rows = x.info.size // length
    parameters = {
        "operation": operation,
        "length": length,
        "input": a.encoding(x.info),
        "result": a.result(output.info),
    }
    operands = [output.rows(rows), x.rows(rows), Rows(extra.buffer)]
    a.add(
        Step("normalize_bytes", "ann_reduction", parameters, operands, rows, cycles=x.info.size + 50 * rows)
    )


@workloads(ops.LogSoftmax)
def log_softmax(a: Assembler, op: ops.LogSoftmax, output: Value, x: Value) -> None:
    if x.itemsize == 1:
        _normalize_bytes(a, lib.ANN_LOG, output, x, _powers(ops.Softmax(), x))
        return
    decline_unless(x.info.dtype == np.float32, f"it has no kernel for {x.info.data_type}")
    parameters = {"operation": lib.ANN_LOG, "result": a.result(output.info)}
    along_axis(a, "softmax", parameters, output, x, len(x.shape) - 1, 1.5)


@workloads(ops.L2Normalization)
def l2_normalization(a: Assembler, op: ops.L2Normalization, output: Value, x: Value) -> None:
    if x.itemsize == 1:
        _normalize_bytes(a, lib.ANN_SQRT, output, x, scalar(op.epsilon))
        return
    decline_unless(x.info.is_float and output.info.is_float, f"it has no kernel for {x.info.data_type}")
    total = a.apply(ops.Reduce("Sum", (-1,), keep_dims=True), a.apply(ops.ElementwiseUnary("Square"), x))
    length = a.apply(ops.ElementwiseUnary("Sqrt"), total)
    divisor = _arithmetic(a, "Maximum", length, scalar(op.epsilon))
    a.apply(ops.ElementwiseBinary("Div"), x, divisor, into=output)


@workloads(ops.BatchNormalization)
def batch_normalization(a: Assembler, op: ops.BatchNormalization, output: Value, *inputs: Value) -> None:
    x, mean, variance, beta, gamma = (encoded_as(a, value, TensorInfo(())) for value in inputs)
    deviation = a.apply(ops.ElementwiseUnary("Sqrt"), _arithmetic(a, "Add", variance, scalar(op.epsilon)))
    scaled = _arithmetic(a, "Mul", _arithmetic(a, "Sub", x, mean), _arithmetic(a, "Div", gamma, deviation))
    a.apply(ops.Quantize(output.info.dtype.name), _arithmetic(a, "Add", scaled, beta), into=output)


@workloads(ops.Normalization)
def local_response_normalization(a: Assembler, op: ops.Normalization, output: Value, x: Value) -> None:
    """Channels are summed as a row of pixels would be."""
    decline_unless(x.info.is_float and output.info.is_float, f"it has no kernel for {x.info.data_type}")
    channels = x.shape[-1]
    radius = min(op.radius, channels - 1)
    squares = a.apply(ops.ElementwiseUnary("Square"), x).reshaped((1, 1, x.info.size // channels, channels))
    row = transposed(a, squares, (0, 1, 3, 2))
    sums = temporary(row.info)
    pool(a, "Sum", sums, row, (one_to_one(1), Window(channels, 2 * radius + 1, 1, 1, radius, radius)))
    a.steps[-1].window = None  # These rows are not the image's.
    factors = transposed(a, sums, (0, 1, 3, 2)).reshaped(x.shape)
    for operation, number in (("Mul", op.alpha), ("Add", op.bias), ("Power", -op.beta)):
        factors = _arithmetic(a, operation, factors, scalar(number))
    a.apply(ops.ElementwiseBinary("Mul"), x, factors, into=output)


def _arithmetic(a: Assembler, operation: str, left: Value, right: Value) -> Value:
    return a.apply(ops.ElementwiseBinary(operation), left, right)
