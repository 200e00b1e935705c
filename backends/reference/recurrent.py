"""Recurrent layers.

The integer LSTM sums products exactly, and does all else in single float32 operations that IEEE 754
defines to the bit. A kernel that keeps their order gives the same bytes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from armnn_py.backends.reference.evaluation import defines, evaluate
from armnn_py.backends.reference.weighted import finish, round_rows
from armnn_py.graph import Array, Quantization, Tensor, TensorInfo
from armnn_py.ops.recurrent import Lstm, Recurrent, Rnn, Sequential, Svdf

Operands = dict[str, Tensor]


def _product(op: Recurrent, rows: Array, weights: Tensor) -> Array:
    return np.asarray(
        (round_rows(rows, op.asymmetric) if weights.info.is_quantized else rows) @ weights.real().T
    )


def _exact_product(x: Tensor, weights: Tensor) -> Array:
    return np.asarray(_factor(x) @ _factor(weights).T)


def _factor(x: Tensor) -> Array:
    """Integers less their zero point, in float64, where their sums are exact."""
    return x.info.centered(x.data, np.float64)


def _activate(op: Recurrent, x: Array) -> Array:
    info = TensorInfo(x.shape)
    return evaluate(op.function, [Tensor(x, info)], [info])[0] if op.function else x


def _by_time(op: Sequential, sequence: Array) -> Array:
    """A view as [time, batch, size]."""
    return sequence[None] if sequence.ndim == 2 else sequence if op.time_major else sequence.swapaxes(0, 1)


def _input_sums(op: Sequential, given: Operands) -> Array:
    sums = _product(op, given["input"].data, given["input_weights"])
    if "aux_input" in given:
        sums += _product(op, given["aux_input"].data, given["aux_weights"])
    return sums


@defines(Rnn)
def rnn(op: Rnn, output: TensorInfo, *inputs: Tensor) -> Sequence[Array]:
    given = op.named(inputs)
    result = _input_sums(op, given) + given["bias"].data
    state = given["state"].data.reshape(-1, output.shape[-1])
    for step in _by_time(op, result):
        state = step[:] = _activate(op, step + _product(op, state, given["recurrent_weights"]))
    return result, state.reshape(given["state"].data.shape)


@defines(Svdf)
def svdf(op: Svdf, output: TensorInfo, *inputs: Tensor) -> Sequence[Array]:
    x, state, feature_weights, time_weights, *bias = inputs
    is_float = x.info.is_float
    if is_float:
        features = _product(op, x.data, feature_weights)
    else:
        features = finish(_exact_product(x, feature_weights), state.info, x, feature_weights)
    memory = state.data.reshape(len(features), *time_weights.data.shape)
    latest = Tensor(np.concatenate([memory[..., 1:], features[..., None]], -1), state.info)
    products = latest.data * time_weights.real() if is_float else _factor(latest) * _factor(time_weights)
    sums = products.sum(-1).reshape(*output.shape, op.rank).sum(-1)
    result = finish(sums, output, latest, time_weights, *bias)
    return _activate(op, result) if is_float else result, latest.data.reshape(state.data.shape)


def rational_tanh(x: Array) -> Array:
    """tanh to within 1e-5, by Lambert's continued fraction cut after nine terms."""
    x = np.clip(x, -6.25, 6.25)
    s = x * x
    above = (((s + 990) * s + 135135) * s + 4729725) * s + 34459425
    below = (((45 * s + 13860) * s + 945945) * s + 16216200) * s + 34459425
    return np.asarray(x * above / below)


class _Cell(ABC):
    """One LSTM step, on real values. Subclasses say how sums are made and results stored."""

    def __init__(self, op: Lstm, given: Operands) -> None:
        self.op, self.given = op, given
        self.is_normalized = "norm_weights" in given
        self.real = {
            role: given[role].real().reshape(count, -1)
            for role, count in (("peephole_weights", op.gate_count - 1), ("norm_weights", op.gate_count))
            if role in given
        }
        self.norm_bias = given["bias"].data.reshape(op.gate_count, -1)

    def step(self, input_sums: Array, state: Array, cell: Array) -> tuple[Array, Array]:
        """The next stored state and cell state."""
        count, cell_info = self.op.gate_count, self.given["cell_state"].info
        gates = np.split(input_sums + self.recurrent_sums(state), count, -1)
        forget, update, output = range(count - 3, count)

        def gate(index: int, seen: Array | None = None) -> Array:
            sums = gates[index]
            if seen is not None and "peephole_weights" in self.real:
                sums = sums + self.real["peephole_weights"][min(index, update)] * seen
            if self.is_normalized:
                sums = self.normalize(sums, index) * self.real["norm_weights"][index] + self.norm_bias[index]
            return sums

        before = cell_info.dequantize(cell)
        kept = self.sigmoid(gate(forget, before))
        admitted = 1 - kept if self.op.coupled_gates else self.sigmoid(gate(0, before))
        cell = self.store_cell(kept * before + admitted * self.squash(gate(update)))
        after = cell_info.dequantize(cell)
        return self.store_state(self.sigmoid(gate(output, after)) * self.squash(after)), cell

    @abstractmethod
    def input_sums(self) -> Array:
        """What the data, and the bias unless gates are normalized, give each gate at every step."""

    @abstractmethod
    def recurrent_sums(self, state: Array) -> Array: ...

    @abstractmethod
    def normalize(self, sums: Array, gate: int) -> Array:
        """One gate's sums with mean 0 and variance 1."""

    @abstractmethod
    def squash(self, x: Array) -> Array: ...

    @abstractmethod
    def sigmoid(self, x: Array) -> Array: ...

    @abstractmethod
    def store_cell(self, cell: Array) -> Array: ...

    @abstractmethod
    def store_state(self, hidden: Array) -> Array: ...


