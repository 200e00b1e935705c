"""MobileNetV2, which sorts a 224 x 224 picture into the 1000 ImageNet classes. Names are timm's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from armnn_py.builder.layers import (
    ActivationLayer,
    ConcatLayer,
    EltwiseLayer,
    OutputLayer,
    PoolingLayer,
    SoftmaxLayer,
    picture_input,
)
from armnn_py.builder.stream import Branch, Stream, SubStream
from armnn_py.builder.weighted_layers import (
    BatchNormalizationLayer,
    ConvolutionLayer,
    DepthwiseConvolutionLayer,
    FullyConnectedLayer,
)
from armnn_py.builder.weights import Weights
from armnn_py.vision import Normalization

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

REPOSITORY = "timm/mobilenetv2_100.ra_in1k"
FOLDER = "cnn_data/mobilenet_v2_model"
NORMALIZATION = Normalization(
    tuple(255 * mean for mean in (0.485, 0.456, 0.406)),
    tuple(1 / (255 * deviation) for deviation in (0.229, 0.224, 0.225)),
)

_STAGES = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
"""The output channels, the number of blocks and the first block's stride."""
_EXPANSION = 6


def central_crop(picture: Picture) -> Picture:
    """What timm evaluates on: the middle 224 x 224 of the picture with its shorter side at 256."""
    from PIL import Image, ImageOps

    return ImageOps.crop(ImageOps.fit(picture, (256, 256), Image.Resampling.BICUBIC), 16)


def mobilenet_v2(weights: Weights, layout: str = "NHWC") -> Stream:
    """Its input is "input", and its output is "probabilities"."""
    stream = Stream("MobileNetV2") << picture_input(224, layout)
    stream << ConvolutionLayer(3, 32, weights["conv_stem.weight"], stride=2, padding=1).set_name("conv_stem")
    _normalize(stream, weights, "bn1")
    for stage, (channels, count, stride) in enumerate(_STAGES):
        for index in range(count):
            name, block = f"blocks.{stage}.{index}", SubStream(stream)
            _block(block, weights, name, channels, 1 if index else stride, expands=stage > 0)
            if index:
                stream << EltwiseLayer(stream, block, "Add").set_name(f"{name}.add")
            else:
                stream << ConcatLayer(block)
    _pointwise(stream, weights, "conv_head", 1280)
    _normalize(stream, weights, "bn2")
    classifier = FullyConnectedLayer(1000, weights["classifier.weight"], weights["classifier.bias"])
    return (
        stream
        << PoolingLayer("Average").set_name("global_pool")
        << classifier.set_name("classifier")
        << SoftmaxLayer().set_name("softmax")
        << OutputLayer().set_name("probabilities")
    )


def _block(stream: Branch, weights: Weights, name: str, channels: int, stride: int, *, expands: bool) -> None:
    norms = (f"{name}.bn{number}" for number in (1, 2, 3))
    if expands:
        _pointwise(stream, weights, f"{name}.conv_pw", _EXPANSION * stream.image().info.shape[3])
        _normalize(stream, weights, next(norms))
    depthwise = DepthwiseConvolutionLayer(3, weights[f"{name}.conv_dw.weight"], stride=stride, padding=1)
    stream << depthwise.set_name(f"{name}.conv_dw")
    _normalize(stream, weights, next(norms))
    _pointwise(stream, weights, f"{name}.conv_pwl" if expands else f"{name}.conv_pw", channels)
    _normalize(stream, weights, next(norms), clamps=False)


def _pointwise(stream: Branch, weights: Weights, name: str, channels: int) -> None:
    stream << ConvolutionLayer(1, channels, weights[f"{name}.weight"]).set_name(name)


def _normalize(stream: Branch, weights: Weights, name: str, *, clamps: bool = True) -> None:
    mean, variance, gamma, beta = (
        weights[f"{name}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
    )
    stream << BatchNormalizationLayer(mean, variance, gamma, beta).set_name(name)
    if clamps:
        stream << ActivationLayer("BoundedReLu", high=6).set_name(f"{name}.act")
