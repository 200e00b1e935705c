"""Element-wise operators. Where one small integer decides the result, that is a table look-up."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import (
    UNBOUNDED,
    Assembler,
    Value,
    computed,
    require_real,
    temporary,
    type_code,
    workloads,
)
from armnn_py.backends.cpu.workloads.broadcasting import map_elements
from armnn_py.backends.interface import decline_unless
from armnn_py.backends.reference.addition import fixed_sum
from armnn_py.backends.reference.evaluation import stored_bounds
from armnn_py.backends.tables import lookup_table
from armnn_py.graph import Array, Op, Quantization, Tensor, TensorInfo

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_QUANTIZED_BINARY = {"Add", "Sub", "Mul", "Div", "Maximum", "Minimum", "SqDiff", "Prelu"}
_INTEGER_BINARY = (_QUANTIZED_BINARY - {"Prelu"}) | {"FloorDiv", "FloorMod"}
_BINARY = {
    lib.ANN_F32: _QUANTIZED_BINARY | {"FloorDiv", "Power"},
    lib.ANN_Q8: _QUANTIZED_BINARY,
    lib.ANN_Q16: _QUANTIZED_BINARY,
    lib.ANN_I32: _INTEGER_BINARY,
    lib.ANN_I64: _INTEGER_BINARY,
}
_POWERS = {2.0: "Square", 0.5: "Sqrt"}
_SIMPLE_UNARY = {"Abs", "Neg", "Square", "HardSwish"}


def operation_code(name: str) -> int:
    code: int = getattr(lib, f"ANN_{name.upper()}")
    return code


def scalar(value: float, dtype: DTypeLike = "float32") -> Value:
    return computed((), dtype, lambda: np.array(value, dtype))


def plain(x: Value) -> Value:
    """The stored values, without their quantization."""
    return x._replace(info=TensorInfo(x.shape, x.info.dtype))


def as_bytes(a: Assembler, x: Value) -> Value:
    """Booleans as the quantized values 0 and 1."""
    return x._replace(info=TensorInfo(x.shape, a.isa.byte_type, Quantization(1)))


def is_wide_integer(x: Value) -> bool:
    """Whether it is plain int32 or int64."""
    return x.info.dtype.kind == "i" and x.itemsize >= 4 and not x.info.is_quantized


def _try_table(a: Assembler, op: Op, output: Value, *inputs: Value) -> bool:
    """Says whether the layer was a function of one small integer tensor, with results as wide."""
    varying = [x for x in inputs if not (x.is_constant and x.info.size == 1)]
    if not varying or any(x.buffer is not varying[0].buffer for x in varying):
        return False
    x = varying[0]
    if x.itemsize != output.itemsize or x.itemsize > 2 or x.info.is_per_channel or output.info.is_per_channel:
        return False
    if not (x.info.is_quantized or len(inputs) == 1) or (x.itemsize == 2 and len(inputs) > 1):
        return False

    def make() -> Array:
        known = [value.info if value in varying else Tensor(value.values(), value.info) for value in inputs]
        return np.roll(lookup_table(op, known, output.info), a.isa.byte_shift(x.info.dtype))

    table = computed((1 << 8 * x.itemsize,), output.info.dtype, make)
    map_elements(
        a, "table", {}, output, [x.reshaped(output.shape)], cycles=0.4 * x.itemsize**2, extra=[table]
    )
    return True


def convert_steps(
    a: Assembler,
    output: Value,
    x: Value,
    bounds: tuple[float, float] = UNBOUNDED,
    scale: float | np.float32 | None = None,
) -> None:
    """`bounds` and `scale` are those of `Assembler.result`."""
    map_elements(a, "convert", {"result": a.result(output.info, bounds, scale)}, output, [x], cycles=0.25)


@workloads(ops.Activation)
def activation(a: Assembler, op: ops.Activation, output: Value, x: Value) -> None:
    if op.bounds and x.itemsize == 1 and x.info.same_encoding(output.info) and x.info.is_quantized:
        map_elements(a, "clamp_bytes", {"result": a.result(output.info, op.bounds)}, output, [x], cycles=0.05)
    elif _try_table(a, op, output, x):
        return
    elif op.bounds and is_wide_integer(x) and x.info == output.info:
        bounds = [scalar(bound, x.info.dtype) for bound in stored_bounds(x.info, op.bounds)]
        map_elements(a, "clamp_integers", {}, output, [x], cycles=0.1, extra=bounds)
    elif op.bounds:
        require_real(output, x)
        convert_steps(a, output, x, op.bounds)
    elif op.function == "LeakyReLu":
        _binary(a, "Prelu", output, x, scalar(op.alpha))
    else:
        _unary(a, op.function, output, x)


@workloads(ops.ElementwiseUnary)
def unary(a: Assembler, op: ops.ElementwiseUnary, output: Value, x: Value) -> None:
    if op.operation == "Neg" and x.itemsize == 2 and x.info.is_quantized:  # Quicker than 65,536 entries.
        require_real(output, x)
        convert_steps(a, output, x, scale=-a.result(output.info)["scale"])
    elif not _try_table(a, op, output, x):
        _unary(a, op.operation, output, x)


def _unary(a: Assembler, name: str, output: Value, x: Value) -> None:
    decline_unless(x.info.dtype == np.float32, f"it has no {name} for {x.info.data_type}")
    cycles = 0.2 if name in _SIMPLE_UNARY else 1
    map_elements(a, "unary", {"operation": operation_code(name)}, output, [x], cycles=cycles)


@workloads(ops.ElementwiseBinary)
def binary(a: Assembler, op: ops.ElementwiseBinary, output: Value, x: Value, y: Value) -> None:
    is_stored_alike = all(value.info.same_encoding(output.info) for value in (x, y))
    if (
        op.operation in ("Maximum", "Minimum")
        and x.info.dtype.char in "bBh"
        and is_stored_alike
        and not op.activation
    ):
        stored_binary(a, op.operation, output, x, y)
        return
    if rule := fixed_sum(op, output.info, x.info, y.info):
        shifts = rule.first * a.isa.byte_shift(x.info.dtype) + rule.second * a.isa.byte_shift(y.info.dtype)
        parameters = {
            "sum": rule._replace(bias=rule.bias - shifts),
            "result": a.result(output.info, op.bounds),
        }
        map_elements(a, "add_bytes", parameters, output, [x, y], cycles=0.3)
        return
    if _try_table(a, op, output, x, y):
        return
    is_plain_power = op.operation == "Power" and not op.activation and y.is_constant and y.info.size == 1
    exponent = y.values().item() if is_plain_power and x.info.is_float else None
    if exponent in _POWERS:
        _unary(a, _POWERS[exponent], output, x.reshaped(output.shape))
    elif exponent == 3:  # As in GELU, where half of the bases are negative.
        _binary(a, "Mul", output, a.apply(ops.ElementwiseUnary("Square"), x), x)
    else:
        _binary(a, op.operation, output, x, y, op.bounds)


@workloads(ops.Prelu)
def prelu(a: Assembler, op: ops.Prelu, output: Value, x: Value, alpha: Value) -> None:
    if not _try_table(a, op, output, x, alpha):
        _binary(a, "Prelu", output, x, alpha)


def _binary(
    a: Assembler, name: str, output: Value, x: Value, y: Value, bounds: tuple[float, float] = UNBOUNDED
) -> None:
    if x.info.dtype.kind in "iu" and x.itemsize < 4 and not any(v.info.is_quantized for v in (output, x, y)):
        wide = temporary(TensorInfo(output.shape, np.int32))
        _binary(a, name, wide, a.apply(ops.Cast("int32"), x), a.apply(ops.Cast("int32"), y), bounds)
        a.apply(ops.Cast(output.info.dtype.name), wide, into=output)
        return
    code = type_code(x.info)
    decline_unless(name in _BINARY.get(code, ()), f"it has no {name} for {x.info.data_type}")
    if code in (lib.ANN_I32, lib.ANN_I64):
        is_plain = all(map(is_wide_integer, (output, x, y)))
        decline_unless(is_plain and bounds == UNBOUNDED, "it neither clamps nor rescales wide integers")
        stored_binary(a, name, output, x, y)
    else:
        require_real(output, x, y)
        parameters = {"operation": operation_code(name), "result": a.result(output.info, bounds)}
        cycles = 3 if name == "Power" else 0.25 if code == lib.ANN_F32 else 0.5
        map_elements(a, "binary", parameters, output, [x, y], cycles=cycles)


def stored_binary(a: Assembler, name: str, output: Value, x: Value, y: Value) -> None:
    parameters, refusal = {"operation": operation_code(name)}, "an integer divisor is 0"
    map_elements(a, "integer_binary", parameters, output, [x, y], cycles=0.07 * x.itemsize, refusal=refusal)


@workloads(ops.LogicalBinary)
def logical(a: Assembler, op: ops.LogicalBinary, output: Value, x: Value, y: Value) -> None:
    stored_binary(a, "Minimum" if op.operation == "And" else "Maximum", output, x, y)


@workloads(ops.Comparison)
def comparison(a: Assembler, op: ops.Comparison, output: Value, x: Value, y: Value) -> None:
    # Too large a scale would take several bytes to the same infinity.
    if x.itemsize == 1 and x.info.same_encoding(y.info) and not x.info.is_per_channel and x.info.scale < 1e36:
        x, y = (value._replace(info=TensorInfo(value.shape, np.bool_)) for value in (x, y))
    elif not (x.info.dtype == y.info.dtype == np.float16 or (is_wide_integer(x) and is_wide_integer(y))):
        require_real(x, y)
    name = op.operation.replace("Greater", "Less")
    inputs = [x, y] if name == op.operation else [y, x]
    map_elements(a, "compare", {"operation": operation_code(name)}, output, inputs, cycles=0.3)


@workloads(ops.Select)
def select(a: Assembler, op: ops.Select, output: Value, condition: Value, *choices: Value) -> None:
    inputs = [condition, *(encoded_as(a, x, output.info) for x in choices)]
    map_elements(a, "select", {}, output, inputs, cycles=0.2)


@workloads(ops.Quantize, ops.Dequantize, ops.ConvertFp16ToFp32, ops.ConvertFp32ToFp16)
def convert(a: Assembler, op: Op, output: Value, x: Value) -> None:
    source, target = x.info, output.info
    if a.encoding(source) == a.encoding(target) and source.is_quantized == target.is_quantized:
        a.alias(output, x)  # Which is all that a change of signedness takes.
    elif {source.dtype.type, target.dtype.type} == {np.float16, np.float32}:
        convert_steps(a, output, x)
    else:
        require_real(x)
        require_real(output)
        convert_steps(a, output, x)


def encoded_as(a: Assembler, x: Value, info: TensorInfo) -> Value:
    """The same real values, in another tensor's type and quantization."""
    if x.info.same_encoding(info):
        return x
    return a.apply(ops.Quantize(info.dtype.name), x, into=temporary(info.with_shape(x.shape)))
