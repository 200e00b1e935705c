"""Layers that move elements: strided copies, joins and padding."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armnn_py import ops
from armnn_py.backends.interface import decline_unless
from armnn_py.backends.opencl import variants
from armnn_py.backends.opencl.elementwise import mapping
from armnn_py.backends.opencl.epilogue import Epilogue
from armnn_py.backends.opencl.expressions import (
    c_type,
    coordinates,
    dense_strides,
    fits_float,
    merged_axes,
    offset,
)
from armnn_py.backends.opencl.launch import Launch, Macros, launches
from armnn_py.graph import Layer, OutputSlot
from armnn_py.ops.checks import normalized_axis

_UNITS = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "uint4"}
_MOST_JOINED = 16
"""The most inputs that one launch reads."""


class _Part(NamedTuple):
    source: OutputSlot
    start: int
    end: int


@launches(ops.Reshaping)
def reshape(op: ops.Reshaping, layer: Layer) -> list[Launch]:
    """The output is given its input's memory."""
    return []


@launches(ops.Viewing)
def view(op: ops.Viewing, layer: Layer) -> list[Launch]:
    (source,) = layer.sources
    # Only addresses are looked at, so this memory is never touched.
    whole = np.empty(source.info.shape, source.info.dtype)
    copies = []
    for part, output in zip(op.views(whole), layer.output_slots, strict=True):
        start = part.ctypes.data - whole.ctypes.data
        unit, count, place = _in_units([*part.shape, part.itemsize], [*part.strides, 1], start)
        copies.append(_copy(source, output, unit, count, {"SOURCE(i)": place}))
    return copies


@launches(ops.Concat, ops.Stack)
def join(op: ops.Concat | ops.Stack, layer: Layer) -> list[Launch]:
    """Each input fills some columns of the output, seen as a matrix."""
    output, sources = layer.output.info, layer.sources
    rows = math.prod(output.shape[: normalized_axis(op.axis, output.rank)])
    edges = [0, *itertools.accumulate(source.info.size // rows for source in sources)]
    parts = list(map(_Part, sources, edges, edges[1:]))
    if fits_float(output) or not all(source.info.same_encoding(output) for source in sources):
        batches = (parts[first : first + _MOST_JOINED] for first in range(0, len(parts), _MOST_JOINED))
        return [_gather(batch, layer.output, rows) for batch in batches]

    item, copies = output.dtype.itemsize, []
    for source, start, end in parts:
        unit, count, place = _in_units([rows, (end - start) * item], [edges[-1] * item, 1], start * item)
        copies.append(_copy(source, layer.output, unit, count, {"DESTINATION(i)": place}))
    return copies


def _gather(parts: Sequence[_Part], output: OutputSlot, rows: int) -> Launch:
    """One launch for neighbouring inputs of a join."""
    width, epilogue = output.info.size // rows, Epilogue()
    row, column = f"i / {width}", f"i % {width}"
    for source, start, end in parts:
        with epilogue.only_if(f"{column} >= {start} && {column} < {end}"):
            index = f"{row} * {end - start} + {column} - {start}"
            epilogue.then(epilogue.load(source, c_type(source.info), index)).recode(source.info, output.info)
    columns = parts[-1].end - parts[0].start
    return mapping(output, epilogue, rows * columns, offset([rows, columns], [width, 1], parts[0].start))


@launches(ops.Pad)
def pad(op: ops.Pad, layer: Layer) -> list[Launch]:
    (source,), output = layer.sources, layer.output.info
    unit, shape = output.dtype.itemsize, source.info.shape
    decline_unless(unit <= 8 and not output.is_per_channel, f"it does not pad {output}")
    terms, tests = ["0"], ["1"]
    axes = zip(coordinates(output.shape), shape, dense_strides(shape), op.padding, strict=True)
    for place, size, stride, (before, after) in axes:
        index = f"({place} - {before})"
        if (before or after) and op.mode == "Constant":
            tests.append(f"(uint){index} < {size}")
        elif before or after:
            index = f"mirror({index}, {size}, {int(op.mode == 'Symmetric')})"
        terms.append(f"{index} * {stride}")
    fill = int(output.quantize(op.value).view(f"u{unit}"))
    macros = {
        "SOURCE(i)": f"({' + '.join(terms)})",
        "IS_INSIDE(i)": f"({' && '.join(tests)})",
        "FILL": f"{fill}ul",
    }
    return [_copy(source, layer.output, unit, output.size, macros)]


def _in_units(shape: Sequence[int], strides: Sequence[int], start: int) -> tuple[int, int, str]:
    """For a view of bytes: the widest unit that it can be moved in, how many it holds, and unit i's place."""
    axes = merged_axes(shape, strides)
    run = axes.pop()[0] if axes and axes[-1][1] == 1 else 1
    unit = math.gcd(max(_UNITS), run, start, *(stride for _, stride in axes))
    sizes = [*(size for size, _ in axes), run // unit]
    return unit, math.prod(sizes), offset(sizes, [*(stride // unit for _, stride in axes), 1], start // unit)


def _copy(source: OutputSlot, output: OutputSlot, unit: int, count: int, places: Macros) -> Launch:
    plain: Macros = {"SOURCE(i)": "(i)", "DESTINATION(i)": "(i)", "IS_INSIDE(i)": 1, "FILL": 0}
    geometry = {"UNIT": _UNITS[unit], "COUNT": count, **plain, **places}
    return Launch("copy", output, [source], geometry, variants.flat(count))
