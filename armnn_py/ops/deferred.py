"""Shapes as data: reading a tensor's shape, and attributes that arrive as tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from armnn_py.errors import LimitError, require
from armnn_py.graph import UNKNOWN_SHAPE, Array, Op, Tensor, TensorInfo

_MOST_VALUES = 1 << 16
"""Attributes describe axes, or the parts of a split. As tuples, they take many times their tensor's room."""


class ShapeOf(Op):
    dtype: str = "int32"

    layer_type = "Shape"

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        return TensorInfo((inputs[0].rank,), self.dtype)


class Deferred(Op):
    """`op`, with the attributes named in `parameters` taken from the layer's last inputs.

    The optimizer puts the plain operator in its place once those inputs are constant. Otherwise it
    is resolved at each run, and the shapes after it are unknown until then.
    """

    op: Op
    parameters: Mapping[str, int]
    """Each attribute's rank: 0 for a number, 1 for a tuple, 2 for a tuple of tuples."""
    dtypes: tuple[str, ...]
    """The type of each output."""

    arity = (1, None)

    @property
    def layer_type(self) -> str:
        return self.op.layer_type

    @property
    def output_count(self) -> int:
        return len(self.dtypes)

    def resolve(self, tensors: Sequence[Tensor]) -> Op:
        """The plain operator, given the values of the parameter inputs."""
        pairs = zip(self.parameters.items(), tensors, strict=True)
        return self.op.but(**{name: attribute(name, rank, tensor.real()) for (name, rank), tensor in pairs})

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        require(len(inputs) >= len(self.parameters), f"needs an input for each of {list(self.parameters)}")
        return [TensorInfo(UNKNOWN_SHAPE, dtype) for dtype in self.dtypes]


def attribute(name: str, rank: int, values: Array) -> Any:
    if rank == 0:
        require(values.size == 1, f"{name} has shape {list(values.shape)}; expected one value")
        require(values.dtype.kind != "c", f"{name} is {values.dtype}; expected a real number")
        return values.item()
    require(values.dtype.kind in "iu", f"{name} is {values.dtype}; expected integers")
    if values.size > _MOST_VALUES:
        raise LimitError(f"{name} has {values.size:,} values; an attribute holds at most {_MOST_VALUES:,}")
    if rank == 1:
        return tuple(values.reshape(-1).tolist())
    require(values.ndim == 2, f"{name} has shape {list(values.shape)}; expected rank 2")
    return tuple(map(tuple, values.tolist()))
