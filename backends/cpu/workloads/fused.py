"""The layers that CpuAcc's own rewrites make."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.cpu.fusion import Gate, Lookup
from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import Assembler, Value, computed, workloads
from armnn_py.backends.cpu.workloads.broadcasting import map_elements


@workloads(Lookup)
def lookup(a: Assembler, op: Lookup, output: Value, x: Value) -> None:
    table = computed((256,), op.table.dtype, lambda: np.roll(op.table, a.isa.byte_shift(x.info.dtype)))
    map_elements(a, "table", {}, output, [x], cycles=0.4, extra=[table])


@workloads(Gate)
def gate(a: Assembler, op: Gate, output: Value, *inputs: Value) -> None:
    parameters = {"operation": lib.ANN_GATE, "result": a.result(output.info)}
    map_elements(a, "binary", parameters, output, inputs, cycles=1.2)
