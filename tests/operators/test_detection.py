"""TFLite_Detection_PostProcess: Arm NN's conformance case, its variants, and random models."""

import json

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph import Quantization, TensorInfo
from armnn_py.parsers.writer import encode_options, json_to_tflite
from tests.operators.contract import assert_close, run_litert
from tests.operators.drawing import Case, Draw, Operand, given

NAME = "TFLite_Detection_PostProcess"
OUTPUTS = ["detection_boxes", "detection_classes", "detection_scores", "num_detections"]
OPTIONS = {
    "use_regular_nms": True,
    "max_detections": 3,
    "max_classes_per_detection": 1,
    "detections_per_class": 1,
    "num_classes": 2,
    "nms_score_threshold": 0.0,
    "nms_iou_threshold": 0.5,
    "y_scale": 10.0,
    "x_scale": 10.0,
    "h_scale": 5.0,
    "w_scale": 5.0,
}
ENCODINGS = [[[0, x, 0, 0] for x in (0, 1, -1, 0, 1, 0)]]
SCORES = [[[0, 0.9, 0.8], [0, 0.75, 0.72], [0, 0.6, 0.5], [0, 0.93, 0.95], [0, 0.5, 0.4], [0, 0.3, 0.2]]]
ANCHORS = [[0.5, x, 1, 1] for x in (0.5, 0.5, 0.5, 10.5, 10.5, 100.5)]
INFOS = {
    "box_encodings": TensorInfo((1, 6, 4), np.uint8, Quantization(1, 1)),
    "scores": TensorInfo((1, 6, 3), np.uint8, Quantization(0.01)),
    "anchors": TensorInfo((6, 4), np.uint8, Quantization(0.5)),
}
INPUTS = {
    "box_encodings": INFOS["box_encodings"].quantize(ENCODINGS),
    "scores": INFOS["scores"].quantize(SCORES),
}

on_both_cpu_backends = pytest.mark.parametrize("backend", ["CpuRef", "CpuAcc"])


def conformance_json():
    tensors = [
        {
            "name": name,
            "type": "UINT8",
            "shape": info.shape,
            "quantization": {"scale": [info.scale], "zero_point": [info.zero_point]},
        }
        for name, info in INFOS.items()
    ]
    tensors += [{"name": name, "type": "FLOAT32", "quantization": {}} for name in OUTPUTS]
    edges = {"inputs": [0, 1, 2], "outputs": [3, 4, 5, 6]}
    subgraph = {
        "tensors": [tensor | {"buffer": index} for index, tensor in enumerate(tensors)],
        "operators": [{"opcode_index": 0, "custom_options": list(encode_options(OPTIONS)), **edges}],
    }
    model = {
        "version": 3,
        "operator_codes": [{"builtin_code": "CUSTOM", "custom_code": NAME}],
        "buffers": [{}, {}, {"data": INFOS["anchors"].quantize(ANCHORS).ravel().tolist()}, {}, {}, {}, {}],
        "subgraphs": [subgraph | edges],
    }
    return json.dumps(model).encode()


@pytest.fixture(params=["json", "flatbuffer"])
def conformance_model(request):
    return conformance_json() if request.param == "json" else json_to_tflite(conformance_json())


def assert_detections(found, xmins, classes, scores, count):
    """Every box is (0, xmin, 1, xmin + 1), and the rows after those given are zero."""
    rows = np.zeros((1, found[1].shape[1], 6), np.float32)
    rows[0, : len(xmins)] = [(0, x, 1, x + 1, *rest) for x, *rest in zip(xmins, classes, scores, strict=True)]
    for array, expected in zip(
        found, (rows[..., :4], rows[..., 4], rows[..., 5], np.float32([count])), strict=True
    ):
        np.testing.assert_allclose(array, expected, rtol=1e-6, atol=1e-6, strict=True)


def assert_conforms(source, backend):
    model = ann.load(source, backends=[backend])
    outputs = model.run(INPUTS)
    assert list(outputs) == OUTPUTS
    assert outputs["detection_boxes"].shape == (1, 3, 4)
    assert_detections(list(outputs.values()), [10, 10], [1, 0], [0.95, 0.93], 2)


@on_both_cpu_backends
def test_conformance_values(conformance_model, backend):
    assert_conforms(conformance_model, backend)


@on_both_cpu_backends
def test_arm_nn_s_own_json(shared, backend):
    path = shared / "cases" / "detection_postprocess.json"
    assert_conforms(path, backend)
    assert_conforms(json_to_tflite(path), backend)


@on_both_cpu_backends
def test_conformance_graph(conformance_model, backend):
    graph = ann.optimize(ann.parse(conformance_model), backends=[backend])
    assert (len(graph.layers), len(graph.inputs), len(graph.outputs)) == (7, 2, 4)
    layer = graph.layer("DetectionPostProcess:0:0")
    assert (layer.type, layer.backend) == ("DetectionPostProcess", backend)
    for name, slot in zip(INPUTS, layer.input_slots, strict=True):
        source = graph.layer(name)
        assert (source.type, source.input_slots, source.output_slots) == ("Input", [], [slot.source])
        assert (slot.info, slot.info.data_type) == (INFOS[name], "QAsymmU8")
    for name, slot, shape in zip(OUTPUTS, layer.output_slots, [(1, 3, 4), (1, 3), (1, 3), (1,)], strict=True):
        reader = graph.layer(name)
        assert (reader.type, reader.input_slots, reader.output_slots) == ("Output", slot.connections, [])
        assert (slot.info, slot.info.scale, slot.info.zero_point) == (TensorInfo(shape), 0, 0)


