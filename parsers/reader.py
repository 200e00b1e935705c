"""Reads a model file, binary or JSON, into the model record."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TypeAlias, TypeVar

import numpy as np

from armnn_py.errors import InputError, MalformedModelError, UnsupportedError, located, require
from armnn_py.files import read_bytes
from armnn_py.graph import Array
from armnn_py.parsers import flatbuffer, record, schema
from armnn_py.parsers.schema import Tree

Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview
"""A model file's path, or its content."""

_T = TypeVar("_T")
_ZIP_END, _ZIP_END_REACH = b"PK\x05\x06", 22 + 0xFFFF


def read(source: Source) -> record.Model:
    """The record of a .tflite or JSON model. It does not depend on the file afterwards."""
    data = content(source)
    with in_file(source):
        require(data, "the model is empty; expected a .tflite file or TFLite JSON")
        if data[4:8] == schema.IDENTIFIER:
            return _Assembler(flatbuffer.decode(data), data).model()
        from armnn_py.parsers import json_format

        return _Assembler(json_format.decode(data), b"").model()


def content(source: Source) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"the model is a {type(source).__name__}; expected a path or bytes")
    if isinstance(source, str) and source.lstrip().startswith("{") and source.rstrip().endswith("}"):
        raise InputError("the model is JSON in a str, which is taken as a path; pass text.encode()")
    return read_bytes(source, "read model")


def in_file(source: object) -> AbstractContextManager[None]:
    """Puts the file's path, if there is one, in front of errors."""
    return located(os.fspath(source)) if isinstance(source, str | os.PathLike) else nullcontext()


class _Assembler:
    """Resolves a tree's references to buffers, operator codes and options tables."""

    def __init__(self, tree: Tree, file: bytes) -> None:
        self.tree = tree
        self.file = file
        self.buffers = [self._bytes(b["data"], b["offset"], b["size"]) for b in tree["buffers"]]
        self.copyable = 2 * len(file)

    def model(self) -> record.Model:
        tree = self.tree
        if tree["version"] != schema.VERSION:
            raise UnsupportedError(f"schema version is {tree['version']}; expected {schema.VERSION}")
        model = record.Model(
            [self._subgraph(number, subgraph) for number, subgraph in enumerate(tree["subgraphs"])],
            [_signature(signature) for signature in tree["signature_defs"]],
            {entry["name"]: self._copy(self._buffer(entry, "metadata")) for entry in tree["metadata"]},
            tree["description"],
            _archive(self.file),
        )
        model.validate()
        return model

    def _subgraph(self, number: int, tree: Tree) -> record.Subgraph:
        tensors = [self._tensor(tensor) for tensor in tree["tensors"]]
        for tensor, source in zip(tensors, tree["tensors"], strict=True):
            if (quantization := source["quantization"]) and quantization["details_type"] != "NONE":
                _add_details(tensor, quantization["details_type"], quantization["details"], tensors)
        operators = []
        for index, operator in enumerate(tree["operators"]):
            with located(f"subgraph {number}, operator {index}"):
                operators.append(self._operator(operator))
        return record.Subgraph(tensors, operators, tree["inputs"], tree["outputs"], tree["name"])

    def _tensor(self, tree: Tree) -> record.Tensor:
        quantization = tree["quantization"] or schema.defaults("QuantizationParameters")
        data = self._buffer(tree, "tensor")
        return record.Tensor(
            tree["name"],
            tree["shape"],
            str(tree["type"]),
            data if data.size else None,
            quantization["scale"],
            quantization["zero_point"],
            quantization["quantized_dimension"],
            tree["shape_signature"] or None,
            tree["is_variable"],
            sparsity=tree["sparsity"],
            unknown=_newer_fields(tree, "Tensor")
            + _newer_fields(quantization, "QuantizationParameters")
            + _newer_fields(tree["sparsity"], "SparsityParameters"),
        )

    def _operator(self, tree: Tree) -> record.Operator:
        code = _item(self.tree["operator_codes"], tree["opcode_index"], "operator code")
        number = schema.opcode(code)
        name = schema.names("BuiltinOperator").get(number, f"BUILTIN_{number}")
        operator = record.Operator(name, tree["inputs"], tree["outputs"], {}, tree["intermediates"])
        operator.version = code["version"]
        if name == "CUSTOM":
            require(code["custom_code"], "the custom operator has no name")
            options = self._bytes(
                tree["custom_options"], tree["large_custom_options_offset"], tree["large_custom_options_size"]
            )
            operator.name, operator.custom_options = code["custom_code"], self._copy(options)
        else:
            operator.options = _options(name, tree) | dict.fromkeys(_newer_fields(tree, "Operator"))
        return operator

    def _buffer(self, owner: Tree, role: str) -> Array:
        index = owner["buffer"]
        if index < len(self.buffers):
            return self.buffers[index]
        if index == 0:  # JSON that has no constants may leave the buffers out
            return np.empty(0, np.uint8)
        raise MalformedModelError(
            f"{role} {owner['name']!r} names buffer {index}; the model has {len(self.buffers)}"
        )

    def _bytes(self, inline: Array | tuple[()], offset: int, size: int) -> Array:
        """Bytes held in the flatbuffer or, in large models, past its end. Offset 1 is a placeholder."""
        if offset <= 1:
            return np.asarray(inline, np.uint8)
        require(
            offset + size <= len(self.file),
            f"a buffer takes bytes {offset:,} to {offset + size:,}, but the file has {len(self.file):,}; "
            "it is truncated, or is JSON written without its weights",
        )
        return np.frombuffer(self.file, np.uint8, size, offset)

    def _copy(self, data: Array) -> bytes:
        self.copyable -= data.size
        require(self.copyable >= 0 or not self.file, "metadata and custom options overlap each other")
        return data.tobytes()


