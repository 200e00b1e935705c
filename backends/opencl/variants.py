"""The ways to divide each kernel's work, likeliest first. Untuned runs take the first."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from armnn_py.backends.opencl.launch import Capacity, Variant
from armnn_py.ops.window import Window

Variants: TypeAlias = Callable[[Capacity], list[Variant]]

_GROUP_SIZES = (128, 64, 256, 32, 512, 16)
_ITEMS_PER_UNIT = 512
"""About how many work-items a GPU's compute unit needs to hide its memory latency."""


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def _group_sizes(device: Capacity) -> list[int]:
    return [size for size in _GROUP_SIZES if size <= device.group_size] or [1]


def _mismatch(found: float, wanted: float) -> float:
    return abs(math.log2(found / wanted))


def flat(count: int) -> Variants:
    """`count` independent work-items."""
    return lambda device: [Variant(ceil_div(count, size), size) for size in _group_sizes(device)]


def runs(lines: int, width: int) -> Variants:
    """Each work-item takes RUN neighbours from one of `lines` lines."""

    def ranked(device: Capacity) -> list[Variant]:
        wanted = min(4, max(1, lines * width / (device.units * _ITEMS_PER_UNIT)))
        lengths = [run for run in (1, 2, 4, 7) if run <= width]
        pairs = itertools.product(lengths, _group_sizes(device))
        return [
            Variant(ceil_div(lines * ceil_div(width, run), size), size, {"RUN": run})
            for run, size in sorted(pairs, key=lambda p: _mismatch(p[0], wanted) + _mismatch(p[1], 128))
        ]

    return ranked


def shared(count: int, terms: int) -> Variants:
    """SPLIT work-items share the `terms` of each of `count` results."""

    def ranked(device: Capacity) -> list[Variant]:
        wanted = 1 if device.is_cpu else max(1, min(terms / 4, device.units * _ITEMS_PER_UNIT / count))
        splits = [split for split in (1, 4, 8, 16, 32, 64, 128, 256) if split <= terms]
        pairs = [(split, size) for split in splits for size in _group_sizes(device) if split <= size]
        return [
            Variant(ceil_div(count, size // split), size, {"GROUP_SIZE": size, "SPLIT": split})
            for split, size in sorted(pairs, key=lambda p: _mismatch(p[0], wanted) + _mismatch(p[1], 128) / 2)
        ]

    return ranked


def product(pixels: int, quads: int, taps: int, steps: int, is_quantized: bool) -> Variants:
    """See kernels/convolution.cl. Each of `pixels` by `quads` sums has `steps` depth quads for each tap."""

    def ranked(device: Capacity) -> list[Variant]:
        costs = {}
        widths = {ceil_div(quads, ceil_div(quads, most)) for most in (4, 8, 16, 32)}
        for rows, split, columns, size in itertools.product(
            (1, 2, 4, 8), (1, 2, 4, 8, 16, 32, 64), widths, (64, 128, 256)
        ):
            tiles = min(min(size, device.group_size) // (columns * split), ceil_div(pixels, rows))
            items = columns * split * tiles
            if tiles and rows <= pixels and split <= steps and items * rows * 16 <= device.local_bytes:
                groups = ceil_div(quads, columns) * ceil_div(pixels, rows * tiles)
                turns = taps * ceil_div(steps, split)
                warps = ceil_div(groups, device.units) * ceil_div(items, 32)
                work = (
                    turns * (rows * 5 + 4 * (rows + 4))
                    + 20
                    + 12 * rows
                    + (split > 1) * 8 * max(rows, split / 4)
                )
                cost = work * warps + (0 if device.is_cpu else turns * (100 + 40 * rows))
                costs[rows, split, columns, tiles] = cost + device.is_cpu * (split > 1) * 1e12, groups
        return [
            Variant(
                groups,
                math.prod(tile[1:]),
                dict(zip(("ROWS", "SPLIT", "COLUMNS", "TILES"), tile, strict=True)),
            )
            for tile, (_, groups) in sorted(costs.items(), key=lambda item: item[1])
        ]

    return ranked


def patches(
    batch: int, windows: Sequence[Window], quads: int, taps: int, steps: int, is_quantized: bool
) -> Variants:
    """See kernels/convolution_depthwise.cl. `windows` are the depthwise layer's."""

    def ranked(device: Capacity) -> list[Variant]:
        found = []
        down, across = windows
        shapes = {(_even_share(down.outputs, h), _even_share(across.outputs, w)) for h, w in _TILE_SHAPES}
        widths = {_even_share(quads, most) for most in (2, 4, 8, 16)}
        for (height, width), rows, split, columns in itertools.product(
            shapes, (1, 2, 4, 8), (1, 2, 4, 8), widths
        ):
            patch = [min((n - 1) * w.stride + w.span, w.size) for n, w in ((height, down), (width, across))]
            tiles = ceil_div(math.prod(patch), rows)
            items = columns * split * tiles
            local_bytes = 16 * (math.prod(patch) * columns + (items * rows if split > 1 else 1))
            if split <= steps and items <= min(512, device.group_size) and local_bytes <= device.local_bytes:
                groups = (
                    batch
                    * ceil_div(quads, columns)
                    * ceil_div(down.outputs, height)
                    * ceil_div(across.outputs, width)
                )
                turns = taps * ceil_div(steps, split)
                warps = ceil_div(groups, device.units) * ceil_div(items, 32)
                outputs = ceil_div(height * width, split * tiles)
                work = (
                    turns * (rows * 5 + 4 * (rows + 4) + rows * 8 / columns)
                    + 60
                    + 8 * rows
                    + (split > 1) * 8 * rows
                    + 50 * outputs
                )
                cost = (
                    work * warps
                    + (device.is_cpu and (split > 1) * 1e12)
                    + turns * (100 + 30 * rows)
                    + outputs * 100
                )
                macros = dict(
                    ROWS=rows,
                    SPLIT=split,
                    COLUMNS=columns,
                    TILES=tiles,
                    TILE_HEIGHT=height,
                    TILE_WIDTH=width,
                    PATCH_HEIGHT=patch[0],
                    PATCH_WIDTH=patch[1],
                )
                found.append((cost, Variant(groups, items, macros)))
        return [variant for _, variant in sorted(found, key=lambda pair: pair[0])]

    return ranked


_TILE_SHAPES = ((2, 2), (2, 4), (4, 4), (4, 8), (8, 8), (8, 16), (16, 16))


def _even_share(total: int, most: int) -> int:
    """The size of the fewest equal pieces, of at most `most`, that cover `total`."""
    return ceil_div(total, ceil_div(total, most))
