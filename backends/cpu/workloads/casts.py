"""Casts, which convert stored values whatever their quantization, and bitcasts."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import (
    Assembler,
    Value,
    constant,
    type_code,
    workloads,
)
from armnn_py.backends.cpu.workloads.broadcasting import map_elements
from armnn_py.backends.cpu.workloads.copying import copy_view, layout
from armnn_py.backends.cpu.workloads.elementwise import as_bytes, convert_steps, plain, scalar, stored_binary
from armnn_py.backends.interface import Declined
from armnn_py.graph import TensorInfo


@workloads(ops.Cast)
def cast(a: Assembler, op: ops.Cast, output: Value, x: Value) -> None:
    source, target = as_bytes(a, x) if x.info.dtype == bool else plain(x), plain(output)
    kinds = type_code(source.info), type_code(target.info)
    if x.info.dtype == output.info.dtype:
        a.alias(output, x)
    elif kinds == (lib.ANN_Q8, lib.ANN_Q8):
        _reinterpret(a, target, source)
    elif kinds == (lib.ANN_F32, lib.ANN_F16) or kinds[1] == lib.ANN_F32:
        convert_steps(a, target, source)
    elif lib.ANN_F16 in kinds:
        a.apply(op, a.apply(ops.Cast("float32"), x), into=output)
    elif kinds == (lib.ANN_Q8, lib.ANN_BOOL):
        truths = a.apply(ops.Cast(a.isa.byte_type.name), source)._replace(info=output.info)
        a.apply(ops.Select(), truths, scalar(True, "bool"), scalar(False, "bool"), into=output)
    elif kinds[1] == lib.ANN_BOOL and kinds[0] in (lib.ANN_F32, lib.ANN_I32, lib.ANN_I64):
        a.apply(ops.Comparison("NotEqual"), source, scalar(0, x.info.dtype.name), into=output)
    elif output.info.dtype.kind in "iu" and kinds != (lib.ANN_F32, lib.ANN_I64):
        map_elements(a, "cast", {"result": a.result(target.info)}, target, [source], cycles=0.3)
    else:
        raise Declined(f"it has no cast from {x.info.dtype} to {output.info.dtype}")


@workloads(ops.Bitcast)
def bitcast(a: Assembler, op: ops.Bitcast, output: Value, x: Value) -> None:
    _reinterpret(a, output, x)


def _reinterpret(a: Assembler, output: Value, x: Value) -> None:
    """The same bits. Types of different widths share no memory, as it might not be aligned for the wider."""
    source, target = (v._replace(info=TensorInfo((x.info.nbytes,), a.isa.byte_type)) for v in (x, output))
    if a.isa.byte_shift(x.info.dtype) != a.isa.byte_shift(output.info.dtype):
        stored_binary(a, "Add", target, source, constant(np.array(0x80).astype(a.isa.byte_type)))
    elif x.itemsize == output.itemsize:
        a.alias(output, x)
    else:
        copy_view(a, source, layout(source), target)
