"""Operators that multiply by weights and sum. Their inputs are data, weights and an optional bias.

Quantized ones sum exactly in integers, add the stored bias, and round once by `output_scales`.
Float data may have quantized weights (dynamic-range layers).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from armnn_py.errors import MalformedModelError, UnsupportedError, require
from armnn_py.graph import Array, TensorInfo
from armnn_py.ops.checks import broadcast_shape, check_rank, check_real
from armnn_py.ops.elementwise import Clamping
from armnn_py.ops.window import Padding, Window, slide, slide_back


def output_scales(data: TensorInfo, weights: TensorInfo, output: TensorInfo) -> Array:
    """(s_in * s_w) / s_out in float32: one value, or one for each output channel."""
    assert weights.quantization is not None
    with np.errstate(over="ignore"):
        return np.asarray(np.float32(data.scale) * weights.quantization.scales / np.float32(output.scale))


class Weighted(Clamping):
    arity = (2, 3)
    channel_axis: ClassVar[int] = 0
    """The axis of the weights that runs over output channels."""

    def _check_operands(self, inputs: Sequence[TensorInfo], weights_rank: int) -> int:
        """Returns the number of output channels."""
        data, weights, *bias = inputs
        check_real(data)
        check_rank(weights, weights_rank, "weights")
        if not weights.size:
            raise MalformedModelError(f"weights {weights} are empty")
        if not (weights.is_quantized or (weights.is_float and data.is_float)):
            raise UnsupportedError(f"weights {weights} cannot multiply input {data}")
        axis = weights.quantization.axis if weights.quantization else None
        if data.is_quantized and axis not in (None, self.channel_axis):
            raise UnsupportedError(f"weights are quantized along axis {axis}; expected {self.channel_axis}")
        channels = weights.shape[self.channel_axis]
        for info in bias:
            if info.size != channels:
                raise MalformedModelError(f"bias has {info.size} values; weights give {channels} channels")
            if info.is_float != data.is_float or info.dtype.kind not in "fi":
                raise UnsupportedError(f"bias {info} does not suit input {data}")
        return channels

    def _check_ungrouped(self, inputs: Sequence[TensorInfo], rank: int, input_axis: int) -> int:
        """`_check_operands`, for weights that read every input channel along their `input_axis`."""
        check_rank(inputs[0], rank, "input")
        channels = self._check_operands(inputs, rank)
        taken, given = inputs[1].shape[input_axis], inputs[0].shape[-1]
        require(taken == given, f"weights take {taken} channels, input has {given}")
        return channels


class Convolution(Weighted):
    """What the two NHWC convolutions share. `method` asks a backend for one of its kernels."""

    strides: tuple[int, int] = (1, 1)
    padding: Padding = "valid"
    dilations: tuple[int, int] = (1, 1)
    method: str = "Default"

    def windows(self, data: TensorInfo, weights: TensorInfo) -> tuple[Window, ...]:
        return slide(data.shape[1:3], weights.shape[1:3], self.strides, self.dilations, self.padding)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, weights = inputs[:2]
        check_rank(data, 4, "input")
        channels = self._check_operands(inputs, 4)
        self._check_channels(data.shape[3], weights)
        rows, columns = self.windows(data, weights)
        return data.with_shape((data.shape[0], rows.outputs, columns.outputs, channels))

    def _check_channels(self, channels: int, weights: TensorInfo) -> None:
        raise NotImplementedError


class Convolution2d(Convolution):
    """Weights are [out, height, width, in / groups]; the number of groups follows from that."""

    def _check_channels(self, channels: int, weights: TensorInfo) -> None:
        groups, left_over = divmod(channels, weights.shape[3])
        require(groups and not left_over, f"weights take {weights.shape[3]} channels, input has {channels}")
        require(weights.shape[0] % groups == 0, f"{weights.shape[0]} outputs do not form {groups} groups")


class DepthwiseConvolution2d(Convolution):
    """Weights are [1, height, width, in * M]; output channel c * M + m reads input channel c."""

    channel_axis = 3

    def _check_channels(self, channels: int, weights: TensorInfo) -> None:
        require(
            weights.shape[0] == 1 and channels and weights.shape[3] % channels == 0,
            f"weights are {list(weights.shape)}; expected [1, height, width, a multiple of {channels}]",
        )


class TransposeConvolution2d(Weighted):
    """The gradient of a convolution. Weights are [out, height, width, in].

    `output_shape` is NHWC, of which height and width are used; by default they are the usual ones
    for the padding.
    """

    strides: tuple[int, int] = (1, 1)
    padding: Padding = "valid"
    output_shape: tuple[int, ...] | None = None

    def windows(self, data: TensorInfo, weights: TensorInfo) -> tuple[Window, ...]:
        """Those of the convolution that leads from this layer's output to its input."""
        return slide_back(
            data.shape[1:3], weights.shape[1:3], self.strides, (1, 1), self.padding, self.output_shape
        )

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, weights = inputs[:2]
        channels = self._check_ungrouped(inputs, rank=4, input_axis=3)
        rows, columns = self.windows(data, weights)
        return data.with_shape((data.shape[0], rows.size, columns.size, channels))


