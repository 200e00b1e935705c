import gc

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.backends.interface import LoadContext
from armnn_py.runtime.plan import MAX_CACHED_PLANS, Plan
from tests.runtime import models
from tests.runtime.models import Graph, floats, tflite
from tests.runtime.peer import assert_close, assert_like_litert


def test_free_axes_follow_the_input():
    content = models.classifier(batch=-1)
    model = ann.load(content)
    assert model.free_axes == {"x": (0,)}
    for batch in (3, 1, 7):
        assert_like_litert(model, content, {"x": floats(batch, 8)})
    assert sum(timing.layer.type == "FullyConnected" for timing in model.profile(floats(7, 8))) == 2


def test_shape_arithmetic_follows_the_input_and_folds_away():
    g = Graph()
    x = g.input((-1, -1), name="x")
    flipped = g.apply(
        "REVERSE_V2",
        [g.apply("SHAPE", [x], (2,), "INT32", out_type="INT32"), g.constant([0], np.int32)],
        (2,),
        "INT32",
    )
    model = ann.load(tflite(g.gives(g.apply("RESHAPE", [x, flipped], (-1, -1), name="y"))))
    x = floats(2, 5)
    assert_close(model.run(x)["y"], x.reshape(5, 2))
    assert {timing.layer.type for timing in model.profile(x)} <= {"Reshape"}


def test_a_picture_of_free_size_may_be_declared_too_small_for_its_filters():
    g = Graph()
    inputs = [g.input((1, -1, -1, 2), name="x"), g.constant(floats(4, 3, 3, 2)), g.constant(floats(4))]
    y = g.apply("CONV_2D", inputs, (1, -1, -1, 4), padding="VALID", stride_w=1, stride_h=1)
    y = g.apply(
        "MAX_POOL_2D",
        [y],
        (1, -1, -1, 4),
        padding="VALID",
        stride_w=2,
        stride_h=2,
        filter_width=2,
        filter_height=2,
    )
    content = tflite(g.gives(y))
    assert_like_litert(ann.load(content), content, {"x": floats(1, 9, 12, 2)})


def test_plans_are_bounded_and_share_packed_weights(monkeypatch):
    model = ann.load(models.classifier(batch=-1))
    model.run(floats(2, 8))
    packed, shared = [], LoadContext.shared
    monkeypatch.setattr(
        LoadContext,
        "shared",
        lambda self, key, make, constants=(): shared(
            self, key, lambda: packed.append(key) or make(), constants
        ),
    )

    def plans():
        gc.collect()
        return sum(type(item) is Plan for item in gc.get_objects())

    before = plans()
    for batch in range(3, 3 + 2 * MAX_CACHED_PLANS):
        model.run(floats(batch, 8))
    assert plans() - before == MAX_CACHED_PLANS - 1
    assert len(packed) <= 2, "each layer may pack once more, for a kernel that suits larger batches"


@pytest.mark.parametrize(
    "content",
    [models.classifier(1, 1), models.classifier(-1, 1), models.classifier(1)],
    ids=["baked", "free", "fixed"],
)
def test_a_batch_on_a_batch_1_model_runs_sample_by_sample(content):
    model, batch = ann.load(content), floats(4, 8)
    expected = np.concatenate([model.run(sample[None])["y"] for sample in batch])
    np.testing.assert_array_equal(model.run(batch)["y"], expected, strict=True)
    assert model.run(floats(0, 8))["y"].shape == (0, 3)


def test_samples_do_not_mix_and_outputs_without_a_batch_axis_gain_one():
    g = Graph()
    total = g.apply("SUM", [g.input((1, 3)), g.constant([0, 1], np.int32)], (), name="total")
    assert ann.load(tflite(g.gives(total))).run(np.arange(6, dtype=np.float32).reshape(2, 3))[
        "total"
    ].tolist() == [3, 12]


def test_an_empty_input_gives_an_empty_output():
    assert ann.load(models.classifier(batch=-1)).run(floats(0, 8))["y"].shape == (0, 3)


def test_free_axes_that_disagree_are_the_callers_error():
    with pytest.raises(ann.InputError, match=r"shape \[2, 3\], \[4, 3\].*do not broadcast"):
        ann.load(models.two_inputs()).run({"a": floats(2, 3), "b": floats(4, 3)})


@pytest.mark.parametrize("backends", ["CpuRef", ("CpuAcc", "CpuRef")])
def test_shapes_may_depend_on_data(backends):
    content = models.positive_rows()
    model = ann.load(content, backends)
    for x in (floats(5, 4, seed=1), floats(5, 4, seed=2), abs(floats(5, 4))):
        assert_like_litert(model, content, {"x": x})
    assert model.run(-abs(floats(5, 4)))["y"].shape == (0, 2)


def test_heavy_layers_after_a_data_dependent_shape_run_on_the_fast_backend():
    timings = ann.load(models.positive_rows()).profile(abs(floats(5, 4)))
    assert [t.layer.backend for t in timings if t.layer.type == "FullyConnected"] == ["CpuAcc"]
