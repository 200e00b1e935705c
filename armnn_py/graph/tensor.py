"""Tensor infos, and the one definition of moving between stored and real values."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from armnn_py import limits
from armnn_py.errors import InputError, MalformedModelError
from armnn_py.graph.quantization import Quantization

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike, DTypeLike

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Shape: TypeAlias = tuple[int, ...]

UNKNOWN_SHAPE: Shape = (-1,)
"""The shape of a tensor whose rank and sizes are decided by data."""

_QUANTIZED_NAMES = {"uint8": "QAsymmU8", "int8": "QAsymmS8", "int16": "QSymmS16", "uint16": "QAsymmU16"}
_PLAIN_NAMES = {"bool": "Boolean", "int32": "Signed32", "int64": "Signed64"}


@cache
def _type_name(dtype: np.dtype[Any]) -> str:
    return dtype.name  # which NumPy works out anew each time


@dataclass(frozen=True, init=False, repr=False)
class TensorInfo:
    """A tensor's shape (in NumPy order), element type and quantization."""

    shape: Shape
    dtype: np.dtype[Any]
    quantization: Quantization | None

    def __init__(
        self, shape: Iterable[int], dtype: DTypeLike = np.float32, quantization: Quantization | None = None
    ) -> None:
        self.__dict__.update(shape=tuple(map(int, shape)), dtype=np.dtype(dtype), quantization=quantization)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def is_static(self) -> bool:
        return self.shape != UNKNOWN_SHAPE

    @property
    def is_quantized(self) -> bool:
        return self.quantization is not None

    @property
    def is_per_channel(self) -> bool:
        return self.quantization is not None and self.quantization.axis is not None

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def scale(self) -> float:
        """The per-tensor scale; 0 for a plain or per-channel tensor."""
        q = self.quantization
        return q.scale_range[0] if q and q.axis is None else 0.0

    @property
    def zero_point(self) -> int:
        """The per-tensor zero point; 0 for a plain or per-channel tensor."""
        q = self.quantization
        return q.zero_point_range[0] if q and q.axis is None else 0

    @property
    def data_type(self) -> str:
        """Arm NN's name for the type, such as QAsymmU8 or Float32."""
        name = _type_name(self.dtype)
        if self.is_per_channel and name == "int8":
            return "QSymmS8"
        if self.is_quantized and name in _QUANTIZED_NAMES:
            return _QUANTIZED_NAMES[name]
        return _PLAIN_NAMES.get(name, name.capitalize())

    def with_shape(self, shape: Iterable[int]) -> TensorInfo:
        return TensorInfo(shape, self.dtype, self.quantization)

    def same_encoding(self, other: TensorInfo) -> bool:
        """Whether equal stored values mean equal real values in both."""
        return self.dtype == other.dtype and self.quantization == other.quantization

    def validate(self) -> None:
        """Raises `MalformedModelError` if shape, type and quantization do not fit together.

        Raises `LimitError` if the tensor is too large.
        """
        limits.check("rank", len(self.shape), "a tensor")
        if self.shape and min(self.shape) < 0 and self.is_static:
            raise MalformedModelError(f"shape {list(self.shape)} has a negative size")
        # An empty tensor's other sizes count too: NumPy and the kernels multiply them out.
        limits.check("tensor_bytes", math.prod(filter(None, self.shape)) * self.dtype.itemsize, self)
        if (q := self.quantization) is None:
            return
        if self.dtype.kind not in "iu":
            raise MalformedModelError(f"a {self.dtype} tensor cannot be quantized")
        low, high = self.stored_range
        least, greatest = q.zero_point_range
        if least < low or greatest > high:
            worst = least if least < low else greatest
            raise MalformedModelError(f"zero point {worst} is outside {self.dtype}'s {low}..{high}")
        if (
            q.axis is not None
            and self.is_static
            and not (0 <= q.axis < self.rank and self.shape[q.axis] == q.scales.size)
        ):
            raise MalformedModelError(
                f"{q.scales.size} scales do not fit axis {q.axis} of shape {list(self.shape)}"
            )

    @property
    def stored_range(self) -> tuple[int, int]:
        """The least and greatest value of an integer type."""
        bits = 8 * self.dtype.itemsize
        low = -(1 << bits - 1) if self.dtype.kind == "i" else 0
        return low, low + (1 << bits) - 1

    def quantize(self, real: ArrayLike) -> Array:
        """Real values in stored form: clamp(rint(real * (1 / scale)) + zero_point), in float32.

        Ties go to even and NaN to the lowest value. Plain tensors are only cast.
        """
        with np.errstate(all="ignore"):
            if self.quantization is None:
                return np.asarray(real).astype(self.dtype, copy=False)
            values = np.asarray(real, np.float32)
            scales, _ = self.quantization.broadcastable(values.ndim)
            return self.round_steps(values * (np.float32(1) / scales))

    def round_steps(self, steps: Array) -> Array:
        """Stored values for distances from the zero point, counted in fractional steps."""
        zero_points = self.quantization.broadcastable(steps.ndim)[1] if self.quantization else 0
        exact = np.float32 if self.dtype.itemsize <= 2 else np.float64
        low, high = self.stored_range
        with np.errstate(over="ignore"):
            stored: Array = np.asarray(np.rint(steps), exact)
        stored += np.asarray(zero_points, exact)
        np.fmax(stored, low, out=stored)
        # The greatest int64 is no float64; the float just under it is.
        return np.asarray(np.fmin(stored, min(high, 2**63 - 1024), out=stored), self.dtype)

    def centered(self, stored: Array, dtype: DTypeLike = np.int32) -> Array:
        """Stored values less the zero point, in a type wide enough to hold them."""
        values = stored.astype(dtype)
        if self.quantization is not None:
            values -= self.quantization.broadcastable(stored.ndim)[1].astype(dtype)
        return values

    def dequantize(self, stored: ArrayLike) -> Array:
        """Stored values as float32 real values, with no wrap-around. Plain tensors pass through."""
        values = np.asarray(stored)
        if self.quantization is None:
            return values
        if values.dtype != self.dtype and isinstance(stored, np.ndarray):
            raise InputError(f"cannot dequantize {values.dtype} values; expected {self.dtype}")
        real = self.centered(values, np.float32)
        with np.errstate(over="ignore"):
            real *= self.quantization.broadcastable(values.ndim)[0]
        return real

    def __str__(self) -> str:
        return f"{self.data_type}{list(self.shape) if self.is_static else '[?]'}"

    def __repr__(self) -> str:
        quantization = f", {self.quantization}" if self.quantization else ""
        return f"TensorInfo({self.shape}, {_type_name(self.dtype)!r}{quantization})"


class Tensor(NamedTuple):
    """Stored values together with what they mean."""

    data: Array
    info: TensorInfo

    def real(self) -> Array:
        """The values to compute with: float32 if quantized or float16, otherwise as stored."""
        if self.data.dtype == np.float16:
            return self.data.astype(np.float32)
        return self.info.dequantize(self.data)

    def encoded_as(self, info: TensorInfo) -> Array:
        """The same real values, in another tensor's type and quantization."""
        return self.data if self.info.same_encoding(info) else info.quantize(self.real())
