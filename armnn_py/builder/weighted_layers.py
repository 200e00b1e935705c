"""The stream layers that have weights.

Weights are stored as Caffe and PyTorch store them, whatever the stream's layout, unless
`weights_layout` is "NHWC".
"""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from armnn_py import ops
from armnn_py.builder.hints import ConvolutionMethod, DepthwiseConvolutionMethod, Hint
from armnn_py.builder.layers import all_round, check_layout, declared, pair
from armnn_py.builder.stream import TO_NCHW, TO_NHWC, Branch, StreamLayer, Tail
from armnn_py.builder.weights import WeightsAccessor
from armnn_py.errors import InputError
from armnn_py.graph import Array, Layer, OutputSlot, Quantization, Shape, TensorInfo
from armnn_py.ops.window import Padding


@dataclass(kw_only=True)
class _WeightedLayer(StreamLayer):
    """In a quantized stream, float weights and bias are quantized; integer ones are taken as stored."""

    weights_layout: str = "NCHW"
    weights_quantization: Quantization | None = None
    output_quantization: Quantization | None = None

    def _read(self, stream: Branch, weights: WeightsAccessor, shape: Shape) -> Array:
        """Weights of four axes, with the channels last as in `shape`."""
        if check_layout(self.weights_layout) == "NHWC":
            return stream.read("weights", weights, shape)
        return stream.read("weights", weights, tuple(shape[axis] for axis in TO_NCHW)).transpose(TO_NHWC)

    def _add(
        self, stream: Branch, op: ops.Weighted, data: OutputSlot, weights: Array, bias: WeightsAccessor | None
    ) -> Layer:
        info, quantization = data.info, self.weights_quantization
        if info.is_quantized != (quantization is not None):
            wanted = "a" if info.is_quantized else "no"
            raise InputError(f"input is {info}; expected {wanted} weights_quantization")
        dtype = np.int8 if quantization and quantization.axis is not None else info.dtype
        constants = [
            self._constant(stream, "weights", weights, TensorInfo(weights.shape, dtype, quantization))
        ]
        if bias is not None:
            shape = (weights.shape[op.channel_axis],)
            stored = info.with_shape(shape)
            if quantization:
                stored = TensorInfo(shape, np.int32, Quantization(info.scale * quantization.scales, axis=0))
            constants.append(self._constant(stream, "bias", stream.read("bias", bias, shape), stored))
        return stream.add(op, [data, *constants], self.name, declared(data, self.output_quantization))

    def _constant(self, stream: Branch, role: str, values: Array, info: TensorInfo) -> Layer:
        info.validate()
        stored = info.quantize(values) if values.dtype.kind == "f" else values.astype(info.dtype)
        if info.is_quantized and values.dtype.kind != "f" and not np.array_equal(stored, values):
            raise InputError(f"{role} span {values.min()}..{values.max()}; expected values of {info.dtype}")
        name = self.name and f"{self.name}/{role}"
        return stream.draft.network.add_constant(np.ascontiguousarray(stored), info.quantization, name)


def _positive(name: str, *values: int) -> None:
    if min(values) < 1:
        raise InputError(f"{name} is {min(values)}; expected at least 1")


@dataclass(kw_only=True)
class _SlidingLayer(_WeightedLayer):
    stride: int | tuple[int, int] = 1
    padding: int | Padding = 0
    dilation: int | tuple[int, int] = 1

    def _convolve(
        self,
        stream: Branch,
        kind: type[ops.Convolution],
        method: Hint,
        weights: Array,
        bias: WeightsAccessor | None,
    ) -> Tail:
        op = kind(pair(self.stride), all_round(self.padding), pair(self.dilation), method.name)
        return stream.image_tail(self._add(stream, op, stream.image(), weights, bias))


