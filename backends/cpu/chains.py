"""Chooses which layers run together, band by band, so that what passes between them stays cached."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import Buffer, Step
from armnn_py.graph import Layer
from armnn_py.ops.window import Window

BAND_BYTES = 192 << 10
"""What a chain's bands may take together: a share of the smallest common second-level caches."""
MAX_LAYERS = 8
MIN_ROWS = 12
"""Below this, threads do better splitting each layer by channels."""

# Costs in cycles: of threads meeting, of calling a kernel, and for each byte that leaves the cache: in a
# whole tensor, or in bands, which are used again and so stay in the next level.
_MEETING, _CALL, _SPILL, _OVERFLOW = 2000, 150, 1 / 12, 1 / 24


class Footprint(NamedTuple):
    """Row r of a chain's output depends on this tensor's rows from r * scale + first to r * scale + last."""

    scale: int = 1
    first: int = 0
    last: int = 0

    def through(self, window: Window) -> Footprint:
        top, bottom = (row * window.stride - window.before for row in (self.first, self.last))
        return Footprint(self.scale * window.stride, top, bottom + window.span - 1)

    def joined(self, other: Footprint | None) -> Footprint | None:
        """One that covers both, if there is one."""
        if other is None or other.scale != self.scale:
            return None
        return Footprint(self.scale, min(self.first, other.first), max(self.last, other.last))

    def rows(self, band: int) -> int:
        return (band - 1) * self.scale + self.last - self.first + 1


class Chain:
    """Steps gathered from the last one backwards, with the footprint of all that they read."""

    def __init__(self, last: Step) -> None:
        self.steps: list[Step] = []
        self.setup: list[Step] = []
        self.footprints: dict[Buffer, Footprint | None] = {last.operands[0].buffer: Footprint()}
        self.bands: list[tuple[Buffer, Footprint, int]] = []
        """Each intermediate, with its footprint and the bytes in one of its rows."""
        self.fixed_bytes = self.row_bytes = 0
        """Together they take `fixed_bytes`, and `row_bytes` for each row of a band."""
        self.recomputed = 0.0
        """The cycles that two threads both spend on the rows where their shares meet."""

    def prepend(self, step: Step) -> bool:
        """Says whether the step can run in bands before the others."""
        if step.is_setup:
            self.setup.insert(0, step)
            self.footprints |= dict.fromkeys(operand.buffer for operand in step.operands)
            return True
        output = step.operands[0]
        footprint = self.footprints.pop(output.buffer, None)
        is_whole = output.stride * step.rows == output.buffer.size
        if not (footprint and step.window and is_whole) or len(self.steps) == lib.ANN_MAX_CHAIN:
            return False
        if self.steps:
            self.bands.append((output.buffer, footprint, output.stride))
            self.fixed_bytes += footprint.rows(0) * output.stride
            self.row_bytes += footprint.scale * output.stride
        self.steps.insert(0, step)
        self.recomputed += step.cycles / step.rows * max(0, footprint.rows(1) - footprint.scale)

        read = footprint.through(step.window)
        for buffer in (operand.buffer for operand in step.operands[1:]):
            if buffer in step.reads_whole:
                self.footprints[buffer] = None
            else:
                self.footprints[buffer] = read.joined(self.footprints.get(buffer, read))
        return True

    def band_rows(self) -> int:
        return max(1, min((BAND_BYTES - self.fixed_bytes) // max(self.row_bytes, 1), self.steps[-1].rows))

    def cycles(self) -> float:
        """What running as a chain adds to the steps' own cost."""
        last = self.steps[-1]
        calls = len(self.steps) * last.rows / self.band_rows() if self.bands else 1
        overflow = last.rows * max(0, self.fixed_bytes + self.row_bytes - 3 * BAND_BYTES) * _OVERFLOW
        return _stage_cycles(last.operands[0].buffer.size) + calls * _CALL + 2 * self.recomputed + overflow


def chain_of(steps: Sequence[Step]) -> Chain | None:
    chain = Chain(steps[-1])
    return chain if all(chain.prepend(step) for step in reversed(steps)) else None


def _stage_cycles(output_bytes: int) -> float:
    return _MEETING + output_bytes * _SPILL * (output_bytes > BAND_BYTES)


def choose_chains(layers: Sequence[Layer], steps: Sequence[list[Step]]) -> None:
    """Names the chain of each layer, where consecutive `layers` have these steps.

    The cheapest cut of each prefix is its last chain after the cheapest cut of what comes before.
    """
    best = [(0.0, 0, False)]  # For each prefix: the cost, where its last part starts, and if that is a chain.
    readers = [{reader.layer for slot in x.output_slots for reader in slot.connections} for x in layers]
    for end, last in enumerate(layers):
        alone = _stage_cycles(last.output.info.nbytes) * len(steps[end])
        options = [(best[end][0] + alone, end, False)]
        if steps[end] and steps[end][-1].rows >= MIN_ROWS:
            chain = Chain(steps[end][-1])
            members: set[Layer] = set()
            for start in range(end, max(end - MAX_LAYERS, -1), -1):
                if not steps[start] or (members and not readers[start] <= members):
                    break
                if not all(map(chain.prepend, reversed(steps[start]))):
                    break
                members.add(layers[start])
                if chain.bands:
                    options.append((best[start][0] + chain.cycles(), start, True))
        best.append(min(options))

    end = len(layers)
    while end:
        _, start, is_chain = best[end]
        for layer in layers[start:end]:
            layer.chain = layers[end - 1].name if is_chain else None
        end = start
