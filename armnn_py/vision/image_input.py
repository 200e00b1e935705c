"""Fits pictures to a model's input."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from armnn_py.errors import InputError
from armnn_py.files import FilePath
from armnn_py.graph import Array, TensorInfo
from armnn_py.vision.pictures import read_array, read_picture

if TYPE_CHECKING:
    from PIL.Image import Image as Picture


@dataclass(frozen=True)
class Normalization:
    """real = (pixel - mean) * scale, with one value, or one for each of the model's channels."""

    mean: tuple[float, ...] = (0.0,)
    scale: tuple[float, ...] = (1.0,)

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (*self.mean, *self.scale))) or not all(self.scale):
            raise InputError(f"{self}; expected finite numbers, and no scale of 0")

    def apply(self, pixels: Array) -> Array:
        """`pixels` has its channels last."""
        if not {len(self.mean), len(self.scale)} <= {1, pixels.shape[-1]}:
            raise InputError(f"{self}; expected one value each, or one per channel of {pixels.shape[-1]}")
        return np.asarray((pixels - np.array(self.mean, np.float32)) * np.array(self.scale, np.float32))

    def __str__(self) -> str:
        return f"mean is {list(self.mean)} and scale is {list(self.scale)}"


def image_shape(info: TensorInfo, layout: str | None = None) -> tuple[str, int, int, int] | None:
    """Layout, height, width and channels, if the tensor holds one grey or colour picture."""
    match info.shape:
        case (1, height, width, 1 | 3 as channels) | (height, width, 3 as channels) if layout != "NCHW":
            return "NHWC", height, width, channels
        case (1, 1 | 3 as channels, height, width) if layout != "NHWC":
            return "NCHW", height, width, channels
        case (1, height, width) | (height, width, 1):
            return "NHWC", height, width, 1
    return None


def is_array_file(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith(".npy")


def read_input(path: FilePath, info: TensorInfo) -> Array:
    """An .npy file as it is, but for a batch axis that it may lack."""
    array = read_array(path)
    return array[None] if (1, *array.shape) == info.shape else array


class ImageInput:
    """How a picture becomes one input tensor: bilinear resizing without a crop, then normalization.

    Without a normalization an 8-bit input takes the pixels themselves, less 128 if it is signed.
    """

    def __init__(
        self,
        info: TensorInfo,
        normalization: Normalization | None = None,
        layout: str | None = None,
        bgr: bool = False,
    ) -> None:
        shape = image_shape(info, layout)
        if shape is None or not info.size or info.dtype.kind not in "fiu":
            raise InputError(f"{info} holds no picture; expected a shape such as [1, height, width, 3]")
        self.info = info
        self.bgr = bgr
        self.layout, height, width, self.channels = shape
        self.size = (width, height)
        needs_real_values = info.is_float or (info.is_quantized and info.dtype.itemsize > 1)
        if needs_real_values and normalization is None:
            raise InputError(
                f"{info} needs the mean and scale that the model was trained with, as (pixel - mean) * scale:"
                " for example --mean 127.5 --scale 1/127.5 for -1..1, or --scale 1/255 for 0..1"
            )
        self.normalization = normalization
        if normalization and not needs_real_values and self._restates_pixels(normalization):
            self.normalization = None
        if self.normalization and not (info.is_float or info.is_quantized):
            raise InputError(f"{normalization}, but {info} takes plain pixels; expected neither")

    def encode(self, picture: Picture) -> Array:
        from PIL.Image import Resampling

        mode = "L" if self.channels == 1 else "RGB"
        fitted = (picture if picture.mode == mode else picture.convert(mode)).resize(
            self.size, Resampling.BILINEAR
        )
        pixels = np.atleast_3d(np.array(fitted))[..., :: -1 if self.bgr else 1]
        stored = (
            self.info.quantize(self.normalization.apply(pixels))
            if self.normalization
            else self._plain(pixels)
        )
        if self.layout == "NCHW":
            stored = stored.transpose(2, 0, 1)
        return np.ascontiguousarray(stored).reshape(self.info.shape)

    def read(self, path: FilePath) -> Array:
        """A picture file, encoded; or an .npy file, which is not preprocessed."""
        return read_input(path, self.info) if is_array_file(path) else self.encode(read_picture(path))

    def _plain(self, pixels: Array) -> Array:
        return (pixels ^ 128 if self.info.dtype == np.int8 else pixels).astype(self.info.dtype, copy=False)

    def _restates_pixels(self, normalization: Normalization) -> bool:
        """Whether quantizing undoes the normalization, so that applying both would only add rounding."""
        ramp = np.arange(256, dtype=np.uint8)[:, None].repeat(self.channels, 1)
        steps = normalization.apply(ramp) / (self.info.scale or 1) + self.info.zero_point
        return bool(np.abs(steps - self._plain(ramp)).max() < 1.01)
