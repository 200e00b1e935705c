"""Reshaping, padding, joining, slicing and rearranging."""

import math

from tests.operators.drawing import EVERY, FITTED, NUMBERS, SAME, Case, draws


@draws("RESHAPE", *EVERY)
def reshape(d):
    x = d.data(d.shape())
    shape = d.rng.permutation([*x.shape, 1]).tolist()
    shape[0] = d.choice(shape[0], -1)
    return Case([x, d.parameter(shape)]) if d.flag() else Case([x], {"new_shape": shape})


@draws("SQUEEZE", *EVERY)
def squeeze(d):
    shape = [d.choice(1, size) for size in d.shape()]
    units = [axis - d.choice(0, len(shape)) for axis, size in enumerate(shape) if size == 1 and d.flag()]
    return Case([d.data(shape)], {"squeeze_dims": units})


@draws("EXPAND_DIMS", *EVERY)
def expand_dims(d):
    shape = d.shape()
    return Case([d.data(shape), d.parameter(d.axis(len(shape) + 1))])


@draws("PAD PADV2", *EVERY)
def pad(d):
    x = d.data(d.shape(1, 5))
    padding = d.parameter(d.rng.integers(0, 3, (len(x.shape), 2)), d.choice("int32", "int64"))
    return Case([x, padding, *[d.stored(d.data([], like=x))] * (d.name == "PADV2")])


@draws("MIRROR_PAD", *EVERY)
def mirror_pad(d):
    shape, mode = d.shape(), d.choice("REFLECT", "SYMMETRIC")
    padding = [d.integers(2, 0, min(3, size - (mode == "REFLECT"))) for size in shape]
    return Case([d.data(shape), d.parameter(padding)], {"mode": mode})


@draws("CONCATENATION", *EVERY)
def concatenation(d):
    shape = d.shape()
    axis, parts = d.axis(len(shape)), []
    requantizes = d.type == "uint8" and d.flag()
    for _ in range(d.integer(1, 4)):
        shape[axis] = d.length()
        parts.append(d.data(shape, like=parts[0] if parts and not requantizes else None))
    return Case(parts, {"axis": axis}, [FITTED if requantizes else SAME])


@draws("PACK", *NUMBERS)
def pack(d):
    first = d.data(d.shape(0, 3))
    parts = [first, *(d.data(first.shape, like=first) for _ in range(d.integer(0, 3)))]
    return Case(parts, {"axis": d.axis(len(first.shape) + 1), "values_count": len(parts)})


@draws("UNPACK", "float32", "uint8", "int8", "16x8", "int32", "bool")
def unpack(d):
    shape = d.shape()
    axis = d.axis(len(shape))
    shape[axis] = count = d.integer(1, 4)
    return Case([d.data(shape)], {"axis": axis, "num": count}, [SAME] * count)


@draws("SPLIT SPLIT_V", *NUMBERS)
def split(d):
    shape, count = d.shape(), d.integer(1, 4)
    axis = d.axis(len(shape))
    sizes = [d.length()] * count if d.name == "SPLIT" else [d.length() for _ in range(count)]
    shape[axis], sizes[-1] = sum(sizes), d.choice(sizes[-1], -1)
    x, axis = d.data(shape), d.parameter(axis)
    operands = [axis, x] if d.name == "SPLIT" else [x, d.parameter(sizes), axis]
    return Case(operands, {"num_splits": count}, [SAME] * count)


