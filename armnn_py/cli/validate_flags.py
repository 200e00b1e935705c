"""The flags of `armnn-py validate`, and the layer and tensors that they describe."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

import armnn_py as ann
from armnn_py import builder, vision
from armnn_py.builder.quantization import covering
from armnn_py.builder.validation import LayerCase, Tolerance
from armnn_py.builder.weights import fitted
from armnn_py.cli import flags, graph_flags
from armnn_py.errors import located
from armnn_py.graph import Array, Shape, Tensor
from armnn_py.ops.window import Padding

_DTYPES = {"F32": np.float32, "F16": np.float16, "QASYMM8": np.uint8}
_SIDES = ("top", "bottom", "left", "right")
_MOST_ELEMENTS = 1 << 26
_SEEDS = {"input": 0, "weights": 1, "bias": 2}


def size_flag(name: str, default: int, meaning: str, least: int = 1) -> flags.Decorator:
    return click.option(
        name, type=click.IntRange(least), default=default, show_default=True, metavar="N", help=meaning
    )


def _number(*names: str, default: float | None = None, meaning: str) -> flags.Decorator:
    return click.option(*names, type=float, default=default, metavar="X", help=meaning)


def _offset(*names: str, default: int | None, meaning: str) -> flags.Decorator:
    return click.option(*names, type=click.IntRange(0, 255), default=default, metavar="N", help=meaning)


@dataclass(frozen=True)
class Trial:
    """The flags of all three layers."""

    data_type: str
    batch: int
    rel_tolerance: float
    abs_tolerance: float
    tolerance_num: float
    input_scale: float
    input_offset: int
    weights_scale: float
    weights_offset: int
    output_scale: float | None
    output_offset: int | None
    input_range_low: float | None
    input_range_high: float | None
    weights_range_low: float | None
    weights_range_high: float | None
    input_image: Path | None
    weights_npy: Path | None
    bias_image: Path | None
    reference_image: Path | None

    @property
    def is_quantized(self) -> bool:
        return self.data_type == "QASYMM8"

    def case(self, kind: str, sample_shape: Shape, weights_shape: Shape, **geometry: Any) -> LayerCase:
        """The layer, with each tensor read from its file or drawn at random."""
        dtype = np.dtype(_DTYPES[self.data_type])

        def tensor(role: str, file: Path | None, shape: Shape, scale: float, offset: int) -> Tensor:
            with located(role):
                info = ann.TensorInfo(
                    shape, dtype, ann.Quantization(scale, offset) if self.is_quantized else None
                )
                return Tensor(self._values(role, file, info), info)

        data = tensor(
            "input", self.input_image, (self.batch, *sample_shape), self.input_scale, self.input_offset
        )
        weights = tensor("weights", self.weights_npy, weights_shape, self.weights_scale, self.weights_offset)
        with located("bias"):
            bias_info = ann.TensorInfo(weights_shape[:1], np.int32 if self.is_quantized else dtype)
            bias = self._values("bias", self.bias_image, bias_info)
        case = LayerCase(kind, data, weights, bias, **geometry)
        _check_size(case.network().outputs[0].input_infos[0])
        return dataclasses.replace(case, output_quantization=self._output_quantization(case))

    def tolerance(self, case: LayerCase, target: str) -> Tolerance:
        usual = (
            Tolerance(0, 1e-4) if self.reference_image and self.data_type == "F32" else case.tolerance(target)
        )
        given = (self.rel_tolerance, self.abs_tolerance, self.tolerance_num)
        return Tolerance(*(value if value >= 0 else other for value, other in zip(given, usual, strict=True)))

    def _values(self, role: str, file: Path | None, info: ann.TensorInfo) -> Array:
        _check_size(info)
        if file:
            return read_stored(file, info)
        low, high = self.input_range_low, self.input_range_high
        if role == "weights":
            low, high = self.weights_range_low, self.weights_range_high
        if low is None:
            low = -1 if info.is_float and high is None else 0
        if high is None:
            high = 1 if info.is_float else 255
        most = float(np.finfo(info.dtype).max) if info.is_float else 255
        least = -most if info.is_float else 0
        if not least <= low <= high <= most:
            raise ann.InputError(
                f"range is {low:g} to {high:g}; expected low to high, within {least:g} to {most:g}"
            )
        twister = np.random.RandomState(_SEEDS[role])
        if info.is_float:
            return twister.uniform(low, high, info.shape).astype(info.dtype)
        return twister.randint(int(low), int(high) + 1, info.shape).astype(info.dtype)

    def _output_quantization(self, case: LayerCase) -> ann.Quantization | None:
        """Unless told otherwise, it fits the results: with a scale of 1 nearly all would be 0 or 255."""
        if not self.is_quantized:
            return None
        if self.reference_image or (self.output_scale, self.output_offset) != (None, None):
            with located("output"):
                return ann.Quantization(
                    1 if self.output_scale is None else self.output_scale, self.output_offset or 0
                )
        real = case.sums() * self.input_scale * self.weights_scale
        return covering(real.min(), real.max(), np.uint8)


def _check_size(info: ann.TensorInfo) -> None:
    if info.size > _MOST_ELEMENTS:
        raise ann.LimitError(f"{info} has {info.size:,} elements; the limit is {_MOST_ELEMENTS:,}")


def read_stored(file: Path, info: ann.TensorInfo) -> Array:
    """A file's values in the layer's type. Floats are rounded to it; integers must fit it."""
    array = vision.read_array(file)
    with located(file), np.errstate(all="ignore"):
        stored = fitted(array, info.shape).astype(info.dtype)
        if not info.is_float and not np.array_equal(stored.ravel(), array.ravel()):
            raise ann.InputError(
                f"holds {array.dtype} values that are not {info.dtype}; expected stored values"
            )
    return stored


trial_flags = flags.bundle(
    "trial",
    Trial,
    graph_flags.data_type(list(_DTYPES)),
    size_flag("--batch", 1, "Samples in the input."),
    _number("--rel-tolerance", default=-1, meaning="The relative error that passes."),
    _number("--abs-tolerance", default=-1, meaning="The absolute error that passes."),
    _number("--tolerance-num", default=-1, meaning="The share of elements that may fail."),
    _number("--input-scale", "--scale", default=1, meaning="QASYMM8: the input's scale."),
    _offset("--input-offset", "--offset", default=0, meaning="QASYMM8: the input's zero point."),
    _number("--weights-scale", default=1, meaning="QASYMM8: the weights' scale."),
    _offset("--weights-offset", default=0, meaning="QASYMM8: the weights' zero point."),
    _number("--output-scale", meaning="QASYMM8: the output's scale; by default it fits the results."),
    _offset("--output-offset", default=None, meaning="QASYMM8: the output's zero point."),
    _number("--input-range-low", meaning="The least random input and bias: -1, or 0 for QASYMM8."),
    _number("--input-range-high", meaning="The greatest: 1, or 255 for QASYMM8."),
    _number("--weights-range-low", meaning="The least random weight."),
    _number("--weights-range-high", meaning="The greatest."),
    click.option("--input-image", type=flags.PATH, help="The input, as an NCHW .npy file."),
    click.option("--weights-npy", type=flags.PATH, help="The weights, likewise."),
    click.option("--bias-image", type=flags.PATH, help="The bias, likewise."),
    click.option("--reference-image", type=flags.PATH, help="The expected output, likewise."),
)


@dataclass(frozen=True)
class Geometry:
    """The flags of both convolutions."""

    width: int
    height: int
    channels: int
    weights_width: int
    weights_height: int
    stride_x: int
    stride_y: int
    padding_mode: str | None
    padding_top: int
    padding_bottom: int
    padding_left: int
    padding_right: int
    layout: str

    @property
    def kernel(self) -> Shape:
        return self.weights_height, self.weights_width

    @property
    def padding(self) -> Padding:
        sides = (self.padding_top, self.padding_bottom), (self.padding_left, self.padding_right)
        is_given = any(map(any, sides))
        if self.padding_mode == "Manual" or (is_given and self.padding_mode is None):
            return sides
        if is_given:
            raise click.UsageError(
                f"--padding-top and the like need --padding-mode Manual; it is {self.padding_mode}"
            )
        return "same" if self.padding_mode == "Same" else "valid"

    def case(self, trial: Trial, kind: str, weights_shape: Shape, method: str) -> LayerCase:
        return trial.case(
            kind,
            (self.channels, self.height, self.width),
            weights_shape,
            layout=self.layout,
            strides=(self.stride_y, self.stride_x),
            padding=self.padding,
            method=method,
        )


geometry_flags = flags.bundle(
    "geometry",
    Geometry,
    size_flag("--width", 9, "The input's width."),
    size_flag("--height", 9, "The input's height."),
    size_flag("--channels", 1, "The input's channels."),
    size_flag("--weights-width", 3, "The kernel's width."),
    size_flag("--weights-height", 3, "The kernel's height."),
    size_flag("--stride-x", 1, "The step along a row."),
    size_flag("--stride-y", 1, "The step between rows."),
    click.option(
        "--padding-mode",
        type=click.Choice(["Valid", "Same", "Manual"]),
        help="By default Valid, or Manual if a side is given.",
    ),
    *(size_flag(f"--padding-{side}", 0, f"Manual: zeros added at the {side}.", least=0) for side in _SIDES),
    graph_flags.layout,
)


def method_flag(
    methods: type[builder.ConvolutionMethod | builder.DepthwiseConvolutionMethod],
) -> flags.Decorator:
    choice = click.Choice(list(methods.__members__))
    return click.option(
        "--convolution-method", "method", type=choice, default="Default", help="The kernel to run."
    )
