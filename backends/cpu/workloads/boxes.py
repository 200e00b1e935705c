"""The layers of Caffe-style detectors."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.cpu.steps import Assembler, Rows, Step, Value, carved, computed, workloads
from armnn_py.backends.cpu.workloads.detection import BOX_BYTES, CANDIDATE_BYTES
from armnn_py.backends.reference.boxes import box_factor_table
from armnn_py.ops.boxes import CODE_TYPES, BoundingBoxTransform, DetectionOutput

_CLASS_STATE_BYTES, _SCORE_BYTES = 40, 4


@workloads(DetectionOutput)
def detection_output(a: Assembler, op: DetectionOutput, *values: Value) -> None:
    rows, row_count, locations, confidences, priors = values
    images, count, classes = rows.shape[0] // op.keep_top_k, priors.info.size // 8, op.num_classes
    top_k = count if op.top_k < 0 else min(op.top_k, count)
    kept = classes * min(op.keep_top_k, top_k)
    parameters = {
        "images": images,
        "priors": count,
        "classes": classes,
        "background": op.background_label_id,
        "top_k": top_k,
        "keep_top_k": op.keep_top_k,
        "share_location": op.share_location,
        "variance_encoded_in_target": op.variance_encoded_in_target,
        "code_type": CODE_TYPES.index(op.code_type),
        "confidence_threshold": op.confidence_threshold,
        "nms_threshold": op.nms_threshold,
        "eta": op.eta,
    }
    operands = [
        rows.rows(),
        locations.rows(images),
        confidences.rows(images),
        priors.rows(),
        row_count.rows(),
    ]
    scratch = carved(
        count * classes * CANDIDATE_BYTES,
        classes * _CLASS_STATE_BYTES,
        kept * BOX_BYTES,
        kept * _SCORE_BYTES,
    )
    a.add(Step("detection_output", "ann_detection_output", parameters, operands, scratch=scratch))


@workloads(BoundingBoxTransform)
def bounding_box_transform(
    a: Assembler, op: BoundingBoxTransform, moved: Value, boxes: Value, deltas: Value
) -> None:
    count = boxes.info.size // 4
    parameters = {
        "classes": deltas.shape[-1] // 4,
        "quantized": boxes.info.is_quantized,
        "inverse_scale": 1 / op.scale,
        "output_scale": op.scale if op.apply_scale else 1,
        "correction": int(op.correct_transform_coords),
        "last_pixel": op.last_pixel,
        "weights": op.weights,
        "greatest_stretch": op.bbox_xform_clip,
    }
    operands = [value.rows(count) for value in (moved, boxes, deltas)]
    if boxes.info.is_quantized:
        operands.append(
            Rows(computed((256, 4), np.float32, lambda: box_factor_table(op, deltas.info)).buffer)
        )
    a.add(
        Step("transform_boxes", "ann_box_transform", parameters, operands, count, cycles=8 * moved.info.size)
    )
