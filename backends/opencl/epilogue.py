"""Builds the statements that take a kernel's result to memory. kernels/epilogue.cl has what they call."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np

from armnn_py.backends.opencl.expressions import broadcast_strides, c_type, literal, offset
from armnn_py.backends.opencl.launch import Argument, Macros
from armnn_py.backends.reference.evaluation import stored_bounds
from armnn_py.graph import OutputSlot, Shape, TensorInfo


def real_value(stored: str, info: TensorInfo) -> str:
    """`TensorInfo.dequantize`."""
    return f"dequantize({stored}, {info.zero_point}, {literal(info.scale)})" if info.is_quantized else stored


class Epilogue:
    """Steps on the value `v` of output element `i`. Each repeats one of CpuRef's, rounding for rounding."""

    def __init__(self) -> None:
        self.operands: list[tuple[Argument, str]] = []
        """The buffers that the steps read, with their element types."""
        self._steps: list[str] = []
        self._early_steps: list[str] = []
        self._stored_type = ""

    def then(self, expression: str) -> Self:
        self._steps.append(f"v = {expression};")
        return self

    @contextmanager
    def only_if(self, condition: str) -> Iterator[None]:
        self._steps.append(f"if ({condition}) {{")
        yield
        self._steps.append("}")

    def scale(self, factor: float | np.number) -> Self:
        return self.then(f"v * {literal(factor)}")

    def round(self, info: TensorInfo) -> Self:
        """Stores a float, or a count of quantization steps: `TensorInfo.round_steps`."""
        self._stored_type = c_type(info)
        if info.dtype.kind in "iu":
            low, high = info.stored_range
            return self.then(f"round_steps(v, {info.zero_point}, {low}, {high})")
        return self.then("round_half(v)") if info.dtype == np.float16 else self

    def quantize(self, info: TensorInfo) -> Self:
        """Stores a real value: `TensorInfo.quantize`."""
        if info.is_quantized:
            with np.errstate(all="ignore"):
                self.scale(np.float32(1) / np.float32(info.scale))
        return self.round(info)

    def recode(self, source: TensorInfo, info: TensorInfo) -> Self:
        """Stores a value that was stored in another way: `Tensor.encoded_as`."""
        if source.same_encoding(info):
            self._stored_type = c_type(info)
            return self
        return self.then(real_value("v", source)).quantize(info)

    def clamp(self, info: TensorInfo, bounds: tuple[float, float]) -> Self:
        if bounds == (-np.inf, np.inf):
            return self
        low, high = stored_bounds(info, bounds)
        return self.then(f"bound(v, {literal(low)}, {literal(high)})")

    def continued_by(self, other: Epilogue) -> Epilogue:
        """For two kernels in one: these steps end the first, and `other`, with no operands, the second."""
        other.operands, other._early_steps = self.operands, self._steps
        return other

    def load(self, buffer: Argument, element_type: str, index: str) -> str:
        """An expression for one element of a buffer, which becomes an operand of the kernel."""
        self.operands.append((buffer, element_type))
        return f"LOAD({element_type}, operand{len(self.operands)}, {index})"

    def load_broadcast(self, slot: OutputSlot, shape: Shape) -> str:
        """An expression for element `i` of `slot`, broadcast to `shape`."""
        return self.load(slot, c_type(slot.info), offset(shape, broadcast_strides(slot.info.shape, shape)))

    def macros(self) -> Macros:
        operands = [(f"operand{number}", kind) for number, (_, kind) in enumerate(self.operands, 1)]
        return {
            "Y_TYPE": self._stored_type,
            "EARLY_EPILOGUE": " ".join(self._early_steps),
            "EPILOGUE": " ".join(self._steps),
            "EPILOGUE_PARAMETERS": "".join(
                f", global const {kind} *restrict {name}" for name, kind in operands
            ),
            "EPILOGUE_ARGUMENTS": "".join(f", {name}" for name, _ in operands),
        }