def test_anchors_are_not_an_input():
    with pytest.raises(ann.InputError, match="anchors"):
        ann.load(conformance_json()).run(INPUTS | {"anchors": INFOS["anchors"].quantize(ANCHORS)})


def detector(encodings=ENCODINGS, scores=SCORES, anchors=ANCHORS, **changes):
    """The conformance case in float32. An option changed to None is left out."""
    operands = [x if isinstance(x, Operand) else given(x, np.float32) for x in (encodings, scores, anchors)]
    operands[2] = operands[2]._replace(is_constant=True)
    options = {key: value for key, value in (OPTIONS | changes).items() if value is not None}
    return Case(operands, {}, [TensorInfo(())] * 4, encode_options(options), NAME)


FAST = {"use_regular_nms": False}
CHAIN = {  # The first box suppresses the second, which must then not suppress the third.
    "encodings": np.zeros((1, 3, 4)),
    "scores": [[[0, 0.9], [0, 0.8], [0, 0.7]]],
    "anchors": [[0.5, x, 1, 1] for x in (0.5, 0.75, 1)],
    "num_classes": 1,
}


@on_both_cpu_backends
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"detections_per_class": None}, ([10, 10, 0], [1, 0, 0], [0.95, 0.93, 0.9], 3)),
        (FAST, ([10, 0, 100], [1, 0, 0], [0.95, 0.9, 0.3], 3)),
        (FAST | {"nms_score_threshold": 0.9}, ([10, 0], [1, 0], [0.95, 0.9], 2)),
        (
            FAST | {"max_classes_per_detection": 2},
            ([10, 10, 0, 0, 100, 100], [1, 0, 0, 1, 0, 1], [0.95, 0.93, 0.9, 0.8, 0.3, 0.2], 3),
        ),
        (
            FAST | {"max_classes_per_detection": 2, "scores": np.full((1, 6, 3), 0.5)},
            ([0, 0, 10, 10, 100, 100], [0, 1] * 3, [0.5] * 6, 3),
        ),
        (FAST | CHAIN, ([0, 0.5], [0, 0], [0.9, 0.7], 2)),
        ({"y_scale": 10, "num_classes": 2.0}, ([10, 10], [1, 0], [0.95, 0.93], 2)),
    ],
)
def test_variants(changes, expected, backend):
    assert_detections(detector(**changes).run(backend), *expected)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("nms_iou_threshold", 0.0),
        ("nms_iou_threshold", 1.5),
        ("detections_per_class", 0),
        ("num_classes", None),
    ],
)
def test_bad_options_are_refused_at_parse(option, value):
    with pytest.raises(ann.MalformedModelError, match=f"DetectionPostProcess.*({option}|scores are)"):
        ann.parse(detector(**{option: value}).model)


def random_detector(type_name, seed):
    """A case, and how many rows each detection that it counts fills."""
    d = Draw(NAME, type_name, seed, 300)
    count, classes = d.length(), d.integer(1, 20)
    scores = d.data([1, count, classes + d.flag()], 0, 1)
    if d.flag():
        scores = scores._replace(data=d.rng.choice(scores.data.ravel()[:8], scores.shape))
    options = {
        "use_regular_nms": d.flag(),
        "num_classes": classes,
        "max_detections": d.integer(1, 30),
        "max_classes_per_detection": d.integer(1, min(classes, 3)),
        "detections_per_class": d.integer(1, 10),
        "nms_score_threshold": d.choice(0.0, 0.5, 0.98),
        "nms_iou_threshold": d.rng.uniform(0.1, 0.9),
    }
    rows = 1 if options["use_regular_nms"] else options["max_classes_per_detection"]
    if rows > 1:  # LiteRT sorts an anchor's classes unstably, so they must not tie. Anchors still do.
        levels = d.rng.permuted(np.broadcast_to(np.linspace(0, 0.85, scores.shape[2]), scores.shape), axis=2)
        scores = scores._replace(data=scores.info.quantize(levels + d.rng.integers(0, 4, (count, 1)) / 20))
    encodings = d.data([1, count, d.choice(4, 4, 6)])
    return detector(encodings, scores, d.data([count, 4], 0.1, 1), **options), rows


@pytest.mark.parametrize("type_name", ["float32", "uint8", "int8"])
@pytest.mark.parametrize("seed", range(14))
def test_random_models_match_litert(type_name, seed):
    case, rows_per_count = random_detector(type_name, seed)
    peer = case.as_float() if type_name == "int8" else case  # LiteRT takes no int8 here.
    expected = run_litert(peer.model, peer.inputs)
    for array in expected[:3]:
        array[:, int(expected[3][0]) * rows_per_count :] = 0  # LiteRT leaves these rows unwritten.
    for backend in ("CpuRef", "CpuAcc"):
        boxes, *rest = case.run(backend)
        assert_close([boxes], expected[:1], 1e-6)
        assert_close(rest, expected[1:], 0)
