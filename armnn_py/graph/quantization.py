"""The scales and zero points of a quantized tensor."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from armnn_py.errors import MalformedModelError, require

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from armnn_py.graph.tensor import Array


class Quantization:
    """real = (stored - zero_point) * scale, for a whole tensor or for each index along `axis`."""

    __slots__ = ("_key", "axis", "scales", "zero_point_range", "zero_points")

    def __init__(self, scale: ArrayLike, zero_point: ArrayLike = 0, axis: int | None = None) -> None:
        with np.errstate(over="ignore"):
            scales = np.array(scale, np.float32).ravel()
        zero_points = np.array(zero_point, np.int64).ravel()
        require(scales.size, "quantization has no scale")
        least, greatest = _extremes(scales)
        if not 0 < least <= greatest < math.inf:
            bad = scales[~(np.isfinite(scales) & (scales > 0))][0]
            raise MalformedModelError(f"quantization scale is {bad}; expected a positive number")
        if zero_points.size not in (1, scales.size):
            raise MalformedModelError(
                f"quantization has {scales.size} scales but {zero_points.size} zero points"
            )
        if scales.size > 1 and axis is None:
            raise MalformedModelError(f"{scales.size} scales need an axis")
        self.scales: Array = scales
        self.zero_points: Array = (
            zero_points if zero_points.size == scales.size else zero_points.repeat(scales.size)
        )
        self.zero_point_range: tuple[int, int] = _extremes(zero_points)
        self.axis = axis if scales.size > 1 else None
        self._key = scales.tobytes(), self.zero_points.tobytes(), self.axis

    def broadcastable(self, rank: int) -> tuple[Array, Array]:
        """Scales and zero points, shaped to broadcast against a tensor of this rank."""
        shape = () if self.axis is None else (-1,) + (1,) * (rank - self.axis - 1)
        return self.scales.reshape(shape), self.zero_points.reshape(shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quantization) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        if self.axis is None:
            return f"Quantization({self.scales[0]!s}, {self.zero_point_range[0]})"
        return f"Quantization({self.scales.size} scales, axis={self.axis})"


def _extremes(values: Array) -> tuple[Any, Any]:
    """The least and greatest value, or NaN. `min` and `max` take several times as long to start."""
    if values.size == 1:
        return (values.item(),) * 2
    return values.item(values.argmin()), values.item(values.argmax())
