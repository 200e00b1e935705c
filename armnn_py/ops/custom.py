"""An operator that a user implements as a Python function."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from armnn_py.graph import UNKNOWN_SHAPE, Shape, TensorInfo
from armnn_py.graph.op import Opaque


class PythonOperator(Opaque):
    """Calls `function(options, *inputs)` on real values, for one array or one per output."""

    function: Callable[..., Any]
    options: Mapping[str, Any]
    input_shapes: tuple[Shape, ...]
    """The inputs that `infos` hold for. With others, the function decides the outputs' shapes."""

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        if tuple(info.shape for info in inputs) == self.input_shapes:
            return self.infos
        return [info.with_shape(UNKNOWN_SHAPE) for info in self.infos]
