"""Changes the types that layers compute in, converting tensors wherever neighbours then differ."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from armnn_py import ops
from armnn_py.graph import Layer, Network, Op, OptimizedGraph, OutputSlot, Tensor, TensorInfo
from armnn_py.optimizer.folding import fold_constants, remove_dead_layers
from armnn_py.optimizer.passes import apply_rewrites


class Types(NamedTuple):
    """What a layer is to read and write."""

    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]


def retype(network: Network, choose: Callable[[Layer, Types], Types | None]) -> None:
    """Asks `choose` about each layer in running order, passing its original types.

    The layer's sources already have their new types by then. With None, it keeps the original ones.
    """
    originals = {layer: Types(layer.input_infos, layer.output_infos) for layer in network.layers}
    conversions: dict[tuple[OutputSlot, TensorInfo], OutputSlot] = {}

    def convert(source: OutputSlot, info: TensorInfo, position: int) -> OutputSlot:
        if source.info.same_encoding(info):
            return source
        if (source, info) not in conversions:
            name = f"{source.layer.name}{f':{source.index}' if source.index else ''}/{info.data_type}"
            if source.value is not None:
                stored = Tensor(source.value, source.info).encoded_as(info)
                layer = network.add_constant(stored, info.quantization, name)
            else:
                real = (
                    source if info.dtype == np.float32 else convert(source, TensorInfo(info.shape), position)
                )
                layer = network.add(_conversion(source.info, info), [real], name=name, outputs=[info])
            layer.position = position
            conversions[source, info] = layer.output
        return conversions[source, info]

    for layer, original in originals.items():
        if not layer.input_slots:
            continue
        is_free = layer.is_static and layer.output_slots
        types = (choose(layer, original) if is_free else None) or original
        for slot, info in zip(layer.input_slots, types.inputs, strict=True):
            convert(slot.source, info, layer.position).connect(slot)
        for output, info in zip(layer.output_slots, types.outputs, strict=True):
            output.info = info
        layer.infer()
    remove_dead_layers(network)


def _conversion(old: TensorInfo, new: TensorInfo) -> Op:
    """The operator to `new`, from `old` if `new` is float32, and otherwise from float32."""
    if new.dtype == np.float32:
        return ops.Dequantize() if old.is_quantized else ops.ConvertFp16ToFp32()
    return ops.Quantize(new.dtype.name) if new.is_quantized else ops.ConvertFp32ToFp16()


def simplified(network: Network) -> Network:
    """A copy for the present input shapes, with everything folded that float32 folds best."""
    result = (network.source if isinstance(network, OptimizedGraph) else network).copy()
    remove_dead_layers(result)
    result.infer()
    fold_constants(result, fixed_shapes=True)
    apply_rewrites(result)
    for layer in result.inputs:
        layer.op = layer.op.but(free_axes=())
    return result


def named_layers(network: Network, names: Collection[str]) -> set[Layer]:
    """The layers that have these names, or absorbed layers that had them."""
    absorbed = {name: layer for layer in network.layers for name in layer.fused}
    return {
        absorbed.get(name) or network.layer(name) for name in ([names] if isinstance(names, str) else names)
    }
