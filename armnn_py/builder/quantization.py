"""Post-training quantization of float networks."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import numpy as np

from armnn_py import ops
from armnn_py.builder.calibration import Sample, Statistics, calibrate
from armnn_py.builder.retyping import Types, named_layers, retype, simplified
from armnn_py.errors import InputError
from armnn_py.graph import Array, Layer, Network, OutputSlot, Quantization, Tensor, TensorInfo

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

MULTIPLYING = (ops.Convolution, ops.TransposeConvolution2d, ops.FullyConnected)
"""Operators that gain enough from a narrow type to convert their input to it."""
COMPUTING = (
    ops.Activation,
    ops.Concat,
    ops.ElementwiseBinary,
    ops.Pooling2d,
    ops.Prelu,
    ops.Reduce,
    ops.Softmax,
)
"""Operators that go on in a narrow type where an input already has it."""
MOVING = (ops.Pad, ops.Reshaping, ops.Resize, ops.Viewing)
"""Those of the same kind whose outputs are stored like their input."""

_OPERATIONS = ("Add", "Sub", "Mul", "Maximum", "Minimum", "Mean")
_KNOWN_RANGES = {"Softmax": (0, 255 / 256), "Sigmoid": (0, 255 / 256), "TanH": (-1, 127 / 128)}
_GREATEST_BIAS = 2**30
"""Leaves half of an int32 sum for the products."""
_LEAST_SCALE = 1e-12
"""The product of two scales must still be a normal float32."""


def quantize(
    network: Network,
    samples: Iterable[Sample],
    dtype: DTypeLike = "uint8",
    *,
    float_layers: Collection[str] = (),
) -> Network:
    """A copy that computes in 8 bits between the same inputs and outputs, for the present shapes.

    `samples` are typical inputs, on which the range of each tensor is measured. uint8 (QASYMM8) gives
    each layer's weights one scale, and int8 gives them one for each channel. The layers named in
    `float_layers` stay as they are, as do those that 8 bits do not suit.
    """
    if dtype not in ("uint8", "int8", np.uint8, np.int8):
        raise InputError(f"dtype is {dtype!r}; expected 'uint8' or 'int8'")
    result = simplified(network)
    kept = named_layers(result, float_layers)
    statistics = calibrate(result, samples)
    retype(result, _Quantizer(result, statistics, np.dtype(dtype), kept).choose)
    return result


def covering(low: float, high: float, dtype: DTypeLike, least_scale: float = _LEAST_SCALE) -> Quantization:
    """The finest 8-bit quantization that holds `low`..`high`, and zero exactly."""
    low, high = min(float(low), 0), max(float(high), 0)
    scale = max((high - low) / 255 or 1, least_scale)
    return Quantization(scale, TensorInfo((), dtype).stored_range[0] + round(-low / scale))


class _Quantizer:
    def __init__(
        self, network: Network, statistics: dict[OutputSlot, Statistics], dtype: np.dtype, kept: set[Layer]
    ) -> None:
        self.dtype, self.kept = dtype, kept
        self.means = {
            reader.layer: found.mean for slot, found in statistics.items() for reader in slot.connections
        }
        self.ranges = {slot: (found.low.min(), found.high.max()) for slot, found in statistics.items()}
        for layer in network.layers:
            if (
                layer.output_slots
                and (values := layer.output.value) is not None
                and layer.output.info.is_float
            ):
                self.ranges[layer.output] = values.min(initial=0), values.max(initial=0)
            if known := _KNOWN_RANGES.get(getattr(layer.op, "function", layer.type)):
                self.ranges[layer.output] = known
        self.ranges = {slot: span for slot, span in self.ranges.items() if np.isfinite(span).all()}
        # The parts of a concatenation are stored like the whole, so that joining them is a copy.
        for layer in reversed(network.layers):
            if isinstance(layer.op, (ops.Concat, *MOVING)) and layer.output in self.ranges:
                for slot in filter(self.ranges.__contains__, layer.sources):
                    ends = (*self.ranges[slot], *self.ranges[layer.output])
                    self.ranges[slot] = min(ends), max(ends)

    def choose(self, layer: Layer, types: Types) -> Types | None:
        op, sources = layer.op, layer.sources
        operands = sources[:1] if isinstance(op, MULTIPLYING) else sources
        if layer in self.kept or not all(info.is_float for info in types.outputs):
            return None
        if not all(slot in self.ranges for slot in (*operands, *layer.output_slots)):
            return None
        if isinstance(op, MULTIPLYING):
            return self._multiplying(layer) if all(slot.value is not None for slot in sources[1:]) else None
        if not any(slot.info.is_quantized for slot in sources) or not self._suits(layer):
            return None
        if isinstance(op, MOVING) or (isinstance(op, ops.Pooling2d) and op.algorithm == "Max"):
            return Types(
                [sources[0].info], [sources[0].info.with_shape(info.shape) for info in types.outputs]
            )
        output = self._measured(layer.output)
        if isinstance(op, ops.Concat):
            return Types([self._stored(slot, output) for slot in sources], [output])
        return Types([self._stored(slot) for slot in sources], [output])

    def _suits(self, layer: Layer) -> bool:
        op = layer.op
        if not isinstance(op, (*COMPUTING, *MOVING)) or getattr(op, "operation", "Add") not in _OPERATIONS:
            return False
        if isinstance(op, ops.Concat) and any(
            slot.info.is_float and slot.value is None for slot in layer.sources
        ):
            return False
        if isinstance(op, ops.ElementwiseBinary) and op.operation in ("Add", "Sub"):
            # A huge addend, such as an attention mask, would round the other one away.
            low, high = self.ranges[layer.output]
            widths = [np.ptp(self.ranges[slot]) for slot in layer.sources if slot.value is None]
            return bool(high - low <= 64 * min(widths))
        return True

    def _measured(self, slot: OutputSlot) -> TensorInfo:
        return TensorInfo(slot.info.shape, self.dtype, covering(*self.ranges[slot], self.dtype))

    def _stored(self, slot: OutputSlot, like: TensorInfo | None = None) -> TensorInfo:
        if slot.info.is_quantized:
            return slot.info
        return like.with_shape(slot.info.shape) if like else self._measured(slot)

    def _multiplying(self, layer: Layer) -> Types:
        assert isinstance(layer.op, ops.Weighted)
        data, axis = self._stored(layer.sources[0]), layer.op.channel_axis
        weights, *bias = (real_values(slot) for slot in layer.sources[1:])
        least_scales = np.maximum(
            np.abs(bias[0]).ravel() / data.scale / _GREATEST_BIAS if bias else 0, _LEAST_SCALE
        )
        if self.dtype == np.uint8:
            quantization = covering(weights.min(), weights.max(), self.dtype, least_scales.max())
        else:
            peaks = np.abs(np.moveaxis(weights, axis, 0).reshape(weights.shape[axis], -1)).max(1)
            quantization = Quantization(np.maximum(peaks / 127, least_scales), axis=axis)
        inputs = [data, TensorInfo(weights.shape, self.dtype, quantization)]
        for values in bias:
            self._correct_bias(layer, weights, inputs[1])
            steps = Quantization(data.scale * quantization.scales, axis=int(np.argmax(values.shape or 0)))
            inputs.append(TensorInfo(values.shape, np.int32, steps))
        return Types(inputs, [self._measured(layer.output)])

    def _correct_bias(self, layer: Layer, weights: Array, stored: TensorInfo) -> None:
        """Takes out of the bias what rounding the weights adds to each channel's mean."""
        errors, means = stored.dequantize(stored.quantize(weights)) - weights, self.means.get(layer)
        if means is None or isinstance(layer.op, ops.TransposeConvolution2d):
            return
        if isinstance(layer.op, ops.DepthwiseConvolution2d):
            shifts = errors.sum((0, 1, 2)) * means.repeat(errors.shape[-1] // len(means))
        elif errors.shape[-1] == len(means):
            shifts = (errors @ means).reshape(len(errors), -1).sum(1)
        else:
            return
        old = layer.sources[2]
        corrected = (real_values(old) - shifts.reshape(old.info.shape)).astype(np.float32)
        layer.network.add_constant(corrected, name=old.layer.name).output.connect(layer.input_slots[2])


def real_values(constant: OutputSlot) -> Array:
    assert constant.value is not None
    return Tensor(constant.value, constant.info).real()
