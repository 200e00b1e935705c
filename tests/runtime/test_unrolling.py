import numpy as np
import pytest

import armnn_py as ann
from armnn_py import parsers
from armnn_py.optimizer import unrolling
from armnn_py.parsers.writer import write
from tests.runtime import models
from tests.runtime.models import floats
from tests.runtime.peer import assert_close


def with_constant(content, name, value):
    """The model, with one of its inputs made constant."""
    model = parsers.read(content)
    main = model.subgraphs[0]
    (index,) = (i for i in main.inputs if main.tensors[i].name == name)
    main.tensors[index].data, main.inputs = value.tobytes(), [i for i in main.inputs if i != index]
    return write(model)


def layer_types(model):
    return [layer.type for layer in model.graph.layers]


@pytest.mark.parametrize("count", [0, 1, 3])
@pytest.mark.parametrize(
    ("content", "shape"),
    [
        (models.dense_loop(), (2, 4)),
        (models.growing_loop(), (1, 4)),
        (models.nested_loop(), (2,)),
        (models.accumulating_loop(passes_handle=True), (1, 2)),
    ],
    ids=["dense", "growing", "nested", "stateful"],
)
def test_a_counted_loop_is_unrolled_and_gives_the_same_result(content, shape, count):
    x, turns = floats(*shape), np.int32(count)
    model = ann.load(with_constant(content, "turns", turns))
    assert "While" not in layer_types(model)
    assert model.outputs["y"].is_static
    assert_close(model.run(x)["y"], ann.load(content).run({"turns": turns, "x": x})["y"])


def test_all_turns_share_their_weights():
    graph = ann.load(with_constant(models.dense_loop(), "turns", np.int32(5))).graph
    weights = [layer.sources[1].value for layer in graph.layers if layer.type == "FullyConnected"]
    assert (len(weights), len(set(map(id, weights)))) == (5, 1)


def test_a_long_loop_stays_a_loop_and_sooner_so_where_shapes_are_free():
    def is_unrolled(shape, turns):
        content = models.repeated(lambda g, x: g.apply("TANH", [x], shape), shape)
        return "While" not in layer_types(ann.load(with_constant(content, "turns", np.int32(turns))))

    assert is_unrolled((2,), unrolling.MAX_UNROLLED_PER_SHAPE)
    assert not is_unrolled((-1,), unrolling.MAX_UNROLLED_PER_SHAPE)
    assert not is_unrolled((2,), unrolling.MAX_UNROLLED_LAYERS)


def test_the_turn_limit_is_not_unrolled_away():
    with ann.limits.adjusted(loop_turns=2), pytest.raises(ann.LimitError):
        ann.load(with_constant(models.dense_loop(), "turns", np.int32(3))).run(floats(1, 4))


@pytest.mark.parametrize(("flag", "size"), [(True, 3), (False, 6)])
def test_a_constant_condition_leaves_one_branch(flag, size):
    model = ann.load(with_constant(models.branches(), "flag", np.array([flag])))
    assert "If" not in layer_types(model)
    assert model.run(floats(3))["y"].shape == model.outputs["y"].shape == (size,)
