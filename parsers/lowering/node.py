"""What a lowering function is given, and the table that it is registered in."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar, cast

from armnn_py import ops
from armnn_py.errors import MalformedModelError, UnsupportedError
from armnn_py.graph import Array, Layer, Network, Op, OutputSlot, Tensor, TensorInfo
from armnn_py.graph.network import Source
from armnn_py.ops.window import Padding
from armnn_py.parsers import record, schema
from armnn_py.parsers.tensors import DTYPES

if TYPE_CHECKING:
    from armnn_py.parsers.lowering.scope import Scope

Lowering: TypeAlias = Callable[["Node"], object]
_L = TypeVar("_L", bound=Lowering)
_T = TypeVar("_T", bool, int, float, str)

BUILTIN: dict[str, Lowering] = {}
CUSTOM: dict[str, Lowering] = {}

FUSED_ACTIVATIONS = {
    "RELU": ops.Activation("ReLu"),
    "RELU6": ops.Activation("BoundedReLu", 0.0, 6.0),
    "RELU_N1_TO_1": ops.Activation("BoundedReLu", -1.0, 1.0),
    "TANH": ops.Activation("TanH"),
}


def lowers(*names: str, custom: bool = False) -> Callable[[_L], _L]:
    """Registers the function that turns the named TFLite operators into layers."""

    def register(function: _L) -> _L:
        (CUSTOM if custom else BUILTIN).update(dict.fromkeys(names, function))
        return function

    return register


def lower_as(operators: Mapping[str, Op]) -> None:
    """Registers TFLite operators that each become one layer, whatever their options."""
    lowers(*operators)(lambda node: node.emit(operators[node.name]))


class _Pending(NamedTuple):
    """Stands for an attribute whose tensor is not constant."""

    position: int
    rank: int


class Node:
    """One operator of the file, on its way to becoming layers."""

    def __init__(self, scope: Scope, index: int) -> None:
        self.scope = scope
        self.index = index
        self.operator = scope.subgraph.operators[index]
        self.name = self.operator.name
        self.input_count = len(self.operator.inputs)
        self.output_count = len(self.operator.outputs)
        self.custom_options = self.operator.custom_options or b""
        self.layers: list[Layer] = []
        self.results: Sequence[OutputSlot] = ()
        self.updates: dict[int, OutputSlot] = {}
        """New values of variables, by tensor. They take effect once the whole operator is lowered."""
        self._attributes: set[int] = set()

    # Options

    @cached_property
    def options(self) -> dict[str, Any]:
        """A custom operator's FlexBuffer map, or every field of a built-in one's options table."""
        if self.operator.is_custom:
            from armnn_py.parsers.flexbuffer import decode_options

            return decode_options(self.custom_options)
        table = schema.options_tables().get(self.name)
        defaults = schema.defaults(table) if table else {}
        for key, value in self.operator.options.items():
            if key not in defaults:
                raise UnsupportedError(f"option {key!r} is not in the schema, which has {list(defaults)}")
            if isinstance(defaults[key], str) and not isinstance(value, str):
                raise UnsupportedError(f"option {key} is {value}, which the schema has no name for")
        return defaults | self.operator.options

    def option(self, key: str, default: _T) -> _T:
        """An option, in the type of its default. FlexBuffers store any number as int or float."""
        value = self.options.get(key, default)
        if isinstance(default, str):
            fits = isinstance(value, str)
        else:
            fits = isinstance(value, int | float) and (isinstance(default, float) or value % 1 == 0)
        if not fits:
            raise MalformedModelError(f"option {key} is {value!r}; expected {type(default).__name__}")
        return type(default)(value)

    def pick(self, *keys: str) -> Any:
        """Several options as a tuple, such as one for each spatial axis."""
        return itemgetter(*keys)(self.options)

    @property
    def padding(self) -> Padding:
        return cast(Padding, self.options["padding"].lower())

    def dtype(self, key: str) -> str:
        """NumPy's name for an option that is a tensor type."""
        if (name := self.options[key]) not in DTYPES:
            raise UnsupportedError(f"option {key} is {name}, which is not supported")
        return DTYPES[name].name

    # Inputs

    def has(self, position: int) -> bool:
        return position < self.input_count and self.operator.inputs[position] != record.ABSENT

    def tensor(self, position: int) -> record.Tensor:
        return self.scope.subgraph.tensors[self._tensor_index(position)]

    def input(self, position: int) -> OutputSlot:
        return self.scope.slot(self._tensor_index(position))

    def optional(self, position: int) -> OutputSlot | None:
        return self.input(position) if self.has(position) else None

    def inputs(self, *positions: int) -> list[OutputSlot]:
        """Those of these inputs, or of all, that are present."""
        return [self.input(i) for i in positions or range(self.input_count) if self.has(i)]

    def info(self, position: int) -> TensorInfo:
        return self.scope.info(self._tensor_index(position))

    def value(self, position: int) -> Array | None:
        """The stored values of an input, if it is constant."""
        return self.scope.value(self._tensor_index(position))

    def constant(self, position: int) -> Tensor:
        """An input that must be constant, to keep as an attribute."""
        if (value := self.value(position)) is None:
            raise UnsupportedError(f"input {position} ({self.tensor(position).name!r}) must be constant")
        self._attributes.add(position)
        return Tensor(value, self.info(position))

    def scalar(self, position: int) -> Any:
        """An input as a number to construct an operator with. See `add` for one that is not constant."""
        return self._attribute(position, 0)

    def vector(self, position: int) -> Any:
        """As `scalar`, for a tuple of integers."""
        return self._attribute(position, 1)

    def matrix(self, position: int) -> Any:
        """As `scalar`, for a tuple of tuples."""
        return self._attribute(position, 2)

    @property
    def intermediates(self) -> list[record.Tensor]:
        tensors = self.scope.subgraph.tensors
        return [record.Tensor() if i == record.ABSENT else tensors[i] for i in self.operator.intermediates]

    def subgraph(self, index: int, infos: Sequence[TensorInfo] | None = None) -> Network:
        """Another subgraph as a network, for inputs with these infos or else the declared ones."""
        return self.scope.job.call(index, infos)

    def inline(self, index: int, inputs: Sequence[OutputSlot]) -> list[OutputSlot]:
        """Adds another subgraph's layers to this network, and gives the slots of its outputs."""
        return self.scope.inline(index, inputs, self.index)

    # Outputs

    def output_info(self, position: int = 0) -> TensorInfo:
        """An output as declared; its shape is unknown if the file leaves it out or open."""
        if position >= self.output_count:
            raise MalformedModelError(f"has {self.output_count} outputs; expected at least {position + 1}")
        return self.scope.expected(self.operator.outputs[position])

    @property
    def output_infos(self) -> list[TensorInfo]:
        return [self.output_info(position) for position in range(self.output_count)]

    @property
    def output_dtype(self) -> str:
        return self.output_info().dtype.name

    # Layers

    def layer_name(self, kind: str | None = None) -> str:
        """Arm NN's form of name, such as Conv2D:0:3."""
        kind = kind or (self.name if self.operator.is_custom else self.name.title().replace("_", ""))
        return f"{kind}:{self.scope.index}:{self.index}{self.scope.suffix}"

    def emit(
        self,
        op: Op,
        inputs: Sequence[Source] | None = None,
        *,
        kind: str | None = None,
        outputs: Sequence[TensorInfo | None] | None = None,
        activation: bool = True,
    ) -> Layer:
        """Adds the layer that gives the operator's outputs, then its fused activation if it has one.

        By default it reads every input that did not become an attribute, and its outputs are checked
        against those declared.
        """
        if inputs is None:
            positions = [i for i in range(self.input_count) if i not in self._attributes]
            while positions and not self.has(positions[-1]):
                positions.pop()
            inputs = [self.input(position) for position in positions]
        name = self.layer_name(kind)
        layer = last = self.add(
            op, inputs, name=name, outputs=self.output_infos if outputs is None else outputs
        )
        if activation and not self.operator.is_custom:
            fused = self.options.get("fused_activation_function", "NONE")
            if fused in FUSED_ACTIVATIONS:
                last = self.add(
                    FUSED_ACTIVATIONS[fused], [layer], name=f"{name}:{fused}", outputs=layer.output_infos
                )
            elif fused != "NONE":
                raise UnsupportedError(f"fused activation {fused} is not supported")
        self.bind(*last.output_slots)
        return layer

    def add(
        self,
        op: Op,
        inputs: Sequence[Source],
        *,
        name: str | None = None,
        outputs: Sequence[TensorInfo | None] = (),
    ) -> Layer:
        """Adds a layer. Attributes that come from tensors that are not constant make it `Deferred`."""
        name = name or f"{op.layer_type}_for:{self.layer_name()}"
        if pending := {key: value for key, value in vars(op).items() if isinstance(value, _Pending)}:
            inputs = [*inputs, *(self.input(value.position) for value in pending.values())]
            infos = [info or self.output_info(i) for i, info in enumerate(outputs or [None])]
            op = ops.Deferred(
                op.but(**{key: () if value.rank else 0 for key, value in pending.items()}),
                {key: value.rank for key, value in pending.items()},
                tuple(info.dtype.name for info in infos),
            )
        self.layers.append(self.scope.network.add(op, inputs, name=name, outputs=outputs))
        return self.layers[-1]

    def bind(self, *slots: OutputSlot) -> None:
        """Says which slots hold the operator's outputs."""
        self.results = slots

    def update(self, position: int, slot: OutputSlot) -> None:
        """Gives an input that is a variable tensor its new value, for later operators and runs."""
        if not self.tensor(position).is_variable:
            raise MalformedModelError(f"input {position} ({self.tensor(position).name!r}) is not a variable")
        self.updates[self._tensor_index(position)] = slot

    def _tensor_index(self, position: int) -> int:
        if not self.has(position):
            raise MalformedModelError(
                f"input {position} is missing; its inputs are {list(self.operator.inputs)}"
            )
        return self.operator.inputs[position]

    def _attribute(self, position: int, rank: int) -> Any:
        self._attributes.add(position)
        if self.value(position) is None:
            return _Pending(position, rank)
        return ops.deferred.attribute(f"input {position}", rank, self.constant(position).real())
