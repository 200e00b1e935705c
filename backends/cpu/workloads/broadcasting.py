"""Fits broadcast operands to the element-wise kernels' loop: rows of pixels, each a run of elements."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import Assembler, Parameters, Rows, Step, Value, divide_up, one_to_one
from armnn_py.backends.cpu.workloads.copying import copy_view, layout

_SHORT_RUN = 128

Axis = tuple[int, tuple[bool, ...]]
"""A size, and for each input whether it varies along the axis."""


def map_elements(
    a: Assembler,
    kernel: str,
    parameters: Parameters,
    output: Value,
    inputs: Sequence[Value],
    *,
    cycles: float,
    extra: Sequence[Value] = (),
    refusal: str = "",
) -> None:
    """Adds an element-wise step. `cycles` is for one element, and `extra` operands are passed whole."""
    shape = output.shape
    inputs = [x.reshaped((1,) * (len(shape) - len(x.shape)) + x.shape) for x in inputs]
    is_image = len(shape) == 4 and shape[2] * shape[3] >= _SHORT_RUN
    if is_image:
        inputs = [_tiled_along_row(x, shape) for x in inputs]
        row_axes, inner = _merged(shape, inputs, 0, 2), _merged(shape, inputs, 2, 4)
    else:
        axes = _merged(shape, inputs, 0, len(shape))
        split = max(len(axes) - (2 if len(axes) > 2 else 1), 0)
        row_axes, inner = axes[:split], axes[split:]
    (pixels, along_pixels), (length, along_run) = ([(1, (True,) * len(inputs))] * 2 + inner)[-2:]

    rows = math.prod(size for size, _ in row_axes)
    operands, arguments = [output.rows(rows)], []
    for index, x in enumerate(inputs):
        run_bytes = x.itemsize * (length if along_run[index] else 1)
        row_bytes = run_bytes * (pixels if along_pixels[index] else 1)
        operand = _rows_of(x, row_bytes, [(size, varies[index]) for size, varies in row_axes])
        if operand is None:
            inputs[index] = copy_view(a, x, np.broadcast_to(layout(x), shape))
            map_elements(a, kernel, parameters, output, inputs, cycles=cycles, extra=extra, refusal=refusal)
            return
        operands.append(operand)
        arguments.append((a.encoding(x.info), run_bytes * along_pixels[index], not along_run[index]))

    a.add(
        Step(
            kernel,
            "ann_elementwise",
            parameters
            | {"pixels": pixels, "length": length, "element_bytes": output.itemsize, "arguments": arguments},
            operands + [Rows(value.buffer) for value in extra],
            rows,
            divide_up(length, lib.ANN_COLUMN),
            cycles=output.info.size * cycles,
            window=one_to_one(shape[1]) if is_image else None,
            reads_whole=[x.buffer for x in inputs if x.shape[:2] != shape[:2]],
            refusal=refusal,
        )
    )


def _merged(shape: Sequence[int], inputs: Sequence[Value], begin: int, end: int) -> list[Axis]:
    """The axes in a range, with neighbours that broadcast alike made one."""
    axes = (axis for axis in range(begin, end) if shape[axis] > 1)
    groups = itertools.groupby(axes, lambda axis: tuple(x.shape[axis] > 1 for x in inputs))
    return [(math.prod(shape[axis] for axis in group), varies) for varies, group in groups]


def _tiled_along_row(x: Value, shape: Sequence[int]) -> Value:
    """A few constants for each channel are repeated for a whole row, which then is one long run."""
    if not (
        x.is_constant
        and x.shape == (1, 1, 1, shape[3])
        and 1 < shape[3] < _SHORT_RUN
        and shape[3] * x.itemsize % 64
    ):
        return x
    row = (1, 1, *shape[2:])
    return x.derived(x.info.with_shape(row), row, lambda values: np.broadcast_to(values, row))


def _rows_of(x: Value, row_bytes: int, axes: list[tuple[int, bool]]) -> Rows | None:
    """None unless the axes along which it varies are neighbours."""
    groups = [
        (varies, math.prod(size for size, _ in group))
        for varies, group in itertools.groupby(axes, lambda axis: axis[1])
    ]
    varying = [index for index, (varies, _) in enumerate(groups) if varies]
    if len(varying) != 1:
        return None if varying else Rows(x.buffer)
    (index,) = varying
    repeat = groups[-1][1] if index < len(groups) - 1 else 0
    return Rows(x.buffer, 0, row_bytes, repeat, ring=groups[index][1] if index else 0)
