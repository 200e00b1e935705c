"""The ways to divide each kernel's work, likeliest first. Untuned runs take the first."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import TypeAlias

from armnn_py.backends.opencl.launch import Capacity, Variant

Variants: TypeAlias = Callable[[Capacity], list[Variant]]

_GROUP_SIZES = (128, 64, 256, 32, 512, 16, 8)
_ITEMS_PER_UNIT = 512
"""About how many work-items a GPU's compute unit needs to hide its memory latency."""
_LONGEST_SUM = 1024
"""A float32 sum of many more terms than this loses the small ones."""


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def _group_sizes(device: Capacity) -> list[int]:
    return [size for size in _GROUP_SIZES if size <= device.group_size] or [1]


def _mismatch(found: float, wanted: float) -> float:
    return abs(math.log2(found / wanted))


def flat(count: int) -> Variants:
    """`count` independent work-items."""
    return lambda device: [Variant(ceil_div(count, size), size, {}) for size in _group_sizes(device)]


def runs(lines: int, width: int) -> Variants:
    """Each work-item takes RUN neighbours from one of `lines` lines."""

    def ranked(device: Capacity) -> list[Variant]:
        wanted = min(4, max(1, lines * width / (device.units * _ITEMS_PER_UNIT)))
        lengths = [run for run in (1, 2, 4, 7) if run <= width]
        pairs = itertools.product(lengths, _group_sizes(device))
        return [
            Variant(ceil_div(lines * ceil_div(width, run), size), size, {"RUN": run})
            for run, size in sorted(pairs, key=lambda p: _mismatch(p[0], wanted) + _mismatch(p[1], 128))
        ]

    return ranked


def shared(count: int, terms: int) -> Variants:
    """SPLIT work-items share the `terms` of each of `count` results."""

    def ranked(device: Capacity) -> list[Variant]:
        wanted = 1 if device.is_cpu else max(1, min(terms / 4, device.units * _ITEMS_PER_UNIT / count))
        fewest = min(terms // _LONGEST_SUM, 256, max(_group_sizes(device)))
        splits = [split for split in (1, 4, 8, 16, 32, 64, 128, 256) if fewest <= split <= terms]
        pairs = [(split, size) for split in splits for size in _group_sizes(device) if split <= size]
        return [
            Variant(ceil_div(count, size // split), size, {"GROUP_SIZE": size, "SPLIT": split})
            for split, size in sorted(pairs, key=lambda p: _mismatch(p[0], wanted) + _mismatch(p[1], 128) / 2)
        ]

    return ranked
