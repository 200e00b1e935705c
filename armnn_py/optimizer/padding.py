"""Rewrites that move padding, cropping and dilation into the window of a convolution or pooling."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from armnn_py import ops
from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.ops.window import Window
from armnn_py.optimizer.clamps import known_bounds
from armnn_py.optimizer.matching import Match, absorb, exclusive_producer, keeps_encoding

Pairs = tuple[tuple[int, int], ...]


def fold_pad_into_convolution(graph: Network, layer: Layer, op: ops.Convolution) -> Layer | None:
    """conv(pad(x)) becomes conv(x) with wider padding."""
    pad = _image_pad(layer.input_slots[0].source)
    if not pad or pad.op.value != 0:
        return None
    padding = _widened(op.windows(*layer.input_infos[:2]), pad.op.padding[1:3])
    return graph.replace(
        layer, op.but(padding=padding), [pad.source, *layer.sources[1:]], absorbed=[pad.layer]
    )


def fold_pad_into_pooling(graph: Network, layer: Layer, op: ops.Pooling2d) -> Layer | None:
    """pool(pad(x)) becomes pool(x) with wider padding, which is either left out or counted as zeros."""
    if not (pad := _image_pad(layer.sources[0])):
        return None
    info = pad.source.info
    windows = op.windows(layer.input_infos[0])
    padding = _widened(windows, pad.op.padding[1:3])
    is_padded = any(w.before or w.after for w in windows)
    if (
        op.algorithm == "Max"
        and not (is_padded and op.count_padding)
        and (info.is_float or info.is_quantized)
        and info.quantize(pad.op.value) <= info.quantize(known_bounds(pad.source)[0])
        and all(max(pair) < size for pair, size in zip(padding, op.size, strict=True))
    ):
        op = op.but(padding=padding, count_padding=False)
    elif pad.op.value == 0 and (op.count_padding or not is_padded):
        op = op.but(padding=padding, count_padding=True)
    else:
        return None
    return graph.replace(layer, op, [pad.source], absorbed=[pad.layer])


def fold_crop_into_convolution(graph: Network, layer: Layer, op: ops.Crop) -> Layer | None:
    """crop(conv(x)) becomes conv(x) with narrower padding."""
    conv = exclusive_producer(layer.sources[0], ops.Convolution)
    if not conv or conv.op.strides != (1, 1) or not keeps_encoding(layer) or not layer.output.info.size:
        return None
    windows = conv.op.windows(*conv.layer.input_infos[:2])
    padding = _widened(windows, ((-before, -after) for before, after in op.crops))
    return absorb(graph, conv.layer, layer, conv.op.but(padding=padding)) if np.min(padding) >= 0 else None


def dilate_convolution(graph: Network, layer: Layer, op: ops.BatchToSpaceNd) -> Layer | None:
    """batch_to_space(conv(space_to_batch(x))) becomes a dilated convolution."""
    conv = exclusive_producer(layer.sources[0], ops.Convolution)
    if not conv or conv.op.strides != (1, 1) or not keeps_encoding(layer):
        return None
    spread = exclusive_producer(conv.source, ops.SpaceToBatchNd)
    if not spread or spread.op.block_shape != op.block_shape or not keeps_encoding(spread.layer):
        return None
    axes = list(zip(conv.op.windows(*conv.layer.input_infos[:2]), op.block_shape, strict=True))
    dilated = conv.op.but(
        dilations=tuple(w.dilation * block for w, block in axes),
        padding=tuple((w.before * block, w.after * block) for w, block in axes),
    )
    new = graph.replace(layer, dilated, [spread.source, *conv.layer.sources[1:]])
    new.name, new.backend_hint = conv.layer.name, conv.layer.backend_hint
    new.fused += (spread.layer.name, *conv.layer.fused, layer.name)
    return new


def _image_pad(slot: OutputSlot) -> Match[ops.Pad] | None:
    """The layer behind `slot`, if it only puts a constant border around each image."""
    pad = exclusive_producer(slot, ops.Pad)
    if not pad or pad.op.mode != "Constant" or not pad.source.info.size or not keeps_encoding(pad.layer):
        return None
    batch, _, _, channels = pad.op.padding
    return None if any(batch) or any(channels) else pad


def _widened(windows: Sequence[Window], extra: Iterable[tuple[int, int]]) -> Pairs:
    return tuple(
        (w.before + before, w.after + after) for w, (before, after) in zip(windows, extra, strict=True)
    )
