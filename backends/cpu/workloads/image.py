"""Pooling and resizing."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import (
    UNBOUNDED,
    Assembler,
    Buffer,
    Rows,
    Step,
    Value,
    computed,
    divide_up,
    one_to_one,
    require_real,
    temporary,
    window_fields,
    workloads,
)
from armnn_py.backends.cpu.workloads.elementwise import encoded_as, operation_code
from armnn_py.backends.cpu.workloads.indexing import take
from armnn_py.backends.interface import decline_unless
from armnn_py.backends.reference.reduction import rescale
from armnn_py.graph import Array
from armnn_py.ops.window import Window

REDUCTIONS = {"Sum": "Add", "Mean": "Add", "Average": "Add", "Max": "Maximum", "Min": "Minimum"}
"""What each kind of reduction or pooling combines two values by."""


def could_overflow(x: Value, count: int) -> bool:
    """Whether a sum of so many quantized values might not fit in 32 bits."""
    return count << 8 * x.itemsize >= 2**31


def check_reduction(operation: str, output: Value, x: Value, count: int) -> None:
    decline_unless(operation in REDUCTIONS, f"it has no kernel for {operation}")
    require_real(output, x)
    if REDUCTIONS[operation] != "Add":
        decline_unless(x.info.same_encoding(output.info), "its input and output are quantized differently")
    elif x.info.is_quantized:
        decline_unless(not could_overflow(x, count), f"a sum of {count} values could overflow")


def pool(
    a: Assembler,
    operation: str,
    output: Value,
    x: Value,
    windows: tuple[Window, ...],
    bounds: tuple[float, float] = UNBOUNDED,
    counts_padding: bool = False,
) -> None:
    down, across = windows
    area = down.kernel * across.kernel
    check_reduction(operation, output, x, area)
    batch, height, width, channels = x.shape
    parameters = {
        "y": window_fields(down),
        "x": window_fields(across),
        "operation": operation_code(REDUCTIONS[operation]),
        "channels": channels,
        "input_zero": a.zero_point(x.info),
        "averages": operation in ("Mean", "Average"),
        "counts_padding": counts_padding,
        "result": a.result(output.info, bounds, rescale(x.info, output.info)),
    }
    a.add(
        Step(
            "pool",
            "ann_pooling",
            parameters,
            [output.rows(batch * down.outputs), x.rows(batch * height)],
            batch * down.outputs,
            divide_up(channels, lib.ANN_POOL_COLUMN),
            cycles=output.info.size * (min(area, height * width) + 2) / 8,
            scratch=8 * height,
            window=down,
        )
    )


@workloads(ops.Pooling2d)
def pooling(a: Assembler, op: ops.Pooling2d, output: Value, x: Value) -> None:
    if op.algorithm == "L2" and x.info.is_float:
        squares = a.apply(ops.ElementwiseUnary("Square"), x)
        roots = a.apply(
            ops.ElementwiseUnary("Sqrt"), a.apply(op.but(algorithm="Average", activation=None), squares)
        )
        a.apply(op.activation or ops.Reshape(output.shape), roots, into=output)
    else:
        pool(a, op.algorithm, output, x, op.windows(x.info), op.bounds, op.count_padding)


@workloads(ops.Resize)
def resize(a: Assembler, op: ops.Resize, output: Value, x: Value) -> None:
    batch, input_height, input_width, channels = x.shape
    height, width = op.size
    if op.method == "NearestNeighbor":
        x = encoded_as(a, x, output.info)
        wide = temporary(x.info.with_shape((batch, input_height, width, channels)))
        take(a, wide, x, 2, op.samples(input_width, width)[0])
        take(a, output, wide, 1, op.samples(input_height, height)[0])
        return
    require_real(output, x)

    def samples(size: int, new_size: int) -> Rows:
        def make() -> Array:
            first, second, weight = op.samples(size, new_size)
            return np.stack([first, second, weight.view(np.int32)], -1)

        return Rows(computed((new_size, 3), np.int32, make).buffer)

    parameters = {
        "input_height": input_height,
        "height": height,
        "width": width,
        "channels": channels,
        "input_zero": a.zero_point(x.info),
        "result": a.result(output.info, scale=rescale(x.info, output.info)),
    }
    kept_rows = Rows(Buffer(8 * width * channels + lib.ANN_SLACK, is_private=True))
    rows = batch * height
    a.add(
        Step(
            "resize",
            "ann_resizing",
            parameters,
            [
                output.rows(rows),
                x.rows(batch * input_height),
                samples(input_height, height),
                samples(input_width, width),
                kept_rows,
            ],
            rows,
            cycles=output.info.size * 0.4,
            window=one_to_one(height),
            reads_whole=[x.buffer],
        )
    )
