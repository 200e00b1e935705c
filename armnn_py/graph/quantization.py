"""The scales and zero points of a quantized tensor."""

from __future__ import annotations

import math
from array import array
from typing import TYPE_CHECKING, Any

import numpy as np

from armnn_py.errors import MalformedModelError, require

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from armnn_py.graph.tensor import Array


class Quantization:
    """real = (stored - zero_point) * scale, for a whole tensor or for each index along `axis`."""

    __slots__ = ("_key", "axis", "scale_range", "zero_point_range")

    def __init__(self, scale: ArrayLike, zero_point: ArrayLike = 0, axis: int | None = None) -> None:
        scales, zero_points = _vector(scale, "f"), _vector(zero_point, "q")
        count = len(scales)
        require(count, "quantization has no scale")
        least, greatest = _extremes(scales)
        if not 0 < least <= greatest < math.inf:
            bad = next(value for value in np.asarray(scales) if not 0 < value < math.inf)
            raise MalformedModelError(f"quantization scale is {bad}; expected a positive number")
        if len(zero_points) not in (1, count):
            raise MalformedModelError(f"quantization has {count} scales but {len(zero_points)} zero points")
        if count > 1 and axis is None:
            raise MalformedModelError(f"{count} scales need an axis")
        self.axis = axis if count > 1 else None
        self.scale_range: tuple[float, float] = least, greatest
        self.zero_point_range: tuple[int, int] = _extremes(zero_points)
        self._key = scales.tobytes(), zero_points.tobytes() * (count // len(zero_points)), self.axis

    @property
    def scales(self) -> Array:
        return np.frombuffer(self._key[0], np.float32)

    @property
    def zero_points(self) -> Array:
        return np.frombuffer(self._key[1], np.int64)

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


def _vector(values: ArrayLike, code: str) -> Array | array[Any]:
    """Most tensors of a file have one number, which NumPy takes several times as long to wrap."""
    if isinstance(values, tuple) and len(values) == 1:
        return array(code, values)
    with np.errstate(over="ignore"):
        return np.asarray(values, code).ravel()


def _extremes(values: Array | array[Any]) -> tuple[Any, Any]:
    """The least and greatest value, or NaN. `min` and `max` take several times as long to start."""
    if isinstance(values, array):
        return values[0], values[0]
    return values.item(values.argmin()), values.item(values.argmax())
