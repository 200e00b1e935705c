"""Runs a segment one reference function at a time."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

from armnn_py.backends.interface import Backend, LoadContext, Program, Segment, Session, Timing
from armnn_py.backends.reference.evaluation import defines, evaluate
from armnn_py.errors import located
from armnn_py.graph import Array, Layer, OutputSlot, Tensor, TensorInfo
from armnn_py.ops import Deferred
from armnn_py.ops.control import ControlFlow


class ReferenceBackend(Backend):
    name = "CpuRef"

    def check(self, layer: Layer) -> None:
        # The runtime runs control flow itself, and gives the layers inside backends of their own.
        if not isinstance(layer.op, ControlFlow):
            defines.find(layer.op.op if isinstance(layer.op, Deferred) else layer.op)

    def compile(self, segment: Segment, context: LoadContext) -> Program:
        return ReferenceProgram(segment)


class _Step(NamedTuple):
    layer: Layer
    sources: list[tuple[OutputSlot, TensorInfo]]
    output_infos: list[TensorInfo]
    spent: list[OutputSlot]
    """The tensors that nothing reads after this step."""


class ReferenceProgram(Program, Session):
    """It keeps nothing between calls, so it is its own session."""

    def __init__(self, segment: Segment) -> None:
        self._segment = segment
        last_readers = {source: layer for layer in segment.layers for source in layer.sources}
        self._constants = {slot: slot.value for slot in last_readers if slot.value is not None}
        for slot in segment.outputs:
            last_readers.pop(slot, None)
        self._steps = [
            _Step(
                layer,
                [(slot, slot.info) for slot in layer.sources],
                layer.output_infos,
                [slot for slot in dict.fromkeys(layer.sources) if last_readers.get(slot) is layer],
            )
            for layer in segment.layers
        ]

    def new_session(self) -> Session:
        return self

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        values: dict[OutputSlot, Array] = self._constants.copy()
        for slot, array in zip(self._segment.inputs, inputs, strict=True):
            # NumPy's order of summation follows the memory layout, which must not change a result.
            values[slot] = array if array.flags.c_contiguous and array.flags.aligned else array.copy()
        for layer, sources, output_infos, spent in self._steps:
            start = time.perf_counter()
            with located(layer):
                results = evaluate(
                    layer.op, [Tensor(values[slot], info) for slot, info in sources], output_infos
                )
            values.update(zip(layer.output_slots, results, strict=True))
            for slot in spent:
                del values[slot]
            if timings is not None:
                timings.append(Timing(layer, "numpy", time.perf_counter() - start))
        # A result may be an input, a constant or another result, or a view of one.
        taken = {*map(id, inputs), *map(id, self._constants.values())}
        outputs = []
        for array in map(values.__getitem__, self._segment.outputs):
            is_new = array.flags.owndata and array.flags.carray and id(array) not in taken
            outputs.append(array if is_new else array.copy())
            taken.add(id(array))
        return outputs
