"""Packs weights for the weighted kernels: at load if they are constant, otherwise as a step."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from armnn_py.backends.cpu.constants import Prepared
from armnn_py.backends.cpu.native import InstructionSet, aligned_bytes, call_kernel, ffi
from armnn_py.backends.cpu.steps import (
    Assembler,
    Buffer,
    Parameters,
    Rows,
    Step,
    Value,
    computed,
    divide_up,
    round_up,
)
from armnn_py.graph import Array

VECTOR_PANEL = 4
"""The width, in vectors, of the panels that multiply one row at a time."""
SMALL_NORM = 40
"""Segments beat widening on Zen 3 up to this mean of fourth powers' root, which weighs outliers."""
_MOST_SHARES = 5
"""The segments that one group can fill: two weights of 255 in a lane that takes 127."""


class Weights(NamedTuple):
    """Matrices of [channels, depth], or of [depth, channels] if `transposed`, and how their sums end."""

    value: Value
    channels: int
    bias: Value | None
    scales: Array
    """What takes each channel's integer sum to the output's steps."""
    transposed: bool = False
    matrices: int = 1
    is_halved: bool = False
    """Whether these floats, and the inputs, are rounded to 16 bits before they are multiplied."""
    is_segmented: bool = False
    """Whether these bytes are cut into segments whose sums fit 16 bits."""

    @property
    def depth(self) -> int:
        return self.value.info.size // self.matrices // self.channels

    @property
    def zero_point(self) -> int:
        quantization = self.value.info.quantization
        return int(quantization.zero_points[0]) if quantization else 0

    @property
    def suffix(self) -> str:
        """Which compilation of the weighted kernels they need."""
        if self.is_segmented:
            return "small"
        return "half" if self.is_halved else "f32" if self.value.info.is_float else "q8"

    def factor_bytes(self, isa: InstructionSet) -> int:
        if self.value.info.is_float:
            return 2 if self.is_halved else 4
        return 2 if isa.widens_bytes and not self.is_segmented else 1

    def group(self, isa: InstructionSet) -> int:
        """The products that a lane of a matrix product sums at once."""
        fills_lane = self.value.info.is_float or self.is_segmented
        return 4 // self.factor_bytes(isa) if fills_lane else isa.matmul_group


class Packed(NamedTuple):
    rows: Rows
    packing: Parameters
    """An `ann_packing`."""
    panels: int


