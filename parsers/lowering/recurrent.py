"""LSTM, RNN and SVDF. A bidirectional operator becomes two layers, one of them between reversals."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from armnn_py import ops
from armnn_py.errors import UnsupportedError, require
from armnn_py.graph import Constant, Layer, Op, OutputSlot, Quantization, TensorInfo
from armnn_py.ops.recurrent import Lstm, Recurrent, Rnn, Sequential, Svdf, UnidirectionalSequenceLstm
from armnn_py.parsers.lowering.node import FUSED_ACTIVATIONS, Node, lowers

Positions = dict[str, Sequence[int]]
"""For each role, the operator's inputs that hold it: one, or one for each gate."""


@lowers("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN")
def rnn(node: Node) -> None:
    _emit(node, Rnn(time_major=node.option("time_major", False)), _rnn_positions(1))


@lowers("BIDIRECTIONAL_SEQUENCE_RNN")
def bidirectional_rnn(node: Node) -> None:
    op = Rnn(time_major=node.options["time_major"])
    halves = [_rnn_positions(1) | {"aux_weights": [10]}, _rnn_positions(5) | {"aux_weights": [11]}]
    _emit_both_ways(node, [(op, positions) for positions in halves], aux=9)


@lowers("SVDF")
def svdf(node: Node) -> None:
    positions: Positions = {"feature_weights": [1], "time_weights": [2], "bias": [3], "state": [4]}
    _emit(node, Svdf(rank=node.options["rank"]), positions)


