"""Faults that hurt the users of other engines, each shown absent here."""

import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops, parsers, vision
from armnn_py.parsers import writer
from tests.runtime import models
from tests.runtime.models import Graph, floats, tflite
from tests.runtime.peer import assert_close, assert_like_litert, litert_stream


def convolution(**options):
    g = Graph()
    inputs = [g.input((1, 7, 7, 2), name="x"), g.constant(floats(3, 3, 3, 2)), g.constant(floats(3))]
    return tflite(
        g.gives(g.apply("CONV_2D", inputs, (1, 7, 7, 3), padding="SAME", stride_w=1, stride_h=1, **options))
    )


def bilinear(**options):
    g = Graph()
    inputs = [g.input((1, 7, 7, 2), name="x"), g.constant([10, 12], np.int32)]
    return tflite(g.gives(g.apply("RESIZE_BILINEAR", inputs, (1, 10, 12, 2), **options)))


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (convolution, {"dilation_w_factor": 2, "dilation_h_factor": 3}),
        (bilinear, {"half_pixel_centers": True}),
    ],
)
def test_no_option_is_silently_ignored(make, options):
    inputs = {"x": floats(1, 7, 7, 2)}
    assert not np.allclose(litert_stream(make(), inputs), litert_stream(make(**options), inputs))
    assert_like_litert(ann.load(make(**options)), make(**options), inputs)


def test_quantized_padding_is_the_zero_point():
    g, encoding = Graph(), {"scale": [0.5], "zero_point": [9]}
    inputs = g.input((2,), "INT8", **encoding), g.constant([[1, 2]], np.int32)
    g.gives(*g.operator("PAD", inputs, [g.tensor((5,), "INT8", "y", **encoding)]))
    assert ann.load(tflite(g)).run(np.array([1, 2], np.int8))["y"].tolist() == [9, 1, 2, 9, 9]


def absent_bias():
    g = Graph()
    return tflite(
        g.gives(g.apply("FULLY_CONNECTED", [g.input((1, 8), name="x"), g.constant(floats(3, 8)), -1], (1, 3)))
    )


def float16_weights():
    g = Graph()
    weights = g.apply("DEQUANTIZE", [g.constant(floats(3, 8), np.float16)], (3, 8))
    return tflite(
        g.gives(
            g.apply("FULLY_CONNECTED", [g.input((1, 8), name="x"), weights, g.constant(floats(3))], (1, 3))
        )
    )


def transposed_convolution_with_bias():
    g = Graph()
    inputs = [
        g.constant([1, 4, 4, 3], np.int32),
        g.constant(floats(3, 2, 2, 2)),
        g.input((1, 2, 2, 2), name="x"),
        g.constant(floats(3)),
    ]
    return tflite(
        g.gives(g.apply("TRANSPOSE_CONV", inputs, (1, 4, 4, 3), padding="SAME", stride_w=2, stride_h=2))
    )


@pytest.mark.parametrize(
    "make",
    [
        absent_bias,
        float16_weights,
        transposed_convolution_with_bias,
        models.quantized_classifier,
        models.composite,
    ],
)
def test_ordinary_converter_output_runs(make):
    model = ann.load(make())
    inputs = {"x": model.inputs["x"].quantize(floats(*model.inputs["x"].shape))}
    assert_like_litert(model, make(), inputs)


def only_the_new_opcode(document):
    return writer.encode(_with_codes(document, builtin_code=9, deprecated_builtin_code=0))


def only_the_old_opcode(document):
    return writer.encode(_with_codes(document, builtin_code=0, deprecated_builtin_code=9))


def _with_codes(document, **codes):
    tree = parsers.flatbuffer.decode(writer.json_to_tflite(document))
    tree["operator_codes"][0].update(codes)
    return tree


def odd_bias_scale(document):
    document["subgraphs"][0]["tensors"][2]["quantization"]["scale"] = [0.001, 0.002, 0.003]
    return writer.json_to_tflite(document)


def high_version(document):
    document["operator_codes"][0]["version"] = 99
    return writer.json_to_tflite(document)


@pytest.mark.parametrize("vary", [only_the_new_opcode, only_the_old_opcode, odd_bias_scale, high_version])
def test_harmless_variations_of_a_file_change_nothing(vary):
    content, x = models.quantized_classifier(), np.arange(8, dtype=np.int8)[None]
    varied = vary(writer.to_document(parsers.read(content)))
    np.testing.assert_array_equal(ann.load(varied).run(x)["y"], litert_stream(content, {"x": x})[0])


@pytest.mark.parametrize("inputs", [np.zeros((2, 4), np.int8), np.zeros((1, 8), np.uint8), {}])
def test_a_wrong_input_is_not_accepted(inputs):
    with pytest.raises(ann.InputError):
        ann.load(models.quantized_classifier()).run(inputs)


