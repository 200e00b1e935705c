"""What a layer computes: the operator base class, and the operators at a network's edges."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from armnn_py.errors import require
from armnn_py.graph.tensor import Array, TensorInfo


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
class Op:
    """An operator's attributes and shape rule. Every subclass is a frozen dataclass.

    Attributes never depend on input shapes, so one network serves every input size.
    """

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]
    _positional: ClassVar[list[str]]
    _defaults: ClassVar[dict[str, Any]]
    _required: ClassVar[set[str]]

    arity: ClassVar[tuple[int, int | None]] = (1, 1)
    """The least and greatest number of inputs."""
    is_pure: ClassVar[bool] = True
    """Whether it may be computed ahead of time when its inputs are constant."""

    def __init_subclass__(cls) -> None:
        # Generated methods and docstrings would dominate import time, so each is written once, below.
        cls.__doc__ = cls.__doc__ or cls.__name__
        fields = dataclasses.fields(dataclasses.dataclass(init=False, eq=False, repr=False)(cls))
        cls._positional = [field.name for field in fields if not field.kw_only]
        cls._defaults = {field.name: field.default for field in fields}
        cls._required = {field.name for field in fields if field.default is dataclasses.MISSING}

    def __init__(self, *values: Any, **named: Any) -> None:
        given = dict(zip(self._positional, values, strict=False), **named)
        state = self._defaults | given
        if len(given) < len(values) + len(named) or len(state) > len(self._defaults):
            raise TypeError(f"{type(self).__name__} takes {list(self._defaults)}, each at most once")
        if missing := self._required.difference(given):
            raise TypeError(f"{type(self).__name__} needs {min(missing)!r}")
        vars(self).update(state)

    def __setattr__(self, name: str, value: object) -> None:
        raise dataclasses.FrozenInstanceError(f"cannot set {name!r}; `but` gives a changed copy")

    @property
    def layer_type(self) -> str:
        """Arm NN's name for this kind of layer."""
        return type(self).__name__

    @property
    def output_count(self) -> int:
        return 1

    def infer(self, *inputs: TensorInfo) -> TensorInfo | Sequence[TensorInfo]:
        """Checks the inputs, whose shapes are all known, and describes the outputs.

        The quantization given is a default: an output slot that declares one keeps its own.
        """
        return inputs[0]

    def check_outputs(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        """Checks the outputs' declared quantization against the inputs'."""

    def attributes(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults}

    def but(self, **changes: Any) -> Self:
        """A copy with some attributes changed."""
        return type(self)(**self.attributes() | changes)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Op)
            and type(other) is type(self)
            and all(map(_equal, self.attributes().values(), other.attributes().values()))
        )

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        shown = (
            f"{name}={f'{value.dtype}{list(value.shape)}' if isinstance(value, np.ndarray) else repr(value)}"
            for name, value in self.attributes().items()
        )
        return f"{type(self).__name__}({', '.join(shown)})"


def _equal(a: object, b: object) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return a.dtype == b.dtype and np.array_equal(a, b)
    return not isinstance(a, np.ndarray) and not isinstance(b, np.ndarray) and a == b


class Input(Op):
    """A tensor that the caller gives. Along `free_axes`, its size follows the array given."""

    info: TensorInfo
    free_axes: tuple[int, ...] = ()

    arity = (0, 0)
    is_pure = False

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        return self.info


class Output(Op):
    """A tensor that the caller gets."""

    is_pure = False
    output_count = 0

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        return ()


class Constant(Op):
    """Stored values that never change, such as weights."""

    value: Array
    info: TensorInfo

    arity = (0, 0)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        require(
            self.value.shape == self.info.shape and self.value.dtype == self.info.dtype,
            "the values do not have the shape and type of their tensor info",
        )
        return self.info


class Opaque(Op):
    """An operator with no shape rule of its own: its outputs are as the model declares them."""

    infos: tuple[TensorInfo, ...] = dataclasses.field(kw_only=True)

    arity = (0, None)
    is_pure = False

    @property
    def output_count(self) -> int:
        return len(self.infos)

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        return self.infos


class StandIn(Opaque):
    """Keeps the place of an unsupported operator, so that the network around it can be inspected."""

    operator: str
    reason: str
