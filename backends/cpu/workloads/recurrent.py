"""LSTM, in the form that Keras emits: one matrix product for all steps' inputs, then the recurrence."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.steps import (
    Assembler,
    Rows,
    Step,
    Value,
    carved,
    computed,
    require_real,
    round_up,
    temporary,
    workloads,
)
from armnn_py.backends.cpu.workloads.arithmetic import (
    BARE_SUMS,
    NO_SCALES,
    Pass,
    check_byte_weights,
    sums_fit,
)
from armnn_py.backends.cpu.workloads.packing import Weights, pack_matrix
from armnn_py.backends.cpu.workloads.weighted import multiply_rows
from armnn_py.backends.interface import decline_unless
from armnn_py.backends.reference.recurrent import stored_clip
from armnn_py.graph import Array, Quantization, TensorInfo
from armnn_py.ops.recurrent import Lstm


@workloads(Lstm)
def lstm(
    a: Assembler, op: Lstm, sequence: Value, last_state: Value, last_cell: Value, *inputs: Value
) -> None:
    decline_unless(
        not op.extras and not op.coupled_gates,
        "it has no peepholes, projection, normalization or coupled gates",
    )
    x, state, cell, input_weights, recurrent_weights, bias = inputs
    is_float = x.info.is_float
    require_real(x, state, *([input_weights, recurrent_weights] if is_float else []))
    decline_unless(not is_float or op.function == ops.Activation("TanH"), "its cell is not squashed by TanH")
    gates, units = recurrent_weights.shape
    batch = state.info.size // units
    steps = x.info.size // x.shape[-1] // batch
    projection = Weights(input_weights, gates, bias, NO_SCALES / 2)
    recurrence = Weights(recurrent_weights, gates, None, NO_SCALES / 2)

    cell_result, state_result = a.result(cell.info), a.result(state.info)
    if is_float and op.cell_clip:
        cell_result |= {"low": -op.cell_clip, "high": op.cell_clip}
    if not is_float:
        for weights in (projection, recurrence):
            check_byte_weights(weights)
            decline_unless(sums_fit(weights, 2**31), "its sums could overflow 32 bits")
        decline_unless(not cell.info.zero_point, "its cell state has a zero point")
        state_result = a.result(TensorInfo((), np.int8, Quantization(op.hidden_scale, op.hidden_zero_point)))
        if limit := stored_clip(op.cell_clip, cell.info):
            cell_result |= {"low": -limit, "high": limit}

    def scales() -> Array:
        pairs = (x.info, input_weights.info.quantization), (state.info, recurrent_weights.info.quantization)
        return np.array(
            [np.resize(np.float32(info.scale) * q.scales if q else 1, gates) for info, q in pairs], np.float32
        )

    sums = temporary(TensorInfo((batch * steps, gates), np.float32 if is_float else np.int32))
    multiply_rows(a, Pass(sums, x, projection, a.result(sums.info) if is_float else BARE_SUMS))
    packed = pack_matrix(a, recurrence, a.zero_point(state.info), is_vector=batch <= 2)
    is_time_major = op.time_major or len(x.shape) == 2
    parameters = {
        "packing": packed.packing,
        "steps": steps,
        "step_stride": batch if is_time_major else 1,
        "sample_stride": 1 if is_time_major else steps,
        "cell": a.encoding(cell.info),
        "cell_result": cell_result,
        "state_result": state_result,
    }
    by_step = [value.rows(batch * steps) for value in (sequence, sums)]
    by_sample = [value.rows(batch) for value in (state, cell, last_state, last_cell)]
    operands = [*by_step, packed.rows, *by_sample, Rows(computed((2, gates), np.float32, scales).buffer)]
    scratch = carved(*[8 * (batch + 16)] * 3, 4 * units, batch * 4 * round_up(units, 64), batch * 4 * gates)
    cycles = batch * steps * gates * (units + 100) / 16
    a.add(Step(f"lstm_{recurrence.suffix}", "ann_lstm", parameters, operands, batch, 1, cycles, scratch))
