"""Branches, loops, composites, and variables as `thread_variables` leaves them."""

from __future__ import annotations

from armnn_py.errors import UnsupportedError, located, require
from armnn_py.graph import UNKNOWN_SHAPE, Array, Constant, Network, StandIn, Tensor, TensorInfo, computes
from armnn_py.limits import MemoryTally
from armnn_py.ops.control import ControlFlow, If, StateInput, While
from armnn_py.parsers.calls import CALLEES
from armnn_py.parsers.lowering.node import Node, lowers


@lowers("IF", "WHILE")
def branch_or_loop(node: Node) -> None:
    op_type, first_argument = (If, 1) if node.name == "IF" else (While, 0)
    arguments = _shapeless([slot.info for slot in node.inputs()[first_argument:]])
    subgraphs = [node.subgraph(node.options[key], arguments) for key in CALLEES[node.name]]
    node.emit(op_type(*subgraphs), outputs=_shapeless(node.output_infos))


def _shapeless(infos: list[TensorInfo]) -> list[TensorInfo]:
    """Shapes may change from call to call, so those that the file declares are only placeholders."""
    return [info.with_shape(UNKNOWN_SHAPE) for info in infos]


@lowers("STABLEHLO_COMPOSITE")
def composite(node: Node) -> None:
    """The layers of its decomposition take its place."""
    node.bind(*node.inline(node.options["decomposition_subgraph_index"], node.inputs()))


@lowers("VAR_HANDLE")
def var_handle(node: Node) -> None:
    require(not node.output_count, "its output is not a resource")


@lowers("READ_VARIABLE", "ASSIGN_VARIABLE")
def read_or_assign(node: Node) -> None:
    value, expected = node.input(0), node.output_info()
    require(value.info.dtype == expected.dtype, f"the value is {value.info.dtype}; expected {expected.dtype}")
    if node.name == "ASSIGN_VARIABLE":
        node.scope.slot(node.operator.outputs[0])  # A variable that is never read is still state.
    node.bind(value)


@lowers("CALL_ONCE")
def call_once(node: Node) -> None:
    """It takes no input but variables, so it runs now, and gives them their initial values."""
    states = [(slot, op) for slot in node.inputs() if isinstance(op := slot.layer.op, StateInput)]
    if len(states) < node.input_count or any(slot.connection_count for slot, _ in states):
        raise UnsupportedError("it follows a use of its variables, or is inside control flow")
    initializer = node.subgraph(node.options["init_subgraph_index"], [slot.info for slot, _ in states])
    memory = node.scope.job.memory
    memory.add(sum(slot.info.nbytes for slot, _ in states))
    results = _evaluated(initializer, [op.fresh() for _, op in states], memory)
    for (slot, op), (value, info) in zip(states, results, strict=False):
        slot.layer.op, slot.info = op.but(info=info, initial=value), info
    node.bind(*(slot for slot, _ in states))


def _evaluated(network: Network, inputs: list[Array], memory: MemoryTally) -> list[Tensor]:
    from armnn_py.backends.reference import evaluate

    values = {x.output: x.op.value for x in network.layers if isinstance(x.op, Constant)}
    values.update(zip((layer.output for layer in network.inputs), inputs, strict=True))
    for layer in filter(computes, network.layers):
        if isinstance(layer.op, ControlFlow | StandIn):
            raise UnsupportedError(f"{layer} cannot run in an initializer")
        with located(layer):
            arguments = [Tensor(values[slot], slot.info) for slot in layer.sources]
            results = evaluate(layer.op, arguments, layer.output_infos)
            memory.add(sum(result.nbytes for result in results))
        values.update(zip(layer.output_slots, results, strict=True))
    sources = (layer.sources[0] for layer in network.outputs)
    return [Tensor(values[slot], slot.info.with_shape(values[slot].shape)) for slot in sources]
