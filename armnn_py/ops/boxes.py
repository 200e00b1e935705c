"""The layers of Caffe-style detectors."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import UnsupportedError, require
from armnn_py.graph import Op, Quantization, TensorInfo
from armnn_py.ops.checks import check_choice, check_rank

CODE_TYPES = ("CORNER", "CORNER_SIZE", "CENTER_SIZE")
BOX_QUANTIZATION = Quantization(0.125, 0)
"""That of QASYMM16 boxes: eighths of a pixel."""


class PriorBox(Op):
    """The default boxes of each cell of a feature map. Only the inputs' shapes are read.

    Inputs: the feature map and the image, both NHWC.
    Output: float32 [2, 4 * priors]: (xmin, ymin, xmax, ymax) as shares of the image, then the variances.
    """

    min_sizes: tuple[float, ...]
    variances: tuple[float, ...]
    offset: float = 0.5
    flip: bool = True
    clip: bool = False
    max_sizes: tuple[float, ...] = ()
    aspect_ratios: tuple[float, ...] = ()
    img_size: tuple[int, int] = (0, 0)
    """Width and height; 0 stands for the image input's."""
    steps: tuple[float, float] = (0.0, 0.0)
    """The distance between cells along x and y; 0 spreads them over the image."""

    arity = (2, 2)

    def box_sizes(self) -> list[tuple[float, float]]:
        """The width and height of each box of one cell, in pixels."""
        ratios = [1.0]
        for ratio in self.aspect_ratios:
            if all(abs(ratio - other) >= 1e-6 for other in ratios):
                ratios += [ratio, 1 / ratio] if self.flip else [ratio]
        sizes = []
        for index, least in enumerate(self.min_sizes):
            sides = [least, *(math.sqrt(least * most) for most in self.max_sizes[index : index + 1])]
            sizes += [(side, side) for side in sides]
            sizes += [(least * math.sqrt(ratio), least / math.sqrt(ratio)) for ratio in ratios[1:]]
        return sizes

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        features, image = inputs
        for role, info in (("feature map", features), ("image", image)):
            check_rank(info, 4, role)
            require(min(info.shape[1:3]), f"{role} {info} has no pixels")
        require(self.min_sizes, "min_sizes is empty; expected at least one size")
        require(len(self.variances) in (1, 4), f"variances is {self.variances}; expected 1 or 4 numbers")
        for name in ("min_sizes", "max_sizes", "aspect_ratios", "variances"):
            values = getattr(self, name)
            require(_all_positive(*values), f"{name} is {values}; expected positive numbers")
        for name in ("img_size", "steps"):
            pair = getattr(self, name)
            require(
                len(pair) == 2 and _all_positive(*filter(None, pair)),
                f"{name} is {pair}; expected two numbers, at least 0",
            )
        require(
            len(self.max_sizes) in (0, len(self.min_sizes))
            and all(most >= least for most, least in zip(self.max_sizes, self.min_sizes, strict=False)),
            f"max_sizes is {self.max_sizes}; expected none, or one at or above each of {self.min_sizes}",
        )
        return TensorInfo((2, 4 * features.shape[1] * features.shape[2] * len(self.box_sizes())))


