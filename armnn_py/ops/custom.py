"""An operator that a user implements as a Python function."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from armnn_py.graph import UNKNOWN_SHAPE, Op, Shape, TensorInfo


class PythonOperator(Op):
    """Calls `function(options, *inputs)` on real values, for one array or one per output."""

    function: Callable[..., Any]
    options: Mapping[str, Any]
    infos: tuple[TensorInfo, ...]
    """The outputs for inputs of `input_shapes`. For other inputs, the function decides their shapes."""
    input_shapes: tuple[Shape, ...]

    arity = (0, None)
    is_pure = False

    @property
    def output_count(self) -> int:
        return len(self.infos)

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        if tuple(info.shape for info in inputs) == self.input_shapes:
            return self.infos
        return [info.with_shape(UNKNOWN_SHAPE) for info in self.infos]
