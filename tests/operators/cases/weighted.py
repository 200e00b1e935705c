"""Convolutions, matrix products, pooling and resizing."""

import math
import struct

import numpy as np

from armnn_py.graph import Quantization, TensorInfo
from tests.operators.drawing import FITTED, REAL, Case, Operand, draws


def weights(d, shape, axis=0, per_channel=True):
    """Weights in the form that converters give them for the case's type."""
    real = d.rng.normal(0, math.sqrt(shape[axis] / math.prod(shape)), shape)
    if d.type == "float32":
        info = TensorInfo(shape)
    elif d.type == "uint8":
        info = d.encoding(real.min(), real.max()).with_shape(shape)
    else:
        peaks = np.abs(np.moveaxis(real, axis, 0)).reshape(shape[axis], -1).max(1)
        peaks = peaks if per_channel and d.choice(True, True, False) else peaks.max()
        info = TensorInfo(shape, np.int8, Quantization(peaks / 127, 0, axis))
    return Operand(info.quantize(real), info, is_constant=True)


def bias(d, x, kernel, count):
    info = TensorInfo([count])
    if d.is_quantized:
        scales = x.info.scale * kernel.info.quantization.scales
        info = TensorInfo([count], np.int64 if d.type == "16x8" else np.int32, Quantization(scales, 0, 0))
    return Operand(info.quantize(d.rng.uniform(-1, 1, count)), info, is_constant=True)


def window(d, axes="hw", dilated=True):
    """A kernel size, options to go with it, and the least input size that they fit."""
    square = d.flag()

    def per_axis(*choices):
        return [d.choice(*choices)] * len(axes) if square else [d.choice(*choices) for _ in axes]

    kernel, dilations = per_axis(1, 2, 3, 3, 5), per_axis(1, 1, 1, 2) if dilated else [1] * len(axes)
    options = {"padding": d.choice("SAME", "VALID"), **d.activation()}
    for axis, stride, dilation in zip(axes, per_axis(1, 1, 2, 2, 3), dilations, strict=True):
        options |= {f"stride_{axis}": stride} | ({f"dilation_{axis}_factor": dilation} if dilated else {})
    span = max((size - 1) * dilation + 1 for size, dilation in zip(kernel, dilations, strict=True))
    return kernel, options, span if options["padding"] == "VALID" else 1


def enlarged(d, sizes, kernel, options, axes):
    """Image sizes that a convolution with these options takes to `sizes`."""
    for size, taps, axis in zip(sizes, kernel, axes, strict=True):
        stride, dilation = options[f"stride_{axis}"], options.get(f"dilation_{axis}_factor", 1)
        span = 1 if options["padding"] == "SAME" else (taps - 1) * dilation + 1
        yield (size - 1) * stride + span + d.integer(0, stride - 1)


@draws("CONV_2D", *REAL, "dynamic")
def convolution(d):
    kernel, options, least = window(d)
    groups = 1 if d.type == "dynamic" else d.choice(1, 1, 1, 2)
    depth, count = d.choice(3, d.length(), d.length()), d.length() * groups
    x = d.data(d.image(least, depth * groups))
    w = weights(d, [count, *kernel, depth])
    return Case([x, d.stored(w) if d.type == "float32" else w, bias(d, x, w, count)], options, [FITTED])


@draws("DEPTHWISE_CONV_2D", *REAL, "dynamic")
def depthwise(d):
    kernel, options, least = window(d)
    x, multiplier = d.data(d.image(least, d.length(2))), d.choice(1, 1, 1, 2, 3)
    count = x.shape[3] * multiplier
    w = weights(d, [1, *kernel, count], 3)
    if d.type == "dynamic" and not w.info.is_per_channel:  # LiteRT wants a scale for each channel here.
        w = w._replace(info=TensorInfo(w.shape, np.int8, Quantization([w.info.scale] * count, 0, 3)))
    return Case([x, w, bias(d, x, w, count)], options | {"depth_multiplier": multiplier}, [FITTED])