class DetectionOutput(Op):
    """Caffe SSD's box decoding and non-maximum suppression for each class.

    Inputs, all float32: locations [batch, priors * 4], with a box for each class unless
    `share_location`; confidences [batch, priors * classes]; and priors, as `PriorBox` gives them.
    Outputs: [batch * keep_top_k, 7] rows of (image, label, score, xmin, ymin, xmax, ymax), ordered by
    image, label and falling score, then zeros; and the number of rows in use, as int32 [1].
    """

    num_classes: int
    share_location: bool
    code_type: str
    keep_top_k: int
    nms_threshold: float
    top_k: int = -1
    """How many of each class's best candidates enter suppression; -1 for all."""
    background_label_id: int = -1
    confidence_threshold: float = -math.inf
    variance_encoded_in_target: bool = False
    eta: float = 1.0
    """After each kept box, an overlap threshold above 0.5 is multiplied by this."""

    arity = (3, 3)
    output_count = 2

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        locations, confidences, priors = inputs
        check_choice(self.code_type, CODE_TYPES, "code_type")
        for name, least, most in (
            ("num_classes", 1, math.inf),
            ("keep_top_k", 1, math.inf),
            ("top_k", -1, math.inf),
            ("background_label_id", -1, self.num_classes - 1),
            ("nms_threshold", 0, 1),
            ("eta", 0, 1),
        ):
            value = getattr(self, name)
            require(least <= value <= most, f"{name} is {value}; expected {least} to {most}")
        if any(info.dtype != np.float32 for info in inputs):
            raise UnsupportedError(f"inputs are {', '.join(map(str, inputs))}; expected Float32")
        require(
            priors.shape[:-1] in ((2,), (1, 2)) and priors.size and priors.size % 8 == 0,
            f"priors are {list(priors.shape)}; expected [2, 4 * priors]",
        )
        count, batch = priors.size // 8, locations.shape[0] if locations.rank > 1 else 1
        for role, info, width in (
            ("locations", locations, 4 if self.share_location else 4 * self.num_classes),
            ("confidences", confidences, self.num_classes),
        ):
            require(
                info.size == batch * count * width,
                f"{role} are {list(info.shape)}; expected [{batch}, {count * width}] for {count} priors",
            )
        return TensorInfo((batch * self.keep_top_k, 7)), TensorInfo((1,), np.int32)


class BoundingBoxTransform(Op):
    """Moves and stretches each box once for each class, and clips the results to the image.

    Inputs: boxes [N, 4] as (x1, y1, x2, y2), and deltas [N, 4 * classes] as (dx, dy, dw, dh). Both are
    float32, or both float16, or the boxes are uint16 in `BOX_QUANTIZATION` and the deltas quantized uint8.
    The output has the deltas' shape and the boxes' type.
    """

    img_width: float
    img_height: float
    scale: float
    apply_scale: bool = False
    weights: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    correct_transform_coords: bool = False
    bbox_xform_clip: float = math.log(1000 / 16)

    arity = (2, 2)

    @property
    def last_pixel(self) -> tuple[float, float]:
        """The greatest x and y of the image before it was scaled."""
        width, height = (math.floor(size / self.scale + 0.5) for size in (self.img_width, self.img_height))
        return width - 1, height - 1

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        boxes, deltas = inputs
        for name in ("img_width", "img_height", "scale"):
            value = getattr(self, name)
            require(_all_positive(value), f"{name} is {value}; expected a positive number")
        require(
            len(self.weights) == 4 and _all_positive(*map(abs, self.weights)),
            f"weights are {self.weights}; expected 4 numbers other than 0",
        )
        require(boxes.rank <= 2 and boxes.shape[-1:] == (4,), f"boxes are {boxes}; expected [N, 4]")
        require(
            deltas.rank == boxes.rank and deltas.shape[:-1] == boxes.shape[:-1] and deltas.shape[-1] % 4 == 0,
            f"deltas are {deltas}; expected a row of 4 * classes values for each of the boxes, {boxes}",
        )
        if (boxes.data_type, deltas.data_type) not in _TRANSFORM_TYPES or deltas.is_per_channel:
            raise UnsupportedError(f"inputs are {boxes} and {deltas}; expected one of {_TRANSFORM_TYPES}")
        if boxes.quantization not in (None, BOX_QUANTIZATION):
            raise UnsupportedError(f"boxes have {boxes.quantization}; expected {BOX_QUANTIZATION}")
        return boxes.with_shape(deltas.shape)

    def check_outputs(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        require(
            outputs[0].same_encoding(inputs[0]),
            f"output is {outputs[0]!r}; expected the quantization of the boxes, {inputs[0].quantization}",
        )


_TRANSFORM_TYPES = (("Float32", "Float32"), ("Float16", "Float16"), ("QAsymmU16", "QAsymmU8"))


def _all_positive(*values: float) -> bool:
    return all(0 < value < math.inf for value in values)