@lowers("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(node: Node) -> None:
    if node.options.get("kernel_type") == "BASIC":
        _basic_lstm(node)
    else:
        _emit(node, *_lstm(node, weights=1, states=18, norm_weights=20))


@lowers("BIDIRECTIONAL_SEQUENCE_LSTM")
def bidirectional_lstm(node: Node) -> None:
    halves = [
        _lstm(node, weights=1, states=35, aux_weights=40),
        _lstm(node, weights=18, states=37, aux_weights=44),
    ]
    _emit_both_ways(node, halves, aux=39)


def _rnn_positions(first: int) -> Positions:
    roles = ("input_weights", "recurrent_weights", "bias", "state")
    return {role: [position] for position, role in enumerate(roles, first)}


def _lstm(node: Node, weights: int, states: int, **others: int) -> tuple[Lstm, Positions]:
    """The arguments say where each group of the operator's inputs begins."""
    coupled = not node.has(weights)
    gated = {"input_weights": weights, "recurrent_weights": weights + 4, "bias": weights + 11, **others}
    positions: Positions = {role: range(first + coupled, first + 4) for role, first in gated.items()}
    positions |= {
        "peephole_weights": range(weights + 8 + coupled, weights + 11),
        "projection_weights": [weights + 15],
        "projection_bias": [weights + 16],
        "state": [states],
        "cell_state": [states + 1],
    }
    op = (Lstm if node.name == "LSTM" else UnidirectionalSequenceLstm)(
        time_major=node.option("time_major", True),
        coupled_gates=coupled,
        cell_clip=node.options["cell_clip"],
        projection_clip=node.options["proj_clip"],
    )
    if node.info(0).is_quantized:
        if len(node.intermediates) != 5:
            raise UnsupportedError(
                f"it has {len(node.intermediates)} intermediates; expected 5, for 16-bit gates"
            )
        *gates, hidden = node.intermediates
        op = op.but(hidden_scale=hidden.info.scale, hidden_zero_point=hidden.info.zero_point)
        if node.has(others.get("norm_weights", node.input_count) + 1):
            op = op.but(gate_scales=tuple(gate.info.scale for gate in gates[coupled:]))
    return op, positions


def _emit(node: Node, op: Recurrent, positions: Positions) -> None:
    node.bind(_add(node, op, positions, {"input": node.input(0)}, node.layer_name(), node.output_info()))


def _emit_both_ways(node: Node, halves: Sequence[tuple[Sequential, Positions]], aux: int) -> None:
    """The input at `aux` has weights of its own, or else is what the backward layer reads."""
    name, forward = node.layer_name(), {"input": node.input(0)}
    backward = dict(forward)
    if node.has(halves[0][1]["aux_weights"][-1]):
        forward["aux_input"] = backward["aux_input"] = node.input(aux)
    elif node.has(aux):
        backward["input"] = node.input(aux)

    def reverse(slot: OutputSlot, role: str) -> OutputSlot:
        op = ops.ReverseV2((0 if node.options["time_major"] else 1,))
        return node.add(op, [slot], name=f"{name}:backward:{role}").output

    backward = {role: reverse(slot, role) for role, slot in backward.items()}
    results = [
        _add(node, *halves[0], forward, f"{name}:forward"),
        reverse(_add(node, *halves[1], backward, f"{name}:backward"), "output"),
    ]
    if node.options["merge_outputs"]:
        node.emit(ops.Concat(-1), results, activation=False)
    else:
        node.bind(*results)


def _add(
    node: Node,
    op: Recurrent,
    positions: Positions,
    data: dict[str, OutputSlot],
    name: str,
    output: TensorInfo | None = None,
) -> OutputSlot:
    """Adds the layer, and makes its new states the values of the operator's variables."""
    activation = node.options["fused_activation_function"]
    if activation not in ("NONE", *FUSED_ACTIVATIONS):
        raise UnsupportedError(f"activation {activation} is not supported")
    slots = data | {
        role: _stacked(node, role, places)
        for role, places in positions.items()
        if role in op.roles or any(map(node.has, places))
    }
    op = op.but(
        function=FUSED_ACTIVATIONS.get(activation),
        extras=tuple(role for role in op.optional_roles if role in slots),
        asymmetric=node.options["asymmetric_quantize_inputs"],
    )
    states = op.roles[1 : op.output_count]
    outputs = [output, *(slots[role].info for role in states)]
    layer = node.add(op, [slots[role] for role in op.roles + op.extras], name=name, outputs=outputs)
    for role, slot in zip(states, layer.output_slots[1:], strict=True):
        node.update(positions[role][0], slot)
    return layer.output


def _stacked(node: Node, role: str, positions: Sequence[int]) -> OutputSlot:
    """The inputs joined along axis 0, once for all the operators that share them."""
    parts = [node.input(position) for position in positions]
    key = (role, *parts)
    # An operator that became a stand-in took its layers with it.
    if key not in node.scope.shared or node.scope.shared[key].layer not in node.scope.network:
        name = f"{node.layer_name()}:{role}:{positions[0]}"
        if role == "recurrent_weights" and node.option("diagonal_recurrent_tensors", False):
            parts = [
                node.add(ops.MatrixDiag(), [part], name=f"{name}:{n}").output for n, part in enumerate(parts)
            ]
        shapes = [part.info.shape for part in parts]
        require(len({*shapes}) == 1, f"{role} have shapes {shapes}; expected one shape for all gates")
        if parts[0].info.is_quantized and not role.endswith("state"):
            node.scope.shared[key] = _stacked_quantized(node, parts, name).output
        elif len(parts) > 1:
            node.scope.shared[key] = node.add(ops.Concat(0), parts, name=name).output
        else:
            return parts[0]
    slot: OutputSlot = node.scope.shared[key]
    return slot


def _stacked_quantized(node: Node, parts: Sequence[OutputSlot], name: str) -> Layer:
    """Each row keeps its gate's scale. As in TFLite, zero points are ignored and uint8 holds int8."""
    first = parts[0].info
    if any(part.value is None or not part.info.scale or part.info.dtype != first.dtype for part in parts):
        raise UnsupportedError(f"{name} must be constant, of one type, with one scale for each gate")
    require(first.rank and first.size, f"{name} is {first}; expected a vector or matrix")
    node.scope.job.memory.add(len(parts) * first.nbytes)
    value = np.concatenate([np.asarray(part.value) for part in parts])
    value = value.view(np.int8) if value.dtype == np.uint8 else value
    value.flags.writeable = False
    scales = np.repeat([part.info.scale for part in parts], first.shape[0]) if len(parts) > 1 else first.scale
    info = TensorInfo(value.shape, value.dtype, Quantization(scales, 0, 0))
    return node.add(Constant(value, info), [], name=f"Constant:{name}")


def _basic_lstm(node: Node) -> None:
    """One step in float layers. Its outputs are the state, the cell state, the joined input and the gates."""
    options = node.pick("fused_activation_function", "cell_clip", "proj_clip")
    if options != ("TANH", 0, 0):
        raise UnsupportedError(f"the basic kernel has activation and clips {options}; expected TANH and none")
    numbers = itertools.count()

    def add(op: Op, *inputs: OutputSlot, output: TensorInfo | None = None) -> Layer:
        return node.add(
            op, inputs, name=f"{node.layer_name()}:{next(numbers)}", outputs=[output] if output else ()
        )

    def apply(function: str, *inputs: OutputSlot) -> OutputSlot:
        return add(
            ops.Activation(function) if len(inputs) == 1 else ops.ElementwiseBinary(function), *inputs
        ).output

    x, state, weights, bias, cell = (
        add(ops.Dequantize(), slot).output if slot.info.is_quantized else slot
        for slot in map(node.input, range(5))
    )
    joined = add(ops.Concat(-1), x, state).output
    gates = add(ops.FullyConnected(keep_dims=True), joined, weights, bias).output
    admit, update, forget, output = add(ops.Splitter(-1, 4), gates).output_slots
    admitted = apply("Mul", apply("Sigmoid", admit), apply("TanH", update))
    cell = apply("Add", admitted, apply("Mul", apply("Sigmoid", forget), cell))
    results = [apply("Mul", apply("Sigmoid", output), apply("TanH", cell)), cell, joined, gates]
    for index, info in enumerate(map(node.output_info, range(4))):
        if info.is_quantized:
            results[index] = add(ops.Quantize(info.dtype.name), results[index], output=info).output
    for position, result in ((1, results[0]), (4, results[1])):
        if node.tensor(position).is_variable:
            node.update(position, result)
    node.bind(*results)
