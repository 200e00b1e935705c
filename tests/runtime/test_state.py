import pickle

import numpy as np
import pytest

import armnn_py as ann
from tests.runtime import models
from tests.runtime.models import Graph, floats, tflite
from tests.runtime.peer import assert_close, litert_stream

ONES = np.ones((1, 2), np.float32)
LOOP_INPUTS = {"turns": np.array(3, np.int32), "x": floats(1, 2)}


@pytest.mark.parametrize(
    ("make", "inputs"),
    [
        (models.rnn, {"x": floats(1, 3)}),
        (models.accumulator, {"x": floats(1, 2)}),
        (lambda: models.accumulating_loop(passes_handle=False), LOOP_INPUTS),
        (lambda: models.accumulating_loop(passes_handle=True), LOOP_INPUTS),
    ],
)
def test_a_stream_matches_litert_and_a_plain_run_starts_afresh(make, inputs):
    content, state = make(), ann.State()
    model, expected = ann.load(content), litert_stream(content, *[inputs] * 3)
    assert (model.is_stateful, list(model.inputs), list(model.outputs)) == (True, list(inputs), ["y"])
    for step in expected:
        assert_close(model.run(inputs, state)["y"], step)
        assert_close(model.run(inputs)["y"], expected[0])


def test_a_variable_may_change_its_shape():
    model, state = ann.load(models.history()), ann.State()
    rows = [model.run(ONES * step, state)["y"] for step in (1, 2, 3)][-1]
    assert rows.tolist() == [[10, 20], [1, 1], [2, 2], [3, 3]]


def test_a_state_resets_copies_and_pickles():
    model, state = ann.load(models.accumulator()), ann.State()
    model.run(ONES, state)["y"][...] = 0
    for twin in (state.copy(), pickle.loads(pickle.dumps(state)), state):
        assert model.run(ONES, twin)["y"].tolist() == [[12, 22]]
    state.reset()
    assert model.run(ONES, state)["y"].tolist() == [[11, 21]]


def test_signatures_share_variables_through_a_state():
    add, read, put = (ann.load(models.accumulator(), signature=key) for key in ("add", "read", "set"))
    state = ann.State()
    assert read.run({}, state)["total"].tolist() == [[10, 20]]
    put.run({"value": ONES}, state)
    add.run({"step": ONES}, state)
    assert read.run({}, state)["total"].tolist() == [[2, 2]]
    with pytest.raises(ann.InputError, match=r"'sum'.*'add', 'read', 'set'"):
        ann.load(models.accumulator(), signature="sum")


def test_each_sample_of_a_batch_is_a_stream_of_its_own():
    model, state = ann.load(models.accumulator()), ann.State()
    batch = np.array([[1, 1], [5, 5]], np.float32)
    model.run(batch, state)
    assert model.run(batch, state)["y"].tolist() == [[12, 22], [20, 30]]
    with pytest.raises(ann.InputError, match="2 streams; expected 1"):
        model.run(ONES, state)


def test_a_failed_run_leaves_the_state():
    model, state = ann.load(models.accumulating_loop(passes_handle=True)), ann.State()
    first = model.run(LOOP_INPUTS, state)["y"]
    with ann.limits.adjusted(loop_turns=2), pytest.raises(ann.LimitError):
        model.run(LOOP_INPUTS, state)
    assert_close(model.run(LOOP_INPUTS | {"turns": np.int32(0)}, state)["y"], first)


@pytest.mark.parametrize("foreign", [np.zeros((1, 2), np.int8), np.zeros((1, 3), np.float32)])
def test_a_state_that_does_not_fit_is_refused(foreign):
    state = ann.State()
    state.samples = [{"Variable:total": foreign}]
    with pytest.raises(ann.InputError, match="state"):
        ann.load(models.accumulator()).run(ONES, state)


def test_reading_through_something_that_is_no_handle_is_refused():
    g = Graph()
    g.gives(g.apply("READ_VARIABLE", [g.input((), "RESOURCE")], (2,)))
    with pytest.raises(ann.MalformedModelError, match="no handle from VAR_HANDLE"):
        ann.load(tflite(g))
