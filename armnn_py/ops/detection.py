"""Operators that turn a detector's raw predictions into boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from armnn_py.errors import require
from armnn_py.graph import Array, Op, TensorInfo
from armnn_py.ops.checks import check_rank, check_real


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

    @property
    def output_count(self) -> int:
        return 4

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
