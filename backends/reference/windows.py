"""Sliding windows as NumPy indices."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from armnn_py.ops.window import Window


class Tap(NamedTuple):
    """At this kernel position, the outputs `[outputs]` meet the image's `[inputs]` and not its padding."""

    position: tuple[int, ...]
    inputs: tuple[slice, ...]
    outputs: tuple[slice, ...]


def taps(windows: Sequence[Window], counts: Sequence[int] | None = None) -> Iterator[Tap]:
    """Each kernel position that meets the image, in C order. `counts` overrides the output's size."""
    counts = counts or [window.outputs for window in windows]
    for meetings in itertools.product(*map(_meetings, windows, counts)):
        position, inputs, outputs = zip(*meetings, strict=True)
        yield Tap(position, (slice(None), *inputs), (slice(None), *outputs))


def _meetings(w: Window, count: int) -> Iterator[tuple[int, slice, slice]]:
    """Skips positions that lie wholly in the padding, so an outsize window costs nothing."""
    first = max(0, -(((count - 1) * w.stride - w.before) // w.dilation))
    for k in range(first, min(w.kernel, (w.before + w.size - 1) // w.dilation + 1)):
        shift = k * w.dilation - w.before
        start, stop = max(0, -(shift // w.stride)), min(count, (w.size - 1 - shift) // w.stride + 1)
        if start < stop:
            yield k, slice(start * w.stride + shift, stop * w.stride + shift, w.stride), slice(start, stop)
