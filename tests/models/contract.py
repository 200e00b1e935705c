"""The numeric contract: how near to LiteRT's results ours must be.

    check_model(path)    the outputs, pooled over seeded inputs
    check_layers(path)   each operator alone, given the inputs that LiteRT gave it
    check_same_bytes(path)   integer-only outputs across backends, thread counts and rewriting

Each raises `AssertionError`, naming the tensor and the distance.
"""

import numpy as np

FLOAT_TOLERANCE = 1e-4
"""Of an output's RMS."""
SPREAD_FACTOR = 1.5
LEAST_STEPS = 0.6
POOLED_INPUTS = 20


def rms(values):
    return float(np.sqrt(np.mean(np.square(values, dtype=np.float64)))) if np.size(values) else 0.0


def distance(a, b):
    return rms(np.subtract(a, b, dtype=np.float64))


def _check(holds, message):
    if not holds:
        raise AssertionError(message)


def _check_alike(found, expected, name):
    kinds = [f"{array.dtype}{list(array.shape)}" for array in (found, expected)]
    _check(kinds[0] == kinds[1], f"{name} is {kinds[0]}; expected {kinds[1]}")


def assert_float_close(found, expected, name):
    """The RMS distance is within `FLOAT_TOLERANCE` of the RMS. Values that are not finite are equal."""
    _check_alike(found, expected, name)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite], name)
    apart, allowed = distance(found[finite], expected[finite]), FLOAT_TOLERANCE * rms(expected[finite])
    _check(apart <= allowed, f"{name} is {apart:.3g} RMS from what is expected; allowed {allowed:.3g}")


def assert_within_spread(found, default, reference, name, step=1.0):
    """The rule for whole quantized models. `step` is the size of one step, or 0 if there is none."""
    _check_alike(found, default, name)
    apart = min(distance(found, default), distance(found, reference))
    allowed = max(
        SPREAD_FACTOR * distance(default, reference),
        LEAST_STEPS * step,
        FLOAT_TOLERANCE * rms(default) * (not step),
    )
    _check(apart <= allowed, f"{name} is {apart:.3g} RMS from LiteRT's nearer kernels; allowed {allowed:.3g}")
