"""PyArmNN's tensor infos, and the tensors that a workload reads and writes."""

# ruff: noqa: N802

from __future__ import annotations

import enum
import math
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from armnn_py import graph
from armnn_py.compat.errors import error_as, raised_as
from armnn_py.errors import UnsupportedError
from armnn_py.graph import Array


class DataType(enum.IntEnum):
    Float16 = 0
    Float32 = 1
    QAsymmU8 = 2
    Signed32 = 3
    Boolean = 4
    QSymmS16 = 5
    QSymmS8 = 7
    QAsymmS8 = 8
    Signed64 = 10


_DTYPES = {
    DataType.Float16: "float16",
    DataType.Float32: "float32",
    DataType.QAsymmU8: "uint8",
    DataType.Signed32: "int32",
    DataType.Boolean: "bool",
    DataType.QSymmS16: "int16",
    DataType.QSymmS8: "int8",
    DataType.QAsymmS8: "int8",
    DataType.Signed64: "int64",
}
_DATA_TYPES = {dtype: data_type for data_type, dtype in _DTYPES.items()}


class TensorShape(tuple[int, ...]):
    def GetNumDimensions(self) -> int:
        return len(self)

    def GetNumElements(self) -> int:
        return math.prod(self)

    def __str__(self) -> str:
        sizes = ", ".join(map(str, self))
        return f"TensorShape{{Shape({sizes}), NumDimensions: {len(self)}, NumElements: {math.prod(self)}}}"


class _Described:
    """What infos and tensors both tell."""

    _shape: TensorShape
    _data_type: DataType

    def GetShape(self) -> TensorShape:
        return self._shape

    def GetDataType(self) -> int:
        return self._data_type

    def GetNumDimensions(self) -> int:
        return len(self._shape)

    def GetNumElements(self) -> int:
        return math.prod(self._shape)

    def GetNumBytes(self) -> int:
        return self.GetNumElements() * np.dtype(_DTYPES[self._data_type]).itemsize


class TensorInfo(_Described):
    def __init__(
        self,
        shape: Iterable[int] = (),
        data_type: int = DataType.Float32,
        scale: float = 0.0,
        offset: int = 0,
    ) -> None:
        self._shape, self._data_type = TensorShape(shape), DataType(data_type)
        self._scale, self._offset = scale, offset

    @classmethod
    def of(cls, info: graph.TensorInfo) -> Self:
        """A shape that data decides is given as empty."""
        if info.dtype.name not in _DATA_TYPES:
            raise error_as(RuntimeError, f"PyArmNN has no type for {info}", UnsupportedError)
        shape = info.shape if info.is_static else (0,)
        return cls(shape, _DATA_TYPES[info.dtype.name], info.scale, info.zero_point)

    def GetQuantizationScale(self) -> float:
        return self._scale

    def GetQuantizationOffset(self) -> int:
        return self._offset

    def IsQuantized(self) -> bool:
        return self._data_type.name.startswith("Q")

    def IsTypeSpaceMatch(self, other: TensorInfo) -> bool:
        same_steps = (self._scale, self._offset) == (other._scale, other._offset)
        return self._data_type == other._data_type and (same_steps or not self.IsQuantized())

    def SetShape(self, shape: Iterable[int]) -> None:
        self._shape = TensorShape(shape)

    def SetDataType(self, data_type: int) -> None:
        self._data_type = DataType(data_type)

    def SetQuantizationScale(self, scale: float) -> None:
        self._scale = scale

    def SetQuantizationOffset(self, offset: int) -> None:
        self._offset = offset

    def __str__(self) -> str:
        return (
            f"TensorInfo{{DataType: {self._data_type}, IsQuantized: {self.IsQuantized():d}, "
            f"QuantizationScale: {self._scale:f}, QuantizationOffset: {self._offset}, "
            f"NumDimensions: {self.GetNumDimensions()}, NumElements: {self.GetNumElements()}}}"
        )


