"""A model's metadata, as the protocol gives it and as Triton's configuration does."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

import armnn_py as ann
from armnn_py.errors import UnsupportedError
from armnn_py.parsers import record
from armnn_py.serve.protocol import VERSION
from armnn_py.serve.tensors import DATATYPES


def describe(model: ann.Model, file: record.Model) -> dict[str, Any]:
    """A model knows the free axes of its inputs; only its file has those of the outputs."""
    main = file.subgraphs[0]
    free_axes = {
        name: [axis for axis, size in enumerate(main.tensors[index].shape_signature or ()) if size < 0]
        for name, index in zip(model.outputs, main.outputs, strict=False)
    }
    return {
        "versions": [VERSION],
        "platform": "tflite",
        "inputs": [_tensor(name, info, model.free_axes[name]) for name, info in model.inputs.items()],
        "outputs": [_tensor(name, info, free_axes.get(name, ())) for name, info in model.outputs.items()],
    }


def _tensor(name: str, info: ann.TensorInfo, free_axes: Container[int]) -> dict[str, Any]:
    if info.dtype not in DATATYPES:
        raise UnsupportedError(f"{name!r} is {info.dtype}; the protocol has {', '.join(DATATYPES.values())}")
    shape = [-1 if axis in free_axes else size for axis, size in enumerate(info.shape)]
    encoding = {"parameters": {"scale": info.scale, "zero_point": info.zero_point}} if info.scale else {}
    return {"name": name, "datatype": DATATYPES[info.dtype], "shape": shape, **encoding}


def triton_config(description: dict[str, Any]) -> dict[str, Any]:
    """A `max_batch_size` of 0 tells Triton's tools that each shape is given whole."""
    edges = {
        edge: [
            {"name": tensor["name"], "data_type": f"TYPE_{tensor['datatype']}", "dims": tensor["shape"]}
            for tensor in description[f"{edge}s"]
        ]
        for edge in ("input", "output")
    }
    return {"platform": description["platform"], "max_batch_size": 0, **edges}
