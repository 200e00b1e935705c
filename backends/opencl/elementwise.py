"""Element-wise layers. Each is a few steps of an epilogue: another kernel's, or one that runs alone."""

from __future__ import annotations

from armnn_py import ops
from armnn_py.backends.interface import OperatorTable, decline_unless
from armnn_py.backends.opencl import variants
from armnn_py.backends.opencl.epilogue import Epilogue, real_value
from armnn_py.backends.opencl.expressions import c_type, literal
from armnn_py.backends.opencl.launch import Launch, Upload, launches
from armnn_py.backends.reference.addition import fixed_sum
from armnn_py.backends.tables import lookup_table
from armnn_py.graph import Layer, Op, OutputSlot

stages = OperatorTable[None]()
"""Registers `function(op, layer, epilogue, position)`, where `v` holds the layer's input at `position`."""

_EXACT_OPERATIONS = ("Add", "Sub", "Mul", "Div", "Maximum", "Minimum", "SqDiff", "FloorDiv", "FloorMod")
"""Those that give the same float32 on every device, as quantized layers need."""


def append_layer(epilogue: Epilogue, layer: Layer, position: int) -> None:
    stages.find(layer.op)(layer.op, layer, epilogue, position)


@stages(ops.Quantize, ops.Dequantize, ops.ConvertFp16ToFp32, ops.ConvertFp32ToFp16)
def convert(op: Op, layer: Layer, epilogue: Epilogue, position: int) -> None:
    epilogue.recode(layer.input_infos[0], layer.output.info)


@stages(ops.Activation)
def activation(op: ops.Activation, layer: Layer, epilogue: Epilogue, position: int) -> None:
    if op.bounds is not None:
        epilogue.recode(layer.input_infos[0], layer.output.info).clamp(layer.output.info, op.bounds)
    elif op.function == "LeakyReLu":
        _apply(f"Prelu(v, {literal(op.alpha)})", layer, epilogue)
    else:
        _apply(f"{op.function}(v)", layer, epilogue)


@stages(ops.ElementwiseUnary)
def unary(op: ops.ElementwiseUnary, layer: Layer, epilogue: Epilogue, position: int) -> None:
    _apply(f"{op.operation}(v)", layer, epilogue)


def _apply(expression: str, layer: Layer, epilogue: Epilogue) -> None:
    """Floats go through the function itself, and integers through a table of CpuRef's answers."""
    op, source, output = layer.op, layer.input_infos[0], layer.output.info
    if source.dtype.kind in "fb":
        epilogue.then(expression).quantize(output)
        return
    table = Upload(lambda: lookup_table(op, [source], output), (op, source, output))
    bits = f"(int)v & {256**source.dtype.itemsize - 1}"
    epilogue.then(epilogue.load(table, c_type(output), bits)).recode(output, output)


@stages(ops.ElementwiseBinary)
def binary(op: ops.ElementwiseBinary, layer: Layer, epilogue: Epilogue, position: int) -> None:
    output = layer.output.info
    decline_unless(
        output.is_float
        or (op.operation in _EXACT_OPERATIONS and all(info.is_quantized for info in layer.input_infos)),
        f"it does not implement {op.operation} for {output.data_type}",
    )
    if rule := fixed_sum(op, output, *layer.input_infos):
        arguments = [*_stored_inputs(layer, epilogue, position), *map(str, rule)]
        epilogue.then(f"fixed_sum({', '.join(arguments)})").round(output)
    else:
        _combine(op.operation, layer, epilogue, position)
    epilogue.clamp(output, op.bounds)


@stages(ops.Prelu)
def prelu(op: ops.Prelu, layer: Layer, epilogue: Epilogue, position: int) -> None:
    _combine("Prelu", layer, epilogue, position)


@stages(ops.Comparison)
def comparison(op: ops.Comparison, layer: Layer, epilogue: Epilogue, position: int) -> None:
    _combine(op.operation, layer, epilogue, position)


def _combine(function: str, layer: Layer, epilogue: Epilogue, position: int) -> None:
    values = map(real_value, _stored_inputs(layer, epilogue, position), layer.input_infos)
    epilogue.then(f"{function}({', '.join(values)})").quantize(layer.output.info)


def _stored_inputs(layer: Layer, epilogue: Epilogue, position: int) -> list[str]:
    return [
        "v" if index == position else epilogue.load_broadcast(slot, layer.output.info.shape)
        for index, slot in enumerate(layer.sources)
    ]


@launches(*stages.functions)
def elementwise(op: Op, layer: Layer) -> list[Launch]:
    output, epilogue = layer.output.info, Epilogue()
    epilogue.then(epilogue.load_broadcast(layer.sources[0], output.shape))
    append_layer(epilogue, layer, 0)
    return [mapping(layer.output, epilogue, output.size)]


def mapping(output: OutputSlot, epilogue: Epilogue, count: int, destination: str = "(i)") -> Launch:
    """Runs `epilogue` alone, for `count` elements of `output`."""
    return Launch(
        "map", output, [], {"COUNT": count, "DESTINATION(i)": destination}, variants.flat(count), epilogue
    )
