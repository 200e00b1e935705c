"""Operators that turn a detector's raw predictions into boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import require
from armnn_py.graph import Array, Op, TensorInfo
from armnn_py.ops.checks import check_count, check_kind, check_rank, check_real


class DetectionPostProcess(Op):
    """TFLite's box decoding and non-maximum suppression.

    Inputs: encodings [1, N, 4] as (ty, tx, th, tw), and scores [1, N, classes], with or without a
    leading background column. `anchors` are float32 [N, 4] as (y, x, height, width).
    Outputs: boxes as (ymin, xmin, ymax, xmax), classes, scores and count. Unused rows are zero.
    """

    anchors: Array
    num_classes: int
    max_detections: int
    nms_iou_threshold: float
    nms_score_threshold: float = 0.0
    max_classes_per_detection: int = 1
    detections_per_class: int = 100
    use_regular_nms: bool = False
    scales: tuple[float, float, float, float] = (10.0, 10.0, 5.0, 5.0)
    """The divisors of ty, tx, th and tw."""

    arity = (2, 2)
    output_count = 4

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        encodings, scores = inputs
        for role, info in (("box encodings", encodings), ("scores", scores)):
            check_real(info, role)
            check_rank(info, 3, role)
        count = encodings.shape[1]
        require(
            encodings.shape[0] == 1 and encodings.shape[2] >= 4,
            f"box encodings are {list(encodings.shape)}; expected [1, anchors, 4]",
        )
        require(
            self.anchors.shape == (count, 4), f"anchors are {list(self.anchors.shape)}; expected [{count}, 4]"
        )
        require(
            scores.shape[:2] == (1, count) and scores.shape[2] - self.num_classes in (0, 1),
            f"scores are {list(scores.shape)}; expected [1, {count}, {self.num_classes}], or one more column",
        )
        counts = ["num_classes", "max_detections", "max_classes_per_detection"]
        for name in counts + ["detections_per_class"] * self.use_regular_nms:
            require(getattr(self, name) > 0, f"{name} is {getattr(self, name)}; expected at least 1")
        require(
            0 < self.nms_iou_threshold <= 1, f"nms_iou_threshold is {self.nms_iou_threshold}; expected (0, 1]"
        )
        require(
            all(scale and math.isfinite(scale) for scale in self.scales),
            f"box scales are {self.scales}; expected finite numbers other than 0",
        )
        rows = self.max_detections * self.max_classes_per_detection
        return [TensorInfo(shape) for shape in ((1, rows, 4), (1, rows), (1, rows), (1,))]


class NonMaxSuppression(Op):
    """TensorFlow's suppression among boxes [N, 4] of one class. Unused outputs are zero.

    Inputs: boxes, scores, then IoU threshold, score threshold and, if `soft`, the sigma of Soft-NMS.
    Outputs: the indices of the boxes kept, if `soft` their decayed scores, and how many there are.
    """

    limit: int
    soft: bool = False

    arity = (4, 5)

    @property
    def output_count(self) -> int:
        return 2 + self.soft

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        boxes, scores, *settings = inputs
        for info in inputs:
            check_kind(info, "f")
        check_rank(scores, 1, "scores")
        require(boxes.shape == (scores.size, 4), f"boxes are {boxes}; expected [{scores.size}, 4]")
        require(
            [info.size for info in settings] == [1] * (2 + self.soft),
            f"settings are {', '.join(map(str, settings))}; expected {2 + self.soft} scalars",
        )
        check_count(self.limit, "the limit")
        kept = (self.limit,)
        return [TensorInfo(kept, np.int32), *[TensorInfo(kept)] * self.soft, TensorInfo((), np.int32)]
