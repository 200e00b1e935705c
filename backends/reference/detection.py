"""Box decoding and non-maximum suppression."""

from __future__ import annotations

import numpy as np

from armnn_py import ops
from armnn_py.backends.reference.evaluation import defines
from armnn_py.errors import InputError
from armnn_py.graph import Array, Tensor, TensorInfo


def overlaps(box: Array, others: Array) -> Array:
    """Intersection over union of corner boxes; 0 where either has no area."""
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    intersections = np.maximum(sides, 0).prod(1)
    area, areas = (box[2:] - box[:2]).prod(), (others[:, 2:] - others[:, :2]).prod(1)
    return np.where((area > 0) & (areas > 0), intersections / (area + areas - intersections), 0)


def suppress(boxes: Array, scores: Array, op: ops.DetectionPostProcess, limit: int) -> list[int]:
    """The anchors that survive, best first; the lower anchor wins a tie."""
    candidates = np.flatnonzero(scores >= np.float32(op.nms_score_threshold))
    candidates = candidates[np.argsort(-scores[candidates], kind="stable")]
    kept: list[int] = []
    while candidates.size and len(kept) < limit:
        best, rest = candidates[0], candidates[1:]
        kept.append(int(best))
        candidates = rest[~(overlaps(boxes[best], boxes[rest]) > np.float32(op.nms_iou_threshold))]
    return kept


def decode_boxes(op: ops.DetectionPostProcess, encodings: Array) -> Array:
    """Centres and half-sizes are worked out in float64 and rounded to float32, as TFLite does."""
    offsets = encodings[:, :4].astype(np.float64) / np.array(op.scales, np.float32)
    centres = (offsets[:, :2] * op.anchors[:, 2:] + op.anchors[:, :2]).astype(np.float32)
    halves = (0.5 * np.exp(offsets[:, 2:]) * op.anchors[:, 2:]).astype(np.float32)
    return np.hstack([centres - halves, centres + halves])


@defines(ops.DetectionPostProcess)
def detection_postprocess(
    op: ops.DetectionPostProcess, output: TensorInfo, encodings: Tensor, all_scores: Tensor
) -> list[Array]:
    boxes = decode_boxes(op, encodings.real()[0])
    scores = all_scores.real()[0, :, -op.num_classes :]
    if op.use_regular_nms:
        per_class = min(op.detections_per_class, op.max_detections)
        found = [
            (anchor, label)
            for label in range(op.num_classes)
            for anchor in suppress(boxes, scores[:, label], op, per_class)
        ]
        rows = dict(enumerate(sorted(found, key=lambda pair: -scores[pair])[: op.max_detections]))
        count = len(rows)
    else:
        anchors = suppress(boxes, np.fmax.reduce(scores, 1), op, op.max_detections)
        width = op.max_classes_per_detection
        rows = {
            place * width + rank: (anchor, int(label))
            for place, anchor in enumerate(anchors)
            for rank, label in enumerate(np.argsort(-scores[anchor], kind="stable")[:width])
        }
        count = len(anchors)

    table = np.zeros((*output.shape[:2], 6), np.float32)
    for row, (anchor, label) in rows.items():
        table[0, row] = *boxes[anchor], label, scores[anchor, label]
    return [table[..., :4], table[..., 4], table[..., 5], np.array([count])]


@defines(ops.NonMaxSuppression)
def non_max_suppression(
    op: ops.NonMaxSuppression, output: TensorInfo, corners: Tensor, all_scores: Tensor, *settings: Tensor
) -> list[Array]:
    iou_threshold, score_threshold, sigma = (*(setting.data.item() for setting in settings), 0)[:3]
    if not sigma >= 0:
        raise InputError(f"sigma is {sigma}; expected at least 0")
    boxes = np.sort(corners.data.reshape(-1, 2, 2), 1).reshape(-1, 4)
    candidates = np.flatnonzero(all_scores.data > score_threshold)
    scores = all_scores.data.copy()
    kept = np.zeros(op.limit, np.int32)
    kept_scores = np.zeros(op.limit, np.float32)
    count = 0
    while candidates.size and count < op.limit:
        best = candidates[scores[candidates].argmax()]
        kept[count], kept_scores[count] = best, scores[best]
        count += 1
        ious = overlaps(boxes[best], boxes[candidates])
        if sigma:
            scores[candidates] *= np.exp(-0.5 / sigma * ious * ious)
        candidates = candidates[
            (candidates != best) & (ious < iou_threshold) & (scores[candidates] > score_threshold)
        ]
    return [kept, *[kept_scores] * op.soft, np.array(count)]
