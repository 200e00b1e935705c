"""The layers of Caffe-style detectors."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.detection import overlaps
from armnn_py.backends.reference.evaluation import defines
from armnn_py.graph import Array, Tensor, TensorInfo
from armnn_py.ops.boxes import BoundingBoxTransform, DetectionOutput, PriorBox


@defines(PriorBox)
def prior_box(op: PriorBox, output: TensorInfo, features: Tensor, image: Tensor) -> Array:
    cells = features.info.shape[2], features.info.shape[1]
    extent = np.where(op.img_size, op.img_size, (image.info.shape[2], image.info.shape[1]))
    steps = np.where(op.steps, op.steps, extent / cells)
    centres = (np.stack(np.meshgrid(*map(np.arange, cells)), -1).reshape(-1, 1, 2) + op.offset) * steps
    halves = np.array(op.box_sizes()) / 2
    corners = np.concatenate([(centres - halves) / extent, (centres + halves) / extent], -1)
    if op.clip:
        corners = corners.clip(0, 1)
    return np.stack([corners, np.broadcast_to(op.variances, corners.shape)]).reshape(output.shape)


def decode(op: DetectionOutput, locations: Array, priors: Array, variances: Array) -> Array:
    """Corner boxes, from [priors, 4] offsets."""
    offsets = locations if op.variance_encoded_in_target else locations * variances
    sizes = priors[:, 2:] - priors[:, :2]
    if op.code_type != "CENTER_SIZE":
        return np.asarray(priors + (offsets if op.code_type == "CORNER" else offsets * np.tile(sizes, 2)))
    centres = (priors[:, :2] + priors[:, 2:]) / 2 + offsets[:, :2] * sizes
    halves = sizes * np.exp(offsets[:, 2:]) / 2
    return np.hstack([centres - halves, centres + halves])


def suppress_adaptively(op: DetectionOutput, boxes: Array, scores: Array) -> list[int]:
    """The priors that survive in one class, best first; the lower prior wins a tie."""
    candidates = np.flatnonzero(scores > np.float32(op.confidence_threshold))
    candidates = candidates[np.argsort(-scores[candidates], kind="stable")][
        : None if op.top_k < 0 else op.top_k
    ]
    worst_overlaps = np.zeros(len(candidates), np.float32)
    threshold = np.float32(op.nms_threshold)
    kept: list[int] = []
    while candidates.size and len(kept) < op.keep_top_k:
        best, rest = candidates[0], candidates[1:]
        kept.append(int(best))
        if threshold > 0.5:
            threshold *= np.float32(op.eta)
        worst_overlaps = np.fmax(worst_overlaps[1:], overlaps(boxes[best], boxes[rest]))
        survives = worst_overlaps <= threshold
        candidates, worst_overlaps = rest[survives], worst_overlaps[survives]
    return kept


@defines(DetectionOutput)
def detection_output(
    op: DetectionOutput, output: TensorInfo, locations: Tensor, confidences: Tensor, priors: Tensor
) -> list[Array]:
    corners, variances = priors.data.reshape(2, -1, 4)
    batch, count = output.shape[0] // op.keep_top_k, len(corners)
    offsets = locations.data.reshape(batch, count, 1 if op.share_location else op.num_classes, 4)
    scores = confidences.data.reshape(batch, count, op.num_classes)
    table, used = np.zeros(output.shape, np.float32), 0
    for image in range(batch):
        rows = []
        for label in range(op.num_classes):
            if label != op.background_label_id:
                boxes = decode(op, offsets[image, :, 0 if op.share_location else label], corners, variances)
                kept = suppress_adaptively(op, boxes, scores[image, :, label])
                rows += [(image, label, scores[image, prior, label], *boxes[prior]) for prior in kept]
        found = np.array(rows, np.float32).reshape(-1, 7)
        best = np.sort(np.argsort(-found[:, 2], kind="stable")[: op.keep_top_k])
        table[used : used + len(best)] = found[best]
        used += len(best)
    return [table, np.array([used])]


def box_factors(op: BoundingBoxTransform, deltas: Array) -> Array:
    """Real (dx, dy, dw, dh) as what a box's size is multiplied by: two shifts, then two stretches."""
    factors = deltas / np.array(op.weights, np.float32)
    factors[..., 2:] = np.exp(np.minimum(factors[..., 2:], op.bbox_xform_clip, dtype=np.float64))
    return np.asarray(factors)


def box_factor_table(op: BoundingBoxTransform, deltas: TensorInfo) -> Array:
    """`box_factors` for each stored value of quantized deltas, as float32 [256, 4]."""
    return box_factors(op, deltas.dequantize(np.arange(256, dtype=np.uint8)).reshape(256, 1))


@defines(BoundingBoxTransform)
def bounding_box_transform(
    op: BoundingBoxTransform, output: TensorInfo, boxes: Tensor, deltas: Tensor
) -> Array:
    """After `box_factors`, each step is one float32 operation, so that any backend can repeat it exactly."""
    corners = boxes.real().reshape(-1, 1, 4) * np.float32(1 / op.scale)
    factors = box_factors(op, deltas.real().reshape(len(corners), output.shape[-1] // 4, 4))
    sizes = corners[..., 2:] - corners[..., :2] + 1
    centres = (corners[..., :2] + 0.5 * sizes) + factors[..., :2] * sizes
    halves = 0.5 * (factors[..., 2:] * sizes)
    moved = np.concatenate([centres - halves, centres + halves - int(op.correct_transform_coords)], -1)
    moved = np.fmax(np.fmin(moved, np.array(op.last_pixel * 2, np.float32)), 0).reshape(output.shape)
    if op.apply_scale:
        moved *= np.float32(op.scale)
    if not output.is_quantized:
        return np.asarray(moved)
    # The Compute Library rounds halves away from zero.
    return output.round_steps(np.floor(moved.astype(np.float64) / output.scale + 0.5))
