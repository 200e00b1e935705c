"""Seeded inputs for models that have no data set."""

import numpy as np


def signal(rng, shape):
    """Values in -1..1 that vary at every scale along each axis, as pictures and sounds do."""
    total = np.zeros(shape, np.float32)
    for cell in (1, 4, 16, 64):
        cells = [1 if axis in (0, len(shape) - 1) else cell for axis in range(len(shape))]
        coarse = rng.normal(
            0, rng.uniform(0.1, 0.4), [-(-size // n) for size, n in zip(shape, cells, strict=True)]
        )
        total += coarse[np.ix_(*(np.arange(size) // n for size, n in zip(shape, cells, strict=True)))]
    return total.clip(-1, 1)


def random_input(rng, info):
    """An array for a tensor: a signal over the whole range of a narrow integer type, or in -1..1."""
    values = signal(rng, info.shape)
    if info.dtype.kind in "iu":
        low, high = info.stored_range if info.dtype.itemsize <= 2 else (0, 8)
        return np.rint(low + (values + 1) / 2 * (high - low)).astype(info.dtype)
    return values > 0 if info.dtype == bool else values.astype(info.dtype)
