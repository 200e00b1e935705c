"""3 x 3 convolution by Winograd's method: when it pays, and its weights."""

from __future__ import annotations

import math

import numpy as np

from armnn_py.backends.cpu.steps import Assembler, carved, divide_up, round_up
from armnn_py.backends.cpu.workloads.arithmetic import sums_fit
from armnn_py.backends.cpu.workloads.packing import Weights, pack_matrix
from armnn_py.backends.cpu.workloads.products import Product, cycles_of, with_fast_math
from armnn_py.graph import Array, TensorInfo

# Rows are the evaluation points 0, 1, -1 (then 2, -2) and infinity. csrc/kernels/winograd.h explains
# the whole numbers.
_WHOLE = {
    2: np.array([[2, 0, 0], [1, 1, 1], [1, -1, 1], [0, 0, 2]]),
    4: np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 6]]),
}
_GAINS = {2: 2, 4: 24}
_REAL = {2: _WHOLE[2] / 2, 4: _WHOLE[4] / np.array([24, 24, 24, 24, 24, 6])[:, None]}
_SUM_LIMITS = {2: 2**29, 4: 2**25}
"""What is left of int32 after the powers of 2 in the gain."""


def can_transform(product: Product, tile: int = 2) -> bool:
    weights, info = product.weights, product.weights.value.info
    if any((w.kernel, w.stride, w.dilation) != (3, 1, 1) for w in product.windows):
        return False
    if not all(value.is_constant for value in (weights.value, weights.bias) if value):
        return False
    if info.is_float:
        return True
    largest = max(abs(limit - weights.zero_point) for limit in info.stored_range)
    return largest * np.abs(_WHOLE[tile]).sum(1).max() ** 2 < 2**15 and sums_fit(weights, _SUM_LIMITS[tile])


def fastest_tile(a: Assembler, product: Product) -> int:
    """The size of tile that is fastest, or 1 if plain convolution is."""
    if not (product.weights.value.info.is_float or a.isa.widens_bytes):
        return 1

    def cycles(tile: int) -> float:
        weights = (product if tile > 1 else with_fast_math(a, product)).weights
        places, size = (tile + 2) ** 2 if tile > 1 else 9, weights.factor_bytes(a.isa)
        tiles = product.images * math.prod(divide_up(w.outputs, tile) for w in product.windows)
        matrix = product.depth * round_up(weights.channels, a.isa.lanes)
        vectors = divide_up(product.depth * size, 4 * a.isa.lanes) + divide_up(weights.channels, a.isa.lanes)
        transforms = tiles * places * (3 * vectors + 2) if tile > 1 else 0
        fetches = places * matrix * size / 8 * divide_up(tiles, 48) ** 0.5
        return float(cycles_of(a, weights, round_up(tiles, 3) * places * matrix) + transforms + fetches)

    return next(tile for tile in sorted((1, 2, 4), key=cycles) if tile < 4 or can_transform(product, tile))


def convolve(a: Assembler, product: Product, tile: int) -> None:
    weights, places = product.weights, (tile + 2) ** 2
    isa = a.isa if weights.value.info.is_float else a.isa.widening
    size = weights.factor_bytes(isa)
    packed = pack_matrix(a, _transformed(weights, tile), 0, isa=isa)

    rows = product.images * divide_up(product.windows[0].outputs, tile)
    tiles = rows * divide_up(product.windows[1].outputs, tile)
    pitch, width = round_up(product.depth * size, 4 * isa.lanes), 4 * isa.lanes * isa.tile_vectors
    # Small matrices stay cached, so a small block can too. Large ones are fetched once for each block.
    block = min(tiles, 12 if packed.rows.buffer.size < 256 << 10 else 54)
    scratch = carved(
        *(
            places * (block + 16) * 8,
            (block + 16) * 8,
            places * (block * pitch + 64),
            places * (block + 1) * width,
        ),
        *(block * tile * tile * 8, 4 * weights.channels, pitch),
    )
    fields = {"convolution": product.fields(packed), "tile": tile, "block_tiles": block}
    cycles = cycles_of(a, weights, tiles * places * (product.depth + 16) * (weights.channels + 16))
    step = product.step("winograd", fields, packed, cycles, scratch)
    step.struct, step.rows, step.window, step.isa = "ann_winograd", rows, None, isa
    step.prefers_columns = tiles <= block and weights.channels >= 128
    step.label = f"winograd_{tile}x{tile}_{weights.suffix}"
    a.add(step)


def _transformed(weights: Weights, tile: int) -> Weights:
    """A matrix for each place in a patch. Every output takes place (1, 1) once, so that has the bias."""
    info, side, channels = weights.value.info, tile + 2, weights.channels
    points, gain, dtype = (_REAL, 1, np.float32) if info.is_float else (_WHOLE, _GAINS[tile] ** 2, np.int16)
    both_axes = np.kron(points[tile], points[tile]).astype(np.float32)

    def transform(stored: Array) -> Array:
        taps = (
            info.with_shape(stored.shape).centered(stored, np.float32).reshape(channels, 9, -1).swapaxes(0, 1)
        )
        return np.asarray(np.tensordot(both_axes, taps, 1), dtype)

    def spread(bias: Array) -> Array:
        biases = np.zeros((side * side, channels), bias.dtype)
        biases[side + 1] = gain * bias.reshape(-1)
        return biases

    shape = side * side, channels, weights.depth // 9
    bias = weights.bias
    return weights._replace(
        value=weights.value.derived(
            TensorInfo(shape, dtype), ("winograd", tile, info.quantization), transform
        ),
        bias=bias and bias.derived(bias.info.with_shape(shape[:2]), ("winograd", tile), spread),
        matrices=side * side,
    )
