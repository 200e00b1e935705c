"""PyArmNN's calls to parse, optimize, load, run and profile: `import armnn_py.compat.pyarmnn as ann`."""

# ruff: noqa: N802

from armnn_py.compat.pyarmnn.network import (
    BackendId,
    IDeviceSpec,
    INetwork,
    IOptimizedNetwork,
    ITfLiteParser,
    Optimize,
    OptimizerOptions,
    TfLiteParserOptions,
)
from armnn_py.compat.pyarmnn.profiling import IProfiler, ProfilerData, get_profiling_data
from armnn_py.compat.pyarmnn.runtime import CreationOptions, INetworkProperties, IRuntime
from armnn_py.compat.pyarmnn.tensors import (
    ConstTensor,
    DataType,
    Tensor,
    TensorInfo,
    TensorShape,
    dequantize,
    make_input_tensors,
    make_output_tensors,
    quantize,
    workload_tensors_to_ndarray,
)

ARMNN_VERSION = __version__ = "22.0.0"
"""The interface that is followed, which Arm NN 20.08 numbers like this."""

DataType_Boolean = DataType.Boolean
DataType_Float16 = DataType.Float16
DataType_Float32 = DataType.Float32
DataType_QAsymmS8 = DataType.QAsymmS8
DataType_QAsymmU8 = DataType.QAsymmU8
DataType_QSymmS8 = DataType.QSymmS8
DataType_QSymmS16 = DataType.QSymmS16
DataType_Signed32 = DataType.Signed32
DataType_Signed64 = DataType.Signed64


def GetVersion() -> str:
    return ARMNN_VERSION


def GetMajorVersion() -> str:
    return ARMNN_VERSION.split(".")[0]


def GetMinorVersion() -> str:
    return ARMNN_VERSION.split(".")[1]


__all__ = [
    "ARMNN_VERSION",
    "BackendId",
    "ConstTensor",
    "CreationOptions",
    "DataType_Boolean",
    "DataType_Float16",
    "DataType_Float32",
    "DataType_QAsymmS8",
    "DataType_QAsymmU8",
    "DataType_QSymmS8",
    "DataType_QSymmS16",
    "DataType_Signed32",
    "DataType_Signed64",
    "GetMajorVersion",
    "GetMinorVersion",
    "GetVersion",
    "IDeviceSpec",
    "INetwork",
    "INetworkProperties",
    "IOptimizedNetwork",
    "IProfiler",
    "IRuntime",
    "ITfLiteParser",
    "Optimize",
    "OptimizerOptions",
    "ProfilerData",
    "Tensor",
    "TensorInfo",
    "TensorShape",
    "TfLiteParserOptions",
    "dequantize",
    "get_profiling_data",
    "make_input_tensors",
    "make_output_tensors",
    "quantize",
    "workload_tensors_to_ndarray",
]
