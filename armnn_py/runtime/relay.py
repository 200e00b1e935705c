"""Runs segments one after another, handing tensors from each to the next."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from armnn_py import limits
from armnn_py.backends.interface import Program, Segment, Session, Timing
from armnn_py.graph import Array, OutputSlot


class Relay(Program):
    """Each tensor that crosses an edge has a numbered register, emptied after its last reader."""

    def __init__(
        self,
        inputs: Sequence[OutputSlot],
        outputs: Sequence[OutputSlot],
        parts: Sequence[tuple[Segment, Program]],
        *,
        copies: bool,
    ) -> None:
        """With `copies`, an output that repeats, or that no segment computes, is copied."""
        computed = [slot for segment, _ in parts for slot in segment.outputs]
        read = [slot for segment, _ in parts for slot in segment.inputs]
        slots = dict.fromkeys([*inputs, *computed, *read, *outputs])
        numbers = {slot: number for number, slot in enumerate(slots)}
        last_readers = {slot: index for index, (segment, _) in enumerate(parts) for slot in segment.inputs}
        last_readers |= dict.fromkeys(outputs, len(parts))

        self.programs = [program for _, program in parts]
        self.working_bytes = sum(program.working_bytes for program in self.programs)
        self.constants = [slot.value for slot in slots][len(inputs) :]
        self.steps = [
            (
                [numbers[slot] for slot in segment.inputs],
                [numbers[slot] for slot in segment.outputs],
                [numbers[slot] for slot in segment.inputs if last_readers[slot] == index],
            )
            for index, (segment, _) in enumerate(parts)
        ]
        self.is_measured = not all(slot.info.is_static for slot in computed)
        """Whether data shapes some tensors, so that only a run can tell if they fit the limit."""
        unclaimed = set(computed)
        self.results = []
        for slot in outputs:
            self.results.append((numbers[slot], copies and slot not in unclaimed))
            unclaimed.discard(slot)

    def new_session(self) -> Session:
        return _RelaySession(self)


class _RelaySession(Session):
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._steps = [
            (program.new_session(), *step) for program, step in zip(relay.programs, relay.steps, strict=True)
        ]

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        relay = self._relay
        registers: list[Any] = [*inputs, *relay.constants]
        held = sum(array.nbytes for array in inputs) if relay.is_measured else 0
        for session, reads, writes, spent in self._steps:
            results = session.run([registers[number] for number in reads], timings)
            for number, result in zip(writes, results, strict=True):
                registers[number] = result
            if relay.is_measured:
                held += sum(result.nbytes for result in results)
                limits.check("model_bytes", held, "the run")
                held -= sum(registers[number].nbytes for number in spent)
            for number in spent:
                registers[number] = None
        if relay.is_measured:
            held += sum(registers[number].nbytes for number, copy in relay.results if copy)
            limits.check("model_bytes", held, "the run")
        return [registers[number].copy() if copy else registers[number] for number, copy in relay.results]
