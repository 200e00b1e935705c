"""Checks that many shape rules share."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from armnn_py.errors import MalformedModelError, UnsupportedError, require
from armnn_py.graph import Shape, TensorInfo


def check_rank(info: TensorInfo, rank: int, role: str) -> None:
    if info.rank != rank:
        raise MalformedModelError(f"{role} has shape {list(info.shape)}; expected rank {rank}")


def check_choice(value: str, choices: Collection[str], role: str) -> None:
    if value not in choices:
        raise UnsupportedError(f"{role} is {value!r}; expected one of {', '.join(choices)}")


def check_real(info: TensorInfo, role: str = "input") -> None:
    """The tensor stands for real numbers: it is float, or quantized with one scale."""
    if not (info.is_float or info.scale):
        raise UnsupportedError(f"{role} is {info}; expected a float or per-tensor quantized type")


def check_same_type(inputs: Sequence[TensorInfo]) -> None:
    if any(info.dtype != inputs[0].dtype for info in inputs):
        raise MalformedModelError(f"inputs are {', '.join(map(str, inputs))}; expected one type")


def normalized_axis(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, f"axis {axis} is outside a tensor of rank {rank}")
    return axis % rank


def broadcast_shape(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    result = []
    for sizes in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True):
        stretched = set(sizes) - {1}
        if len(stretched) > 1:
            raise MalformedModelError(f"shapes {' and '.join(str(list(s)) for s in shapes)} do not broadcast")
        result.append(stretched.pop() if stretched else 1)
    return tuple(result)