class Convolution3d(Weighted):
    """On NDHWC volumes. Weights are [depth, height, width, in, out]."""

    strides: tuple[int, ...] = (1, 1, 1)
    padding: Padding = "valid"
    dilations: tuple[int, ...] = (1, 1, 1)

    channel_axis = 4

    def windows(self, data: TensorInfo, weights: TensorInfo) -> tuple[Window, ...]:
        return slide(data.shape[1:4], weights.shape[:3], self.strides, self.dilations, self.padding)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, weights = inputs[:2]
        channels = self._check_ungrouped(inputs, rank=5, input_axis=3)
        return data.with_shape((data.shape[0], *(w.outputs for w in self.windows(data, weights)), channels))


class TransposeConvolution3d(Weighted):
    """`TransposeConvolution2d` on NDHWC volumes. Weights are [depth, height, width, out, in]."""

    strides: tuple[int, ...] = (1, 1, 1)
    padding: Padding = "valid"
    dilations: tuple[int, ...] = (1, 1, 1)
    output_shape: tuple[int, ...] | None = None

    channel_axis = 3

    def windows(self, data: TensorInfo, weights: TensorInfo) -> tuple[Window, ...]:
        return slide_back(
            data.shape[1:4], weights.shape[:3], self.strides, self.dilations, self.padding, self.output_shape
        )

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, weights = inputs[:2]
        channels = self._check_ungrouped(inputs, rank=5, input_axis=4)
        return data.with_shape((data.shape[0], *(w.size for w in self.windows(data, weights)), channels))


class FullyConnected(Weighted):
    """Weights are [out, in]. The input is read as rows of `in` values."""

    keep_dims: bool = False

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        data, weights = inputs[:2]
        channels = self._check_operands(inputs, 2)
        depth = weights.shape[1]
        if data.size % depth or (self.keep_dims and data.shape[-1:] != (depth,)):
            raise MalformedModelError(f"weights take rows of {depth} values, input is {list(data.shape)}")
        return data.with_shape(
            (*data.shape[:-1], channels) if self.keep_dims else (data.size // depth, channels)
        )


class BatchMatMul(Clamping):
    """NumPy's matmul, with either operand's last two axes swapped first."""

    transpose_x: bool = False
    transpose_y: bool = False

    arity = (2, 2)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        x, y = inputs
        check_real(x)
        require(min(x.rank, y.rank) >= 2, f"inputs are {x} and {y}; expected matrices")
        if not (y.is_quantized or y.is_float if x.is_float else y.scale):
            raise UnsupportedError(f"{x} cannot be multiplied by {y}")
        rows, depth = x.shape[-2:][:: -1 if self.transpose_x else 1]
        y_depth, columns = y.shape[-2:][:: -1 if self.transpose_y else 1]
        require(depth == y_depth, f"rows of {depth} values cannot multiply columns of {y_depth}")
        return x.with_shape((*broadcast_shape(x.shape[:-2], y.shape[:-2]), rows, columns))
