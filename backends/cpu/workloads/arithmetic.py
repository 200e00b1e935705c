"""Runs a weighted layer in the arithmetic that its types call for.

The kernels multiply floats by floats, or bytes by bytes. A 16-bit input is multiplied as it is where
bytes are widened anyway and its sums fit, and otherwise as two tensors of bytes. A float input to 8-bit
weights is quantized row by row as it comes.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import (
    Assembler,
    Parameters,
    Rows,
    Step,
    Value,
    computed,
    no_kernel,
    one_to_one,
    require_real,
    temporary,
)
from armnn_py.backends.cpu.workloads.broadcasting import map_elements
from armnn_py.backends.cpu.workloads.packing import Weights
from armnn_py.backends.interface import decline_unless
from armnn_py.graph import Array, Quantization, TensorInfo
from armnn_py.ops.weighted import output_scales

BARE_SUMS = {"type": lib.ANN_I32}
NO_SCALES = np.ones(1, np.float32)


class Pass(NamedTuple):
    """One multiplication of floats or of bytes."""

    output: Value
    x: Value
    weights: Weights
    result: Parameters
    image_zeros: Rows | None = None


def run_weighted(
    a: Assembler,
    op: ops.Clamping,
    output: Value,
    x: Value,
    weights: Weights,
    multiply: Callable[[Pass], None],
    groups: int,
) -> None:
    """A float input to quantized weights is quantized in `groups` parts, each with a scale of its own."""
    require_real(output, x)
    info = weights.value.info
    if info.is_float:
        if info.dtype != np.float32:
            raise no_kernel(info, "weights")
        decline_unless(not weights.bias or weights.bias.info.dtype == np.float32, "its bias is not Float32")
        multiply(Pass(output, x, weights, a.result(output.info, op.bounds)))
    elif x.info.is_float:
        _run_dynamic_range(a, op, output, x, weights, multiply, groups)
    else:
        check_byte_weights(weights)
        scales = output_scales(x.info, info, output.info)
        result = a.result(output.info, op.bounds, 1)
        if x.itemsize == 2:
            takes_words = a.isa.widens_bytes and not isinstance(op, ops.DepthwiseConvolution2d)
            _run_16x8(a, Pass(output, x, weights._replace(scales=scales), result), multiply, takes_words)
        else:
            weights = weights._replace(scales=scales)
            decline_unless(sums_fit(weights, 2**31), "its sums could overflow 32 bits")
            multiply(Pass(output, x, weights, result))


def check_byte_weights(weights: Weights) -> None:
    info = weights.value.info
    if info.dtype.itemsize != 1:
        raise no_kernel(info, "weights")
    decline_unless(not weights.bias or weights.bias.is_constant, "its bias is not constant")
    assert info.quantization is not None
    least, greatest = info.quantization.zero_point_range
    decline_unless(least == greatest, "its weights have several zero points")


def sums_fit(weights: Weights, limit: int) -> bool:
    """Whether, for any input bytes, every sum is below `limit` and still an int32 once it is scaled."""
    bias = np.abs(weights.bias.values().reshape(-1), dtype=np.float64) if weights.bias else np.zeros(1)

    def fits(weight_sums: Array | int) -> bool:
        bounds = bias + 255.0 * weight_sums
        return bool(bounds.max() < limit and (bounds * weights.scales).max() < 2**30)

    if fits(255 * weights.depth):
        return True
    if not weights.value.is_constant:
        return False
    # An input's distances from its zero point add up to 255, so only the weightier sign counts.
    centered = _by_channel(weights, weights.value.values())
    return fits((np.abs(centered).sum(-1) + np.abs(centered.sum(-1))) // 2)


def _by_channel(weights: Weights, stored: Array) -> Array:
    """[matrices, channels, depth], less the zero point."""
    centered = weights.value.info.centered(stored, np.int16)
    if weights.transposed:
        return centered.reshape(weights.matrices, -1, weights.channels).mT
    return centered.reshape(weights.matrices, weights.channels, -1)


def _per_channel(weights: Weights, values: Callable[[], Array], dtype: type[np.generic]) -> Value:
    return computed((weights.channels,), dtype, lambda: np.full(weights.channels, values().ravel(), dtype))


def _bias(weights: Weights, dtype: type[np.generic]) -> Value:
    return _per_channel(weights, weights.bias.values if weights.bias else lambda: np.zeros(1), dtype)


def _run_16x8(a: Assembler, whole: Pass, multiply: Callable[[Pass], None], takes_words: bool) -> None:
    output, x, weights, result, _ = whole
    bare = weights._replace(bias=None, scales=NO_SCALES / 2)
    decline_unless(not x.info.zero_point, "its 16-bit input has a zero point")
    decline_unless(sums_fit(bare, 2**31), "its sums could overflow 32 bits")
    # A 16-bit input spans 257 times a byte's range.
    parts = [x] if takes_words and sums_fit(bare, 2**31 // 257) else _split_bytes(a, x)
    sums = []
    for part in parts:
        sums.append(temporary(TensorInfo(output.shape, np.int32)))
        multiply(Pass(sums[-1], part, bare, BARE_SUMS))
    per_channel = [_bias(weights, np.float64), _per_channel(weights, lambda: weights.scales, np.float32)]
    step = _map_channels(a, "join_sums", result, output, sums, per_channel)
    step.parameters["operation"] = lib.ANN_ADD if len(parts) > 1 else lib.ANN_IDENTITY


def _split_bytes(a: Assembler, x: Value) -> list[Value]:
    """The high bytes and the low ones."""
    parts = [temporary(TensorInfo(x.shape, dtype, Quantization(1))) for dtype in (np.int8, np.uint8)]
    for operation, part in zip((lib.ANN_MAXIMUM, lib.ANN_MINIMUM), parts, strict=True):
        parameters = {"operation": operation, "result": a.result(part.info)}
        map_elements(a, "split_bytes", parameters, part, [x], cycles=0.15)
    return parts


def _map_channels(
    a: Assembler,
    kernel: str,
    result: Parameters,
    output: Value,
    sums: list[Value],
    per_channel: list[Value],
    groups: int = 0,
) -> Step:
    """An element-wise step whose runs are single pixels, and whose rows each lie within one of `groups`."""
    channels = per_channel[0].info.size
    pixels = output.info.size // channels
    is_image = output.info.rank == 4 and groups in (0, output.shape[0])
    rows = math.prod(output.shape[:2]) if is_image else groups or pixels // math.gcd(pixels, 8)
    arguments = [{"pixel_stride": 4 * channels}] * len(sums)
    parameters = {"pixels": pixels // rows, "length": channels, "arguments": arguments, "result": result}
    operands = [value.rows(rows) for value in (output, *sums)] + [Rows(value.buffer) for value in per_channel]
    a.add(
        Step(
            kernel,
            "ann_elementwise",
            parameters,
            operands,
            rows,
            -(-channels // lib.ANN_COLUMN),
            output.info.size / 2,
            window=one_to_one(output.shape[1]) if is_image else None,
            reads_whole=[value.buffer for value in per_channel],
        )
    )
    return a.steps[-1]


def _run_dynamic_range(
    a: Assembler,
    op: ops.Clamping,
    output: Value,
    x: Value,
    weights: Weights,
    multiply: Callable[[Pass], None],
    groups: int,
) -> None:
    info = weights.value.info
    assert info.quantization is not None
    decline_unless(weights.value.is_constant, "its quantized weights are not constant")
    scales = info.quantization.scales
    axis_of_channels = (
        info.rank - 1 if weights.transposed else 0 if isinstance(op, ops.Weighted) else info.rank - 2
    )
    is_per_output = info.quantization.axis in (None, axis_of_channels) and weights.matrices == 1
    if not is_per_output or isinstance(op, ops.DepthwiseConvolution2d | ops.TransposeConvolution2d):
        # Multiplied as floats, after the same rounding.
        rounded, _ = _quantize_rows(a, x, groups, np.float32)
        real = weights.value.derived(TensorInfo(info.shape), ("real", info.quantization), info.dequantize)
        run_weighted(a, op, output, rounded, weights._replace(value=real), multiply, groups)
        return
    check_byte_weights(weights)
    bare = weights._replace(bias=None, scales=NO_SCALES / 2)
    decline_unless(sums_fit(bare, 2**31), "its sums could overflow 32 bits")
    stored, encodings = _quantize_rows(a, x, groups, a.isa.byte_type)
    sums = temporary(TensorInfo(output.shape, np.int32))
    multiply(Pass(sums, stored, bare, BARE_SUMS, encodings))
    totals = weights.value.derived(
        TensorInfo((weights.channels,), np.int32),
        ("sums", weights.transposed),
        lambda w: _by_channel(weights, w).sum(-1, np.int32),
    )
    per_channel = [_bias(weights, np.float32), _per_channel(weights, lambda: scales, np.float32), totals]
    result = a.result(output.info, op.bounds)
    step = _map_channels(a, "scale_sums", result, output, [sums], per_channel, groups)
    step.operands.append(encodings._replace(repeat=step.rows // groups))


def _quantize_rows(
    a: Assembler, x: Value, rows: int, dtype: type[np.generic] | np.dtype[np.generic]
) -> tuple[Value, Rows]:
    """The rows as bytes, or as the floats that those bytes stand for, and an `ann_encoding` for each."""
    stored = temporary(TensorInfo(x.shape, dtype))
    encodings = temporary(TensorInfo((rows, 3))).rows(rows)
    parameters = {"length": x.info.size // rows, "result": a.result(stored.info)}
    a.add(
        Step(
            "quantize_rows",
            "ann_reduction",
            parameters,
            [stored.rows(rows), x.rows(rows), encodings],
            rows,
            cycles=x.info.size / 2,
            is_setup=True,
        )
    )
    return stored, encodings
