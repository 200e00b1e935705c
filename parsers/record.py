"""A model as its file states it, whatever the format: plain data, with no layers yet."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from armnn_py import limits
from armnn_py.errors import InputError, MalformedModelError, UnsupportedError, require
from armnn_py.graph import Array, Quantization, TensorInfo
from armnn_py.parsers import tensors
from armnn_py.parsers.schema import Tree

ABSENT = -1
"""The tensor index of an optional input that is left out."""


class Blocks(NamedTuple):
    """Block-wise quantization: each block of values has its own scale."""

    scales: Tensor
    zero_points: Tensor | None
    shape: Sequence[int]
    """A block's size along the last axes; it is 1 along any before those."""


@dataclass(eq=False)
class Tensor:
    name: str = ""
    shape: Sequence[int] = ()
    type: str = "FLOAT32"
    data: bytes | Array | None = field(default=None, repr=False)
    """The stored bytes. A tensor is constant when it has some, or is sparse."""
    scale: Sequence[float] | Array = ()
    zero_point: Sequence[int] | Array = ()
    quantized_dimension: int = 0
    shape_signature: Sequence[int] | None = None
    is_variable: bool = False
    blocks: Blocks | None = None
    sparsity: Tree | None = None
    """The schema's SparsityParameters."""
    unknown: Sequence[str] = ()
    """What the file says of this tensor that the reader does not understand."""

    @classmethod
    def of(cls, name: str, source: TensorInfo | Array, quantization: Quantization | None = None) -> Tensor:
        """A tensor with this info, or a constant with these values."""
        tensor = cls(name, source.shape, source.dtype.name.upper())
        if isinstance(source, TensorInfo):
            quantization = quantization or source.quantization
        else:
            tensor.data = source.tobytes()
        if quantization:
            tensor.scale, tensor.zero_point = quantization.scales.tolist(), quantization.zero_points.tolist()
            tensor.quantized_dimension = quantization.axis or 0
        return tensor

    @property
    def raw(self) -> Array:
        """The stored bytes, as an array."""
        if isinstance(self.data, np.ndarray):
            return self.data.ravel().view(np.uint8)
        return np.frombuffer(self.data or b"", np.uint8)

    @property
    def is_constant(self) -> bool:
        has_data = self.data.size > 0 if isinstance(self.data, np.ndarray) else bool(self.data)
        return has_data or self.sparsity is not None

    @property
    def free_axes(self) -> tuple[int, ...]:
        return tuple([axis for axis, size in enumerate(self.shape_signature or ()) if size == -1])

    @property
    def info(self) -> TensorInfo:
        """The tensor as the engine holds it: int4 as int8, bfloat16 and block-wise values as float32."""
        return tensors.describe(self)

    @property
    def value(self) -> Array | None:
        """A constant's values: dense, read-only and of the type that `info` gives."""
        return tensors.decode(self, self.info) if self.is_constant else None


@dataclass(eq=False)
class Operator:
    name: str
    """A built-in operator's name in the schema, or a custom operator's code."""
    inputs: Sequence[int] = ()
    outputs: Sequence[int] = ()
    options: dict[str, Any] = field(default_factory=dict)
    """Fields of the built-in options table, with enums by name."""
    intermediates: Sequence[int] = ()
    custom_options: bytes | None = None
    """Bytes, possibly none, for a custom operator; `None` for a built-in one."""
    version: int = 1

    @property
    def is_custom(self) -> bool:
        return self.custom_options is not None


@dataclass(eq=False)
class Subgraph:
    tensors: list[Tensor]
    operators: list[Operator]
    inputs: Sequence[int]
    outputs: Sequence[int]
    name: str = ""


@dataclass
class Signature:
    """A named entry point: a subgraph, with its own names for that subgraph's tensors."""

    key: str
    subgraph: int
    inputs: dict[str, int]
    outputs: dict[str, int]


@dataclass(eq=False)
class Model:
    subgraphs: list[Subgraph]
    signatures: list[Signature] = field(default_factory=list)
    metadata: dict[str, bytes] = field(default_factory=dict, repr=False)
    description: str = ""
    archive: bytes = field(default=b"", repr=False)
    """Bytes that end in the zip of packed files, if there is one."""

    def signature(self, key: str) -> Signature:
        for signature in self.signatures:
            if signature.key == key:
                return signature
        raise InputError(f"no signature is named {key!r}; the model has {[s.key for s in self.signatures]}")

    def files(self) -> dict[str, bytes]:
        """The files packed with the model, such as labels."""
        import zipfile
        import zlib

        try:
            if not zipfile.is_zipfile(stream := io.BytesIO(self.archive)):
                return {}
            with zipfile.ZipFile(stream) as archive:
                entries = archive.infolist()
                limits.check("tensor_bytes", sum(entry.file_size for entry in entries), "the packed zip")
                if methods := {e.compress_type for e in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                    raise UnsupportedError(
                        f"the packed zip uses compression {min(methods)}; expected none or deflate"
                    )
                return {entry.filename: archive.read(entry) for entry in entries}
        # zipfile has no one error for damage: it passes on those of its decompressor and its stream.
        except (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError) as error:
            raise MalformedModelError(f"the packed zip cannot be read: {error}") from None

    def validate(self) -> None:
        """Checks that every tensor and subgraph that an index names exists."""
        require(self.subgraphs, "the model has no subgraph")
        for number, subgraph in enumerate(self.subgraphs):
            valid = range(len(subgraph.tensors))
            _check_indices((*subgraph.inputs, *subgraph.outputs), valid, f"subgraph {number}")
            for index, operator in enumerate(subgraph.operators):
                optional = [i for i in (*operator.inputs, *operator.intermediates) if i != ABSENT]
                _check_indices((*optional, *operator.outputs), valid, f"subgraph {number}, operator {index}")
        edges = [(set(subgraph.inputs), set(subgraph.outputs)) for subgraph in self.subgraphs]
        for signature in self.signatures:
            place = f"signature {signature.key!r}"
            require(
                0 <= signature.subgraph < len(self.subgraphs),
                f"{place} names subgraph {signature.subgraph}; the model has {len(self.subgraphs)}",
            )
            inputs, outputs = edges[signature.subgraph]
            for role, named, known in (
                ("input", signature.inputs, inputs),
                ("output", signature.outputs, outputs),
            ):
                if strays := set(named.values()) - known:
                    raise MalformedModelError(f"{place}: tensor {min(strays)} is no {role} of its subgraph")


def _check_indices(indices: Iterable[int], valid: range, place: str) -> None:
    for index in indices:
        if not valid.start <= index < valid.stop:
            raise MalformedModelError(f"{place} names tensor {index}; there are {len(valid)} tensors")