@draws("TRANSPOSE_CONV", *REAL, "dynamic")
def transpose_convolution(d):
    kernel, options, _ = window(d, dilated=False)
    x, count = d.data(d.image()), d.length()
    w = weights(d, [count, *kernel, x.shape[3]])
    shape = d.parameter([x.shape[0], *enlarged(d, x.shape[1:3], kernel, options, "hw"), count])
    return Case([shape, w, x, *[bias(d, x, w, count)] * d.flag()], options, [FITTED])


@draws("Convolution2DTransposeBias", "float32")
def mediapipe_transpose_convolution(d):
    x, count, strides = d.data(d.image()), d.length(), d.integers(2, 1, 2)
    w = weights(d, [count, *(stride * d.integer(1, 2) for stride in strides), x.shape[3]])
    return Case(
        [x, w, bias(d, x, w, count)], custom_options=struct.pack("<3i", d.choice(1, 2), *strides[::-1])
    )


@draws("CONV_3D CONV_3D_TRANSPOSE", "float32")
def convolution_3d(d):
    kernel, options, least = window(d, "dhw")
    depth, count = d.integers(2, 1, 4)
    if d.name == "CONV_3D":
        x, w = d.data([*d.image(least, d.length(least)), depth]), weights(d, [*kernel, depth, count], 4)
        return Case([x, w, *[bias(d, x, w, count)] * d.flag()], options)
    x, w = d.data([*d.image(1, 2), depth]), weights(d, [*kernel, count, depth], 3)
    shape = d.parameter([x.shape[0], *enlarged(d, x.shape[1:4], kernel, options, "dhw"), count])
    return Case([shape, w, x, *[bias(d, x, w, count)] * d.flag()], options)


@draws("FULLY_CONNECTED", *REAL, "dynamic")
def fully_connected(d):
    x, count = d.data([*d.shape(1, 2), d.length() * d.choice(1, 4)]), d.length() * d.choice(1, 4)
    w = weights(d, [count, x.shape[-1]])
    options = {"keep_num_dims": d.flag(), "asymmetric_quantize_inputs": d.flag(), **d.activation()}
    b = bias(d, x, w, count) if d.choice(True, True, False) else None
    return Case([x, d.stored(w) if d.type == "float32" else w, b], options, [FITTED])


@draws("BATCH_MATMUL", "float32", "int8", "16x8", "dynamic")
def batch_matmul(d):
    batch, (rows, depth, columns) = d.integers(d.integer(0, 2), 1, 3), (d.length() for _ in range(3))
    options = {"adj_x": d.flag(), "adj_y": d.flag()}
    x_shape = [*d.broadcastable(batch), *[rows, depth][:: -1 if options["adj_x"] else 1]]
    y_shape = [*d.broadcastable(batch), *[depth, columns][:: -1 if options["adj_y"] else 1]]
    y = weights(d, y_shape, per_channel=False) if d.type == "dynamic" else d.data(y_shape)
    return Case([d.data(x_shape), y._replace(is_constant=y.is_constant or d.flag())], options, [FITTED])


@draws("AVERAGE_POOL_2D MAX_POOL_2D", *REAL)
@draws("L2_POOL_2D", "float32")
def pooling(d):
    kernel, options, least = window(d, dilated=False)
    x = d.data(d.image(least))
    height, width = d.choice(kernel, kernel, x.shape[1:3])
    return Case([x], options | {"filter_height": height, "filter_width": width})


@draws("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", *REAL)
def resize(d):
    x = d.data(d.image())
    options = {"align_corners": d.flag(), "half_pixel_centers": d.flag()}
    options["half_pixel_centers"] &= d.name != "RESIZE_BILINEAR" or not options["align_corners"]
    size = d.choice([2 * size for size in x.shape[1:3]], [d.length(), 2 * d.length()])
    return Case([x, d.parameter(size)], options)
