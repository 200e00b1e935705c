"""Operators that keep the best of their input: top-k, and TensorFlow's non-maximum suppression."""

from __future__ import annotations

from armnn_py import ops
from armnn_py.backends.cpu.steps import (
    Assembler,
    Step,
    Value,
    require_real,
    round_up,
    temporary,
    type_code,
    workloads,
)
from armnn_py.backends.cpu.workloads.elementwise import scalar
from armnn_py.graph import TensorInfo

_CANDIDATE_BYTES, _ENTRY_BYTES = 24, 16


@workloads(ops.TopK)
def top_k(a: Assembler, op: ops.TopK, values: Value, indices: Value, x: Value) -> None:
    length = x.shape[-1]
    rows = x.info.size // length
    parameters = {"type": type_code(x.info), "length": length, "k": op.k, "index_bytes": indices.itemsize}
    operands = [value.rows(rows) for value in (values, x, indices)]
    cycles = rows * (2 * length + 100 * op.k)
    a.add(
        Step("top_k", "ann_ranking", parameters, operands, rows, cycles=cycles, scratch=op.k * _ENTRY_BYTES)
    )


@workloads(ops.NonMaxSuppression)
def non_max_suppression(a: Assembler, op: ops.NonMaxSuppression, *values: Value) -> None:
    if op.soft:
        kept, kept_scores, count, *inputs = values
    else:
        kept, count, *inputs = *values, scalar(0)
        kept_scores = temporary(TensorInfo((op.limit,)))
    require_real(*inputs)
    boxes = inputs[0].shape[0]
    a.add(
        Step(
            "suppress_boxes",
            "ann_suppression",
            {"boxes": boxes, "limit": op.limit},
            [value.rows() for value in (kept, *inputs, kept_scores, count)],
            scratch=round_up(boxes, a.isa.lanes) * _CANDIDATE_BYTES,
            refusal="sigma is negative or NaN; expected at least 0",
        )
    )
