"""Checks that many shape rules share."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from armnn_py.errors import MalformedModelError, UnsupportedError, require
from armnn_py.graph import Shape, TensorInfo

_KIND_NAMES = {"b": "Boolean", "i": "signed", "u": "unsigned", "f": "float", "c": "complex"}


def check_rank(info: TensorInfo, rank: int, role: str) -> None:
    if info.rank != rank:
        raise MalformedModelError(f"{role} has shape {list(info.shape)}; expected rank {rank}")


def check_has_axes(info: TensorInfo) -> None:
    require(info.rank, "input is a scalar; expected at least one axis")


def check_choice(value: str, choices: Collection[str], role: str) -> None:
    if value not in choices:
        raise UnsupportedError(f"{role} is {value!r}; expected one of {', '.join(choices)}")


def check_real(info: TensorInfo, role: str = "input") -> None:
    """The tensor stands for real numbers: it is float, or quantized with one scale."""
    if not (info.is_float or info.scale):
        raise UnsupportedError(f"{role} is {info}; expected a float or per-tensor quantized type")


def check_per_tensor(*infos: TensorInfo) -> None:
    for info in infos:
        if info.is_per_channel:
            raise UnsupportedError(f"{info!r} has several scales; expected one")


def check_rows(info: TensorInfo) -> None:
    """The tensor holds real numbers along a last axis."""
    check_real(info)
    check_has_axes(info)


def check_same_type(inputs: Sequence[TensorInfo]) -> None:
    if any(info.dtype != inputs[0].dtype for info in inputs):
        raise MalformedModelError(f"inputs are {', '.join(map(str, inputs))}; expected one type")


def check_indices(info: TensorInfo, role: str = "indices") -> None:
    if info.dtype.kind != "i" or info.is_quantized:
        raise UnsupportedError(f"{role} are {info}; expected signed integers")


def check_kind(info: TensorInfo, kinds: str, role: str = "input") -> None:
    """`kinds` holds NumPy's letters: b(oolean), i(nteger), u(nsigned), f(loat), c(omplex)."""
    if info.dtype.kind not in kinds:
        expected = " or ".join(_KIND_NAMES[kind] for kind in kinds)
        raise UnsupportedError(f"{role} is {info}; expected a {expected} type")


def check_pairs(pairs: Sequence[Sequence[int]], count: int, role: str) -> None:
    if len(pairs) != count or any(len(pair) != 2 or min(pair) < 0 for pair in pairs):
        raise MalformedModelError(f"{role} {pairs} should be {count} non-negative pairs")


def check_sizes(sizes: Sequence[int]) -> None:
    for size in sizes:
        check_count(size, "a size")


def check_count(value: int, role: str) -> None:
    require(_is_integer(value) and value >= 0, f"{role} is {value}; expected a whole number, at least 0")


def _is_integer(value: object) -> bool:
    """A number read from a tensor has that tensor's type, whatever the attribute should be."""
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def normalized_axis(axis: int, rank: int) -> int:
    if not (_is_integer(axis) and -rank <= axis < rank):
        raise MalformedModelError(f"axis {axis} is not one of a tensor of rank {rank}")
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
