import numpy as np
import pytest

import armnn_py as ann
from tests.runtime import models
from tests.runtime.models import Graph, floats, tflite
from tests.runtime.peer import assert_close


@pytest.fixture(scope="module")
def model():
    return ann.load(models.classifier())


def test_a_path_bytes_and_the_steps_give_one_result(model, tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(models.classifier())
    x, stepwise = floats(1, 8), ann.Runtime(threads=2).load(ann.optimize(ann.parse(path)))
    for other in (ann.load(path), ann.load(str(path)), stepwise):
        assert_close(other.run({"x": x})["y"], model.run(x)["y"])


def test_inputs_go_by_name_and_outputs_keep_the_models_order():
    a, b = floats(1, 3), floats(1, 3, seed=1)
    outputs = ann.load(models.two_inputs()).run({"b": b, "a": a})
    assert list(outputs) == ["less", "more"]
    assert_close(outputs["less"], a - b)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (np.zeros((1, 8)), "'x' is float64; expected float32"),
        (np.zeros((1, 8), ">f4"), "'x' is >f4; expected float32"),
        (floats(2, 4), r"'x' has shape \[2, 4\]; expected \[1, 8\]"),
        (floats(8), r"array\[None\] adds the batch axis"),
        ([[0.0] * 8], "'x' is a list; expected a NumPy array"),
        (None, "'x' is a NoneType"),
        ({}, r"named \[\]; expected \['x'\]"),
        ({"z": floats(1, 8)}, r"named \['z'\]; expected \['x'\]"),
        ({"x": floats(1, 8), "z": floats(1, 8)}, r"named \['x', 'z'\]"),
    ],
)
def test_wrong_inputs_are_refused(model, inputs, message):
    with pytest.raises(ann.InputError, match=message):
        model.run(inputs)


def test_several_inputs_need_names():
    model, x = ann.load(models.two_inputs()), floats(1, 3)
    for arguments in ([x], [[x, x]], [x, x]):
        with pytest.raises(ann.InputError, match="dict"):
            model.run(*arguments)


def test_any_memory_layout_is_taken(model):
    x = floats(1, 8)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(1, 8)
    for same in (x.repeat(2, axis=1)[:, ::2], x[:, ::-1].copy()[:, ::-1], unaligned, x.view(np.recarray)):
        np.testing.assert_array_equal(model.run(same)["y"], model.run(x)["y"])


def test_outputs_are_the_callers_own_arrays():
    g = Graph()
    x = g.input((2,), name="x")
    negated = g.apply("NEG", [x], (2,))
    view = g.apply("RESHAPE", [x, g.constant([1, 2], np.int32)], (1, 2))
    model, given = (
        ann.load(tflite(g.gives(x, negated, negated, view, g.constant([7, 8], np.float32)))),
        floats(2),
    )
    arrays = [given, *model.run(given).values(), *model.run(given).values()]
    assert len(arrays) == 11
    for index, array in enumerate(arrays):
        assert array.flags.writeable
        assert not any(np.shares_memory(array, other) for other in arrays[:index])


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2", 10**6])
def test_a_wrong_thread_count_is_refused(threads):
    with pytest.raises(ann.InputError, match="threads is"):
        ann.Runtime(threads)


def test_a_network_must_be_optimized_before_loading():
    with pytest.raises(ann.InputError, match="optimize"):
        ann.Runtime().load(ann.parse(models.classifier()))


def test_a_trace_gives_every_layer_and_the_plain_result(model):
    x = floats(1, 8)
    trace = model.trace(x)
    assert list(trace.layers) == ["x", "FullyConnected:0:0", "FullyConnected:0:2"]
    np.testing.assert_array_equal(trace.outputs["y"], model.run(x)["y"])
    assert_close(trace.layers["FullyConnected:0:2"][0].real(), trace.outputs["y"])


def test_a_trace_reaches_layers_that_were_folded_away(model):
    x = floats(3, 8)
    (folded,) = model.graph.layer("FullyConnected:0:0").fused
    (hidden,) = model.trace(x, folded).layers[folded]
    assert hidden.info.shape == (3, 6)
    assert_close(hidden.data, np.maximum(x @ (floats(6, 8, seed=1) / 8**0.5).T + floats(6), 0))
    with pytest.raises(ann.InputError, match="no layer is named 'Dense'"):
        model.trace(x, "Dense")


def test_a_trace_advances_a_stream_once():
    model, state, ones = ann.load(models.accumulator()), ann.State(), np.ones((1, 2), np.float32)
    model.run(ones, state)
    trace = model.trace(ones, "Variable:total", state)
    assert trace.layers["Variable:total"][0].data.tolist() == [[11, 21]]
    assert model.run(ones, state)["y"].tolist() == [[13, 23]]
