"""Random inputs, for runs whose results need not mean anything."""

from __future__ import annotations

import numpy as np

from armnn_py.graph import Array, TensorInfo


def noise(info: TensorInfo, rng: np.random.Generator, greatest_index: int = 0) -> Array:
    """Wide plain integers are mostly indices or sizes, so they run from 0 to `greatest_index`."""
    if info.dtype.kind in "fc":
        return np.asarray(rng.uniform(-1, 1, info.shape), info.dtype)
    spans_type = info.is_quantized or info.dtype in (np.int8, np.uint8)
    low, high = info.stored_range if spans_type else (0, greatest_index)
    return np.asarray(rng.integers(low, high, info.shape, info.dtype, endpoint=True))
