"""One arena for a program, and the call that runs the program in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from armnn_py.backends.cpu.native import aligned_bytes, ffi, lib
from armnn_py.backends.interface import Session, Timing
from armnn_py.errors import InputError, LimitError
from armnn_py.graph import Array, TensorInfo

if TYPE_CHECKING:
    from armnn_py.backends.cpu.program import CpuProgram

_FINISHED, _FAULTED = lib.ANN_FINISHED, lib.ANN_FAULTED
_run, _xor = lib.ann_run, np.bitwise_xor


class CpuSession(Session):
    """Inputs, and outputs that are not large, are copied in and out, changing signedness on the way."""

    def __init__(self, program: CpuProgram) -> None:
        self._program = program
        try:
            self._arena, address = aligned_bytes(program.working_bytes)
        except MemoryError:
            raise LimitError(
                f"the model needs {program.working_bytes:,} bytes of working memory, which cannot be had"
            ) from None
        self._inputs = [(index, *self._view(*place)) for index, place in enumerate(program.inputs)]
        self._outputs = [self._view(*place) for place in program.outputs]
        self._native = ffi.new("ann_session *", (program.native, program.pool, ffi.cast("char *", address)))

    def _view(self, offset: int, info: TensorInfo) -> tuple[Array, Array | None]:
        """A tensor in the arena, and the bit to flip in it, if any."""
        view = self._arena[offset : offset + info.nbytes].view(info.dtype).reshape(info.shape)
        is_flipped = self._program.isa.byte_shift(info.dtype)
        return view, np.array(0x80, np.uint8).view(info.dtype) if is_flipped else None

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        if timings is not None:
            return self._profile(inputs, timings)
        for index, view, flip in self._inputs:
            if flip is None:
                view[...] = inputs[index]
            else:
                _xor(inputs[index], flip, view)
        results = self._new_results() if self._program.results else ()
        stage = 0
        while (stage := _run(self._native, stage)) != _FINISHED:
            if stage == _FAULTED:
                step = self._program.steps[self._native.fault.step]
                raise InputError(f"{step.layer}: {step.refusal.format(self._native.fault.value)}")
        outputs = []
        for view, flip in self._outputs:  # A comprehension would cost a call.
            outputs.append(view.copy() if flip is None else np.asarray(_xor(view, flip)))
        for place, result in results:
            outputs.insert(place, result)
        return outputs

    def _new_results(self) -> list[tuple[int, Array]]:
        """Arrays for the kernels to fill, each with its place among the outputs."""
        results = []
        for index, (place, info) in enumerate(self._program.results):
            result = np.empty(info.shape, info.dtype)
            self._native.results[index] = ffi.from_buffer(result)
            results.append((place, result))
        return results

    def _profile(self, inputs: Sequence[Array], timings: list[Timing]) -> list[Array]:
        """A layer's time is that of the thread that spent longest on it."""
        program = self._program
        seconds = np.zeros((program.threads, len(program.steps)))
        self._native.seconds = ffi.from_buffer("double[]", seconds)
        try:
            outputs = self.run(inputs)
        finally:
            self._native.seconds = ffi.NULL
        spent: dict[object, dict[str, float]] = {layer: {} for layer in program.layers}
        for step, time in zip(program.steps, seconds.max(0).tolist(), strict=True):
            kernels, name = spent.setdefault(step.layer, {}), step.label or step.kernel
            kernels[name] = kernels.get(name, 0) + time
        timings += [
            Timing(layer, "+".join(spent[layer]) or "in place", sum(spent[layer].values()))
            for layer in program.layers
        ]
        return outputs
