"""The form in which workloads describe their work: kernel calls on symbolic buffers.

Nothing is allocated or packed here, so that asking whether a layer is supported can simply assemble it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from armnn_py.backends.cpu.native import InstructionSet, lib
from armnn_py.backends.interface import Declined, OperatorTable, decline_unless
from armnn_py.graph import Array, Layer, Op, TensorInfo
from armnn_py.graph.layer import infer_outputs
from armnn_py.ops.window import Window

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import DTypeLike

workloads = OperatorTable[None]()
"""Registers `function(assembler, op, *outputs, *inputs)`, which adds steps or raises `Declined`."""

Parameters = dict[str, Any]

UNBOUNDED = (-np.inf, np.inf)
_TYPES = {
    "float32": lib.ANN_F32,
    "float16": lib.ANN_F16,
    "uint8": lib.ANN_Q8,
    "int8": lib.ANN_Q8,
    "int16": lib.ANN_Q16,
    "int32": lib.ANN_I32,
    "int64": lib.ANN_I64,
    "bool": lib.ANN_BOOL,
}
_TYPE_CODES = {np.dtype(name): code for name, code in _TYPES.items()}


class Recipe(NamedTuple):
    """How to get a constant's values. Those with the same `key` and `origins` are the same."""

    make: Callable[[], Array]
    key: Hashable = None
    origins: tuple[Array, ...] = ()


@dataclass(eq=False, slots=True)
class Buffer:
    """Memory for one tensor: a constant, part of another buffer, or a place in the arena."""

    size: int
    recipe: Recipe | None = None
    home: Buffer | None = None
    offset: int = 0
    """Within `home`."""
    writer: Step | None = None
    """The last step that has it as its output."""
    is_private: bool = False
    """Whether each thread has its own."""

    def root(self) -> tuple[Buffer, int]:
        buffer, offset = self, 0
        while buffer.home:
            buffer, offset = buffer.home, offset + buffer.offset
        return buffer, offset


class Rows(NamedTuple):
    """A kernel's operand; `ann_rows` in program.h explains the fields."""

    buffer: Buffer
    offset: int = 0
    stride: int = 0
    repeat: int = 0
    ring: int = 0


