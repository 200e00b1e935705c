"""TFLite JSON, as flatc and people write it, as a tree."""

from __future__ import annotations

import difflib
import io
import re
import reprlib
import struct
from functools import cache
from typing import Any

import numpy as np
import pyjson5

from armnn_py.errors import MalformedModelError, located
from armnn_py.parsers import schema
from armnn_py.parsers.schema import Field, Tree

_TOKEN = re.compile(
    r"""
      [\d\s,]+                                            # weights, passed over in one step
    | //.*?$ | /\*.*?(?:\*/|\Z)                           # comments
    | (?P<brace> [{}] )
    | (?: "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'?       # strings
        | (?<![\w.]) (?P<word> [+-]? [A-Za-z_]\w* ) )     # bare words, but not the tail of 1e5 or 0xff
      (?= (?P<colon> \s*: )? )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_LITERALS = {"true": "true", "false": "false", "null": "null"} | {
    sign + word: sign + literal
    for sign in ("", "+", "-")
    for literal, words in (("NaN", ("NaN", "nan")), ("Infinity", ("Infinity", "inf", "infinity")))
    for word in words
}
_DEPRECATED = ("new_height", "new_width", "deprecated_tag")
_MAX_DEPTH = 32


def decode(data: bytes) -> Tree:
    """The model's tree, with defaults filled in."""
    if not data[:4096].decode("utf-8-sig", "replace").lstrip().startswith(("{", "//", "/*")):
        raise MalformedModelError(
            f"the model starts with {data[:24]!r}; expected a .tflite file ('TFL3' at byte 4)"
            " or TFLite JSON in UTF-8"
        )
    try:
        text = _as_json5(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read())
        document = pyjson5.decode(text, maxdepth=_MAX_DEPTH)
    except UnicodeError as error:
        raise MalformedModelError(f"JSON is not valid text: {error}; save it as UTF-8") from None
    except pyjson5.Json5Exception as error:
        message = re.sub(r"near (\d+)", lambda at: _line(text, int(at[1]) - 1), str(error.message))
        raise MalformedModelError(f"JSON is not valid: {message}") from None
    return normalize(document)


def normalize(document: object) -> Tree:
    """Checks a parsed JSON model against the schema, and makes it a tree."""
    return _table("Model", document)


def _as_json5(text: str) -> str:
    """Bridges the differences: flatc takes bare enum names, `nan` and `inf`, and refuses a repeated key."""
    objects: list[set[str]] = [set()]

    def translate(token: re.Match[str]) -> str:
        if token["brace"] == "{":
            objects.append(set())
        elif token["brace"] and len(objects) > 1:
            objects.pop()
        elif token["colon"]:
            if (key := token[0].strip("\"'")) in objects[-1]:
                raise MalformedModelError(f"{key!r} is set a second time {_line(text, token.start())}")
            objects[-1].add(key)
        return _LITERALS.get(word, f'"{word}"') if (word := token["word"]) else token[0]

    return _TOKEN.sub(translate, text)


def _line(text: str, position: int) -> str:
    number = text.count("\n", 0, max(position, 0)) + 1
    return f"on line {number}"


@cache
def _fields_by_name(table: str) -> dict[str, Field]:
    return {field.name: field for field in schema.fields(table)}


def _table(name: str, given: object) -> Tree:
    if not isinstance(given, dict):
        raise _mismatch(given, f"an object for {name}")
    fields = _fields_by_name(name)
    for key in given:
        if key not in fields and key not in _DEPRECATED:
            raise MalformedModelError(f"{name} has no field {key!r}{_suggestion(key, fields)}")
    tree = schema.defaults(name).copy()
    for key, field in fields.items():
        if (value := given.get(key)) is not None:
            with located(key):
                tree[key] = _field(field, value, tree)
    return tree


def _field(field: Field, value: Any, siblings: Tree) -> Any:
    if field.kind == "union":
        member = siblings[f"{field.name}_type"]
        if member != "NONE" and not isinstance(member, int):
            return _table(member, value)
        if value != {}:
            raise MalformedModelError(
                f"is given, but {field.name}_type is {member}; expected its table's name"
            )
        return None
    if field.kind == "string":
        if not isinstance(value, str):
            raise _mismatch(value, "a string")
        return value.encode(errors="replace").decode()
    if not field.is_vector:
        return _table(field.type, value) if field.kind == "table" else _scalar(field, value)
    if not isinstance(value, list | tuple | bytes | np.ndarray):
        raise _mismatch(value, "a list")
    if field.kind == "number":
        return _numbers(field.type, value)
    tables = []
    for index, item in enumerate(value):
        with located(f"item {index}"):
            tables.append(_table(field.type, item))
    return tuple(tables)


def _scalar(field: Field, value: Any) -> Any:
    if field.enum is None:
        return _number(field.type, value)
    if isinstance(value, str) and not value.isdecimal():
        if value not in (members := schema.members(field.enum)):
            raise MalformedModelError(f"{value!r} is no {field.enum}{_suggestion(value, members)}")
        return value
    number = _number(field.type, value)
    return schema.names(field.enum).get(number, number)


def _numbers(code: str, values: Any) -> Any:
    """A vector, as the flatbuffer would hold it."""
    values = values.tolist() if isinstance(values, np.ndarray) else values
    try:
        packed = bytes(values) if code == "B" else struct.pack(f"<{len(values)}{code}", *values)
    except (TypeError, ValueError, OverflowError, struct.error):
        packed = struct.pack(f"<{len(values)}{code}", *(_number(code, value) for value in values))
    return np.frombuffer(packed, np.uint8) if code == "B" else struct.unpack(f"<{len(values)}{code}", packed)


def _number(code: str, value: Any) -> Any:
    """A number, as the flatbuffer would hold it. Like flatc, this takes one in quotes."""
    try:
        number = pyjson5.decode(_LITERALS.get(value, value), maxdepth=1) if isinstance(value, str) else value
        if code == "?" and number not in (0, 1):
            raise _mismatch(value, "true or false")
        if isinstance(number, float) and code not in "fd" and number.is_integer():
            number = int(number)
        return struct.unpack(f"<{code}", struct.pack(f"<{code}", number))[0]
    except (pyjson5.Json5Exception, OverflowError, struct.error):
        raise _mismatch(value, f"a number that fits {np.dtype(code)}") from None


def _mismatch(value: object, expected: str) -> MalformedModelError:
    return MalformedModelError(f"found {reprlib.repr(value)}; expected {expected}")


def _suggestion(word: str, choices: dict[str, Any]) -> str:
    near = [choice for choice in choices if choice.upper() == word.upper()]
    near = near or difflib.get_close_matches(word[:100], choices, 1)
    return f"; did you mean {near[0]!r}?" if near else f"; expected one of {', '.join(list(choices)[:20])}"
