"""Turns layers into steps, by way of each operator's workload."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu import workloads as _  # noqa: F401 (fills the table)
from armnn_py.backends.cpu.steps import Assembler, Buffer, Step, Value, constant, temporary, workloads
from armnn_py.backends.interface import decline_unless
from armnn_py.graph import Layer, Op, OutputSlot, TensorInfo
from armnn_py.graph.layer import same_objects

_MOVING = (ops.Reshaping, ops.Viewing, ops.Pad, ops.Concat, ops.Stack, ops.Gather, ops.GatherNd, ops.Select)
_PLACING = (ops.DynamicUpdateSlice, ops.OneHot, ops.SparseToDense, ops.ZerosLike, ops.ReverseSequence)
_CONVERTING = (ops.Dequantize, ops.ConvertFp16ToFp32, ops.ConvertFp32ToFp16, ops.Cast, ops.Bitcast)
_INDEXING = (
    ops.SparseToDense,
    ops.Gather,
    ops.GatherNd,
    ops.EmbeddingLookup,
    ops.ScatterNd,
    ops.SegmentReduce,
    ops.ReverseSequence,
)
_LARGEST_TENSOR = 2**31 - 1


class Assembly:
    """The steps of some layers, and the value at each of their slots."""

    def __init__(self, assembler: Assembler) -> None:
        self.assembler = assembler
        self.steps: dict[Layer, list[Step]] = {}
        self._values: dict[OutputSlot, Value] = {}
        self._facts: list[object] = []

    def matches(self, assembler: Assembler, layers: list[Layer]) -> bool:
        """Whether adding these layers, as they are now, to a new `assembler` would give this again."""
        return (
            (assembler.isa, assembler.fast_math) == (self.assembler.isa, self.assembler.fast_math)
            and list(self.steps) == layers
            and same_objects(self._facts, [fact for layer in layers for fact in _facts(layer)])
        )

    def value(self, slot: OutputSlot) -> Value:
        if slot not in self._values:
            info = slot.info
            if slot.value is not None:
                self._values[slot] = constant(slot.value, info)
            else:
                self._values[slot] = Value(info, Buffer(info.nbytes), slot.connection_count == 1)
        return self._values[slot]

    def add(self, layer: Layer) -> None:
        """Raises `Declined` if there is no way to run the layer."""
        self._facts += _facts(layer)  # A layer that is declined may leave steps behind, so it counts too.
        self.steps[layer] = self._assemble(layer)

    def _assemble(self, layer: Layer) -> list[Step]:
        inputs = [self.value(slot) for slot in layer.sources]
        outputs = [self.value(slot) for slot in layer.output_slots]
        infos = [value.info for value in (*inputs, *outputs)]
        decline_unless(all(info.is_static for info in infos), "its shapes are not known until it runs")
        workload = workloads.find(layer.op)
        sizes = [info.size for info in infos]
        decline_unless(max(sizes) <= _LARGEST_TENSOR, "a tensor has 2**31 elements or more")
        if not any(sizes[len(inputs) :]) and not _has_indices(layer.op, inputs):
            return []
        decline_unless(all(sizes) or isinstance(layer.op, ops.Concat | ops.Viewing), "a tensor is empty")

        first = len(self.assembler.steps)
        if np.float16 in [info.dtype.type for info in infos] and not _takes_float16(layer.op):
            self._add_in_float32(layer.op, outputs, inputs)
        else:
            workload(self.assembler, layer.op, *outputs, *inputs)
        steps = self.assembler.steps[first:]
        for step in steps:
            step.layer = layer
        return steps

    def _add_in_float32(self, op: Op, outputs: Sequence[Value], inputs: Sequence[Value]) -> None:
        a = self.assembler

        def widened(x: Value) -> Value:
            if x.info.dtype != np.float16:
                return x
            if x.is_constant:
                return x.derived(TensorInfo(x.shape), "float32", lambda half: half.astype(np.float32))
            return a.apply(ops.ConvertFp16ToFp32(), x)

        wide = [temporary(TensorInfo(y.shape)) if y.info.dtype == np.float16 else y for y in outputs]
        workloads.find(op)(a, op, *wide, *map(widened, inputs))
        for result, output in zip(wide, outputs, strict=True):
            if result is not output:
                a.apply(ops.ConvertFp32ToFp16(), result, into=output)


def _facts(layer: Layer) -> list[object]:
    """All that a layer's steps depend on. Operators and infos are immutable."""
    facts: list[object] = [layer.op]
    for slot in layer.sources + layer.output_slots:
        facts += slot, slot.declared, slot.layer.op, slot.connection_count == 1
    return facts


def _has_indices(op: Op, inputs: Sequence[Value]) -> bool:
    """Whether there are any to check, which an empty result does not excuse."""
    is_scatter = isinstance(op, ops.ScatterNd | ops.SparseToDense)
    return isinstance(op, _INDEXING) and inputs[0 if is_scatter else 1].info.size > 0


def _takes_float16(op: Op) -> bool:
    return isinstance(op, (*_MOVING, *_PLACING, *_CONVERTING, ops.Comparison))
