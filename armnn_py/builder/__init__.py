"""Networks written in Python as streams of layers, and their float16 and quantized forms."""

from armnn_py.builder.hints import ConvolutionMethod, DepthwiseConvolutionMethod, FastMathHint, Target
from armnn_py.builder.layers import (
    ActivationLayer,
    BoundingBoxTransformLayer,
    ConcatLayer,
    DetectionOutputLayer,
    EltwiseLayer,
    FlattenLayer,
    ImageLayer,
    InputLayer,
    OutputLayer,
    PermuteLayer,
    PoolingLayer,
    PriorBoxLayer,
    ReshapeLayer,
    SoftmaxLayer,
    TensorLayer,
)
from armnn_py.builder.precision import converted, to_float16
from armnn_py.builder.quantization import quantize
from armnn_py.builder.stream import Stream, SubStream
from armnn_py.builder.weighted_layers import (
    BatchNormalizationLayer,
    ConvolutionLayer,
    DepthwiseConvolutionLayer,
    FullyConnectedLayer,
)
from armnn_py.builder.weights import Arrays, NpyFolder, RandomWeights, Safetensors, Weights

__all__ = [
    "ActivationLayer",
    "Arrays",
    "BatchNormalizationLayer",
    "BoundingBoxTransformLayer",
    "ConcatLayer",
    "ConvolutionLayer",
    "ConvolutionMethod",
    "DepthwiseConvolutionLayer",
    "DepthwiseConvolutionMethod",
    "DetectionOutputLayer",
    "EltwiseLayer",
    "FastMathHint",
    "FlattenLayer",
    "FullyConnectedLayer",
    "ImageLayer",
    "InputLayer",
    "NpyFolder",
    "OutputLayer",
    "PermuteLayer",
    "PoolingLayer",
    "PriorBoxLayer",
    "RandomWeights",
    "ReshapeLayer",
    "Safetensors",
    "SoftmaxLayer",
    "Stream",
    "SubStream",
    "Target",
    "TensorLayer",
    "Weights",
    "converted",
    "quantize",
    "to_float16",
]
