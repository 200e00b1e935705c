"""Finds the element-wise layers that can run inside the kernel that feeds them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from armnn_py.backends.opencl import elementwise
from armnn_py.backends.opencl.launch import Launch, launches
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
            if fuse and source in chains and source not in kept and _can_extend(chains[source], layer):
                chain = chains.pop(source)
                (launch,) = chain.launches
                assert launch.epilogue
                elementwise.append_layer(launch.epilogue, layer, position)
                launch.output = layer.output
                chain.layers.append(layer)
                break
        else:
            chain = Chain([layer], lower(layer))
        chains[layer.output] = chain
    return list(chains.values())


def _can_extend(chain: Chain, layer: Layer) -> bool:
    result = chain.layers[-1].output
    return (
        isinstance(layer.op, tuple(elementwise.stages.functions))
        and [launch.epilogue is not None for launch in chain.launches] == [True]
        and len(chain.layers) < _LONGEST_CHAIN
        and result.connection_count == 1
        and result.info.size == layer.output.info.size
    )
