"""Checks one biased layer against a naive reference that shares no code with any backend."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armnn_py.builder.hints import ConvolutionMethod, DepthwiseConvolutionMethod
from armnn_py.builder.layers import InputLayer, OutputLayer
from armnn_py.builder.stream import TO_NCHW, TO_NHWC, Stream, StreamLayer
from armnn_py.builder.weighted_layers import ConvolutionLayer, DepthwiseConvolutionLayer, FullyConnectedLayer
from armnn_py.graph import Array, Network, Quantization, Tensor
from armnn_py.ops.window import Padding

LAYER_NAME = "layer"


class Tolerance(NamedTuple):
    relative: float = 0
    absolute: float = 0
    fraction: float = 0
    """The share of elements that may fail."""

    def mismatches(self, got: Array, expected: Array) -> Array:
        """Whether each element fails. Stored values are compared."""
        size = np.abs(expected.astype(np.float64))
        with np.errstate(invalid="ignore"):
            error = np.abs(got.astype(np.float64) - expected)
            allowed = np.maximum(np.maximum(self.relative * size, self.absolute), np.where(size, 1e-5, 0.01))
            return np.asarray(~(np.isfinite(error) & (error <= allowed)))

    def allows(self, mismatches: Array) -> bool:
        return int(mismatches.sum()) <= math.floor(self.fraction * mismatches.size)


_FLOAT_TOLERANCES = {
    ("depthwise", "NEON"): ((0.01, 0.002, 0), (0.01, 0.2, 0.05)),
    ("depthwise", "CL"): ((0.01, 0, 0), (0.01, 0, 0.05)),
    ("convolution", "NEON"): ((0.01, 0.002, 0), (0.2, 0.2, 0.07)),
    ("convolution", "CL"): ((0.5, 0.0001, 0.07), (0.2, 0, 0.07)),
    ("fully-connected", "NEON"): ((0.01, 0.1, 0), (0.2, 0.3, 0.07)),
    ("fully-connected", "CL"): ((0.05, 0.0001, 0.07), (0.2, 0, 0.07)),
}
"""The Compute Library's, for float32 and float16."""


@dataclass(frozen=True)
class LayerCase:
    """A "convolution", "depthwise" or "fully-connected" layer, with its tensors in NCHW."""

    kind: str
    data: Tensor
    weights: Tensor
    """[outputs, channels, height, width]; [outputs, height, width] if depthwise; or [outputs, inputs]."""
    bias: Array
    output_quantization: Quantization | None = None
    layout: str = "NHWC"
    strides: tuple[int, int] = (1, 1)
    padding: Padding = "valid"
    method: str = "Default"

    def tolerance(self, target: str) -> Tolerance:
        if self.data.info.is_quantized:
            return Tolerance()
        is_half = self.data.info.dtype == np.float16
        tolerance = Tolerance(*_FLOAT_TOLERANCES[self.kind, "CL" if target == "CL" else "NEON"][is_half])
        return (
            tolerance._replace(relative=max(tolerance.relative, 0.05))
            if self.method == "Winograd"
            else tolerance
        )

    @property
    def input(self) -> Array:
        """What the network takes."""
        return np.ascontiguousarray(self.data.data.transpose(TO_NHWC)) if self._transposes else self.data.data

    def as_nchw(self, output: Array) -> Array:
        return output.transpose(TO_NCHW) if self._transposes else output

    def network(self) -> Network:
        stream = Stream(self.kind) << InputLayer(
            self.data.info.with_shape(self.input.shape), layout=self.layout
        )
        weights, bias = self.weights.data, self.bias
        layer: StreamLayer
        if self.kind == "fully-connected":
            layer = FullyConnectedLayer(len(weights), weights, bias)
        elif self.kind == "depthwise":
            stream << DepthwiseConvolutionMethod[self.method]
            multiplier = len(weights) // self.data.info.shape[1]
            layer = DepthwiseConvolutionLayer(
                weights.shape[1:],
                weights,
                bias,
                stride=self.strides,
                padding=self.padding,
                depth_multiplier=multiplier,
            )
        else:
            stream << ConvolutionMethod[self.method]
            layer = ConvolutionLayer(
                weights.shape[2:], len(weights), weights, bias, stride=self.strides, padding=self.padding
            )
        layer.weights_quantization = self.weights.info.quantization
        layer.output_quantization = self.output_quantization
        return (stream << layer.set_name(LAYER_NAME) << OutputLayer()).network

    def sums(self) -> Array:
        """Each output in float64, before any scaling or rounding."""
        data, weights = (x.data.astype(np.float64) - x.info.zero_point for x in (self.data, self.weights))
        if self.kind == "fully-connected":
            return np.asarray(data @ weights.T + self.bias)
        kernel = weights.shape[-2:]
        padded = np.pad(data, [(0, 0), (0, 0), *self._margins(data.shape[2:], kernel)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, kernel, (2, 3))
        windows = windows[:, :, :: self.strides[0], :: self.strides[1]]
        if self.kind == "depthwise":
            products = np.einsum("ncyxij,cmij->ncmyx", windows, weights.reshape(data.shape[1], -1, *kernel))
        else:
            products = np.einsum("ncyxij,ocij->noyx", windows, weights, optimize=True)
        return np.asarray(products.reshape(len(data), -1, *windows.shape[2:4]) + self.bias[:, None, None])

    def reference(self) -> Array:
        if self.output_quantization is None:
            with np.errstate(over="ignore"):
                return self.sums().astype(self.data.info.dtype)
        step = np.float32(self.data.info.scale) * np.float32(self.weights.info.scale)
        steps = np.rint(self.sums().astype(np.float32) * (step / self.output_quantization.scales))
        return np.asarray(np.clip(steps + self.output_quantization.zero_points, 0, 255), np.uint8)

    @property
    def _transposes(self) -> bool:
        return self.layout == "NHWC" and self.data.info.rank == 4

    def _margins(self, sizes: tuple[int, ...], kernel: tuple[int, ...]) -> list[tuple[int, int]]:
        if not isinstance(self.padding, str):
            return list(self.padding)
        totals = [
            max(0, (math.ceil(size / stride) - 1) * stride + span - size) if self.padding == "same" else 0
            for size, stride, span in zip(sizes, self.strides, kernel, strict=True)
        ]
        return [(total // 2, total - total // 2) for total in totals]
