"""Sliding windows as NumPy views."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from armnn_py.graph import Array
from armnn_py.ops.window import Window


def taps(image: Array, windows: Sequence[Window], fill: float = 0) -> Iterator[tuple[tuple[int, ...], Array]]:
    """For each position in the kernel, the input that it meets at every output position."""
    if any(w.before or w.after for w in windows):
        image = np.pad(image, [(0, 0), *((w.before, w.after) for w in windows), (0, 0)], constant_values=fill)
    for tap in np.ndindex(*(w.kernel for w in windows)):
        yield tap, image[:, *tap_slices(tap, windows, [w.outputs for w in windows])]


def tap_slices(tap: Sequence[int], windows: Sequence[Window], counts: Sequence[int]) -> Iterator[slice]:
    """Where one kernel position falls in the padded image, for `counts` outputs along each axis."""
    for k, w, count in zip(tap, windows, counts, strict=True):
        yield slice(k * w.dilation, k * w.dilation + count * w.stride, w.stride)
