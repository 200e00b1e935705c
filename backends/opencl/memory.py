"""Places a segment's tensors in one buffer on the device."""

from __future__ import annotations

from collections.abc import Sequence

from armnn_py import ops
from armnn_py.backends.interface import Segment
from armnn_py.backends.opencl.launch import Launch
from armnn_py.graph import OutputSlot


class MemoryPlan:
    """Tensors share bytes unless they are needed at the same time."""

    def __init__(self, segment: Segment, launches: Sequence[Launch], alignment: int) -> None:
        self._owners: dict[OutputSlot, OutputSlot] = {}
        for layer in segment.layers:
            if isinstance(layer.op, ops.Reshaping):
                self._owners[layer.output] = self.owner(layer.sources[0])

        lifetimes: dict[OutputSlot, tuple[int, int]] = {}
        for time, used in enumerate(
            [segment.inputs, *(launch.arguments for launch in launches), segment.outputs]
        ):
            for slot in (self.owner(argument) for argument in used if isinstance(argument, OutputSlot)):
                if slot.value is None:
                    lifetimes[slot] = lifetimes.get(slot, (time,))[0], time
        self.offsets = {}
        self.size = 0
        for slot in lifetimes:
            self.offsets[slot] = self.size
            self.size += -(-slot.info.nbytes // alignment) * alignment

    def owner(self, slot: OutputSlot) -> OutputSlot:
        """The tensor whose memory `slot` uses: its own, unless it is a reshaping."""
        return self._owners.get(slot, slot)
