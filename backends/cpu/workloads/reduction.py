"""Reductions, arg-min and arg-max, and running sums."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import (
    Assembler,
    Parameters,
    Rows,
    Step,
    Value,
    divide_up,
    one_to_one,
    require_real,
    temporary,
    type_code,
    workloads,
)
from armnn_py.backends.cpu.workloads.copying import fill, transposed
from armnn_py.backends.cpu.workloads.elementwise import (
    as_bytes,
    convert_steps,
    is_wide_integer,
    operation_code,
    scalar,
)
from armnn_py.backends.cpu.workloads.image import REDUCTIONS, check_reduction, could_overflow, pool
from armnn_py.backends.interface import decline_unless
from armnn_py.backends.reference.reduction import rescale
from armnn_py.graph import TensorInfo
from armnn_py.ops.window import Window


def along_axis(
    a: Assembler,
    kernel: str,
    parameters: Parameters,
    output: Value,
    x: Value,
    axis: int,
    cycles: float,
    *extra: Rows,
) -> None:
    """Adds a step that takes `ann_reduction`. `cycles` is for one input element."""
    outer, length = math.prod(x.shape[:axis]), x.shape[axis]
    is_image = len(x.shape) == 4 and axis == 3
    rows = x.shape[0] * x.shape[1] if is_image else 1
    groups = outer // rows
    column_groups = 64 if groups >= 256 else 1
    sizes = {
        "groups": groups,
        "column_groups": column_groups,
        "length": length,
        "inner": math.prod(x.shape[axis + 1 :]),
    }
    a.add(
        Step(
            kernel,
            "ann_reduction",
            {"input": a.encoding(x.info)} | sizes | parameters,
            [output.rows(rows), x.rows(rows), *extra],
            rows,
            divide_up(groups, column_groups),
            cycles=x.info.size * cycles + 10 * outer,
            scratch=4 * length if kernel == "softmax" else 0,
            window=one_to_one(x.shape[1]) if is_image else None,
        )
    )


@workloads(ops.Reduce)
def reduce(a: Assembler, op: ops.Reduce, output: Value, x: Value) -> None:
    if op.operation in ("Any", "All"):
        op = op.but(operation="Max" if op.operation == "Any" else "Min")
        output, x = as_bytes(a, output), as_bytes(a, x)
    runs = _reduced_runs(op, x)
    count = math.prod(x.shape[axis] for run in runs for axis in run)
    is_sum, is_stored_alike = op.operation in ("Sum", "Mean"), x.info.same_encoding(output.info)
    is_folded = is_stored_alike and (is_wide_integer(x) or (x.info.is_float and op.operation == "Prod"))
    is_long_sum = is_sum and x.itemsize == 2 and x.info.is_quantized and could_overflow(x, count)
    if not (is_folded or is_long_sum):
        check_reduction(op.operation, output, x, count)

    if count == 1 and is_stored_alike:
        a.alias(output, x)
    elif is_folded and op.operation == "Mean":
        means = a.apply(ops.ElementwiseBinary("Div"), _wide_sums(a, runs, output, x), scalar(count, "int64"))
        a.apply(ops.Cast(output.info.dtype.name), means, into=output)
    elif is_long_sum:
        require_real(output, x)
        zeros = scalar(count * x.info.zero_point, "int64")
        steps = a.apply(ops.ElementwiseBinary("Sub"), _wide_sums(a, runs, output, x), zeros)
        convert_steps(a, output, steps, scale=_scale(op.operation, output, x, count))
    elif is_sum and x.info.is_quantized:  # It is rounded once, so it takes all its terms together.
        _reduce_real(a, op.operation, output, _brought_together(a, x, [axis for run in runs for axis in run]))
    else:
        _in_stages(a, _fold if is_folded else _reduce_real, op.operation, runs, output, x)


def _reduced_runs(op: ops.Reduce, x: Value) -> list[list[int]]:
    """The reduced axes that lie side by side, leaving out those of size 1."""
    reduced = op.reduced_axes(len(x.shape))
    groups = itertools.groupby((axis for axis, size in enumerate(x.shape) if size > 1), reduced.__contains__)
    return [list(axes) for is_reduced, axes in groups if is_reduced]


def _around(x: Value, run: Sequence[int]) -> Value:
    """As [outer, count, inner], with a run of axes in the middle."""
    begin, end = (run[0], run[-1] + 1) if run else (len(x.shape),) * 2
    return x.reshaped(map(math.prod, (x.shape[:begin], x.shape[begin:end], x.shape[end:])))


def _brought_together(a: Assembler, x: Value, axes: list[int]) -> Value:
    """`_around` for axes that may be apart."""
    first = axes[0] if axes else len(x.shape)
    others = [axis for axis in range(first, len(x.shape)) if axis not in axes]
    return _around(transposed(a, x, [*range(first), *axes, *others]), range(first, first + len(axes)))


def _in_stages(
    a: Assembler,
    stage: Callable[[Assembler, str, Value, Value], None],
    operation: str,
    runs: list[list[int]],
    output: Value,
    x: Value,
) -> None:
    """Reduces one run of axes at a time. The largest goes first, which leaves least for the others."""
    *earlier, last = sorted(runs, key=lambda run: -_around(x, run).shape[1]) or [[]]
    for run in earlier:
        part = temporary(
            output.info.with_shape(1 if axis in run else size for axis, size in enumerate(x.shape))
        )
        stage(a, operation, part, _around(x, run))
        x = part
    stage(a, operation, output, _around(x, last))


def _wide_sums(a: Assembler, runs: list[list[int]], output: Value, x: Value) -> Value:
    sums = temporary(TensorInfo(output.shape, np.int64))
    _in_stages(a, _fold, "Sum", runs, sums, x)
    return sums


def _fold(a: Assembler, operation: str, output: Value, x: Value) -> None:
    name = "Mul" if operation == "Prod" else REDUCTIONS[operation]
    along_axis(
        a, "fold", {"operation": operation_code(name), "result": a.result(output.info)}, output, x, 1, 0.3
    )


def _scale(operation: str, output: Value, x: Value, count: int) -> np.float32:
    return rescale(x.info, output.info) / np.float32(count if operation == "Mean" else 1)


def _reduce_real(a: Assembler, operation: str, output: Value, x: Value) -> None:
    outer, count, inner = x.shape
    if inner > 1:
        windows = one_to_one(outer), Window(count, count, 1, 1, 0, 0)
        pool(a, operation, output, x.reshaped((1, *x.shape)), windows)
        a.steps[-1].window = None  # These rows are not the image's.
        return
    parameters = {
        "operation": operation_code(REDUCTIONS[operation]),
        "result": a.result(output.info, scale=_scale(operation, output, x, count)),
    }
    along_axis(a, "reduce", parameters, output, x, 1, 0.15)


@workloads(ops.ArgMinMax)
def arg_min_max(a: Assembler, op: ops.ArgMinMax, output: Value, x: Value) -> None:
    if x.shape[op.axis] == 1:
        fill(a, output, scalar(0, output.info.dtype))
        return
    x = as_bytes(a, x) if x.info.dtype == bool else x
    decline_unless(
        type_code(x.info) in (lib.ANN_F32, lib.ANN_Q8, lib.ANN_Q16),
        f"it has no kernel for {x.info.data_type}",
    )
    parameters = {"operation": operation_code(REDUCTIONS[op.function]), "result": a.result(output.info)}
    along_axis(a, "arg_extreme", parameters, output, x, op.axis % len(x.shape), 0.3)


@workloads(ops.Cumsum)
def cumsum(a: Assembler, op: ops.Cumsum, output: Value, x: Value) -> None:
    decline_unless(x.itemsize >= 4 and not x.info.is_quantized, f"it has no kernel for {x.info.data_type}")
    rows, length = math.prod(x.shape[: op.axis]), x.shape[op.axis]
    line_bytes = x.info.nbytes // rows // length
    parameters = {
        "type": type_code(x.info),
        "length": length,
        "line_bytes": line_bytes,
        "exclusive": op.exclusive,
        "reverse": op.reverse,
    }
    columns = divide_up(line_bytes, 4 * a.isa.lanes)
    operands = [output.rows(rows), x.rows(rows)]
    a.add(Step("cumsum", "ann_scanning", parameters, operands, rows, columns, 3 * rows * columns * length))