class _FloatCell(_Cell):
    def input_sums(self) -> Array:
        return _input_sums(self.op, self.given) + (0 if self.is_normalized else self.given["bias"].data)

    def recurrent_sums(self, state: Array) -> Array:
        return _product(self.op, state, self.given["recurrent_weights"])

    def normalize(self, sums: Array, gate: int) -> Array:
        return np.asarray((sums - sums.mean(-1, keepdims=True)) / np.sqrt(sums.var(-1, keepdims=True) + 1e-8))

    def squash(self, x: Array) -> Array:
        return _activate(self.op, x)

    def sigmoid(self, x: Array) -> Array:
        return np.asarray(1 / (1 + np.exp(-x)))

    def store_cell(self, cell: Array) -> Array:
        return _clipped(cell, self.op.cell_clip)

    def store_state(self, hidden: Array) -> Array:
        if "projection_weights" not in self.given:
            return hidden
        state = _product(self.op, hidden, self.given["projection_weights"])
        if "projection_bias" in self.given:
            state += self.given["projection_bias"].data
        return _clipped(state, self.op.projection_clip)


class _IntegerCell(_Cell):
    """TFLite keeps gates in int16, so sums saturate where they do there. It always squashes by tanh."""

    def __init__(self, op: Lstm, given: Operands) -> None:
        super().__init__(op, given)
        self.hidden = TensorInfo((), np.int8, Quantization(op.hidden_scale, op.hidden_zero_point))
        if self.is_normalized:
            steps = _scales(given["norm_weights"]) / 1024
            self.norm_bias = (given["bias"].data.astype(np.float32) * steps).reshape(op.gate_count, -1)

    def input_sums(self) -> Array:
        bias = 0 if self.is_normalized else self.given["bias"].data
        sums = _real_product(self.given["input"], self.given["input_weights"], bias)
        scales = np.array(self.op.gate_scales or [2**-12], np.float32)
        limits = np.repeat(scales * 32768, sums.shape[-1] // len(scales))
        return np.asarray(np.clip(sums, -limits, limits))

    def recurrent_sums(self, state: Array) -> Array:
        return _real_product(Tensor(state, self.given["state"].info), self.given["recurrent_weights"])

    def normalize(self, sums: Array, gate: int) -> Array:
        steps = (
            TensorInfo((), np.int16, Quantization(self.op.gate_scales[gate])).quantize(sums).astype(np.int64)
        )
        count, total = steps.shape[-1], steps.sum(-1, keepdims=True)
        spread = np.maximum(count * np.square(steps).sum(-1, keepdims=True) - total * total, count * count)
        return np.asarray((count * steps - total).astype(np.float32) / np.sqrt(spread.astype(np.float32)))

    def squash(self, x: Array) -> Array:
        return rational_tanh(x)

    def sigmoid(self, x: Array) -> Array:
        return rational_tanh(np.clip(x, -8, 8) * 0.5) * 0.5 + 0.5

    def store_cell(self, cell: Array) -> Array:
        info = self.given["cell_state"].info
        return _clipped(info.quantize(cell), stored_clip(self.op.cell_clip, info))

    def store_state(self, hidden: Array) -> Array:
        stored = Tensor(self.hidden.quantize(hidden), self.hidden)
        if "projection_weights" not in self.given:
            return stored.data
        info, weights = self.given["state"].info, self.given["projection_weights"]
        state = finish(
            _exact_product(stored, weights), info, stored, weights, self.given.get("projection_bias")
        )
        return _clipped(state, stored_clip(self.op.projection_clip, info))


def stored_clip(clip: float, info: TensorInfo) -> int:
    """As in TFLite, it bounds stored values, whatever their zero point."""
    return int(min(clip / info.scale, info.stored_range[1]))


def _clipped(x: Array, limit: float) -> Array:
    return np.asarray(np.clip(x, -limit, limit)) if limit else x


def _real_product(x: Tensor, weights: Tensor, bias: Array | int = 0) -> Array:
    """float32(exact sum) * (s_in * s_w)."""
    sums = (_exact_product(x, weights) + bias).astype(np.float32)
    return np.asarray(sums * (np.float32(x.info.scale) * _scales(weights)))


def _scales(weights: Tensor) -> Array:
    assert weights.info.quantization is not None
    return weights.info.quantization.scales


@defines(Lstm)
def lstm(op: Lstm, output: TensorInfo, *inputs: Tensor) -> Sequence[Array]:
    given = op.named(inputs)
    arithmetic = (_FloatCell if output.is_float else _IntegerCell)(op, given)
    result = np.empty(output.shape, output.dtype)
    state = given["state"].data.reshape(-1, output.shape[-1])
    cell = given["cell_state"].data.reshape(-1, given["bias"].data.size // op.gate_count)
    for sums, step in zip(_by_time(op, arithmetic.input_sums()), _by_time(op, result), strict=True):
        state, cell = arithmetic.step(sums, state, cell)
        step[:] = state
    return result, state.reshape(given["state"].data.shape), cell.reshape(given["cell_state"].data.shape)