def pack_matrix(
    a: Assembler,
    weights: Weights,
    input_zero: int,
    *,
    runs: int = 1,
    is_vector: bool = False,
    isa: InstructionSet | None = None,
) -> Packed:
    isa = isa or a.isa
    if weights.is_segmented:
        return _segmented(isa, pack_matrix(a, weights._replace(is_segmented=False), input_zero, runs=runs))
    size = 1 if is_vector and not weights.value.info.is_float else weights.factor_bytes(isa)
    vectors = VECTOR_PANEL if is_vector else isa.tile_vectors
    channel_bytes = runs * round_up(weights.depth // runs, weights.group(isa)) * size
    fields = _packing(a, weights, input_zero, runs, size) | {"panel_vectors": vectors, "is_vector": is_vector}
    return _pack(
        a,
        isa,
        "pack_matrix",
        weights,
        fields,
        matrix_bytes=round_up(weights.channels, isa.lanes) * (8 + channel_bytes),
        panels=divide_up(weights.channels, vectors * isa.lanes),
        scratch=vectors * isa.lanes * channel_bytes,
    )


def has_small_weights(weights: Weights) -> bool:
    """Whether segments would be long enough to pay, to judge by a sample. They are exact in any case."""
    if weights.value.info.is_float or weights.matrices > 1 or not _is_constant(weights):
        return False
    stored = weights.value.values().reshape(-1)
    sample = stored[:: stored.size // 500 | 1].astype(np.float32) - weights.zero_point
    squares = np.minimum(sample * sample, 128**2)
    return bool(squares @ squares < SMALL_NORM**4 * sample.size)


def _segmented(isa: InstructionSet, wide: Packed) -> Packed:
    """csrc/kernels/segments.h gives the layout, whose size is known only once it is made."""
    recipe = wide.rows.buffer.recipe
    assert recipe is not None
    vector = 4 * isa.lanes
    most_groups = _MOST_SHARES * wide.packing["runs"] * divide_up(wide.packing["run_depth"], 4)
    panel_bytes = (most_groups + 2) * (isa.tile_vectors + 1) * vector

    def make() -> Array:
        room = np.empty(vector + wide.panels * panel_bytes, np.uint8)
        parameters, operands = ffi.new("ann_packing *", wide.packing), [(room, 0), (recipe.make(), 0)]
        call_kernel(isa.kernels["segment_matrix"], parameters, operands, 1, wide.panels, panel_bytes)
        packed, _ = aligned_bytes(room.view(np.int64)[wide.panels], zeroed=False)
        packed[:] = room[: packed.size]
        return packed

    buffer = Buffer(wide.rows.buffer.size // 2, Prepared(make, ("segmented", recipe.key), recipe.origins))
    return wide._replace(rows=Rows(buffer))


def pack_depthwise(
    a: Assembler, weights: Weights, input_zero: int, kernel_rows: int, *, has_bare_sums: bool
) -> Packed:
    group, vectors = (1, 1) if weights.value.info.is_float else (a.isa.dot_group, a.isa.depthwise_vectors)
    unit, size = vectors * a.isa.lanes, weights.factor_bytes(a.isa)
    taps = round_up(kernel_rows, group) * weights.depth // kernel_rows
    units = divide_up(weights.channels, unit)
    fields = _packing(a, weights, input_zero, kernel_rows, size) | {"has_bare_sums": has_bare_sums}
    return _pack(a, a.isa, "pack_depthwise", weights, fields, units * unit * (8 + taps * size), units, 0)


def _packing(a: Assembler, weights: Weights, input_zero: int, runs: int, packed_size: int) -> Parameters:
    info, size = weights.value.info, weights.value.itemsize
    strides = (size, size * weights.channels) if weights.transposed else (size * weights.depth, size)
    zero, is_signed = weights.zero_point, info.dtype.kind == "i"
    if not _is_constant(weights) and size == 1:  # Then they are read from the arena.
        zero, is_signed = zero + a.isa.byte_shift(info.dtype), a.isa.byte_type.kind == "i"
    shift = zero if packed_size > 1 else 0 if is_signed else 128
    return {
        "channels": weights.channels,
        "runs": runs,
        "run_depth": weights.depth // runs,
        "channel_stride": strides[0],
        "depth_stride": strides[1],
        "is_signed": is_signed,
        "is_wide": size == 2,
        "shift": shift,
        "excess": zero - shift,
        "input_zero": input_zero,
    }


def _is_constant(weights: Weights) -> bool:
    return weights.value.is_constant and (weights.bias is None or weights.bias.is_constant)


def _pack(
    a: Assembler,
    isa: InstructionSet,
    name: str,
    weights: Weights,
    fields: Parameters,
    matrix_bytes: int,
    panels: int,
    scratch: int,
) -> Packed:
    kernel, count, channels = f"{name}_{weights.suffix}", weights.matrices, weights.channels
    sum_type = np.float32 if weights.value.info.is_float else np.int32
    bias = weights.bias or computed((channels,), sum_type, lambda: np.zeros(channels, sum_type))
    scales = computed((channels,), np.float32, lambda: np.full(channels, weights.scales))
    strides = weights.value.info.nbytes // count, 4 * channels * (bias.info.size > channels), 0
    buffer = Buffer(count * matrix_bytes)
    rows = Rows(buffer, 0, matrix_bytes if count > 1 else 0)

    def make() -> Array:
        packed, _ = aligned_bytes(buffer.size, zeroed=False)  # The kernel writes its own padding.
        arrays = weights.value.values(), bias.values().astype(sum_type), scales.values()
        operands = [(packed, matrix_bytes), *zip(map(np.ascontiguousarray, arrays), strides, strict=True)]
        call_kernel(isa.kernels[kernel], ffi.new("ann_packing *", fields), operands, count, panels, scratch)
        return packed

    if _is_constant(weights):
        recipes = [
            value.buffer.recipe for value in (weights.value, weights.bias) if value and value.buffer.recipe
        ]
        key = (
            kernel,
            isa.name,
            *fields.values(),
            weights.scales.tobytes(),
            *(recipe.key for recipe in recipes),
        )
        buffer.recipe = Prepared(make, key, sum((recipe.origins for recipe in recipes), ()))
    else:
        sources = [
            Rows(value.buffer, 0, stride)
            for value, stride in zip((weights.value, bias, scales), strides, strict=True)
        ]
        a.add(
            Step(
                kernel,
                "ann_packing",
                fields,
                [rows, *sources],
                count,
                panels,
                weights.value.info.size / 2,
                scratch,
            )
        )
        a.steps[-1].is_setup = True
    return Packed(rows, fields, panels)
