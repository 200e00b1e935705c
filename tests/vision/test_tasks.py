import itertools

import numpy as np
import pytest
from PIL import Image

import armnn_py as ann
from armnn_py import TensorInfo, vision
from tests.vision import models


def task_of(*outputs, names="abcd"):
    network = ann.Network()
    network.add_input("picture", TensorInfo((1, 8, 8, 3)))
    for name, info in zip(names, outputs, strict=False):
        network.add_output(name, network.add_input(f"source of {name}", info))
    return vision.find_task(network)


@pytest.mark.parametrize("order", [*itertools.permutations(range(4))][::5])
def test_detections_are_found_by_role(order):
    model = ann.load(models.detector(order))
    outputs = model.run(np.float32([[[[0, 0.625, 0], [0, 0, 0.875]]]]))
    task = vision.find_task(model.graph)
    assert task.class_count == 2
    assert task.read(outputs, ["cat", "dog"], threshold=0) == [
        (1, 0.875, "dog", (0.5, 0, 1, 1)),
        (0, 0.625, "cat", (0, 0, 0.5, 1)),
    ]
    assert len(task.read(outputs, threshold=0.7)) == 1


def test_detector_known_by_its_output_names():
    outputs = {
        "detection_scores": np.float32([[0.75, 0.9]]),
        "num_detections": np.float32([1]),
        "detection_boxes": np.float32([[[0, 0.25, 0.5, 1], [0, 0, 0, 0]]]),
        "detection_classes": np.float32([[7, 0]]),
    }
    task = task_of(*(TensorInfo(array.shape) for array in outputs.values()), names=outputs)
    assert task.read(outputs) == [(7, 0.75, "", (0.25, 0, 1, 0.5))]


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        ((1, 10), vision.Classifier),
        ((1, 1, 1, 10), vision.Classifier),
        ((1, 8, 8, 1), vision.Segmenter),
        ((1, 4, 4, 21), vision.Segmenter),
        ((1, 1, 17, 3), type(None)),
        ((1, 32, 32, 3), type(None)),
        ((), type(None)),
    ],
)
def test_task_follows_from_the_output(shape, kind):
    assert isinstance(task_of(TensorInfo(shape)), kind)


def test_masks_from_scores_and_from_probabilities():
    scores = np.float32([[[[0.9, 0.1], [0.2, 0.8]]] * 2])
    assert task_of(TensorInfo(scores.shape)).read({"a": scores}).tolist() == [[0, 1], [0, 1]]
    assert task_of(TensorInfo((1, 2, 2, 1))).read({"a": scores[..., :1]}).tolist() == [[1, 0], [1, 0]]


def test_a_foreground_mask_needs_one_label():
    task = task_of(TensorInfo((1, 2, 2, 1)))
    assert vision.class_names(task, vision.parse_labels(b"person")) == ["background", "person"]


def test_packed_normalization_and_labels():
    files = {"other_labels.txt": "x\n", "colours.txt": "red\ngreen\nblue\n"}
    found = vision.read_metadata(models.channel_means(models.metadata([1, 2, 3], [4], "colours.txt"), files))
    assert found.normalization == vision.Normalization((1, 2, 3), (0.25,))
    assert found.labels.names(3) == ["red", "green", "blue"]
    bare = vision.read_metadata(models.channel_means())
    assert (bare.normalization, bare.labels) == (None, None)


def test_damaged_metadata_is_a_typed_error():
    data = models.metadata([0], [1], "labels.txt")
    for damaged in (data[:40], b"\xff" * 8, models.metadata([0], [0], "labels.txt")):
        with pytest.raises(ann.MalformedModelError, match="TFLITE_METADATA"):
            _ = vision.read_metadata(models.channel_means(damaged)).normalization


def test_boxes_are_drawn_on_a_copy():
    picture = Image.new("RGB", (201, 101))
    drawn = np.asarray(
        vision.draw_detections(picture, [vision.Detection(1, 0.9, "é\n猫", (0.5, 0.2, 1.7, 0.8))])
    )
    rows, columns = drawn.any(2).nonzero()
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == (100, 20, 200, 80)
    assert picture.getbbox() is None


def test_mask_tints_all_but_the_background():
    drawn = np.asarray(vision.draw_mask(Image.new("RGB", (300, 100)), np.array([[0, 0, 0, 0, 5, 5]])))
    assert drawn[50:, 250:].all()
    assert not drawn[50:, :150].any()
