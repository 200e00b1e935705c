"""One definition per operator, by family: its attributes and its shape rule."""

from armnn_py.ops.deferred import Deferred, ShapeOf
from armnn_py.ops.detection import DetectionPostProcess
from armnn_py.ops.elementwise import (
    Activation,
    Cast,
    Clamping,
    Comparison,
    ConvertFp16ToFp32,
    ConvertFp32ToFp16,
    Dequantize,
    ElementwiseBinary,
    ElementwiseUnary,
    Prelu,
    Quantize,
    Select,
)
from armnn_py.ops.image import Pooling2d, Resize
from armnn_py.ops.movement import (
    BroadcastTo,
    Concat,
    Gather,
    GatherNd,
    Pad,
    Reshape,
    Reshaping,
    Stack,
    Transpose,
)
from armnn_py.ops.normalization import BatchNormalization
from armnn_py.ops.reduction import ArgMinMax, Reduce, Softmax
from armnn_py.ops.weighted import (
    BatchMatMul,
    Convolution,
    Convolution2d,
    DepthwiseConvolution2d,
    FullyConnected,
    TransposeConvolution2d,
    Weighted,
)

__all__ = [
    "Activation",
    "ArgMinMax",
    "BatchMatMul",
    "BatchNormalization",
    "BroadcastTo",
    "Cast",
    "Clamping",
    "Comparison",
    "Concat",
    "ConvertFp16ToFp32",
    "ConvertFp32ToFp16",
    "Convolution",
    "Convolution2d",
    "Deferred",
    "DepthwiseConvolution2d",
    "Dequantize",
    "DetectionPostProcess",
    "ElementwiseBinary",
    "ElementwiseUnary",
    "FullyConnected",
    "Gather",
    "GatherNd",
    "Pad",
    "Pooling2d",
    "Prelu",
    "Quantize",
    "Reduce",
    "Reshape",
    "Reshaping",
    "Resize",
    "Select",
    "ShapeOf",
    "Softmax",
    "Stack",
    "Transpose",
    "TransposeConvolution2d",
    "Weighted",
]