@dataclass
class ConvolutionLayer(_SlidingLayer):
    """Weights are [outputs, channels / groups, height, width]."""

    kernel: int | tuple[int, int]
    outputs: int
    weights: WeightsAccessor
    bias: WeightsAccessor | None = None
    _: KW_ONLY
    groups: int = 1

    def attach(self, stream: Branch) -> Tail:
        image = stream.image()
        channels = image.info.shape[3]
        _positive("a kernel size, outputs or groups", *pair(self.kernel), self.outputs, self.groups)
        if channels % self.groups:
            raise InputError(f"{channels} channels do not form {self.groups} groups")
        weights = self._read(
            stream, self.weights, (self.outputs, *pair(self.kernel), channels // self.groups)
        )
        return self._convolve(stream, ops.Convolution2d, stream.hints[ConvolutionMethod], weights, self.bias)


@dataclass
class DepthwiseConvolutionLayer(_SlidingLayer):
    """Weights are [channels * depth_multiplier, 1, height, width]."""

    kernel: int | tuple[int, int]
    weights: WeightsAccessor
    bias: WeightsAccessor | None = None
    _: KW_ONLY
    depth_multiplier: int = 1

    def attach(self, stream: Branch) -> Tail:
        image, kernel = stream.image(), pair(self.kernel)
        _positive("a kernel size or depth_multiplier", *kernel, self.depth_multiplier)
        channels = image.info.shape[3] * self.depth_multiplier
        if check_layout(self.weights_layout) == "NHWC":
            weights = stream.read("weights", self.weights, (1, *kernel, channels))
        else:
            weights = stream.read("weights", self.weights, (channels, 1, *kernel)).transpose(1, 2, 3, 0)
        return self._convolve(
            stream, ops.DepthwiseConvolution2d, stream.hints[DepthwiseConvolutionMethod], weights, self.bias
        )


@dataclass
class FullyConnectedLayer(_WeightedLayer):
    """Weights are [outputs, inputs]. After an image, flattened or not, the inputs run in the order of
    `weights_layout`, so that both layouts of stream give one result.
    """

    outputs: int
    weights: WeightsAccessor
    bias: WeightsAccessor | None = None

    def attach(self, stream: Branch) -> Tail:
        _positive("outputs", self.outputs)
        if stream.info.rank == 4:
            data = stream.image()
            layout, sizes = "NHWC", data.info.shape[1:]
        elif image := stream.tail.flattened:
            data, layout, shape = stream.tensor(), image.layout, image.slot.info.shape
            sizes = tuple(shape[axis] for axis in TO_NCHW[1:]) if image.is_transposed else shape[1:]
        else:
            data, layout = stream.tensor(), self.weights_layout
            sizes = data.info.shape[1:] or data.info.shape
        weights = stream.read("weights", self.weights, (self.outputs, math.prod(sizes)))
        if layout != check_layout(self.weights_layout):
            order = TO_NHWC if layout == "NHWC" else TO_NCHW
            trained = np.array((self.outputs, *sizes))[np.argsort(order)]
            weights = weights.reshape(trained).transpose(order).reshape(weights.shape)
        return stream.tensor_tail(self._add(stream, ops.FullyConnected(), data, weights, self.bias))


@dataclass
class BatchNormalizationLayer(StreamLayer):
    """gamma * (x - mean) / sqrt(variance + epsilon) + beta, for each channel."""

    mean: WeightsAccessor
    variance: WeightsAccessor
    gamma: WeightsAccessor | None = None
    beta: WeightsAccessor | None = None
    epsilon: float = 1e-5

    def attach(self, stream: Branch) -> Tail:
        is_image = stream.info.rank == 4
        data = stream.image() if is_image else stream.tensor()
        shape = data.info.shape[-1:]
        accessors = {
            "mean": self.mean,
            "variance": self.variance,
            "beta": np.zeros(shape) if self.beta is None else self.beta,
            "gamma": np.ones(shape) if self.gamma is None else self.gamma,
        }
        vectors = [stream.read(*item, shape).astype(np.float32) for item in accessors.items()]
        layer = stream.add(ops.BatchNormalization(self.epsilon), [data, *vectors], self.name)
        return stream.image_tail(layer) if is_image else stream.tensor_tail(layer)
