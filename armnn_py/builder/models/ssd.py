"""The Caffe MobileNet-SSD, which finds the 20 PASCAL VOC classes in a 300 x 300 picture."""

from __future__ import annotations

from armnn_py.builder.hints import DepthwiseConvolutionMethod
from armnn_py.builder.layers import (
    ActivationLayer,
    ConcatLayer,
    DetectionOutputLayer,
    FlattenLayer,
    OutputLayer,
    PermuteLayer,
    PriorBoxLayer,
    ReshapeLayer,
    SoftmaxLayer,
    picture_input,
)
from armnn_py.builder.stream import TO_NHWC, Branch, Stream, SubStream
from armnn_py.builder.weighted_layers import (
    BatchNormalizationLayer,
    ConvolutionLayer,
    DepthwiseConvolutionLayer,
)
from armnn_py.builder.weights import Weights
from armnn_py.ops.boxes import DetectionOutput, PriorBox
from armnn_py.vision import Normalization

FOLDER = "cnn_data/ssd_mobilenet_model"
"""Where the Compute Library keeps the weights, under its data path."""
NORMALIZATION = Normalization((127.5,), (0.007843,))
"""Of the input, whose channels are in BGR order."""
SOFTMAX = "mbox_conf/softmax"
LABELS = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *(
        "diningtable",
        "dog",
        "horse",
        "motorbike",
        "person",
        "pottedplant",
        "sheep",
        "sofa",
        "train",
        "tvmonitor",
    ),
)

_SEPARABLE = (
    (64, 1),
    (128, 2),
    (128, 1),
    (256, 2),
    (256, 1),
    (512, 2),
    *[(512, 1)] * 5,
    (1024, 2),
    (1024, 1),
)
"""The output channels and the stride of conv1 to conv13."""
_EXTRA = {14: 512, 15: 256, 16: 256, 17: 128}
_VARIANCES = (0.1, 0.1, 0.2, 0.2)
_PRIORS = {"conv11": PriorBox((60,), _VARIANCES, aspect_ratios=(2,))} | {
    source: PriorBox((least,), _VARIANCES, max_sizes=(min(least + 45, 300),), aspect_ratios=(2, 3))
    for source, least in {
        "conv13": 105,
        "conv14_2": 150,
        "conv15_2": 195,
        "conv16_2": 240,
        "conv17_2": 285,
    }.items()
}


def ssd_mobilenet(weights: Weights, layout: str = "NHWC", keep_top_k: int = 100) -> Stream:
    """Its input is "data", and its outputs are "detection_out" and "detection_out/count"."""
    stream = Stream("MobileNetSSD")
    stream << DepthwiseConvolutionMethod.Optimized3x3 << picture_input(300, layout).set_name("data")
    sources = _backbone(SubStream(stream), weights)

    locations, confidences, priors = [], [], []
    for name, info in _PRIORS.items():
        boxes = len(info.box_sizes())
        locations.append(_head(sources[name], weights, f"{name}_mbox_loc", boxes * 4))
        confidences.append(_head(sources[name], weights, f"{name}_mbox_conf", boxes * len(LABELS)))
        priors.append(SubStream(sources[name]) << PriorBoxLayer(stream, info).set_name(f"{name}/priorbox"))
    scores = (
        SubStream(stream)
        << ConcatLayer(*confidences).set_name("mbox_conf")
        << ReshapeLayer((-1, len(LABELS))).set_name("mbox_conf/reshape")
        << SoftmaxLayer().set_name(SOFTMAX)
        << ReshapeLayer((1, -1)).set_name("mbox_conf/flat")
    )
    all_priors = SubStream(stream) << ConcatLayer(*priors).set_name("mbox_priorbox")
    detection = DetectionOutput(
        len(LABELS),
        True,
        "CENTER_SIZE",
        keep_top_k,
        0.45,
        top_k=100,
        background_label_id=0,
        confidence_threshold=0.25,
    )
    return (
        stream
        << ConcatLayer(*locations).set_name("mbox_loc")
        << DetectionOutputLayer(scores, all_priors, detection).set_name("detection")
        << OutputLayer().set_name("detection_out")
    )


def _backbone(stream: Branch, weights: Weights) -> dict[str, Branch]:
    """The end of each block, by name."""

    def normalize(prefix: str, name: str, relu_name: str = "") -> None:
        vectors = (weights[f"{prefix}_{suffix}"] for suffix in ("bn_mean", "bn_var", "scale_w", "scale_b"))
        mean, variance, gamma, beta = vectors
        stream << BatchNormalizationLayer(mean, variance, gamma, beta).set_name(f"{name}/bn")
        stream << ActivationLayer("ReLu").set_name(f"{relu_name or name}/relu")

    stream << ConvolutionLayer(3, 32, weights["conv0_w"], stride=2, padding=1).set_name("conv0")
    normalize("conv0", "conv0")
    ends: dict[str, Branch] = {}
    for number, (channels, stride) in enumerate(_SEPARABLE, 1):
        name = f"conv{number}"
        depthwise = DepthwiseConvolutionLayer(3, weights[f"{name}_dw_w"], stride=stride, padding=1)
        stream << depthwise.set_name(f"{name}/dw")
        normalize(f"{name}_dw", f"{name}/dw", f"{name}dw")
        stream << ConvolutionLayer(1, channels, weights[f"{name}_w"]).set_name(f"{name}/pw")
        normalize(name, f"{name}/pw", f"{name}pw")
        ends[name] = SubStream(stream)
    for number, channels in _EXTRA.items():
        first, second = f"conv{number}_1", f"conv{number}_2"
        stream << ConvolutionLayer(1, channels // 2, weights[f"{first}_w"]).set_name(f"{first}/conv")
        normalize(first, first)
        halving = ConvolutionLayer(3, channels, weights[f"{second}_w"], stride=2, padding=1)
        stream << halving.set_name(f"{second}/conv")
        normalize(second, second)
        ends[second] = SubStream(stream)
    return ends


def _head(source: Branch, weights: Weights, name: str, channels: int) -> Branch:
    head = SubStream(source)
    head << ConvolutionLayer(1, channels, weights[f"{name}_w"], weights[f"{name}_b"]).set_name(f"{name}/conv")
    if head.tail.layout == "NCHW":
        head << PermuteLayer(TO_NHWC, "NHWC").set_name(f"{name}/perm")
    return head << FlattenLayer().set_name(f"{name}/flat")
