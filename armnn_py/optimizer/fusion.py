"""Rewrites that fold one layer into its neighbour."""

from __future__ import annotations

from armnn_py import ops
from armnn_py.graph import Layer, Network, Op


def exclusive_producer(layer: Layer, op_type: type[Op], index: int = 0) -> Layer | None:
    """The layer of this type that feeds input `index`, and nothing else."""
    source = layer.input_slots[index].source
    return source.layer if isinstance(source.layer.op, op_type) and source.connection_count == 1 else None


def fold_activation(graph: Network, activation: Layer) -> bool:
    """clamp(f(x)) becomes f(x) with bounds, where both store their results alike."""
    assert isinstance(activation.op, ops.Activation)
    producer = exclusive_producer(activation, ops.Clamping)
    if producer is None or activation.op.bounds is None:
        return False
    assert isinstance(producer.op, ops.Clamping)
    if producer.op.activation or not producer.output.info.same_encoding(activation.output.info):
        return False
    fused = graph.replace(
        producer, producer.op.but(activation=activation.op), producer.sources, absorbed=[activation]
    )
    fused.output.tensor_name = activation.output.tensor_name
    graph.bypass(activation, fused.output)
    return True


def fold_pad_into_convolution(graph: Network, conv: Layer) -> bool:
    """conv(pad(x)) becomes conv(x) with wider padding."""
    assert isinstance(conv.op, ops.Convolution)
    pad = exclusive_producer(conv, ops.Pad)
    if pad is None or not _pads_image_with_zero(pad):
        return False
    assert isinstance(pad.op, ops.Pad)
    windows = conv.op.windows(*conv.input_infos[:2])
    padding = tuple(
        (w.before + before, w.after + after)
        for w, (before, after) in zip(windows, pad.op.padding[1:3], strict=True)
    )
    graph.replace(conv, conv.op.but(padding=padding), [*pad.sources, *conv.sources[1:]], absorbed=[pad])
    return True


def _pads_image_with_zero(pad: Layer) -> bool:
    assert isinstance(pad.op, ops.Pad)
    batch, _, _, channels = pad.op.padding
    return (
        (pad.op.mode, pad.op.value) == ("Constant", 0)
        and not any(batch + channels)
        and pad.input_infos[0].size > 0
        and pad.input_infos[0].same_encoding(pad.output.info)
    )
