"""Shares a few device buffers among a segment's tensors.

One arena would be smaller, but overlapping sub-buffers made each launch 8 times as slow on an H100.
"""

from __future__ import annotations

from collections.abc import Sequence

from armnn_py import ops
from armnn_py.backends.interface import Segment
from armnn_py.backends.opencl.launch import Argument, Launch
from armnn_py.graph import OutputSlot


class MemoryPlan:
    """Tensors share a buffer unless they are needed at the same time."""

    def __init__(self, segment: Segment, launches: Sequence[Launch]) -> None:
        self._owners: dict[OutputSlot, OutputSlot] = {}
        for layer in segment.layers:
            if isinstance(layer.op, ops.Reshaping):
                self._owners[layer.output] = self.owner(layer.sources[0])

        uses: list[Sequence[Argument]] = [segment.inputs, *(x.arguments for x in launches), segment.outputs]
        steps = [dict.fromkeys(self.owner(x) for x in used if isinstance(x, OutputSlot)) for used in uses]
        last_steps = {slot: step for step in steps for slot in step}
        self.sizes: list[int] = []
        self.places: dict[OutputSlot, int] = {}
        """The number of each tensor's buffer."""
        free: list[int] = []
        for step in steps:
            computed = [slot for slot in step if slot.value is None]
            self.places |= {
                slot: self._take(free, slot.info.nbytes) for slot in computed if slot not in self.places
            }
            free += [self.places[slot] for slot in computed if last_steps[slot] is step]

    def _take(self, free: list[int], size: int) -> int:
        """The smallest free buffer that is large enough, or else the largest, grown."""
        if not free:
            self.sizes.append(size)
            return len(self.sizes) - 1
        number = min(free, key=lambda n: (self.sizes[n] < size, abs(self.sizes[n] - size)))
        free.remove(number)
        self.sizes[number] = max(self.sizes[number], size)
        return number

    def owner(self, slot: OutputSlot) -> OutputSlot:
        """The tensor whose memory `slot` uses: its own, unless it is a reshaping."""
        return self._owners.get(slot, slot)
