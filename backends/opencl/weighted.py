"""Convolutions and matrix products."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from armnn_py import ops
from armnn_py.backends.interface import decline_unless
from armnn_py.backends.opencl import tiling, variants
from armnn_py.backends.opencl.epilogue import Epilogue
from armnn_py.backends.opencl.expressions import broadcast_strides, c_type, offset
from armnn_py.backends.opencl.image import window_macros
from armnn_py.backends.opencl.launch import Argument, Launch, Macros, Upload, launches
from armnn_py.backends.opencl.variants import ceil_div
from armnn_py.graph import Array, Layer, Tensor, TensorInfo
from armnn_py.ops.weighted import output_scales
from armnn_py.ops.window import Window

_PRODUCT_BOUND = 2**16
"""Above any product of two 8-bit values, with or without their zero points."""
_WIDEST_MERGED_WINDOW = 5


class _Operands:
    """A weighted layer's data, weights and bias, with the arrays that kernels want made from them."""

    def __init__(self, op: ops.Weighted, layer: Layer, terms: int) -> None:
        """`terms` is the length of each output's sum."""
        self.source, *constants = layer.sources
        self.data, self.output = self.source.info, layer.output.info
        values = [slot.value for slot in constants if slot.value is not None]
        decline_unless(len(values) == len(constants), "its weights and bias must be constant")
        self.weights, *self.bias = map(Tensor, values, layer.input_infos[1:])
        self.channels = self.weights.info.shape[op.channel_axis]
        self.epilogue = Epilogue().round(self.output).clamp(self.output, op.bounds)
        self.geometry: dict[str, int | str] = {
            "X_TYPE": c_type(self.data),
            "QUANTIZED": self.data.is_quantized,
        }
        self._key = (
            type(op),
            self.data.with_shape(self.data.shape[-1:]),
            self.output.scale,
            *layer.input_infos[1:],
        )
        self._values = values

        if self.data.is_quantized:
            _require_bytes(self.data, self.weights.info)
            room = 2**31 - terms * _PRODUCT_BOUND
            decline_unless(room > 0, f"a sum of {terms} products could overflow 32 bits")
            largest = max((max(int(b.data.max()), -int(b.data.min())) for b in self.bias), default=0)
            self.bias_type = np.dtype(np.int32 if largest < room else np.int64)
            self.geometry["BIAS_TYPE"] = "int" if largest < room else "long"
        else:
            is_half = self.weights.info.dtype == np.float16
            self.float_type = np.dtype(np.float16 if is_half else np.float32)
            self.geometry["W_TYPE"] = "half" if is_half else "float"

    def upload(self, make: Callable[[], Array], role: str) -> Upload:
        return Upload(make, (role, self._key), self._values)

    def centered_weights(self) -> Array:
        """Floats, or integers less their zero points."""
        if self.data.is_quantized:
            return self.weights.info.centered(self.weights.data, np.int16)
        return self.weights.real().astype(self.float_type)

    def by_quads(self, values: Array, groups: int) -> Array:
        """Spreads values over the output channels, and pads each group's to whole quads."""
        return _pad_to_quads(np.broadcast_to(values, self.channels).reshape(groups, -1), 1)

    def channel_uploads(self, groups: int = 1, input_zero: int = 0) -> list[Upload]:
        """Biases, then scales if quantized. The kernel's inputs are `input_zero` too large, all of them."""

        def biases() -> Array:
            if not self.data.is_quantized:
                values = self.bias[0].real().ravel() if self.bias else np.zeros(1)
                return self.by_quads(values, groups).astype(np.float32)
            values = self.bias[0].data.ravel().astype(np.int64) if self.bias else np.zeros(1, np.int64)
            if input_zero:
                sums = self.centered_weights().reshape(self.channels, -1).sum(1, np.int64)
                values = values - input_zero * sums
            return self.by_quads(values, groups).astype(self.bias_type)

        def scales() -> Array:
            return self.by_quads(output_scales(self.data, self.weights.info, self.output), groups)

        return [self.upload(make, make.__name__) for make in (biases, scales)[: 1 + self.data.is_quantized]]


def _require_bytes(*infos: TensorInfo) -> None:
    for info in infos:
        decline_unless(
            info.dtype.itemsize == 1, f"it multiplies 8-bit and float tensors, not {info.data_type}"
        )


