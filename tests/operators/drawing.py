"""The random choices behind a one-operator model, and the model that they make."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

import armnn_py as ann
from armnn_py.graph import Quantization, TensorInfo
from armnn_py.parsers import record
from armnn_py.parsers.writer import write

QUANTIZED = ("uint8", "int8", "16x8")
REAL = ("float32", *QUANTIZED)
NUMBERS = (*REAL, "int32", "int64")
EVERY = (*NUMBERS, "bool", "float16")
DTYPES = {"16x8": "int16", "dynamic": "float32", "plain-uint8": "uint8", "plain-int8": "int8"}
"""Types are named for their activations, except these; `dynamic` has int8 weights."""

SAME, FITTED = "same", "fitted"
"""An output may be stored like the first input of the case's type, or quantized to fit its values."""


class Operand(NamedTuple):
    data: np.ndarray
    info: TensorInfo
    is_constant: bool = False

    @property
    def shape(self):
        return self.data.shape

    def as_float(self):
        real = np.asarray(self.info.dequantize(self.data))
        return Operand(real, TensorInfo(real.shape, real.dtype), self.is_constant)


@dataclass
class Case:
    """One operator with its operands. An output is SAME, FITTED, a dtype or a `TensorInfo`."""

    operands: list[Operand | None]
    options: dict = field(default_factory=dict)
    outputs: list = field(default_factory=lambda: [SAME])
    custom_options: bytes | None = None
    name: str = ""

    @property
    def inputs(self):
        """The arrays to run it on, by name."""
        return {f"in{i}": x.data for i, x in enumerate(self.operands) if x and not x.is_constant}

    @cached_property
    def model(self):
        """The bytes of its .tflite file."""
        return write(self.record())

    def record(self):
        tensors, positions, inputs = [], [], []
        for i, x in enumerate(self.operands):
            positions.append(len(tensors) if x else record.ABSENT)
            if x:
                inputs += [] if x.is_constant else [len(tensors)]
                source = x.data if x.is_constant else x.info
                tensors.append(record.Tensor.of(f"in{i}", source, x.info.quantization))
        outputs = range(len(tensors), len(tensors) + len(self.outputs))
        tensors += [record.Tensor.of(f"out{i}", info) for i, info in enumerate(self.outputs)]
        operator = record.Operator(
            self.name, positions, outputs, self.options, custom_options=self.custom_options
        )
        operator.version = 2 if self.name == "BROADCAST_TO" else 1  # The first that LiteRT registers.
        return record.Model([record.Subgraph(tensors, [operator], inputs, outputs)])

    def as_float(self):
        """The same operator on the real values of these operands."""
        outputs = [TensorInfo(info.shape) if info.is_quantized else info for info in self.outputs]
        return replace(self, operands=[x and x.as_float() for x in self.operands], outputs=outputs)

    def run(self, *backends, **options):
        return list(ann.load(self.model, backends=backends, **options).run(self.inputs).values())


