"""A network as plain dictionaries and lists, and as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from armnn_py.graph import Layer, Network, Op, OptimizedGraph, TensorInfo
from armnn_py.inspection.cost import multiply_adds


def to_json(network: Network) -> str:
    return json.dumps(describe(network), indent=1) + "\n"


def describe(network: Network) -> dict[str, Any]:
    """Everything but the weights' values. Names may repeat, so layers refer to each other by index."""
    numbers = subgraph_numbers(network)
    return _network(network, numbers) | {"subgraphs": [_network(body, numbers) for body in numbers]}


def subgraph_numbers(network: Network) -> dict[Network, int]:
    """The bodies of control flow at every depth, each once however many layers share it."""
    numbers: dict[Network, int] = {}
    pending = [network]
    for outer in pending:
        for body in (value for layer in outer.layers for value in layer.op.attributes().values()):
            if isinstance(body, Network) and body not in numbers:
                numbers[body] = len(numbers)
                pending.append(body)
    return numbers


def _network(network: Network, subgraphs: Mapping[Network, int]) -> dict[str, Any]:
    indices = {layer: index for index, layer in enumerate(network.layers)}
    return {
        "inputs": [layer.name for layer in network.inputs],
        "outputs": [layer.name for layer in network.outputs],
        "messages": network.messages if isinstance(network, OptimizedGraph) else [],
        "layers": [_layer(layer, indices, subgraphs) for layer in network.layers],
    }


def _layer(layer: Layer, indices: Mapping[Layer, int], subgraphs: Mapping[Network, int]) -> dict[str, Any]:
    sources = (slot.connection for slot in layer.input_slots)
    return {
        "index": indices[layer],
        "name": layer.name,
        "type": layer.type,
        "backend": layer.backend,
        "attributes": {
            name: {"subgraph": subgraphs[value]} if isinstance(value, Network) else _plain(value)
            for name, value in layer.op.attributes().items()
        },
        "inputs": [slot and {"layer": indices[slot.layer], "slot": slot.index} for slot in sources],
        "outputs": [
            {"tensor": slot.tensor_name} | (_plain(slot.declared) or {}) for slot in layer.output_slots
        ],
        "fused": list(layer.fused),
        "chain": layer.chain,
        "refusals": dict(layer.refusals),
        "multiply_adds": multiply_adds(layer),
    }


def _tensor(info: TensorInfo) -> dict[str, Any]:
    q = info.quantization
    return {
        "shape": list(info.shape) if info.is_static else None,
        "dtype": info.dtype.name,
        "data_type": info.data_type,
        "quantization": q
        and {"scales": q.scales.tolist(), "zero_points": q.zero_points.tolist(), "axis": q.axis},
    }


def _plain(value: object) -> Any:
    match value:
        case Op():
            return {"type": value.layer_type} | _plain(value.attributes())
        case TensorInfo():
            return _tensor(value)
        case np.ndarray():
            return {"shape": list(value.shape), "dtype": value.dtype.name}
        case np.generic():
            return _plain(value.item())
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case tuple() | list():
            return [_plain(item) for item in value]
        case None | int() | str():
            return value
        case float() if math.isfinite(value):
            return value
    return str(value)
