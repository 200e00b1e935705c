"""The TFLite schema as data, derived from the generated classes of the `tflite` package.

Importing that package runs all of its 187 modules. A model needs about twenty, so they are loaded
one by one.

The readers and the writer exchange *trees*: a table is a dict by field name, an enum is its name
(or its number, if the schema has no name for it), and a vector is a tuple or, for bytes, an array.
A flatbuffer's per-channel scales and zero points are arrays too.
"""

from __future__ import annotations

import os
import re
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple, TypeAlias

Tree: TypeAlias = dict[str, Any]

IDENTIFIER = b"TFL3"
VERSION = 3


class Field(NamedTuple):
    name: str
    slot: int
    kind: Literal["number", "string", "table", "union"]
    type: str
    """A number's `struct` code, or the name of a table or union."""
    default: Any = None
    is_vector: bool = False
    enum: str | None = None

    @property
    def is_offset(self) -> bool:
        """Whether the table holds an offset to the value, and not the value itself."""
        return self.is_vector or self.kind != "number"


NUMBER_CODES = {
    "Bool": "?",
    "Int8": "b",
    "Int16": "h",
    "Int32": "i",
    "Int64": "q",
    "Float32": "f",
    "Uint8": "B",
    "Uint16": "H",
    "Uint32": "I",
    "Uint64": "Q",
    "Float64": "d",
}

# Generated Python holds enum fields as bare numbers, so which enum each belongs to is stated here.
_ENUM_FIELDS = {
    "ActivationFunctionType": "fused_activation_function",
    "BuiltinOperator": "builtin_code deprecated_builtin_code",
    "BuiltinOptions": "builtin_options_type",
    "BuiltinOptions2": "builtin_options_2_type",
    "CombinerType": "combiner",
    "CustomOptionsFormat": "custom_options_format composite_attributes_format",
    "DimensionType": "format",
    "FullyConnectedOptionsWeightsFormat": "weights_format",
    "LSHProjectionType": "LSHProjectionOptions.type",
    "LSTMKernelType": "kernel_type",
    "MirrorPadMode": "mode",
    "Padding": "padding",
    "QuantizationDetails": "details_type",
    "ReduceWindowFunction": "reduce_function",
    "RngAlgorithm": "algorithm",
    "SparseIndexVector": "array_segments_type array_indices_type",
    "StablehloComparisonDirection": "comparison_direction",
    "StablehloComparisonType": "compare_type",
    "TensorType": "type output_type out_type idx_out_type in_data_type out_data_type quantized_bias_type "
    "key_dtype value_dtype",
}
_ENUM_OF = {field: enum for enum, fields in _ENUM_FIELDS.items() for field in fields.split()}

# Operators whose options table is not named after them.
_SHARED_OPTIONS = {
    "Conv3DOptions": "CONV_3D_TRANSPOSE",
    "L2NormOptions": "L2_NORMALIZATION",
    "MaximumMinimumOptions": "MAXIMUM MINIMUM",
    "Pool2DOptions": "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D",
    "RandomOptions": "MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM",
    "ReducerOptions": "MEAN SUM REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD",
    "SequenceRNNOptions": "UNIDIRECTIONAL_SEQUENCE_RNN",
}

# What the schema has gained since the package's release.
_NEWER_MEMBERS = {
    "QuantizationDetails": {"BlockwiseQuantization": 2},
    "TensorType": {"INT2": 19, "UINT4": 20, "FLOAT8_E4M3FN": 21, "FLOAT8_E5M2": 22},
}
_NEWER_TABLES = {
    "BlockwiseQuantization": (
        Field("scales", 0, "number", "i", 0),
        Field("zero_points", 1, "number", "i", 0),
        Field("block_size", 2, "number", "i", 0),
        Field("block_shape", 3, "number", "i", (), is_vector=True),
    )
}


@cache
def members(enum: str) -> dict[str, int]:
    """The numbers of an enum or union, by name."""
    known = {name: number for name, number in vars(_module(enum)[enum]).items() if name[0] != "_"}
    return known | _NEWER_MEMBERS.get(enum, {})


@cache
def names(enum: str) -> dict[int, str]:
    """The names of an enum or union, by number."""
    return {number: name for name, number in members(enum).items()}


@cache
def fields(table: str) -> tuple[Field, ...]:
    """A table's fields, in slot order."""
    if table in _NEWER_TABLES:
        return _NEWER_TABLES[table]
    module = _module(table)
    prefix = f"{table}Add"
    return tuple(
        _field(table, getattr(module[table], name.removeprefix(prefix)), add)
        for name, add in module.items()
        if name.startswith(prefix)
    )


@cache
def defaults(table: str) -> Tree:
    """The tree of a table that sets no field. Callers must not change it."""
    return {field.name: field.default for field in fields(table)}


@cache
def options_tables() -> dict[str, str]:
    """The name of each built-in operator's options table, for those that have one."""
    tables = {table.upper(): table for table in members("BuiltinOptions") | members("BuiltinOptions2")}
    named = {name: tables.get(name.replace("_", "") + "OPTIONS") for name in members("BuiltinOperator")}
    shared = {name: table for table, operators in _SHARED_OPTIONS.items() for name in operators.split()}
    return {name: table for name, table in named.items() if table} | shared


def opcode(code: Tree) -> int:
    """An OperatorCode's number. Old files set only the deprecated byte; new ones cap it at 127."""
    numbers = members("BuiltinOperator")
    codes = code["builtin_code"], code["deprecated_builtin_code"]
    return max(numbers[value] if isinstance(value, str) else int(value) for value in codes)


class _SlotRecorder:
    """Stands in for a flatbuffer builder, to learn a field's slot and default from its `Add` function."""

    def __getattr__(self, method: str) -> Any:
        return self._record

    def _record(self, slot: int, value: object, default: Any) -> None:
        self.slot, self.default = slot, default


def _field(table: str, accessor: Any, add: Any) -> Field:
    """Describes a field. Its type shows in the names that its accessor uses."""
    add(recorded := _SlotRecorder(), 0)
    name = re.sub(r"(?<=.)(?=[A-Z])|(?<=Options)(?=2)", "_", accessor.__name__).lower()
    used = accessor.__code__.co_names
    is_vector = "Vector" in used
    if "Union" in used:
        return Field(name, recorded.slot, "union", _ENUM_OF[f"{name}_type"])
    if "String" in used:
        return Field(name, recorded.slot, "string", "", "")
    if "Indirect" in used:
        target = next(word for word in used if word.startswith("tflite.")).removeprefix("tflite.")
        return Field(name, recorded.slot, "table", target, () if is_vector else None, is_vector)
    code = next(code for number, code in NUMBER_CODES.items() if f"{number}Flags" in used)
    if is_vector:
        return Field(name, recorded.slot, "number", code, (), is_vector)
    if enum := _ENUM_OF.get(f"{table}.{name}", _ENUM_OF.get(name)):
        return Field(name, recorded.slot, "number", code, names(enum)[recorded.default], enum=enum)
    default = bool(recorded.default) if code == "?" else recorded.default
    return Field(name, recorded.slot, "number", code, default)


def _module(name: str) -> dict[str, Any]:
    """The globals of one of the package's modules."""
    loader = SourceFileLoader(f"tflite.{name}", os.path.join(_package_folder(), f"{name}.py"))
    module = type(os)(loader.name)
    loader.exec_module(module)
    return vars(module)


@cache
def _package_folder() -> str:
    spec = find_spec("tflite")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'tflite'", name="tflite")
    return os.path.dirname(spec.origin)
