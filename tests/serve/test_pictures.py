import numpy as np
import pytest

import armnn_py as ann
from armnn_py import demo, vision
from armnn_py.serve import Source
from benchmarks.soak import png
from tests.serve.support import App, refusal, reverser
from tests.vision import models

PICTURE = "/v2/models/m/picture"
STAR = demo.PICTURE.read_bytes()
UNIT = vision.Normalization(scale=(1 / 255,))
GREEN_AND_BLUE = png(np.array([[[0, 204, 0], [0, 0, 102]]], np.uint8))


def test_classes_have_the_labels_packed_in_the_model():
    classes = App(demo.MODEL).post(f"{PICTURE}?top=2", content=STAR).json()["classes"]
    assert len(classes) == 2
    assert classes[0]["label"] == "star"


def test_boxes_have_labels_and_a_threshold(tmp_path):
    (tmp_path / "labels.txt").write_text("green\nblue\n")
    app = App(Source(models.detector(), tmp_path / "labels.txt", normalization=UNIT))
    (found,) = app.post(PICTURE, content=GREEN_AND_BLUE).json()["detections"]
    assert found == {"id": 0, "score": pytest.approx(0.8), "label": "green", "box": [0, 0, 0.5, 1]}
    both = app.post(f"{PICTURE}?threshold=0.3", content=GREEN_AND_BLUE).json()["detections"]
    assert [row["label"] for row in both] == ["green", "blue"]


def test_a_mask_gives_each_classs_share():
    red = png(np.full((4, 4, 3), (9, 0, 0), np.uint8))
    found = App(Source(models.segmenter(), bgr=True)).post(PICTURE, content=red).json()
    assert found["segments"] == [{"id": 2, "label": "", "share": 1}]


def test_bad_pictures_and_options_are_told_their_cause():
    app = App(demo.MODEL)
    assert "not a picture" in refusal(app.post(PICTURE, content=b"text"))
    assert "damaged" in refusal(app.post(PICTURE, content=STAR[:200]))
    assert "--data-binary" in refusal(app.post(PICTURE, files={"file": STAR}), 415)
    for query in ("top=0", "top=many", "threshold=nan", "treshold=0.1"):
        assert query.partition("=")[0] in refusal(app.post(f"{PICTURE}?{query}", content=STAR))
    assert "limit is 100 pixels" in refusal(App(demo.MODEL, max_pixels=100).post(PICTURE, content=STAR), 413)


def test_a_model_that_takes_no_pictures_says_why():
    assert "holds no picture" in refusal(App(reverser()).post(PICTURE, content=STAR))
    assert "mean and scale" in refusal(App(models.channel_means()).post(PICTURE, content=STAR))


def test_labels_that_do_not_fit_stop_the_load():
    with pytest.raises(ann.InputError, match="2 labels, but the model has 6 classes"):
        App(Source(demo.MODEL, vision.parse_labels(b"one\ntwo")))


def test_a_real_detector_finds_the_cat(shared):
    app = App(Source(shared / "models/ssd_mobilenet_v1_uint8.tflite", shared / "labels/coco_labels.txt"))
    best = app.post(PICTURE, content=(shared / "images/cat_720p.jpg").read_bytes()).json()["detections"][0]
    assert (best["label"], best["score"]) == ("cat", pytest.approx(0.72, abs=0.05))