class _Stored(_Described):
    def __init__(self, info: TensorInfo, array: Array) -> None:
        self._info, self._data_type = info, info._data_type
        self._shape = TensorShape(array.shape)
        self.array = array

    def GetInfo(self) -> TensorInfo:
        return TensorInfo(self._shape, self._data_type, self._info._scale, self._info._offset)

    def get_memory_area(self) -> Array:
        return self.array.reshape(-1)

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}{{DataType: {self._data_type}, NumBytes: {self.GetNumBytes()}, "
            f"NumDimensions: {self.GetNumDimensions()}, NumElements: {self.GetNumElements()}}}"
        )


class ConstTensor(_Stored):
    """An input. `data` has the info's shape, give or take axes of size 1, or it is flat."""

    def __init__(self, info: TensorInfo, data: Array) -> None:
        dtype, shape = _DTYPES[info._data_type], tuple(info._shape)
        if not isinstance(data, np.ndarray):
            raise error_as(TypeError, f"the data is a {type(data).__name__}; expected a NumPy array")
        if data.dtype != dtype:
            raise error_as(TypeError, f"the data is {data.dtype}; expected {dtype}")
        if _squeezed(data.shape) not in (_squeezed(shape), [math.prod(shape)]):
            raise error_as(ValueError, f"the data has shape {list(data.shape)}; expected {list(shape)}")
        super().__init__(info, np.asarray(data).reshape(shape))
        self._data = data

    def get_memory_area(self) -> Array:
        return self._data


class Tensor(_Stored):
    """An output, which each run fills."""

    def __init__(self, info: TensorInfo) -> None:
        super().__init__(info, np.zeros(info._shape, _DTYPES[info._data_type]))
        self.is_filled = False

    def fill(self, result: Array) -> None:
        if result.dtype != self.array.dtype:
            raise error_as(RuntimeError, f"the output tensor is {self.array.dtype}; expected {result.dtype}")
        if result.shape == self.array.shape:
            self.array[...] = result
        else:
            self.array, self._shape = result, TensorShape(result.shape)
        self.is_filled = True


Binding = tuple[int, TensorInfo]


def make_input_tensors(
    inputs_binding_info: Sequence[Binding], input_data: Sequence[Array]
) -> list[tuple[int, ConstTensor]]:
    if len(inputs_binding_info) != len(input_data):
        raise error_as(
            ValueError, f"got {len(input_data)} arrays; expected {len(inputs_binding_info)}, one per binding"
        )
    pairs = zip(inputs_binding_info, input_data, strict=True)
    return [(binding, ConstTensor(info, data)) for (binding, info), data in pairs]


def make_output_tensors(outputs_binding_info: Sequence[Binding]) -> list[tuple[int, Tensor]]:
    return [(binding, Tensor(info)) for binding, info in outputs_binding_info]


def workload_tensors_to_ndarray(workload_tensors: Sequence[tuple[int, Tensor | ConstTensor]]) -> list[Array]:
    """A run's results as copies, which the next run leaves alone. Before any run, as views."""
    return [
        tensor.array.copy() if isinstance(tensor, Tensor) and tensor.is_filled else tensor.array
        for _, tensor in workload_tensors
    ]


def quantize(value: float, scale: float, offset: int, target_dtype: str) -> int:
    """Halves round away from zero, as in Arm NN."""
    info = _scalar_info(scale, offset, target_dtype)
    steps = np.float64(np.float32(value) / np.float32(scale))
    return int(info.round_steps(np.asarray(np.trunc(steps + np.copysign(0.5, steps)))))


def dequantize(value: int, scale: float, offset: int, from_dtype: str) -> float:
    info = _scalar_info(scale, offset, from_dtype)
    low, high = info.stored_range
    if not low <= value <= high:
        raise error_as(ValueError, f"the value is {value}; expected {low} to {high} for {from_dtype}")
    return float(info.dequantize(int(value)))


def _scalar_info(scale: float, offset: int, dtype: str) -> graph.TensorInfo:
    if dtype not in ("uint8", "int8", "int16", "int32"):
        raise error_as(ValueError, f"the type is {dtype!r}; expected 'uint8', 'int8', 'int16' or 'int32'")
    with raised_as(ValueError):
        return graph.TensorInfo((), dtype, graph.Quantization(scale, offset))


def _squeezed(shape: Sequence[int]) -> list[int]:
    return [size for size in shape if size != 1]