def _options(name: str, operator: Tree) -> Tree:
    expected = schema.options_tables().get(name)
    for union in ("builtin_options", "builtin_options_2"):
        table, options = operator[f"{union}_type"], operator[union]
        if table == expected:
            return dict(options or {})
        if (options or isinstance(table, int)) and expected and schema.fields(expected):
            raise MalformedModelError(f"{name} has options table {table}; expected {expected}")
    return {}


def _add_details(
    tensor: record.Tensor, kind: str | int, details: Tree | None, tensors: list[record.Tensor]
) -> None:
    if kind != "BlockwiseQuantization" or details is None:
        tensor.unknown = (*tensor.unknown, f"quantization details {kind}")
        return
    tensor.unknown = (*tensor.unknown, *_newer_fields(details, "BlockwiseQuantization"))
    zero_points = details["zero_points"]
    with located(f"tensor {tensor.name!r}"):
        tensor.blocks = record.Blocks(
            _item(tensors, details["scales"], "block scales tensor"),
            None if zero_points == record.ABSENT else _item(tensors, zero_points, "block zero points tensor"),
            details["block_shape"] or (details["block_size"],),
        )


def _archive(file: bytes) -> bytes:
    """The zip at the end of the file, if there is one."""
    return file if _ZIP_END in file[-_ZIP_END_REACH:] else b""


def _signature(tree: Tree) -> record.Signature:
    inputs, outputs = ({e["name"]: e["tensor_index"] for e in tree[side]} for side in ("inputs", "outputs"))
    return record.Signature(tree["signature_key"], tree["subgraph_index"], inputs, outputs)


def _newer_fields(tree: Tree | None, table: str) -> tuple[str, ...]:
    if tree is None or len(tree) == len(known := schema.defaults(table)):
        return ()
    return tuple(f"{table} {name}" for name in tree if name not in known)


def _item(items: Sequence[_T], index: int, role: str) -> _T:
    if not 0 <= index < len(items):
        raise MalformedModelError(f"{role} {index} does not exist; there are {len(items)}")
    return items[index]
