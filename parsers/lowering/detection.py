"""Box decoding and non-maximum suppression."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.graph import UNKNOWN_SHAPE, TensorInfo
from armnn_py.ops.checks import check_real
from armnn_py.parsers.lowering.node import Node, lowers


@lowers("TFLite_Detection_PostProcess", custom=True)
def detection_postprocess(node: Node) -> None:
    """The outputs are always four float32 tensors, whatever the file declares."""
    y, x, height, width = (node.option(f"{axis}_scale", 0.0) for axis in "yxhw")
    anchors = node.constant(2)
    check_real(anchors.info, "anchors")
    node.scope.job.memory.add(TensorInfo(anchors.info.shape).nbytes)
    op = ops.DetectionPostProcess(
        anchors=anchors.real().astype(np.float32, copy=False),
        num_classes=node.option("num_classes", 0),
        max_detections=node.option("max_detections", 0),
        nms_iou_threshold=node.option("nms_iou_threshold", 0.0),
        nms_score_threshold=node.option("nms_score_threshold", 0.0),
        max_classes_per_detection=node.option("max_classes_per_detection", 0),
        detections_per_class=node.option("detections_per_class", 100),
        use_regular_nms=node.option("use_regular_nms", False),
        scales=(y, x, height, width),
    )
    node.emit(op, kind="DetectionPostProcess", outputs=[TensorInfo(UNKNOWN_SHAPE)] * 4)


@lowers("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
def non_max_suppression(node: Node) -> None:
    node.emit(ops.NonMaxSuppression(node.scalar(2), soft=node.name.endswith("V5")))
