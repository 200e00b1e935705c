"""Places buffers in one block of memory, so that those alive at different times share it."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from typing import NamedTuple


class Lifetime(NamedTuple):
    """A buffer that is needed from step `first` to step `last`, both included."""

    size: int
    first: int
    last: int


def plan_arena(buffers: Sequence[Lifetime], alignment: int = 64) -> tuple[list[int], int]:
    """Each buffer's offset, and the size of the whole. In order of birth, each takes the tightest gap."""
    offsets = [0] * len(buffers)
    alive: list[tuple[int, int, int]] = []  # A heap of last step, start and end.
    gaps = _Gaps()
    for index in sorted(range(len(buffers)), key=lambda i: (buffers[i].first, -buffers[i].size)):
        size, first, last = buffers[index]
        while alive and alive[0][0] < first:
            gaps.release(*heapq.heappop(alive)[1:])
        if size := size + -size % alignment:
            offsets[index] = start = gaps.take(size)
            heapq.heappush(alive, (last, start, start + size))
    return offsets, gaps.top


class _Gaps:
    """The free ranges below `top`, with neighbours merged."""

    def __init__(self) -> None:
        self.top = 0
        self._ends: dict[int, int] = {}
        self._starts: dict[int, int] = {}

    def take(self, size: int) -> int:
        fitting = [(end - start, start) for start, end in self._ends.items() if end - start >= size]
        start = min(fitting)[1] if fitting else self._starts.get(self.top, self.top)
        end = self._remove(start) if start in self._ends else start
        if start + size < end:
            self.release(start + size, end)
        self.top = max(self.top, start + size)
        return start

    def release(self, start: int, end: int) -> None:
        if end in self._ends:
            end = self._remove(end)
        if start in self._starts:
            self._remove(start := self._starts[start])
        self._ends[start], self._starts[end] = end, start

    def _remove(self, start: int) -> int:
        end = self._ends.pop(start)
        del self._starts[end]
        return end