def detector(order=(0, 1, 2, 3)):
    """Three boxes apart from each other. Its outputs are boxes, classes, scores and count, in `order`."""
    network = ann.Network()
    anchors = np.array([[0.5, centre, 0.2, 0.2] for centre in (0.2, 0.5, 0.8)], np.float32)
    sources = [np.zeros((1, 3, 4), np.float32), network.add_input("scores", ann.TensorInfo((1, 3, 2)))]
    layer = network.add(ops.DetectionPostProcess(anchors, 2, 3, 0.5, nms_score_threshold=0.3), sources)
    for position, index in enumerate(order):
        network.add_output(f"Call:{position}", layer.output_slots[index])
    return ann.Runtime().load(ann.optimize(network))


ONE_OBJECT = np.array([[[0, 0], [0.1, 0.9], [0, 0]]], np.float32)


def test_results_hold_no_junk_and_outlast_the_next_run():
    model = detector()
    crowded = model.run(np.full((1, 3, 2), 0.8, np.float32))
    *rows, count = model.run(ONE_OBJECT).values()
    assert (count.tolist(), crowded["Call:3"].tolist()) == ([1], [3])
    assert not any(array[0, 1:].any() for array in rows)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 3, 1)], ids=["TF1", "TF2"])
def test_output_order_is_not_guessed(order):
    model = detector(order)
    (found,) = vision.find_task(model.graph).read(model.run(ONE_OBJECT))
    assert (found.id, found.score, found.box) == (1, pytest.approx(0.9), pytest.approx((0.4, 0.4, 0.6, 0.6)))


def test_no_state_is_hidden():
    model, x = ann.load(models.rnn()), floats(1, 3)
    np.testing.assert_array_equal(model.run(x)["y"], model.run(x)["y"])


def test_a_baked_batch_of_1_is_no_obstacle():
    content, x = models.classifier(-1, reshape_batch=1), floats(2, 8)
    assert_close(
        ann.load(content).run(x)["y"], np.concatenate(litert_stream(content, {"x": x[:1]}, {"x": x[1:]}))
    )


def test_it_is_safe_in_a_service(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(models.classifier())
    with ann.load(path) as model, ThreadPoolExecutor(2) as pool:
        path.write_bytes(b"")
        x, twin = floats(1, 8), pickle.loads(pickle.dumps(model))
        for outputs in pool.map(model.run, [x] * 20):
            np.testing.assert_array_equal(outputs["y"], twin.run(x)["y"])
    with pytest.raises(ann.InputError, match="closed"):
        model.run(x)


def test_errors_come_at_load_and_use_names():
    g = Graph()
    g.gives(g.apply("LSH_PROJECTION", [g.apply("SKIP_GRAM", [g.input((2,))], (2,))], (2,)))
    with pytest.raises(ann.UnsupportedError, match=r"SKIP_GRAM.*LSH_PROJECTION"):
        ann.load(tflite(g))


def test_no_result_is_invented_for_missing_weights():
    model = parsers.read(models.classifier())
    model.subgraphs[0].tensors[1].data = None
    with pytest.raises(ann.MalformedModelError, match=r"'t1'.*no data"):
        ann.load(writer.write(model))


def test_the_optimized_graph_is_not_opaque():
    model = ann.load(models.classifier(), "CpuRef")
    first = next(layer for layer in model.graph.layers if layer.type == "FullyConnected")
    assert first.backend == "CpuRef"
    assert model.trace(floats(1, 8), first.name).layers[first.name][0].data.shape == (1, 6)


def test_dequantizing_does_not_wrap_around():
    info = ann.load(models.quantized_classifier()).outputs["y"]
    assert_close(info.dequantize(np.array([127, -128], np.int8)), np.float32([13.2, -12.3]))


def test_lossy_json_is_read_or_its_loss_is_named():
    def as_flatc_writes(scale):
        tensors = [
            {"name": "x", "shape": [2], "type": "INT8", "quantization": {"scale": [scale]}},
            {"name": "y", "shape": [2]},
        ]
        subgraph = {
            "tensors": tensors,
            "inputs": [0],
            "outputs": [1],
            "operators": [{"inputs": [0], "outputs": [1]}],
        }
        text = json.dumps(
            {"version": 3, "operator_codes": [{"builtin_code": "DEQUANTIZE"}], "subgraphs": [subgraph]}
        )
        return re.sub(r'"(\w+)":', r"\1:", text).encode()

    assert ann.load(as_flatc_writes(0.5)).run(np.array([2, 4], np.int8))["y"].tolist() == [1, 2]
    with pytest.raises(ann.MalformedModelError, match=r"scale is 0.*flatc"):
        ann.load(as_flatc_writes(0.0))
