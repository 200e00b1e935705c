"""Layers with memory. Each takes its state as inputs after the data, and gives the new state as outputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, TypeVar

import numpy as np

from armnn_py.errors import MalformedModelError, UnsupportedError, require
from armnn_py.graph import Op, Shape, TensorInfo
from armnn_py.ops.checks import check_rank
from armnn_py.ops.elementwise import Activation

T = TypeVar("T")


class Recurrent(Op):
    """The inputs are `roles`, followed by those of `optional_roles` that `extras` names.

    `function` is the activation, if any. Where data is float and weights are quantized, each row of
    data is first rounded to 8 bits, around zero or, if `asymmetric`, over its own range.
    """

    function: Activation | None = None
    extras: tuple[str, ...] = ()
    asymmetric: bool = False

    arity = (4, None)
    roles: ClassVar[tuple[str, ...]]
    optional_roles: ClassVar[tuple[str, ...]]

    output_count = 2

    def named(self, inputs: Sequence[T]) -> dict[str, T]:
        """Each input under its role."""
        roles = self.roles + self.extras
        require(
            len(inputs) == len({*roles}) == len(roles) and {*self.extras} <= {*self.optional_roles},
            f"has {len(inputs)} inputs; expected {self.roles}, then extras from {self.optional_roles}",
        )
        return dict(zip(roles, inputs, strict=True))

    def _check(self, infos: dict[str, TensorInfo], expected: dict[str, tuple[Shape, str]]) -> None:
        """Checks each input against its shape, and the type that it has in an integer layer."""
        is_float = infos["input"].dtype == np.float32
        if self.function:
            self.function.infer(TensorInfo(()))
        for role, info in infos.items():
            shape, integer_type = expected[role]
            fits = info.size == np.prod(shape) if role.endswith("state") else info.shape == shape
            if not fits or not (info.size or role.endswith(("input", "state"))):
                raise MalformedModelError(f"{role} has shape {list(info.shape)}; expected {list(shape)}")
            if is_float:
                fits = info.dtype == np.float32 or (role.endswith("weights") and info.is_quantized)
            elif role.endswith("weights"):
                fits = info.quantization is not None and info.quantization.axis in (None, 0)
            else:
                fits = role.endswith("bias") or info.scale > 0
            if not fits or not (is_float or info.dtype.name == integer_type):
                raise UnsupportedError(f"{role} is {info!r}, which does not suit input {infos['input']}")


class Sequential(Recurrent):
    """Data is [batch, time, size], or [time, batch, size] if `time_major`, or one step: [batch, size]."""

    time_major: bool = False

    def _input_shapes(
        self, infos: dict[str, TensorInfo], rows: int
    ) -> tuple[int, dict[str, tuple[Shape, str]]]:
        """The batch size, and what is expected of the data and its weights."""
        data = infos["input"]
        require(data.rank in (2, 3), f"input has shape {list(data.shape)}; expected rank 2 or 3")
        expected = {"input": (data.shape, "int8"), "input_weights": ((rows, data.shape[-1]), "int8")}
        require(("aux_input" in infos) == ("aux_weights" in infos), "aux_input and aux_weights go together")
        if "aux_input" in infos:
            size = infos["aux_input"].shape[-1:]
            expected |= {"aux_input": (data.shape[:-1] + size, ""), "aux_weights": ((rows, *size), "")}
        return data.shape[-2 if self.time_major else 0], expected


class Rnn(Sequential):
    """output = state = function(input_weights . input + recurrent_weights . state + bias)."""

    roles = ("input", "state", "input_weights", "recurrent_weights", "bias")
    optional_roles = ("aux_input", "aux_weights")

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        infos = self.named(inputs)
        units = infos["bias"].size
        batch, expected = self._input_shapes(infos, units)
        shapes = {"state": (batch, units), "recurrent_weights": (units, units), "bias": (units,)}
        self._check(infos, expected | {role: (shape, "") for role, shape in shapes.items()})
        return infos["input"].with_shape((*infos["input"].shape[:-1], units)), infos["state"]


class Lstm(Sequential):
    """Long short-term memory. The outputs are each step's state, the last state and the last cell state.

    Weights, biases and norm weights hold the gates one after another along axis 0: input, forget, cell,
    output. With `coupled_gates` the input gate is left out, and is 1 - forget. The cell gate has no
    peephole weights. A clip of 0 is none.

    An integer layer has int8 data and state, int16 cell state and int32 biases. It stores the state, before
    any projection, by `hidden_scale` and `hidden_zero_point`, and each gate that it normalizes by its
    entry of `gate_scales`.
    """

    coupled_gates: bool = False
    cell_clip: float = 0.0
    projection_clip: float = 0.0
    hidden_scale: float = 0.0
    hidden_zero_point: int = 0
    gate_scales: tuple[float, ...] = ()

    roles = ("input", "state", "cell_state", "input_weights", "recurrent_weights", "bias")
    optional_roles = (
        *("peephole_weights", "norm_weights", "projection_weights", "projection_bias"),
        *("aux_input", "aux_weights"),
    )

    output_count = 3

    @property
    def gate_count(self) -> int:
        return 3 if self.coupled_gates else 4

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        infos = self.named(inputs)
        data, recurrent = infos["input"], infos["recurrent_weights"]
        check_rank(recurrent, 2, "recurrent_weights")
        units = recurrent.shape[0] // self.gate_count
        rows, size = units * self.gate_count, recurrent.shape[1] if "projection_weights" in infos else units
        batch, expected = self._input_shapes(infos, rows)
        expected |= {
            "state": ((batch, size), "int8"),
            "cell_state": ((batch, units), "int16"),
            "recurrent_weights": ((rows, size), "int8"),
            "bias": ((rows,), "int32"),
            "peephole_weights": ((rows - units,), "int16"),
            "norm_weights": ((rows,), "int16"),
            "projection_weights": ((size, units), "int8"),
            "projection_bias": ((size,), "int32"),
        }
        self._check(infos, expected)
        clips = self.cell_clip, self.projection_clip
        require(all(clip >= 0 for clip in clips), f"clips are {clips}; expected none below 0")
        if data.is_quantized:
            scales = (self.hidden_scale, *self.gate_scales)
            count = 1 + self.gate_count * ("norm_weights" in infos)
            require(
                len(scales) == count and all(scale > 0 for scale in scales),
                f"hidden and gate scales are {scales}; expected {count} positive numbers",
            )
        return infos["state"].with_shape((*data.shape[:-1], size)), infos["state"], infos["cell_state"]


class UnidirectionalSequenceLstm(Lstm):
    """Arm NN's name for an LSTM that takes many steps at once."""


class Svdf(Recurrent):
    """Filters each feature over its latest values, and sums `rank` filters into each output.

    The state holds those values, oldest first, as [batch, filters, memory].
    """

    rank: int = 1

    roles = ("input", "state", "feature_weights", "time_weights")
    optional_roles = ("bias",)

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        infos = self.named(inputs)
        data = infos["input"]
        check_rank(data, 2, "input")
        check_rank(infos["time_weights"], 2, "time_weights")
        (batch, size), (filters, memory) = data.shape, infos["time_weights"].shape
        require(self.rank > 0 and filters % self.rank == 0, f"{filters} filters do not have rank {self.rank}")
        expected = {
            "input": (data.shape, "int8"),
            "state": ((batch, filters, memory), "int16"),
            "feature_weights": ((filters, size), "int8"),
            "time_weights": ((filters, memory), "int16"),
            "bias": ((filters // self.rank,), "int32"),
        }
        self._check(infos, expected)
        if data.is_quantized and infos["time_weights"].is_per_channel:
            raise UnsupportedError("time_weights have a scale for each filter; expected one scale")
        return data.with_shape((batch, filters // self.rank)), infos["state"]
