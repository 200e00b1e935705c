"""Activations, arithmetic, comparisons and conversions."""

from __future__ import annotations

from armnn_py import ops
from armnn_py.errors import UnsupportedError, require
from armnn_py.graph import Op, OutputSlot, Quantization, TensorInfo
from armnn_py.parsers.lowering.node import FUSED_ACTIVATIONS, Node, lower_as, lowers

ACTIVATIONS = {
    "RELU": ("RELU", FUSED_ACTIVATIONS["RELU"]),
    "RELU6": ("RELU6", FUSED_ACTIVATIONS["RELU6"]),
    "RELU_0_TO_1": ("RELU_0_TO_1", ops.Activation("BoundedReLu", 0, 1)),
    "RELU_N1_TO_1": ("RELU_N1_TO_1", FUSED_ACTIVATIONS["RELU_N1_TO_1"]),
    "LOGISTIC": ("SIGMOID", ops.Activation("Sigmoid")),
    "TANH": ("TANH", FUSED_ACTIVATIONS["TANH"]),
    "HARD_SWISH": ("HARDSWISH", ops.Activation("HardSwish")),
    "ELU": ("ELU", ops.Activation("Elu")),
}
"""Arm NN's name for each, and its operator."""

WITHOUT_OPTIONS: dict[str, Op] = {
    "ABS": ops.ElementwiseUnary("Abs"),
    "CEIL": ops.ElementwiseUnary("Ceil"),
    "COS": ops.ElementwiseUnary("Cos"),
    "EXP": ops.ElementwiseUnary("Exp"),
    "FLOOR": ops.ElementwiseUnary("Floor"),
    "LOG": ops.ElementwiseUnary("Log"),
    "LOGICAL_NOT": ops.ElementwiseUnary("LogicalNot"),
    "NEG": ops.ElementwiseUnary("Neg"),
    "ROUND": ops.ElementwiseUnary("Round"),
    "RSQRT": ops.ElementwiseUnary("Rsqrt"),
    "SIGN": ops.ElementwiseUnary("Sign"),
    "SIN": ops.ElementwiseUnary("Sin"),
    "SQRT": ops.ElementwiseUnary("Sqrt"),
    "SQUARE": ops.ElementwiseUnary("Square"),
    "ADD": ops.ElementwiseBinary("Add"),
    "ATAN2": ops.ElementwiseBinary("Atan2"),
    "BITWISE_XOR": ops.ElementwiseBinary("BitwiseXor"),
    "DIV": ops.ElementwiseBinary("Div"),
    "FLOOR_DIV": ops.ElementwiseBinary("FloorDiv"),
    "FLOOR_MOD": ops.ElementwiseBinary("FloorMod"),
    "MAXIMUM": ops.ElementwiseBinary("Maximum"),
    "MINIMUM": ops.ElementwiseBinary("Minimum"),
    "MUL": ops.ElementwiseBinary("Mul"),
    "POW": ops.ElementwiseBinary("Power"),
    "RIGHT_SHIFT": ops.ElementwiseBinary("RightShift"),
    "SQUARED_DIFFERENCE": ops.ElementwiseBinary("SqDiff"),
    "SUB": ops.ElementwiseBinary("Sub"),
    "EQUAL": ops.Comparison("Equal"),
    "GREATER": ops.Comparison("Greater"),
    "GREATER_EQUAL": ops.Comparison("GreaterOrEqual"),
    "LESS": ops.Comparison("Less"),
    "LESS_EQUAL": ops.Comparison("LessOrEqual"),
    "NOT_EQUAL": ops.Comparison("NotEqual"),
    "LOGICAL_AND": ops.LogicalBinary("And"),
    "LOGICAL_OR": ops.LogicalBinary("Or"),
    "COMPLEX_ABS": ops.ComplexPart("Abs"),
    "IMAG": ops.ComplexPart("Imag"),
    "REAL": ops.ComplexPart("Real"),
    "DEQUANTIZE": ops.Dequantize(),
    "PRELU": ops.Prelu(),
    "SELECT_V2": ops.Select(),
}
CONVERSIONS = {"BITCAST": ops.Bitcast, "CAST": ops.Cast, "QUANTIZE": ops.Quantize}


lower_as(WITHOUT_OPTIONS)


@lowers(*ACTIVATIONS)
def activation(node: Node) -> None:
    name, op = ACTIVATIONS[node.name]
    node.emit(op, kind=f"Activation:{name}")


@lowers("LEAKY_RELU")
def leaky_relu(node: Node) -> None:
    node.emit(ops.Activation("LeakyReLu", alpha=node.options["alpha"]), kind="Activation:LEAKYRELU")


@lowers("GELU")
def gelu(node: Node) -> None:
    node.emit(ops.Activation("GeluTanH" if node.options["approximate"] else "Gelu"), kind="Activation:GELU")


@lowers(*CONVERSIONS)
def conversion(node: Node) -> None:
    node.emit(CONVERSIONS[node.name](node.output_dtype))


def widened_input(node: Node) -> OutputSlot:
    """The first input; in 16 bits with the same steps, where the operator takes 8 bits to 16."""
    info = node.info(0)
    if not (info.scale and info.dtype.itemsize == 1 and node.output_dtype == "int16"):
        return node.input(0)
    wide = TensorInfo(info.shape, "int16", Quantization(info.scale))
    return node.add(ops.Quantize("int16"), [node.input(0)], outputs=[wide]).output


@lowers("ADD_N")
def add_n(node: Node) -> None:
    require(node.input_count >= 2, f"has {node.input_count} inputs; expected at least 2")
    add, last = ops.ElementwiseBinary("Add"), node.input_count - 1
    if node.info(0).is_quantized:
        raise UnsupportedError(f"input is {node.info(0)}; expected a float or plain integer type")
    total = node.input(0)
    for position in range(1, last):
        total = node.add(add, [total, node.input(position)], name=f"{node.layer_name()}:{position}").output
    node.emit(add, [total, node.input(last)])


@lowers("SELECT")
def select(node: Node) -> None:
    """Unlike SELECT_V2, this pairs a vector of conditions with the first axis."""
    condition, rank = node.input(0), len(node.tensor(1).shape)
    if len(node.tensor(0).shape) == 1 < rank:
        condition = node.add(ops.Reshape((-1,) + (1,) * (rank - 1)), [condition]).output
    node.emit(ops.Select(), [condition, node.input(1), node.input(2)])


@lowers("BUCKETIZE")
def bucketize(node: Node) -> None:
    node.emit(ops.Bucketize(tuple(node.options["boundaries"] or ())))


@lowers("FAKE_QUANT")
def fake_quant(node: Node) -> None:
    if node.options["narrow_range"]:
        raise UnsupportedError("narrow_range is set; it is for weights, which a converter quantizes itself")
    node.emit(ops.FakeQuantization(*node.pick("min", "max", "num_bits")))
