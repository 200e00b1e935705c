"""TFLite's detection post-processing."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.cpu.steps import (
    Assembler,
    Rows,
    Step,
    Value,
    carved,
    computed,
    require_real,
    workloads,
)

CANDIDATE_BYTES, BOX_BYTES = 12, 16
"""Of the structs in suppression.h."""


@workloads(ops.DetectionPostProcess)
def detection_postprocess(a: Assembler, op: ops.DetectionPostProcess, *values: Value) -> None:
    boxes, *other_outputs, encodings, scores = values
    require_real(encodings)
    require_real(scores)
    count, classes = len(op.anchors), op.num_classes
    most = min(op.max_detections, count)
    anchors = computed(op.anchors.shape, np.float32, lambda: op.anchors.astype(np.float32))
    parameters = {
        "anchors": count,
        "encoding_width": encodings.shape[2],
        "score_width": scores.shape[2],
        "classes": classes,
        "max_detections": op.max_detections,
        "classes_per_detection": op.max_classes_per_detection,
        "detections_per_class": min(max(op.detections_per_class, 0), count),
        "per_class": op.use_regular_nms,
        "score_threshold": op.nms_score_threshold,
        "iou_threshold": op.nms_iou_threshold,
        "scales": op.scales,
        "encodings": a.encoding(encodings.info),
        "scores": a.encoding(scores.info),
    }
    a.add(
        Step(
            "detect",
            "ann_detection",
            parameters,
            [Rows(value.buffer) for value in (boxes, encodings, scores, anchors, *other_outputs)],
            scratch=carved(
                max(count, classes) * CANDIDATE_BYTES, most * classes * CANDIDATE_BYTES, most * BOX_BYTES
            ),
        )
    )
