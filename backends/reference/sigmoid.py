"""Sigmoid and tanh on 16-bit tensors, interpolated as TFLite defines them.

That is up to three steps from the real result. Converted recurrent layers apply both at every turn, so
with the real results they would end further from LiteRT than the rule for whole models allows.
"""

from __future__ import annotations

import math

import numpy as np

from armnn_py.graph import Array, Quantization, Tensor, TensorInfo

_ONE = 2**15
_RESULT = TensorInfo((), np.int16, Quantization(1 / _ONE))
_KNOTS, _KNOTS_PER_UNIT = 256, 24
_POINTS_PER_UNIT = 512 * _KNOTS_PER_UNIT
"""Arguments are first rounded to this grid."""


def is_interpolated(function: str, x: TensorInfo, output: TensorInfo) -> bool:
    return (
        function in ("Sigmoid", "TanH")
        and x.dtype == np.int16
        and not x.zero_point
        and output.same_encoding(_RESULT)
    )


def interpolate(function: str, x: Tensor) -> Array:
    """The stored results. Both functions are odd about their value at 0, and tanh(x) = 2 sigmoid(2x) - 1."""
    fraction, exponent = math.frexp(x.info.scale * _POINTS_PER_UNIT)
    factor = math.ldexp(math.floor(fraction * _ONE) / _ONE, exponent)
    points = np.floor(x.data.astype(np.float64) * factor + 0.5)
    middle, stretch = (0, 2) if function == "TanH" else (_ONE // 2, 1)
    places = np.abs(points) * stretch / (_POINTS_PER_UNIT // _KNOTS_PER_UNIT)
    rise = (np.interp(places, np.arange(_KNOTS), _knots()) - _ONE) * stretch / 2
    rise = np.where(places < _KNOTS - 1, np.floor(rise + 0.5), _ONE - 1 - middle)
    return _RESULT.round_steps(middle + np.copysign(rise, points))


def _knots() -> Array:
    """Sigmoid in 65,536ths. Each knot is raised by half the sag of its chords, which halves the error.

    The last is the greatest 16-bit value.
    """
    curve = 2 * _ONE / (1 + np.exp(-np.arange(-1, _KNOTS + 1) / _KNOTS_PER_UNIT))
    sag = -np.diff(curve, 2) / 8
    return np.append(np.rint(curve[1:-1] + sag / 2)[:-1], 2 * _ONE - 1)