class Value(NamedTuple):
    """A tensor as workloads see it."""

    info: TensorInfo
    buffer: Buffer
    has_one_reader: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.info.shape

    @property
    def itemsize(self) -> int:
        return self.info.dtype.itemsize

    @property
    def is_constant(self) -> bool:
        return self.buffer.recipe is not None

    def values(self) -> Array:
        assert self.buffer.recipe is not None
        return self.buffer.recipe.make().reshape(self.shape)

    def rows(self, count: int = 1, offset: int = 0) -> Rows:
        """The tensor cut into `count` equal rows."""
        return Rows(self.buffer, offset, self.info.nbytes // count)

    def reshaped(self, shape: Iterable[int]) -> Value:
        shape = tuple(shape)
        return self if shape == self.info.shape else self._replace(info=self.info.with_shape(shape))

    def derived(self, info: TensorInfo, key: Hashable, function: Callable[[Array], Array]) -> Value:
        """A constant that is computed from this one if it is needed."""
        assert self.buffer.recipe is not None
        _, own_key, origins = self.buffer.recipe
        return Value(
            info, Buffer(info.nbytes, Recipe(lambda: function(self.values()), (own_key, key), origins))
        )


def constant(array: Array, info: TensorInfo | None = None) -> Value:
    info = info or TensorInfo(array.shape, array.dtype)
    return Value(info, Buffer(info.nbytes, Recipe(lambda: array, None, (array,))))


def computed(
    shape: Iterable[int], dtype: DTypeLike, make: Callable[[], Array], key: Hashable = None
) -> Value:
    """A constant that is made if it is needed. With a `key`, which must decide its values, it is shared."""
    info = TensorInfo(shape, dtype)
    return Value(info, Buffer(info.nbytes, Recipe(make, key)))


def temporary(info: TensorInfo) -> Value:
    return Value(info, Buffer(info.nbytes))


@dataclass(eq=False, slots=True)
class Step:
    """One kernel, on all of its rows and columns."""

    kernel: str
    struct: str
    parameters: Parameters
    operands: list[Rows]
    rows: int = 1
    columns: int = 1
    cycles: float = 0
    """A rough cost, which decides whether threads are worth waking."""
    scratch: int = 0
    window: Window | None = None
    """Given if its rows are image rows that can be made in bands: which input rows each one reads."""
    reads_whole: Sequence[Buffer] = ()
    """Inputs that `window` does not describe."""
    is_setup: bool = False
    """Whether it prepares what a later step reads whole, and so can run before a chain."""
    pixel_bytes: int = 0
    """Given if it writes the whole of its output, and could leave gaps between pixels of this size."""
    prefers_columns: bool = False
    """Whether threads would share less data if they split the columns."""
    refusal: str = ""
    """The message for a value that the kernel refuses, with {} for that value."""
    label: str = ""
    isa: InstructionSet | None = None
    layer: Layer | None = None


@dataclass
class Assembler:
    """Collects the steps of the layers that it is given."""

    isa: InstructionSet
    fast_math: bool = False
    steps: list[Step] = field(default_factory=list)

    def add(self, step: Step) -> None:
        step.operands[0].buffer.writer = step
        self.steps.append(step)

    def apply(self, op: Op, *inputs: Value, into: Value | None = None) -> Value:
        """Adds the steps of an operator with one output."""
        output = into or temporary(infer_outputs(op, [x.info for x in inputs], [None])[0])
        workloads.find(op)(self, op, output, *inputs)
        return output

    def alias(self, output: Value, x: Value, offset: int = 0) -> None:
        """Makes `output` another name for the bytes of `x`, from `offset` on."""
        output.buffer.home, output.buffer.offset = x.buffer, offset

    def zero_point(self, info: TensorInfo) -> int:
        """As kernels see it, with every byte tensor kept in one signedness."""
        return info.zero_point + self.isa.byte_shift(info.dtype)

    def encoding(self, info: TensorInfo) -> Parameters:
        """An `ann_encoding`."""
        return {"type": type_code(info), "scale": info.scale or 1.0, "zero": self.zero_point(info)}

    def result(
        self,
        info: TensorInfo,
        bounds: tuple[float, float] = UNBOUNDED,
        scale: float | np.float32 | None = None,
    ) -> Parameters:
        """An `ann_result`; by default, one that quantizes real values."""
        low, high = bounds
        if info.is_quantized:
            stored = info.stored_range if bounds == UNBOUNDED else info.quantize(bounds).tolist()
            low, high = (value - info.zero_point for value in stored)
        if scale is None:
            with np.errstate(over="ignore"):
                scale = np.float32(1) / np.float32(info.scale or 1)
        return {
            "type": type_code(info),
            "scale": scale,
            "low": low,
            "high": high,
            "zero": self.zero_point(info),
        }


def no_kernel(info: TensorInfo, role: str = "") -> Declined:
    return Declined(f"it has no kernel for {info.data_type} {role}".rstrip())


def type_code(info: TensorInfo) -> int:
    if info.dtype not in _TYPE_CODES or info.is_per_channel:
        raise no_kernel(info)
    code: int = _TYPE_CODES[info.dtype]
    return code


def require_real(*values: Value) -> None:
    """Declines unless all are float32, or all are 8-bit quantized, or all are 16-bit quantized."""
    for value in values:
        info = value.info
        if not (type_code(info) == lib.ANN_F32 or (info.is_quantized and info.dtype.itemsize <= 2)):
            raise no_kernel(info)
        decline_unless(value.itemsize == values[0].itemsize, "its tensors differ in width")


def window_fields(window: Window, outputs: int | None = None) -> tuple[int, ...]:
    """An `ann_window`."""
    count = window.outputs if outputs is None else outputs
    return window.size, count, window.kernel, window.stride, window.dilation, window.before


def one_to_one(size: int) -> Window:
    return Window(size, 1, 1, 1, 0, 0)


def divide_up(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, b: int) -> int:
    return divide_up(a, b) * b


def carved(*sizes: int) -> int:
    """The scratch bytes that a kernel needs to `carve` parts of these sizes."""
    return sum(sizes) + 128 * len(sizes)
