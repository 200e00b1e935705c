import itertools
import math

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.ops.boxes import CODE_TYPES, DetectionOutput, PriorBox
from tests.builder.support import noise, on_cpu_backends, run_op

BASE = DetectionOutput(4, True, "CENTER_SIZE", 30, 0.45)


def priors_of(op, cells=(1, 1), image=(100, 200)):
    shapes = (1, *cells, 1), (1, *image, 3)
    return run_op(op, "CpuRef", *(np.zeros(shape, np.float32) for shape in shapes))[0].reshape(2, -1, 4)


def test_priors_come_in_caffes_order():
    corners, variances = priors_of(PriorBox((20, 30), (0.1,), max_sizes=(80, 30), aspect_ratios=(1, 4, 0.25)))
    sizes = (corners[:, 2:] - corners[:, :2]) * (200, 100)
    expected = [(20, 20), (40, 40), (40, 10), (10, 40), (30, 30), (30, 30), (60, 15), (15, 60)]
    np.testing.assert_allclose(sizes, expected, rtol=1e-5)
    assert (variances == np.float32(0.1)).all()


def test_prior_steps_offset_image_size_and_clip():
    op = PriorBox((10,), (1, 2, 3, 4), 0, False, aspect_ratios=(4,), img_size=(50, 20), steps=(25, 5))
    corners, variances = priors_of(op, cells=(2, 3))
    centres = (corners[::2, 2:] + corners[::2, :2]) / 2 * (50, 20)
    np.testing.assert_allclose(centres, [(x, y) for y in (0, 5) for x in (0, 25, 50)], atol=1e-5)
    assert variances.tolist() == [[1, 2, 3, 4]] * 12
    np.testing.assert_array_equal(priors_of(op.but(clip=True), cells=(2, 3))[0], corners.clip(0, 1))


@pytest.mark.parametrize(
    "change",
    [
        {"min_sizes": ()},
        {"variances": (1, 1)},
        {"max_sizes": (5,)},
        {"aspect_ratios": (0,)},
        {"steps": (-1, 0)},
    ],
)
def test_bad_prior_parameters_are_named(change):
    with pytest.raises(ann.MalformedModelError, match=next(iter(change))):
        priors_of(PriorBox((10,), (0.1,)).but(**change))


def naive_box(op, offsets, prior, variances):
    d = offsets if op.variance_encoded_in_target else offsets * variances
    width, height = prior[2:] - prior[:2]
    if op.code_type != "CENTER_SIZE":
        return prior + d * (1 if op.code_type == "CORNER" else [width, height] * 2)
    x, y = prior[0] + width * (0.5 + d[0]), prior[1] + height * (0.5 + d[1])
    width, height = width * math.exp(d[2]), height * math.exp(d[3])
    return np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def naive_overlap(a, b):
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    if width <= 0 or height <= 0:
        return 0
    return width * height / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - width * height)


def naive_detections(op, locations, scores, priors):
    rows = []
    for image in range(len(scores)):
        found = []
        for label in sorted(set(range(op.num_classes)) - {op.background_label_id}):
            ranked = sorted(enumerate(scores[image, :, label]), key=lambda pair: -pair[1])
            kept, threshold = [], op.nms_threshold
            for prior, score in ranked[: op.top_k if op.top_k >= 0 else None]:
                box = naive_box(
                    op, locations[image, prior, 0 if op.share_location else label], *priors[:, prior]
                )
                if score > op.confidence_threshold and all(naive_overlap(box, b) <= threshold for b in kept):
                    kept.append(box)
                    found.append([image, label, score, *box])
                    threshold *= op.eta if threshold > 0.5 else 1
        rows += sorted(sorted(found, key=lambda row: -row[2])[: op.keep_top_k], key=lambda row: row[1])
    return np.reshape(rows, (-1, 7))


CHANGES = [
    *(
        {"code_type": code, "share_location": shared, "variance_encoded_in_target": encoded}
        for code, shared, encoded in itertools.product(CODE_TYPES, (True, False), (True, False))
    ),
    {"background_label_id": 2, "keep_top_k": 200},
    {"top_k": 3},
    {"top_k": 0},
    {"keep_top_k": 1},
    {"confidence_threshold": 0.75, "keep_top_k": 200},
    {"confidence_threshold": 2},
    {"nms_threshold": 0.9, "eta": 0.8, "keep_top_k": 200},
    {"nms_threshold": 0, "keep_top_k": 200},
    {"nms_threshold": 1, "keep_top_k": 200},
]


@on_cpu_backends
@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_detection_output_follows_caffe(backend, change):
    op = BASE.but(**change)
    priors = priors_of(PriorBox((60,), (0.1, 0.1, 0.2, 0.2), max_sizes=(70,), aspect_ratios=(2,)), (3, 3))
    locations = noise(2, 36, 1 if op.share_location else 4, 4) / 2
    scores = np.rint(noise(2, 36, 4, seed=1) * 16) / 16  # Many ties, and some exactly at the threshold.
    rows, count = run_op(op, backend, *(array.reshape(2, -1) for array in (locations, scores, priors)))
    expected = naive_detections(op, locations, scores, priors)
    assert (rows.shape, count.tolist()) == ((2 * op.keep_top_k, 7), [len(expected)])
    np.testing.assert_allclose(rows[: count[0]], expected, atol=1e-5)
    assert not rows[count[0] :].any()


@on_cpu_backends
def test_scores_that_are_not_numbers_are_no_detections(backend):
    scores = np.float32([[np.nan, 0.5, np.nan, np.inf]])
    rows, count = run_op(BASE, backend, noise(1, 4), scores, np.float32([[0, 0, 1, 1], [1, 1, 1, 1]]))
    assert rows[: count[0], 1].tolist() == [1, 3]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"code_type": "MIDDLE"}, "code_type"),
        ({"keep_top_k": 0}, "keep_top_k is 0"),
        ({"background_label_id": 4}, "background_label_id is 4"),
        ({"eta": 1.5}, "eta is 1.5"),
        ({"num_classes": 5}, r"confidences are \[1, 8\]; expected \[1, 10\]"),
        ({"share_location": False}, r"locations are \[1, 8\]; expected \[1, 32\]"),
    ],
)
def test_bad_detection_parameters_are_named(change, message):
    with pytest.raises(ann.Error, match=message):
        run_op(BASE.but(**change), "CpuRef", noise(1, 8), noise(1, 8), noise(2, 8))
