"""Runs operators that users implement in Python."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.evaluation import defines
from armnn_py.errors import InputError
from armnn_py.graph import Array, Tensor, TensorInfo
from armnn_py.ops.custom import PythonOperator


@defines(PythonOperator)
def python_operator(op: PythonOperator, output: TensorInfo, *inputs: Tensor) -> list[Array]:
    # The function gets copies and gives copies, since other layers and later runs share these arrays.
    returned = op.function(op.options, *(tensor.real().copy() for tensor in inputs))
    results = [np.array(array) for array in (returned if isinstance(returned, list | tuple) else [returned])]
    infos = op.infer(*(tensor.info for tensor in inputs))
    if len(results) != len(infos):
        raise InputError(f"the function gave {len(results)} arrays; expected {len(infos)}")
    for array, info in zip(results, infos, strict=True):
        if array.dtype.kind not in "biufc" or (info.is_static and array.shape != info.shape):
            raise InputError(f"the function gave {array.dtype}{list(array.shape)}; expected {info}")
    return [info.quantize(array) for array, info in zip(results, infos, strict=True)]
