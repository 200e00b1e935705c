"""Finds the layers that can run inside the kernel that feeds them."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Sequence
from typing import NamedTuple

from armnn_py import ops
from armnn_py.backends.opencl import elementwise
from armnn_py.backends.opencl.launch import Launch, launches
from armnn_py.backends.opencl.weighted import merged_with_depthwise
from armnn_py.graph import Layer, OutputSlot

_LONGEST_CHAIN = 12
"""Keeps a kernel's parameters far below the 1024 bytes that every device allows."""


class Chain(NamedTuple):
    """Layers that run as one, when the last of them is due."""

    layers: list[Layer]
    launches: list[Launch]


def lower(layer: Layer) -> list[Launch]:
    return launches.find(layer.op)(layer.op, layer)


def find_chains(
    layers: Sequence[Layer], kept: Collection[OutputSlot] = (), *, fuse: bool = True
) -> list[Chain]:
    """Chains in running order, each layer in one. The tensors in `kept` must reach memory."""
    chains: dict[OutputSlot, Chain] = {}
    for layer in layers:
        for position, source in enumerate(layer.sources):
            is_private = source in chains and source not in kept and source.connection_count == 1
            if fuse and is_private and (launch := _extended(chains[source], layer, position)):
                chains[layer.output] = Chain([*chains.pop(source).layers, layer], [launch])
                break
        else:
            chains[layer.output] = Chain([layer], lower(layer))
    return list(chains.values())


def _extended(chain: Chain, layer: Layer, position: int) -> Launch | None:
    """One launch for the chain and for `layer`, which reads it at `position`, if there can be one."""
    if len(chain.launches) != 1 or len(chain.layers) == _LONGEST_CHAIN:
        return None
    (launch,) = chain.launches
    if isinstance(layer.op, ops.DepthwiseConvolution2d):
        return merged_with_depthwise(launch, chain.layers[0], layer)
    is_elementwise = isinstance(layer.op, tuple(elementwise.stages.functions))
    if is_elementwise and launch.epilogue and launch.output.info.size == layer.output.info.size:
        elementwise.append_layer(launch.epilogue, layer, position)
        return dataclasses.replace(launch, output=layer.output)
    return None
