"""Rewrites that merge element-wise layers into one pass over memory."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference import defines, evaluate
from armnn_py.backends.reference.elementwise import sigmoid
from armnn_py.graph import Array, Layer, Network, Op, OutputSlot, Tensor, TensorInfo

_ELEMENTWISE = (ops.Activation, ops.ElementwiseUnary, ops.ElementwiseBinary, ops.Prelu, ops.Quantize)
_MUL, _SIGMOID = ops.ElementwiseBinary("Mul"), ops.Activation("Sigmoid")


class Fused(Op):
    @property
    def layer_type(self) -> str:
        return "Fused"


class Lookup(Fused):
    """The entry of `table` at each stored byte, read as unsigned."""

    table: Array

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        return TensorInfo(inputs[0].shape, self.table.dtype)


class Gate(Fused):
    """The first input times the sigmoid of the second: swish, or a gated linear unit."""

    arity = (2, 2)


@defines(Lookup)
def _look_up(op: Lookup, output: TensorInfo, x: Tensor) -> Array:
    return np.asarray(op.table[x.data.view(np.uint8)])


@defines(Gate)
def _gate(op: Gate, output: TensorInfo, x: Tensor, gate: Tensor) -> Array:
    return np.asarray(x.data * sigmoid(gate.data))


def fuse_gate(graph: Network, layer: Layer) -> None:
    """x * sigmoid(y) becomes one layer."""
    if layer.op != _MUL or set(layer.input_infos) != {TensorInfo(layer.output.info.shape)}:
        return
    for x, opening in (layer.sources, layer.sources[::-1]):
        if _is_private(opening, layer) and opening.layer.op == _SIGMOID:
            graph.replace(layer, Gate(), [x, *opening.layer.sources], absorbed=[opening.layer])
            return


def fuse_lookups(graph: Network, layer: Layer) -> None:
    """f(g(x)) and f(x, g(x)), on bytes, become one table, in which g's result is still rounded."""
    for inner in _varying(layer):
        origins = _varying(inner.layer) if _is_private(inner, layer) else set()
        if len(origins) == 1 and _varying(layer) <= {inner, *origins}:
            (x,) = origins
            known = {x: np.arange(256, dtype=np.uint8).view(x.info.dtype)}
            for step in (inner.layer, layer):
                known[step.output] = _tabulate(step, known)
            graph.replace(layer, Lookup(known[layer.output]), [x], absorbed=[inner.layer])
            return


def _is_private(slot: OutputSlot, reader: Layer) -> bool:
    return slot.layer.backend == reader.backend and all(other.layer is reader for other in slot.connections)


def _varying(layer: Layer) -> set[OutputSlot]:
    """The inputs that are not single constants, if the layer maps quantized bytes to as many others."""
    if not isinstance(layer.op, (*_ELEMENTWISE, Lookup)):
        return set()
    slots = {slot for slot in layer.sources if slot.value is None or slot.info.size > 1}
    infos = [slot.info for slot in (*slots, layer.output)]
    return (
        slots
        if all(info.scale and info.dtype.itemsize == 1 and info.shape == infos[0].shape for info in infos)
        else set()
    )


def _tabulate(layer: Layer, known: dict[OutputSlot, Array]) -> Array:
    arrays = [known[slot] if slot in known else np.asarray(slot.value).reshape(()) for slot in layer.sources]
    inputs = [
        Tensor(array, info.with_shape(array.shape))
        for array, info in zip(arrays, layer.input_infos, strict=True)
    ]
    return evaluate(layer.op, inputs, [layer.output.info.with_shape((256,))])[0]
