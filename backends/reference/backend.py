"""Runs a segment one reference function at a time."""

from __future__ import annotations

import time
from collections.abc import Sequence

import numpy as np

from armnn_py.backends.interface import Backend, LoadContext, Program, Segment, Session, Timing
from armnn_py.backends.reference.evaluation import defines, evaluate
from armnn_py.errors import located
from armnn_py.graph import Array, Layer, OutputSlot, Tensor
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


class ReferenceProgram(Program, Session):
    """It keeps nothing between calls, so it is its own session."""

    def __init__(self, segment: Segment) -> None:
        self._segment = segment
        last_readers = {source: layer for layer in segment.layers for source in layer.sources}
        self._constants = {slot: slot.value for slot in last_readers if slot.value is not None}
        for slot in segment.outputs:
            last_readers.pop(slot, None)
        self._last_readers = last_readers

    def new_session(self) -> Session:
        return self

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        # NumPy's order of summation follows the memory layout, which must not change a result.
        plain = (np.require(array, requirements=("C", "A")) for array in inputs)
        values: dict[OutputSlot, Array] = self._constants | dict(
            zip(self._segment.inputs, plain, strict=True)
        )
        for layer in self._segment.layers:
            start = time.perf_counter()
            sources = layer.sources
            with located(layer):
                results = evaluate(
                    layer.op, [Tensor(values[slot], slot.info) for slot in sources], layer.output_infos
                )
            values.update(zip(layer.output_slots, results, strict=True))
            for slot in sources:
                if self._last_readers.get(slot) is layer:
                    values.pop(slot, None)
            if timings is not None:
                timings.append(Timing(layer, "numpy", time.perf_counter() - start))
        # A result may be a view of an input, a constant or another result.
        return [values[slot].copy() for slot in self._segment.outputs]
