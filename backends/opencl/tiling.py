"""The ways to tile a convolution, ranked by a rough model of their cost. See kernels/product.cl."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

from armnn_py.backends.opencl.launch import Capacity, Macros, Variant
from armnn_py.backends.opencl.variants import ceil_div
from armnn_py.ops.window import Window

_ROWS = (1, 2, 4, 8)
_BLOCKS = ((1, 1), (2, 2), (2, 4), (4, 4), (4, 8), (8, 8), (8, 16), (16, 16))
_SUM_BYTES = 16
_WARP = 32


class Product(NamedTuple):
    """The size of a convolution: `pixels` by `quads` sums, each over `taps` by `steps` quads of depth."""

    pixels: int
    quads: int
    taps: int
    steps: int
    is_float: bool


class _Tiling(NamedTuple):
    rows: int
    split: int
    columns: int
    tiles: int
    groups: int
    patch_size: int = 0
    block: tuple[tuple[str, int], ...] = ()

    @property
    def items(self) -> int:
        return self.columns * self.split * self.tiles

    def fits(self, product: Product, device: Capacity) -> bool:
        local_sums = self.patch_size * self.columns + (self.items * self.rows if self.split > 1 else 1)
        return (
            self.split <= product.steps
            and self.items <= min(256, device.group_size)
            and local_sums * _SUM_BYTES <= device.local_bytes
        )

    def cost(self, product: Product, device: Capacity) -> float:
        """One item's latency, plus the work of one compute unit's warps.

        The weights were fitted to timings on an H100, where the first choice is about 10% off the best.
        """
        turns = product.taps * ceil_div(product.steps, self.split)
        warps = ceil_div(self.groups, device.units) * ceil_div(self.items, _WARP)
        scattered_loads, crowded_registers = 2 * self.rows / self.columns, 1.5 * (self.rows == max(_ROWS))
        turn = 1 + product.is_float * (5 + self.rows) + scattered_loads + crowded_registers
        return 4.5 * turns * self.rows + warps * (self.rows + turns * turn)

    def variant(self) -> Variant:
        macros: Macros = {
            "ROWS": self.rows,
            "SPLIT": self.split,
            "COLUMNS": self.columns,
            "TILES": self.tiles,
        }
        return Variant(self.groups, self.items, {**macros, **dict(self.block)})


def _ranked(tilings: Iterable[_Tiling], product: Product, device: Capacity) -> list[Variant]:
    def rank(tiling: _Tiling) -> tuple[bool, float, int]:
        # A CPU runs a group's items one after another, and gains nothing from splitting a sum.
        return device.is_cpu and tiling.split > 1, tiling.cost(product, device), abs(tiling.items - 128)

    fitting = dict.fromkeys(tiling for tiling in tilings if tiling.fits(product, device))
    return [tiling.variant() for tiling in sorted(fitting, key=rank)]


def _even_share(total: int, most: int) -> int:
    """The size of the fewest equal pieces, of at most `most`, that cover `total`."""
    return ceil_div(total, ceil_div(total, most))


def plain(product: Product, device: Capacity) -> list[Variant]:
    """For kernels/convolution.cl."""
    tilings = []
    choices = itertools.product(_ROWS, (1, 2, 4, 8, 16, 32, 64), (4, 8, 16, 32), (64, 128, 256))
    for rows, split, most_columns, most_items in choices:
        columns = _even_share(product.quads, most_columns)
        tiles = min(min(most_items, device.group_size) // (columns * split), ceil_div(product.pixels, rows))
        if tiles and rows <= product.pixels:
            groups = ceil_div(product.quads, columns) * ceil_div(product.pixels, rows * tiles)
            tilings.append(_Tiling(rows, split, columns, tiles, groups))
    return _ranked(tilings, product, device)


def patched(product: Product, windows: tuple[Window, ...], device: Capacity) -> list[Variant]:
    """For kernels/convolution_depthwise.cl, where the depthwise layer has these windows."""
    tilings = []
    batch = product.pixels // math.prod(w.size for w in windows)
    for largest in _BLOCKS:
        sides = [(w, _even_share(w.outputs, most)) for w, most in zip(windows, largest, strict=True)]
        patch = [min((side - 1) * w.stride + w.span, w.size) for w, side in sides]
        blocks = batch * math.prod(ceil_div(w.outputs, side) for w, side in sides)
        names = "BLOCK_HEIGHT", "BLOCK_WIDTH", "PATCH_HEIGHT", "PATCH_WIDTH"
        block = tuple(zip(names, [*(side for _, side in sides), *patch], strict=True))
        for rows, split, most_columns in itertools.product(_ROWS, (1, 2, 4, 8), (2, 4, 8, 16)):
            columns, size = _even_share(product.quads, most_columns), math.prod(patch)
            groups = blocks * ceil_div(product.quads, columns)
            tilings.append(_Tiling(rows, split, columns, ceil_div(size, rows), groups, size, block))
    return _ranked(tilings, product, device)