def _pad_to_quads(array: Array, *axes: int) -> Array:
    return np.pad(array, [(0, -size % 4 if axis in axes else 0) for axis, size in enumerate(array.shape)])


def _signed_shift(info: TensorInfo) -> int:
    """What to take off stored bytes to make them signed."""
    return 128 if info.dtype == np.uint8 else 0


@launches(ops.Convolution2d, ops.TransposeConvolution2d)
def convolution(op: ops.Convolution2d | ops.TransposeConvolution2d, layer: Layer) -> list[Launch]:
    data, weights = layer.input_infos[:2]
    geometry = window_macros(op.windows(data, weights), data.shape, layer.output.info.shape)
    geometry["TRANSPOSED"] = isinstance(op, ops.TransposeConvolution2d)
    return [_product(op, layer, geometry, groups=data.shape[3] // weights.shape[3])]


@launches(ops.FullyConnected)
def fully_connected(op: ops.FullyConnected, layer: Layer) -> list[Launch]:
    point, pixel = Window(1, 1, 1, 1, 0, 0), (1, 1, 1, 1)
    return [
        _product(op, layer, {**window_macros([point, point], pixel, pixel), "TRANSPOSED": False}, groups=1)
    ]


def _product_size(layer: Layer, groups: int = 1) -> tiling.Product:
    data, weights = layer.input_infos[:2]
    channels, *kernel, depth = weights.shape
    pixels, quads = layer.output.info.size // channels, groups * ceil_div(channels // groups, 4)
    return tiling.Product(pixels, quads, math.prod(kernel), ceil_div(depth, 4), data.is_float)


def _product(op: ops.Weighted, layer: Layer, window: Macros, groups: int) -> Launch:
    """See kernels/product.cl for the layouts."""
    shape = layer.input_infos[1].shape
    filters, taps, depth = shape[0] // groups, math.prod(shape[1:-1]), shape[-1]
    product = _product_size(layer, groups)
    decline_unless(16 * product.quads * taps * product.steps < 2**31, "its weights are too many to index")
    operands = _Operands(op, layer, 4 * taps * product.steps)
    data, weights = operands.data, operands.weights

    def in_quads(array: Array) -> Array:
        """[tap, depth quad, 4, filter]"""
        padded = _pad_to_quads(array.reshape(groups, filters, taps, depth), 1, 3)
        return padded.reshape(-1, taps, padded.shape[3] // 4, 4).transpose(1, 2, 3, 0)

    geometry = {
        **operands.geometry,
        **window,
        "PIXELS": product.pixels,
        "GROUPS": groups,
        "DEPTH": depth,
        "FILTERS": filters,
    }
    geometry["POINTWISE"] = (
        taps == window["STRIDE_HEIGHT"] == window["STRIDE_WIDTH"] == 1
        and not (window["PAD_TOP"] or window["PAD_LEFT"])
        and (window["HEIGHT"], window["WIDTH"]) == (window["OUT_HEIGHT"], window["OUT_WIDTH"])
    )
    if weights.info.quantization and data.is_quantized:
        zeros = weights.info.quantization.zero_points - _signed_shift(weights.info)
        zeros = operands.by_quads(zeros.astype(np.int32), groups).ravel()

        def signed_bytes() -> Array:
            """Padded before the zero points go back on, so that the padding stands for 0."""
            return np.asarray(in_quads(operands.centered_weights()) + zeros, np.int8).swapaxes(2, 3)

        uploads = [operands.upload(signed_bytes, "weights")]
        if zeros.any():
            uploads.append(operands.upload(lambda: zeros, "zeros"))
        uploads += operands.channel_uploads(groups, data.zero_point - _signed_shift(data))
        geometry |= {"HAS_WEIGHT_ZEROS": bool(zeros.any()), "SIGN_FLIP": _signed_shift(data)}
    else:
        uploads = [operands.upload(lambda: in_quads(operands.centered_weights()), "weights")]
        uploads += operands.channel_uploads(groups)
        geometry["HAS_WEIGHT_ZEROS"] = False
    ways = functools.partial(tiling.plain, product)
    inputs: list[Argument] = [operands.source, *uploads]
    return Launch(
        "convolution", layer.output, inputs, geometry, ways, operands.epilogue, {"X_ZERO": data.zero_point}
    )


@launches(ops.DepthwiseConvolution2d)
def depthwise(op: ops.DepthwiseConvolution2d, layer: Layer) -> list[Launch]:
    data, weights = layer.input_infos[:2]
    taps = math.prod(weights.shape[1:3])
    operands = _Operands(op, layer, taps)
    batch, height, width, channels = operands.output.shape
    geometry = {
        "W_TYPE": "short",
        **operands.geometry,
        **window_macros(op.windows(data, weights), data.shape, operands.output.shape),
        "BATCH": batch,
        "DEPTH": data.shape[3],
        "MULTIPLIER": channels // data.shape[3],
    }
    packed = operands.upload(lambda: _pad_to_quads(operands.centered_weights(), 3), "weights")
    inputs: list[Argument] = [operands.source, packed, *operands.channel_uploads()]
    ways = variants.runs(batch * height * ceil_div(channels, 4), width)
    return [
        Launch(
            "depthwise", layer.output, inputs, geometry, ways, operands.epilogue, {"X_ZERO": data.zero_point}
        )
    ]


def merged_with_depthwise(first: Launch, producer: Layer, layer: Layer) -> Launch | None:
    """One launch for `first`, which began as `producer`'s, and depthwise `layer`, where that pays.

    Overlapping patches are computed twice, so the convolution must be cheap beside what it would store.
    """
    if not (first.kernel == "convolution" and first.epilogue and isinstance(producer.op, ops.Convolution2d)):
        return None
    assert isinstance(layer.op, ops.DepthwiseConvolution2d)
    (data, weights, *_), (middle, dw_weights, *_) = producer.input_infos, layer.input_infos
    filters, *window, depth = weights.shape
    windows = layer.op.windows(middle, dw_weights)
    if not (
        middle.shape == producer.output.info.shape
        and middle.is_quantized == data.is_quantized
        and depth == data.shape[3]
        and math.prod(window) * depth <= filters == dw_weights.shape[3]
        and filters % 4 == 0
        and max(max(w.span, w.stride) for w in windows) <= _WIDEST_MERGED_WINDOW
    ):
        return None
    (second,) = depthwise(layer.op, layer)
    assert second.epilogue
    return Launch(
        "convolution_depthwise",
        layer.output,
        [*first.inputs, *second.inputs[1:]],
        {**first.geometry, **{f"DW_{name}": value for name, value in second.geometry.items()}},
        functools.partial(tiling.patched, _product_size(producer), windows),
        first.epilogue.continued_by(second.epilogue),
        {**first.constants, "DW_X_ZERO": middle.zero_point},
    )


@launches(ops.BatchMatMul)
def batch_matmul(op: ops.BatchMatMul, layer: Layer) -> list[Launch]:
    (x, w), output = layer.input_infos, layer.output.info
    decline_unless(x.is_quantized == w.is_quantized, f"it does not multiply {x.data_type} by {w.data_type}")
    *x_batch, x_row, x_step = _matrix_strides(x, output, op.transpose_x)
    *w_batch, w_step, w_column = _matrix_strides(w, output, op.transpose_y)
    depth = x.shape[-2 if op.transpose_x else -1]
    is_narrow = x.dtype.itemsize == w.dtype.itemsize == 1 and depth * _PRODUCT_BOUND < 2**31
    geometry: Macros = {
        "X_TYPE": c_type(x),
        "W_TYPE": c_type(w),
        "QUANTIZED": x.is_quantized,
        "SUM_TYPE": "int" if is_narrow else "long",
        "COUNT": output.size,
        "DEPTH": depth,
        "X_START(i)": offset(output.shape, [*x_batch, x_row, 0]),
        "W_START(i)": offset(output.shape, [*w_batch, 0, w_column]),
        "X_STEP": x_step,
        "W_STEP": w_step,
    }
    epilogue = Epilogue().scale(output_scales(x, w, output)[0]) if x.is_quantized else Epilogue()
    epilogue.round(output).clamp(output, op.bounds)
    zeros = {"X_ZERO": x.zero_point, "W_ZERO": w.zero_point}
    return [
        Launch("matmul", layer.output, layer.sources, geometry, variants.flat(output.size), epilogue, zeros)
    ]


def _matrix_strides(info: TensorInfo, output: TensorInfo, transposed: bool) -> Sequence[int]:
    *batch, row, column = broadcast_strides(info.shape, output.shape)
    return [*batch, column, row] if transposed else [*batch, row, column]
