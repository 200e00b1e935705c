"""Clean-ups of type conversions."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.graph import Layer, Network, Op, TensorInfo
from armnn_py.optimizer.matching import skip

CONVERSIONS = (ops.Quantize, ops.Dequantize, ops.ConvertFp16ToFp32, ops.ConvertFp32ToFp16)


def remove_round_trip(graph: Network, layer: Layer, _: Op) -> Layer | None:
    """Two conversions go if the second undoes the first and the first loses nothing."""
    first = layer.sources[0].layer
    if not isinstance(first.op, CONVERSIONS):
        return None
    (source,) = first.sources
    if source.info != layer.output.info or not _holds_every_value(first.output.info, source.info):
        return None
    return skip(graph, layer, source)


def _holds_every_value(wide: TensorInfo, narrow: TensorInfo) -> bool:
    if narrow.dtype.itemsize > 2 or narrow.is_per_channel:
        return False
    if wide.dtype == np.float32:
        return narrow.is_float or 1e-30 < narrow.scale < 1e30
    if not narrow.is_quantized or wide.scale != narrow.scale:
        return False
    (low, high), (least, most) = (np.subtract(info.stored_range, info.zero_point) for info in (wide, narrow))
    return bool(low <= least and most <= high)
