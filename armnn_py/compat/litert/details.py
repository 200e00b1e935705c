"""The dicts in which LiteRT describes tensors and operators."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.parsers import record
from armnn_py.parsers.tensors import DTYPES

Details = dict[str, Any]

_STAND_IN_TYPES = {"INT4": np.int8, "BFLOAT16": np.float32, "STRING": np.bytes_}


def tensor_details(tensor: record.Tensor, index: int, shape: Sequence[int]) -> Details:
    scales = np.array(tensor.scale, np.float32)
    zero_points = np.resize(np.array(tensor.zero_point, np.int64).astype(np.int32), scales.size)
    return {
        "name": tensor.name,
        "index": index,
        "shape": np.array(shape, np.int32),
        "shape_signature": np.array(tensor.shape_signature or shape, np.int32),
        "dtype": _scalar_type(tensor),
        "quantization": (float(scales[0]), int(zero_points[0])) if scales.size == 1 else (0.0, 0),
        "quantization_parameters": {
            "scales": scales,
            "zero_points": zero_points,
            "quantized_dimension": tensor.quantized_dimension if scales.size else 0,
            "block_size": math.prod(tensor.blocks.shape) if tensor.blocks else 0,
        },
        "sparsity_parameters": _sparsity(tensor.sparsity) if tensor.sparsity else {},
    }


def operator_details(subgraph: record.Subgraph, index: int) -> Details:
    operator = subgraph.operators[index]
    operand_types, result_types = (
        [_scalar_type(subgraph.tensors[i]) for i in edge if i != record.ABSENT]
        for edge in (operator.inputs, operator.outputs)
    )
    return {
        "index": index,
        "op_name": operator.name,
        "inputs": np.array(operator.inputs, np.int32),
        "outputs": np.array(operator.outputs, np.int32),
        "operand_types": operand_types,
        "result_types": result_types,
    }


def _scalar_type(tensor: record.Tensor) -> type:
    return DTYPES[tensor.type].type if tensor.type in DTYPES else _STAND_IN_TYPES.get(tensor.type, np.object_)


def _sparsity(table: Details) -> Details:
    def dimension(entry: Details) -> Details:
        if entry["format"] == "DENSE":
            return {"format": 0, "dense_size": entry["dense_size"]}
        vectors = {key: (entry[key] or {}).get("values", ()) for key in ("array_segments", "array_indices")}
        return {"format": 1} | {key: np.array(values, np.int32) for key, values in vectors.items()}

    orders = {
        key: np.array(table[key], np.int32) for key in ("traversal_order", "block_map") if len(table[key])
    }
    return orders | {"dim_metadata": [dimension(entry) for entry in table["dim_metadata"]]}
