"""Weightless operators on NHWC images."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from armnn_py.errors import require
from armnn_py.graph import Array, Op, TensorInfo
from armnn_py.ops.checks import check_choice, check_kind, check_per_tensor, check_rank, check_real
from armnn_py.ops.elementwise import Clamping
from armnn_py.ops.window import Padding, Window, slide


class Pooling2d(Clamping):
    """Max, Average or L2 over a window. Padding is left out, unless `count_padding` makes it zeros."""

    algorithm: str
    size: tuple[int, int]
    strides: tuple[int, int] = (1, 1)
    padding: Padding = "valid"
    count_padding: bool = False

    def windows(self, data: TensorInfo) -> tuple[Window, ...]:
        return slide(data.shape[1:3], self.size, self.strides, (1, 1), self.padding)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_choice(self.algorithm, ("Max", "Average", "L2"), "pooling")
        check_rank(data, 4, "input")
        check_kind(data, "fiu")
        check_per_tensor(data)
        if self.algorithm != "Max":
            check_real(data)
        rows, columns = windows = self.windows(data)
        require(
            self.count_padding or all(max(w.before, w.after) < w.kernel for w in windows),
            f"padding {self.padding} leaves a {list(self.size)} window with nothing to pool",
        )
        return data.with_shape((data.shape[0], rows.outputs, columns.outputs, data.shape[3]))


class MaxPoolingWithArgmax2d(Op):
    """MediaPipe's max pooling, which also gives each maximum's place in its window, as a float."""

    pooling: Pooling2d

    output_count = 2

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        check_kind(inputs[0], "f")
        return [self.pooling.infer(*inputs)] * 2


class MaxUnpooling2d(Op):
    """Enlarges an image `size` times: each value goes to its place in a window, among zeros.

    The places are the second input, as `MaxPoolingWithArgmax2d` gives them.
    """

    size: tuple[int, int]
    strides: tuple[int, int]

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, places = inputs
        check_kind(data, "f")
        check_kind(places, "fi", "second input")
        check_rank(data, 4, "input")
        require(places.shape == data.shape, f"places are {places}; expected {list(data.shape)}")
        require(
            min(*self.size, *self.strides) > 0, f"size {self.size} or strides {self.strides} are not positive"
        )
        batch, height, width, channels = data.shape
        return data.with_shape((batch, height * self.size[0], width * self.size[1], channels))


class Resize(Op):
    """Bilinear or NearestNeighbor resizing to `size`, which is (height, width)."""

    method: str
    size: tuple[int, int]
    align_corners: bool = False
    half_pixel_centers: bool = False

    def samples(self, size: int, new_size: int) -> tuple[Array, Array, Array]:
        """For each output index along an axis: two input indices, and the second one's weight."""
        if self.align_corners and new_size > 1:
            step = np.float32(size - 1) / np.float32(new_size - 1)
        else:
            step = np.float32(size) / np.float32(new_size)
        shift = np.float32(0.5 if self.half_pixel_centers else 0)
        places = (np.arange(new_size, dtype=np.float32) + shift) * step
        if self.method == "NearestNeighbor":
            places = np.floor(places + np.float64(0.5 if self.align_corners else 0))
        else:
            places -= shift
        places = places.clip(0, size - 1).astype(np.float32)
        below = np.floor(places)
        return below.astype(np.int32), np.ceil(places).astype(np.int32), places - below

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_choice(self.method, ("Bilinear", "NearestNeighbor"), "resize method")
        check_rank(data, 4, "input")
        require(
            np.shape(self.size) == (2,) and min(self.size) > 0,
            f"size {self.size} is not a height and a width",
        )
        if self.method == "Bilinear":
            check_kind(data, "fiu")
        require(min(data.shape[1:3]) > 0, f"input {data} has no pixels")
        return data.with_shape((data.shape[0], *self.size, data.shape[3]))