@draws("SLICE", *EVERY)
def slice_(d):
    shape, index_type = d.shape(1, 5), d.choice("int32", "int64")
    begin = [d.integer(0, size // 2) for size in shape]
    sizes = [d.choice(-1, d.integer(1, size - first)) for size, first in zip(shape, begin, strict=True)]
    return Case([d.data(shape), d.parameter(begin, index_type), d.parameter(sizes, index_type)])


@draws("STRIDED_SLICE", *EVERY)
def strided_slice(d):
    shape = d.shape()
    if d.integer(0, 4) == 0:  # With `offset`, LiteRT is sound only on a plain block within the input.
        begin = [d.integer(0, size - 1) for size in shape]
        sizes = [d.integer(1, size - first) for size, first in zip(shape, begin, strict=True)]
        return Case([d.data(shape), *map(d.parameter, (begin, sizes, [1] * len(shape)))], {"offset": True})
    ellipsis = d.choice(None, None, d.integer(0, len(shape) - 1))
    masks = dict.fromkeys(("begin", "end", "ellipsis", "new_axis", "shrink_axis"), 0)
    entries = []
    for axis, size in enumerate(shape[: len(shape) if ellipsis is not None else d.integer(1, len(shape))]):
        if not masks["new_axis"] and d.integer(0, 4) == 0:
            masks["new_axis"] = 1 << len(entries)
            entries.append((0, 0, 1))
        mask = "ellipsis" if axis == ellipsis else d.choice(None, None, "begin", "end", "shrink_axis")
        if mask:
            masks[mask] |= 1 << len(entries)
        stride = 1 if mask == "shrink_axis" else d.choice(1, 1, 2, 3, -1, -2)
        begin, end = [d.integer(0, (size - 1) // 2), d.integer(size // 2, size + 1)][
            :: 1 if stride > 0 else -1
        ]
        entries.append((begin - d.choice(0, size), end - d.choice(0, 0, size), stride))
    options = {f"{name}_mask": mask for name, mask in masks.items()}
    return Case([d.data(shape), *map(d.parameter, zip(*entries, strict=True))], options)


@draws("TRANSPOSE", *EVERY)
def transpose(d):
    shape = d.shape(1, 5)
    return Case([d.data(shape), d.parameter(d.rng.permutation(len(shape)) - d.choice(0, 0, len(shape)))])


@draws("REVERSE_V2", *EVERY)
def reverse(d):
    shape = d.shape()
    first = d.integer(0, len(shape) - 1)
    return Case([d.data(shape), d.parameter(range(first, d.integer(first + 1, len(shape))))])


@draws("TILE", *EVERY)
def tile(d):
    shape = d.shape()
    return Case([d.data(shape), d.parameter(d.integers(len(shape), 1, 3), d.choice("int32", "int64"))])


@draws("BROADCAST_TO", *EVERY)
def broadcast_to(d):
    shape = d.shape(1, 5)
    return Case([d.data(d.broadcastable(shape)), d.parameter(shape, d.choice("int32", "int64"))])


@draws("DEPTH_TO_SPACE SPACE_TO_DEPTH", "float32", "uint8", "int8", "int32", "int64")
def depth_and_space(d):
    block = d.integer(1, 3)
    factors = (1, 1, 1, block**2) if d.name == "DEPTH_TO_SPACE" else (1, block, block, 1)
    return Case([d.data(list(map(math.prod, zip(d.image(), factors, strict=True))))], {"block_size": block})


@draws("SPACE_TO_BATCH_ND", *EVERY)
def space_to_batch(d):
    blocks = d.integers(d.integer(1, 2), 1, 3)
    sizes, befores = [d.length() for _ in blocks], d.integers(len(blocks), 0, d.choice(0, 2))
    padding = [(a, -(size + a) % block) for size, a, block in zip(sizes, befores, blocks, strict=True)]
    return Case([d.data([d.integer(1, 2), *sizes, d.length()]), d.parameter(blocks), d.parameter(padding)])


@draws("BATCH_TO_SPACE_ND", *EVERY)
def batch_to_space(d):
    blocks = d.integers(d.integer(1, 2), 1, 3)
    shape = [math.prod(blocks) * d.integer(1, 2), *(d.length(3) for _ in blocks), d.length()]
    crops = d.rng.integers(0, d.choice(1, 2), (len(blocks), 2))
    return Case([d.data(shape), d.parameter(blocks), d.parameter(crops)])
