"""Real models against LiteRT: their answers, each of their layers, and their whole outputs."""

import functools

import numpy as np
import pytest
from PIL import Image

import armnn_py as ann
from armnn_py import parsers
from armnn_py.graph import computes
from armnn_py.parsers.writer import write
from tests.models import contract
from tests.models.layers import BACKEND_CHOICES, assert_same_bytes, check_layers
from tests.models.samples import random_input

FLOAT_MODELS = [
    *("conformer_f32", "face_detection_f32", "hand_landmark_f32", "keyword_spotting_dynamic_range"),
    *("lstm_mnist_f32", "palm_detection_f32", "resnet8_f32", "selfie_segmentation_f32"),
]
INTEGER_MODELS = [
    *("anomaly_int8", "deeplabv3_uint8", "keyword_spotting_int8", "lstm_mnist_int8", "micro_speech_int8"),
    *("mobilenet_v1_025_uint8", "mobilenet_v2_int8", "mobilenet_v2_uint8", "movenet_lightning_int8"),
    *("person_detect_int8", "resnet8_int8", "ssd_mobilenet_v1_uint8", "visual_wake_words_int8"),
]
MODELS = FLOAT_MODELS + INTEGER_MODELS
ANSWERS = {
    "cat_720p.jpg": ("cat", 0.72, 286),
    "grace_hopper.bmp": ("person", 0.71, 653),
    "pets.jpg": ("dog", 0.82, 172),
    "hot_dog.jpg": ("hot dog", 0.66, 935),
    "parrot.jpg": ("bird", 0.81, 89),
}
"""LiteRT's best box and its score from the SSD, and its best class from MobileNet V2."""


@functools.cache
def picture(shared, name):
    with Image.open(shared / "images" / name) as image:
        return image.convert("RGB")


def path_of(shared, name):
    return shared / "models" / f"{name}.tflite"


def for_litert(path):
    """LiteRT refuses a vector whose `quantized_dimension` is not 0."""
    model = parsers.read(path)
    faulty = [t for t in model.subgraphs[0].tensors if len(t.shape) == 1 and t.quantized_dimension]
    for tensor in faulty:
        tensor.quantized_dimension = 0
    return write(model) if faulty else path.read_bytes()


def samples_for(shared, name, count):
    """Crops of the pictures for a model that takes them, and otherwise signals."""
    rng = np.random.default_rng(0)

    def sample(number, info):
        is_digit = "mnist" in name
        if not is_digit and (info.rank != 4 or name.startswith("keyword")):
            return random_input(rng, info)
        image = picture(shared, "mnist_nine.bmp" if is_digit else list(ANSWERS)[number % len(ANSWERS)])
        box = (rng.uniform(0, 0.15, 4) + np.array([0, 0, 0.85, 0.85])) * (image.size * 2)
        image = image.resize(info.shape[2:0:-1], Image.Resampling.BILINEAR, tuple(box))
        pixels = np.asarray(image if info.shape[3:] == (3,) else image.convert("L")).reshape(info.shape)
        if info.is_float:
            return pixels / np.float32(1 if name == "resnet8_f32" else 255)
        return (pixels.astype(int) + info.stored_range[0]).astype(info.dtype)

    subgraph = parsers.read(path_of(shared, name)).subgraphs[0]
    return [
        [sample(number, subgraph.tensors[index].info) for index in subgraph.inputs] for number in range(count)
    ]


def test_every_model_is_listed(shared):
    assert sorted(path.stem for path in (shared / "models").glob("*.tflite")) == sorted(MODELS)


@pytest.mark.parametrize("backends", BACKEND_CHOICES, ids=lambda names: names[0])
def test_answers(shared, backends):
    detector, classifier = (
        ann.load(path_of(shared, name), backends=backends)
        for name in ("ssd_mobilenet_v1_uint8", "mobilenet_v2_uint8")
    )
    labels = (shared / "labels" / "coco_labels.txt").read_text().splitlines()

    def run(model, name):
        (info,) = model.inputs.values()
        pixels = np.asarray(picture(shared, name).resize(info.shape[2:0:-1], Image.Resampling.BILINEAR))
        return contract.runner(model)([pixels[None]])

    for name, (label, score, best_class) in ANSWERS.items():
        _, classes, scores, _ = run(detector, name)
        assert (labels[int(classes[0, 0])], scores[0, 0]) == (label, pytest.approx(score, abs=0.02))
        assert run(classifier, name)[0].argmax() == best_class


@pytest.mark.parametrize("name", MODELS)
def test_every_layer_runs_on_the_vector_backend(shared, name):
    graph = ann.optimize(ann.parse(path_of(shared, name)), ["CpuAcc", "CpuRef"])
    assert {layer.backend for layer in graph.layers if computes(layer)} == {"CpuAcc"}, graph.messages


@pytest.mark.parametrize("name", MODELS)
def test_each_layer(shared, name):
    assert check_layers(for_litert(path_of(shared, name)), *samples_for(shared, name, 1)) >= 4


@pytest.mark.parametrize("name", MODELS)
def test_whole_model(shared, name):
    """Integer models give the same bytes on CpuRef, so only float ones are run there."""
    path = path_of(shared, name)
    samples = samples_for(shared, name, 3 if name.endswith("f32") else contract.POOLED_INPUTS)
    expectation = contract.Expectation(for_litert(path), samples)
    for backends in BACKEND_CHOICES[name in INTEGER_MODELS :]:
        expectation.check(contract.runner(ann.load(path, backends=backends)))


@pytest.mark.parametrize("name", INTEGER_MODELS)
def test_same_bytes_on_each_backend_and_thread_count(shared, name):
    model = parsers.read(path_of(shared, name))
    (subgraph,) = model.subgraphs
    if (last := subgraph.operators[-1]).name == contract.DETECTION:
        subgraph.outputs = last.inputs[:2]
    assert_same_bytes(ann.parse(model), samples_for(shared, name, 2))
