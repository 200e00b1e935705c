"""Element-wise layers on small integers as lookup tables, filled in by their reference functions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from armnn_py.backends.reference import evaluate
from armnn_py.graph import Array, Op, Tensor, TensorInfo


def lookup_table(op: Op, inputs: Sequence[TensorInfo | Tensor], output: TensorInfo) -> Array:
    """The stored result for each stored value, in the order of that value's bits read as unsigned.

    Inputs given as infos are all the one 8- or 16-bit tensor that varies; the others hold one value.
    """
    dtype = next(x.dtype for x in inputs if isinstance(x, TensorInfo))
    values = np.arange(1 << 8 * dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    tensors = [
        Tensor(values, x.with_shape(values.shape))
        if isinstance(x, TensorInfo)
        else Tensor(x.data.reshape(()), x.info.with_shape(()))
        for x in inputs
    ]
    return evaluate(op, tensors, [output.with_shape(values.shape)])[0]