class Draw:
    """A seeded source of shapes, options and operands. `size` bounds the longer axes."""

    def __init__(self, name, type_name, seed, size):
        self.name, self.type, self.size = name, type_name, size
        self.dtype = np.dtype(DTYPES.get(type_name, type_name))
        self.is_quantized = type_name in QUANTIZED
        self.rng = np.random.default_rng([zlib.crc32(f"{name} {type_name}".encode()), seed])
        self.defers = seed % 3 == 2
        """Whether shapes, axes and weights come as inputs, where other cases have constants."""

    def integer(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def integers(self, count, low, high):
        return [self.integer(low, high) for _ in range(count)]

    def choice(self, *choices):
        return choices[self.integer(0, len(choices) - 1)]

    def flag(self):
        return self.choice(False, True)

    def length(self, least=1):
        return self.integer(max(least, self.size // 8), max(least, self.size))

    def shape(self, least_rank=1, most_rank=4):
        """Up to two short axes, then up to two long ones."""
        rank = self.integer(least_rank, most_rank)
        return [*self.integers(rank - 2, 1, 3), self.length(), self.length()][:rank]

    def image(self, least=1, channels=None):
        return [self.choice(1, 1, 2), self.length(least), self.length(least), channels or self.length()]

    def axis(self, rank):
        return self.integer(-rank, rank - 1)

    def axes(self, rank, least=1):
        return self.rng.permutation(rank)[: self.integer(least, rank)].tolist()

    def broadcastable(self, shape):
        """`shape` itself, or with some axes dropped or of size 1."""
        if self.flag():
            return shape
        return [self.choice(size, size, 1) for size in shape[self.integer(0, len(shape)) :]]

    def activation(self):
        return {"fused_activation_function": self.choice("NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1")}

    def encoding(self, low, high, dtype=None):
        """A quantized scalar's info that covers roughly this range."""
        dtype = np.dtype(dtype or self.dtype)
        low, high = np.array([min(low, 0), max(high, 0.25)]) * self.rng.uniform(0.9, 1.2, 2)
        if dtype == np.int16:
            return TensorInfo((), dtype, Quantization(max(-low, high) / 32767))
        scale = (high - low) / 255
        return TensorInfo((), dtype, Quantization(scale, np.iinfo(dtype).min + round(-low / scale)))

    def data(self, shape, low=-4, high=4, like=None, dtype=None):
        """Values of the case's type. `like` is an operand whose quantization they must share."""
        real = self.rng.uniform(low, high, shape)
        if self.is_quantized and not dtype:
            info = (like.info if like else self.encoding(low, high)).with_shape(shape)
            return Operand(info.quantize(real), info)
        info = TensorInfo(shape, dtype or self.dtype)
        if info.dtype.kind == "c":
            real = real + 1j * self.rng.uniform(low, high, shape)
        elif info.dtype.kind != "f":
            real = real > (low + high) / 2 if info.dtype == bool else np.rint(real * 5).astype(np.int64)
        return Operand(np.asarray(real).astype(info.dtype), info)

    def indices(self, shape, count, dtype=None):
        return given(self.rng.integers(0, count, shape), dtype or self.choice("int32", "int64"))

    def parameter(self, values, dtype="int32"):
        """An operand that is normally constant."""
        return self.stored(given(values, dtype))

    def stored(self, operand):
        return operand._replace(is_constant=not self.defers and operand.data.size > 0)

    def complete(self, case):
        """Names the operator and settles its outputs, whose shapes and ranges come from a float run."""
        first = next((x.info for x in case.operands if x and x.info.dtype == self.dtype), None)
        infos = [
            first
            if kind in (SAME, FITTED)
            else kind
            if isinstance(kind, TensorInfo)
            else TensorInfo((), kind)
            for kind in case.outputs
        ]
        draft = replace(case, name=self.name, outputs=[info.with_shape(()) for info in infos])
        floats = draft.as_float()
        results = [floats.operands[0].data] if self.name == "QUANTIZE" else floats.run("CpuRef")
        for i, real in enumerate(results):
            if case.outputs[i] == FITTED and self.is_quantized:
                finite = real[np.isfinite(real)]
                infos[i] = self.encoding(finite.min(initial=0), finite.max(initial=0))
            infos[i] = infos[i].with_shape(real.shape)
        return replace(draft, outputs=infos)


def given(values, dtype):
    """An input with exactly these values."""
    data = np.array(values, dtype)
    return Operand(data, TensorInfo(data.shape, dtype))


class Generator(NamedTuple):
    draw: Callable[[Draw], Case]
    types: tuple[str, ...]


CASES: dict[str, Generator] = {}
"""For each TFLite operator, how to draw a case and the types that LiteRT runs it in."""


def draws(names, *types):
    """Registers a function that draws cases for the operators in the space-separated `names`."""

    def register(function):
        CASES.update(dict.fromkeys(names.split(), Generator(function, types)))
        return function

    return register
