"""Writes .tflite files, from the model record or from JSON."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from typing import Any

import flatbuffers
import numpy as np

from armnn_py.errors import InputError
from armnn_py.parsers import json_format, record, schema
from armnn_py.parsers.flexbuffer import encode_options
from armnn_py.parsers.reader import Source, content, in_file
from armnn_py.parsers.schema import Field, Tree

__all__ = ["encode", "encode_options", "json_to_tflite", "to_document", "write"]

_NUMBER_NAMES = {code: name for name, code in schema.NUMBER_CODES.items()}
_GREATEST_DEPRECATED_CODE = 127
_BUFFER_ALIGNMENT = 16


def write(model: record.Model) -> bytes:
    """The record as a .tflite file. Indices and shapes are written unchecked."""
    stream = io.BytesIO(json_to_tflite(to_document(model)))
    if files := model.files():
        with zipfile.ZipFile(stream, "a") as archive:
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(name), data)
    return stream.getvalue()


def json_to_tflite(source: Source | Mapping[str, Any]) -> bytes:
    """A JSON model (a path, bytes, or the parsed object) as a .tflite file."""
    if isinstance(source, Mapping):
        tree = json_format.normalize(dict(source))
    else:
        data = content(source)
        with in_file(source):
            tree = json_format.decode(data)
    for code in tree["operator_codes"]:  # old readers know only the deprecated field
        number = schema.opcode(code)
        code.update(builtin_code=number, deprecated_builtin_code=min(number, _GREATEST_DEPRECATED_CODE))
    return encode(tree)


def to_document(model: record.Model) -> Tree:
    """The record as the object of a JSON model, with `bytes` for lists of bytes."""
    buffers: list[Tree] = [{}]
    codes: dict[tuple[str, bool, int], int] = {}

    def buffer(data: bytes) -> int:
        buffers.extend([{"data": data}] if data else [])
        return len(buffers) - 1 if data else 0

    def operator(op: record.Operator) -> Tree:
        return {
            "opcode_index": codes.setdefault((op.name, op.is_custom, op.version), len(codes)),
            **{key: list(getattr(op, key)) for key in ("inputs", "outputs", "intermediates")},
            **({"custom_options": op.custom_options} if op.is_custom else _options(op)),
        }

    subgraphs = [
        {
            "tensors": [_tensor(t, subgraph) | {"buffer": buffer(t.raw.tobytes())} for t in subgraph.tensors],
            "inputs": list(subgraph.inputs),
            "outputs": list(subgraph.outputs),
            "operators": [operator(op) for op in subgraph.operators],
            "name": subgraph.name,
        }
        for subgraph in model.subgraphs
    ]
    return {
        "version": schema.VERSION,
        "description": model.description,
        "operator_codes": [_operator_code(*key) for key in codes],
        "subgraphs": subgraphs,
        "signature_defs": [_signature(signature) for signature in model.signatures],
        "metadata": [{"name": name, "buffer": buffer(data)} for name, data in model.metadata.items()],
        "buffers": buffers,
    }


def _tensor(tensor: record.Tensor, subgraph: record.Subgraph) -> Tree:
    if tensor.unknown:
        raise InputError(
            f"tensor {tensor.name!r} has {' and '.join(tensor.unknown)}, which cannot be written"
        )
    quantization: Tree = {}
    if len(tensor.scale):
        quantization = {
            "scale": np.asarray(tensor.scale).tolist(),
            "zero_point": np.asarray(tensor.zero_point).tolist() or [0] * len(tensor.scale),
            "quantized_dimension": tensor.quantized_dimension,
        }
    if tensor.blocks:
        scales, zero_points, shape = tensor.blocks
        quantization["details_type"] = "BlockwiseQuantization"
        quantization["details"] = {
            "scales": subgraph.tensors.index(scales),
            "zero_points": subgraph.tensors.index(zero_points) if zero_points else record.ABSENT,
            **({"block_size": shape[0]} if len(shape) == 1 else {"block_shape": list(shape)}),
        }
    return {
        "name": tensor.name,
        "shape": list(tensor.shape),
        "type": tensor.type,
        "quantization": quantization or None,
        "shape_signature": tensor.shape_signature and list(tensor.shape_signature),
        "is_variable": tensor.is_variable,
        "sparsity": tensor.sparsity,
    }


def _options(operator: record.Operator) -> Tree:
    table = schema.options_tables().get(operator.name)
    if table is None:
        return {"builtin_options": operator.options}
    union = "builtin_options" if table in schema.members("BuiltinOptions") else "builtin_options_2"
    return {f"{union}_type": table, union: operator.options}


def _operator_code(name: str, is_custom: bool, version: int) -> Tree:
    if is_custom:
        return {"builtin_code": "CUSTOM", "custom_code": name, "version": version}
    return {"builtin_code": name.removeprefix("BUILTIN_"), "version": version}


def _signature(signature: record.Signature) -> Tree:
    inputs, outputs = (
        [{"name": name, "tensor_index": index} for name, index in side.items()]
        for side in (signature.inputs, signature.outputs)
    )
    return {
        "signature_key": signature.key,
        "subgraph_index": signature.subgraph,
        "inputs": inputs,
        "outputs": outputs,
    }


def encode(tree: Tree) -> bytes:
    """A model's tree as a flatbuffer."""
    builder = flatbuffers.Builder()
    builder.Finish(_build_table(builder, "Model", tree), schema.IDENTIFIER)
    return bytes(builder.Output())


def _build_table(builder: Any, table: str, tree: Tree) -> int:
    fields = schema.fields(table)
    offsets = {
        field.slot: _build_offset(builder, field, tree)
        for field in fields
        if field.is_offset and _is_written(field, tree[field.name])
    }
    builder.StartObject(fields[-1].slot + 1 if fields else 0)
    for field in fields:
        if field.slot in offsets:
            builder.PrependUOffsetTRelativeSlot(field.slot, offsets[field.slot], 0)
        elif not field.is_offset and (value := tree[field.name]) != field.default:
            number = schema.members(field.enum).get(value, value) if field.enum else value
            getattr(builder, f"Prepend{_NUMBER_NAMES[field.type]}Slot")(field.slot, number, None)
    return int(builder.EndObject())


def _is_written(field: Field, value: Any) -> bool:
    """Other readers need tables' lists, shapes and operands even when they are empty."""
    needed = field.kind != "number" or field.name in ("shape", "inputs", "outputs")
    return value is not None and (needed or len(value) > 0)


def _build_offset(builder: Any, field: Field, tree: Tree) -> Any:
    value = tree[field.name]
    if field.kind == "string":
        return builder.CreateString(value)
    if field.kind == "union":
        return _build_table(builder, tree[f"{field.name}_type"], value)
    if field.kind == "number":
        array = np.asarray(value, f"<{field.type}")
        builder.Prep(_BUFFER_ALIGNMENT if field.name == "data" else 1, array.nbytes)
        return builder.CreateNumpyVector(array)
    if not field.is_vector:
        return _build_table(builder, field.type, value)
    items = [_build_table(builder, field.type, item) for item in value]
    builder.StartVector(4, len(items), 4)
    for item in reversed(items):
        builder.PrependUOffsetTRelative(item)
    return builder.EndVector()
