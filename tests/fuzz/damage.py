"""Seeded damage to a model: to its bytes, to single fields, or to its JSON text."""

import json
import math
import random
import re

import numpy as np

from armnn_py.parsers import flatbuffer, schema, writer
from armnn_py.parsers.tensors import DTYPES
from tests.fuzz import seeds

EDGES = (0, 1, -1, 2, -2, 3, 5, 127, 255, 256, 1000, 65535, 1 << 20, 1 << 30, 2**31 - 1, -(2**31))
REALS = (0.0, -1.0, 1e-45, 1e-30, 1e-8, 0.5, 1e8, 1e30, 3e38, math.inf, math.nan)
WORDS = (
    "null",
    "true",
    "[]",
    "{}",
    "[[1]]",
    '""',
    '"x"',
    "-1",
    "1.5",
    "1e999",
    "nan",
    "9" * 30,
    "RELU",
    "/*",
    '"',
)
TOKEN = re.compile(r'"[^"]*"|[-+.\w]+|[][{}]')


def damaged(seed):
    """The damaged model with this number."""
    rng = random.Random(seed)
    kinds = {damage_fields: 45, damage_tensors: 20, damage_bytes: 25, truncate: 3, damage_json: 7}
    (damage,) = rng.choices(list(kinds), list(kinds.values()))
    return damage(seeds.choose(rng), rng)


def truncate(data, rng):
    return data[: rng.randrange(len(data))]


def damage_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at = rng.randrange(len(data))
        word = at // 4 * 4
        match rng.randrange(3):
            case 0:
                data[at] ^= 1 << rng.randrange(8)
            case 1:
                data[at] = rng.randrange(256)
            case 2:
                data[word : word + 4] = rng.choice(EDGES).to_bytes(4, "little", signed=True)
    return bytes(data)


def damage_json(data, rng):
    text = json.dumps(flatbuffer.decode(data), default=np.ndarray.tolist)
    tokens = list(TOKEN.finditer(text))
    token = rng.choice(tokens)
    return (
        text[: token.start()] + rng.choice((*WORDS, "", rng.choice(tokens)[0])) + text[token.end() :]
    ).encode()


def damage_fields(data, rng):
    """A well-formed flatbuffer that says something wrong, which gets much further than random bytes."""
    tree = flatbuffer.decode(data)
    fields = list(_fields("Model", tree))
    if rng.random() < 0.3:
        _forget_result_shapes(tree)
    for owner, field in rng.choices(fields, [_weight(*pair) for pair in fields], k=rng.choice((1, 1, 2, 3))):
        owner[field.name] = _changed(field, owner[field.name], rng)
    return writer.encode(tree)


def damage_tensors(data, rng):
    """Another type, size or quantization, with buffers to match, so that only the layers can object."""
    tree = flatbuffer.decode(data)
    _forget_result_shapes(tree)
    tensors = [tensor for subgraph in tree["subgraphs"] for tensor in subgraph["tensors"]]
    chosen = rng.choice(tensors)
    old_type, old_size = chosen["type"], rng.choice(chosen["shape"] or [1])
    new_type, new_size = rng.choice(list(DTYPES)), rng.choice((0, 0, 1, 1, 2, 17, 65, 257))
    kind = rng.choice(("type", "type", "size", "size", "rank", "channels", "unquantized"))
    for tensor in rng.choice(([chosen], tensors)):
        shape = tensor["shape"]
        if kind == "type" and tensor["type"] == old_type:
            tensor["type"] = new_type
        elif kind == "size":
            tensor["shape"] = [new_size if size == old_size else size for size in shape]
        elif kind == "rank" and shape:
            tensor["shape"] = [1] * new_size + list(shape) if new_size else shape[1:]
        elif kind == "channels" and shape:
            axis = rng.randrange(len(shape))
            scales = [rng.uniform(0.01, 1) for _ in range(shape[axis])]
            changes = {"scale": scales, "zero_point": [new_size] * len(scales), "quantized_dimension": axis}
            tensor["quantization"] = schema.defaults("QuantizationParameters") | changes
        elif kind == "unquantized":
            tensor["quantization"] = None
        buffer = tree["buffers"][tensor["buffer"]]
        if len(buffer["data"]) and tensor["type"] in DTYPES:
            size = math.prod(tensor["shape"]) * DTYPES[tensor["type"]].itemsize
            buffer["data"] = np.resize(buffer["data"], min(size, 1 << 20))
    return writer.encode(tree)


def _forget_result_shapes(tree):
    """Without declared shapes to contradict, damaged layers reach the backends."""
    for subgraph in tree["subgraphs"]:
        for operator in subgraph["operators"]:
            for index in operator["outputs"]:
                subgraph["tensors"][index].update(shape=(), shape_signature=())


def _fields(table, tree):
    for field in schema.fields(table):
        value = tree[field.name]
        if not any(field.name == f"{name}_type" for name in tree):
            yield tree, field  # the writer cannot give a union's table another type
        if field.kind in ("table", "union") and value:
            for child in value if field.is_vector else [value]:
                yield from _fields(field.type if field.kind == "table" else tree[f"{field.name}_type"], child)


def _weight(owner, field):
    """Favours options and the fields that layers are computed from."""
    if field.kind == "string":
        return 0.1
    if field.name in ("shape", "data", "type", "builtin_code", "inputs", "scale", "zero_point"):
        return 8 if field.name != "data" or len(owner["data"]) else 0.1
    is_option = not owner.keys() & {"version", "name", "opcode_index", "scale", "data"}
    return 8 if is_option else 0.5


def _changed(field, value, rng):
    if field.kind == "string":
        return rng.choice(("", "in0", "x", "\0\n<é"))
    if field.kind != "number" and not field.is_vector:
        return None
    if not field.is_vector:
        return _number(field, value, rng)
    if field.name == "data" and len(value) >= 4:
        words = value[: len(value) // 4 * 4].view(np.int32).copy()
        at = rng.randrange(len(words))
        words[at] = rng.choice((*EDGES, *np.float32(REALS).view(np.int32), words[at] ^ 1))
        return np.concatenate([words.view(np.uint8), value[words.nbytes :]])
    items = list(value)
    at = rng.randrange(len(items) or 1)
    match rng.randrange(8):
        case 0:
            items[at : at + 1] = []
        case 1:
            items[at:at] = items[at : at + 1]
        case 2:
            items = [] if rng.random() < 0.5 else rng.sample(items, len(items))
        case _ if field.kind == "number":
            items[at : at + 1] = [_number(field, items[at] if items else 0, rng)]
    return items


def _number(field, value, rng):
    if field.enum:
        return rng.choice([*schema.members(field.enum).values(), 126]) % (128 if field.type == "b" else 256)
    if field.type == "?":
        return not value
    if field.type in "fd":
        return rng.choice(REALS)
    bounds = np.iinfo(field.type)
    near = int(value) + rng.choice((-2, -1, 1, 2))
    return min(max(rng.choice((near, near, 0, rng.choice(EDGES), rng.choice(EDGES))), bounds.min), bounds.max)
