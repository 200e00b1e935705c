"""Steps of the weighted kernels: convolution by matrix product, and depthwise."""

from __future__ import annotations

from typing import NamedTuple

from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import (
    Assembler,
    Parameters,
    Rows,
    Step,
    carved,
    round_up,
    window_fields,
)
from armnn_py.backends.cpu.workloads.packing import (
    Packed,
    Weights,
    has_small_weights,
    pack_depthwise,
    pack_matrix,
)
from armnn_py.ops.window import Window

_BLOCK_BYTES = 96 << 10
"""The inputs and outputs of the pixels that meet one panel of weights before the next."""
_MAX_BLOCK_PIXELS = 192
_TILE_PIXELS = 24
"""A multiple of every instruction set's tile heights."""
_LINE_POINTERS = 512
"""About as many as a depthwise kernel lists at a time."""
_MERGED_DEPTH = 32
"""With fewer channels than this, a whole row of taps is one run."""


class Product(NamedTuple):
    """Weighted sums over windows of an NHWC input, and where they go."""

    x: Rows
    """By image rows."""
    images: int
    windows: tuple[Window, ...]
    depth: int
    input_pixel_stride: int
    input_zero: int
    weights: Weights
    output: Rows
    output_pixel_stride: int
    result: Parameters
    image_zeros: Rows | None = None
    """Each image's zero point, where that is only known at run time."""
    has_wide_input: bool = False
    """Whether the input is int16."""

    @property
    def pixels(self) -> int:
        """In the output for one image."""
        return self.windows[0].outputs * self.windows[1].outputs

    @property
    def is_pointwise(self) -> bool:
        return all(w.kernel == w.stride == 1 and not w.before and not w.after for w in self.windows)

    def fields(self, packed: Packed) -> Parameters:
        """An `ann_convolution`."""
        return {
            "y": window_fields(self.windows[0]),
            "x": window_fields(self.windows[1]),
            "packing": packed.packing,
            "depth": self.depth,
            "input_pixel_stride": self.input_pixel_stride,
            "output_pixel_stride": self.output_pixel_stride,
            "is_padded": any(w.before > 0 or w.after > 0 for w in self.windows),
            "has_wide_input": self.has_wide_input,
            "padding_value": self.input_zero,
            "result": self.result,
        }

    def step(self, kernel: str, fields: Parameters, packed: Packed, cycles: float, scratch: int) -> Step:
        rows = self.images * self.windows[0].outputs
        pixel_bytes = self.weights.channels * (1 if self.result["type"] == lib.ANN_Q8 else 4)
        is_whole = self.images * self.pixels * pixel_bytes == self.output.buffer.size
        return Step(
            f"{kernel}_{self.weights.suffix}",
            "ann_convolution",
            fields,
            [self.output, self.x, packed.rows, *filter(None, [self.image_zeros])],
            rows,
            packed.panels,
            cycles,
            scratch,
            window=self.windows[0] if is_whole else None,
            reads_whole=[packed.rows.buffer],
            pixel_bytes=pixel_bytes * is_whole,
            prefers_columns=packed.rows.buffer.size
            > self.images * self.pixels * (self.depth + self.weights.channels),
        )


def cycles_of(a: Assembler, weights: Weights, multiply_adds: float) -> float:
    return multiply_adds / (2 * a.isa.lanes * weights.group(a.isa))


def with_fast_math(a: Assembler, product: Product) -> Product:
    """Halves may go in pairs, and a pair must not reach into the next pixel, which may not be finite."""
    is_allowed = a.fast_math and a.isa.multiplies_halves and product.weights.value.info.is_float
    is_halved = is_allowed and product.depth >= 8 and product.depth % 2 == 0
    return product._replace(weights=product.weights._replace(is_halved=True)) if is_halved else product


def convolve(a: Assembler, product: Product, label: str = "") -> None:
    product = with_fast_math(a, product)
    is_one_matrix = product.weights.matrices == 1 and not product.image_zeros
    is_vector = product.pixels * (product.images if is_one_matrix else 1) <= 2
    can_segment = "segment_matrix" in a.isa.kernels and not (is_vector or product.has_wide_input)
    if can_segment and has_small_weights(product.weights):
        product = product._replace(weights=product.weights._replace(is_segmented=True))
    weights, (down, across) = product.weights, product.windows
    size, chain_window = weights.factor_bytes(a.isa), down
    if product.is_pointwise and is_one_matrix:  # Blocks may then span images.
        down = down._replace(size=product.images * down.size)
        product = product._replace(images=1, windows=(down, across))
    is_staged = size == 2
    is_dense = is_staged or product.input_pixel_stride == product.depth * size
    taps_per_run = across.kernel if product.depth < _MERGED_DEPTH and across.dilation == 1 and is_dense else 1
    runs = down.kernel * across.kernel // taps_per_run
    packed = pack_matrix(a, weights, product.input_zero, runs=runs, is_vector=is_vector)

    pixel_bytes = (product.depth * down.kernel + weights.channels) * size
    block = min(
        max(_BLOCK_BYTES // pixel_bytes // _TILE_PIXELS, 4) * _TILE_PIXELS, _MAX_BLOCK_PIXELS, product.pixels
    )
    block_rows = max(1, block // across.outputs)
    run_bytes = taps_per_run * product.depth * size
    staged_rows = min((block_rows - 1) * down.stride + down.span, down.size)
    staged_bytes = staged_rows * (across.size * product.depth * size + run_bytes) + run_bytes
    scratch = carved(
        *(runs * (block + 16) * 8, (block + 16) * 8, (block + 16) * 4, run_bytes, run_bytes),
        staged_bytes if is_staged else block * runs * run_bytes * (taps_per_run > 1),
    )
    fields = product.fields(packed) | {
        "block_rows": block_rows,
        "block_pixels": block,
        "has_image_zeros": bool(product.image_zeros),
    }
    outputs = product.images * max(product.pixels, 4) * round_up(weights.channels, a.isa.lanes)
    step = product.step(
        "convolution", fields, packed, cycles_of(a, weights, outputs * (weights.depth + 4)), scratch
    )
    step.window, step.label = step.window and chain_window, label
    a.add(step)


def is_unrolled(windows: tuple[Window, ...]) -> bool:
    """Whether the depthwise kernel has a form for just this size and stride."""
    down, across = windows
    return down.kernel == across.kernel in (3, 5) and (
        across.stride == 1 or (across.stride, across.dilation) == (2, 1)
    )


def convolve_depthwise(a: Assembler, product: Product, is_generic: bool) -> None:
    weights, (down, across) = product.weights, product.windows
    has_bare_sums = product.result["type"] == lib.ANN_I32
    packed = pack_depthwise(a, weights, product.input_zero, down.kernel, has_bare_sums=has_bare_sums)
    lists = round_up(down.kernel, 4) * (across.kernel if is_generic else 1)
    block = round_up(min(across.outputs, max(_LINE_POINTERS // lists, 1)), 8)
    capacity = block if is_generic else 2 * block + 8
    scratch = carved(*[4 * weights.channels] * 2, 8 * (block + 8), 8 * lists * capacity)
    fields = product.fields(packed) | {"is_generic": is_generic, "block_pixels": block}
    cycles = product.images * product.pixels * weights.channels * (weights.depth + 4) / (2 * a.isa.lanes)
    step = product.step("depthwise", fields, packed, cycles, scratch)
    step.label = f"depthwise_{'any' if is_generic else f'{down.kernel}x{across.kernel}'}_{weights.suffix}"
    a.add(step)
