import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.ops.control import While
from tests.runtime import models
from tests.runtime.models import Graph, floats, tflite
from tests.runtime.peer import assert_like_litert


def turns(count, x):
    return {"turns": np.array(count, np.int32), "x": x}


@pytest.mark.parametrize("backends", ["CpuRef", ("CpuAcc", "CpuRef")])
@pytest.mark.parametrize(
    ("make", "shapes"),
    [
        (models.dense_loop, [(1, 4), (3, 4)]),
        (models.growing_loop, [(1, 4), (2, 4)]),
        (models.nested_loop, [(2,)]),
    ],
)
def test_loops_match_litert(make, shapes, backends):
    content = make()
    model = ann.load(content, backends)
    for shape in shapes:
        for count in (0, 1, 4):
            assert_like_litert(model, content, turns(count, floats(*shape)))


def test_a_loop_keeps_the_shapes_that_no_turn_changes():
    assert ann.load(models.dense_loop()).outputs["y"].shape == (1, 4)
    assert not ann.load(models.growing_loop()).outputs["y"].is_static


@pytest.mark.parametrize("make", [models.dense_loop, models.growing_loop])
def test_loop_bodies_run_on_the_fast_backend(make):
    timings = ann.load(make()).profile(turns(3, floats(1, 4)))
    assert [t.layer.backend for t in timings if t.layer.type == "FullyConnected"] == ["CpuAcc"] * 3


def test_a_loop_of_no_turns_gives_a_copy():
    x = floats(1, 4)
    assert not np.shares_memory(ann.load(models.dense_loop()).run(turns(0, x))["y"], x)


def test_the_turn_limit_counts_nested_loops_together_and_each_run_apart():
    model = ann.load(models.nested_loop())
    with ann.limits.adjusted(loop_turns=20):
        with pytest.raises(ann.LimitError, match=r"While.*loop_turns"):
            model.run(turns(5, floats(2)))
        for _ in range(2):
            assert model.run(turns(4, np.zeros(2, np.float32)))["y"].tolist() == [16, 32]


@pytest.mark.parametrize("flag", [True, False])
def test_branches_may_give_different_shapes(flag):
    content = models.branches()
    assert_like_litert(ann.load(content), content, {"flag": np.array([flag]), "x": floats(3)})


def test_a_composite_becomes_its_decomposition():
    content = models.composite()
    model = ann.load(content)
    assert len({layer.name for layer in model.graph.layers if layer.type == "FullyConnected"}) == 2
    assert_like_litert(model, content, {"x": floats(2, 4)})


def test_a_loop_can_be_built_by_hand():
    info = ann.TensorInfo((), np.float32)
    condition, body, network = ann.Network(), ann.Network(), ann.Network()
    less = condition.add(ops.Comparison("Less"), [condition.add_input("x", info), np.array(100, np.float32)])
    condition.add_output("go", less)
    body.add_output("y", body.add(ops.ElementwiseBinary("Add"), [body.add_input("x", info)] * 2))
    network.add_output("y", network.add(While(condition, body), [network.add_input("x", info)]))
    assert ann.Runtime().load(ann.optimize(network)).run(np.float32(3))["y"] == 192


def test_a_body_that_changes_a_type_is_refused_at_load():
    content = models.repeated(lambda g, x: g.apply("CAST", [x], (2,), "INT32"), (2,))
    with pytest.raises(ann.MalformedModelError, match=r"body: gives .*int32'\]; expected .*float32"):
        ann.load(content)


def test_an_unknown_operator_in_a_body_is_named_at_load():
    with pytest.raises(ann.UnsupportedError, match="SKIP_GRAM"):
        ann.load(models.repeated(lambda g, x: g.apply("SKIP_GRAM", [x], (2,)), (2,)))


def test_a_condition_of_several_values_is_refused():
    main, branch = Graph(), Graph()
    flags = main.apply(
        "GATHER_ND", [main.input((3,), "BOOL"), main.apply("WHERE", [0], (-1, 1), "INT64")], (-1,), "BOOL"
    )
    main.gives(
        main.apply("IF", [flags, main.constant(1, np.float32)], then_subgraph_index=1, else_subgraph_index=1)
    )
    model = ann.load(tflite(main, branch.gives(branch.input())))
    with pytest.raises(ann.MalformedModelError, match=r"Boolean\[3\]; expected one boolean"):
        model.run(np.ones(3, bool))


def test_branches_that_share_subgraphs_are_compiled_once_each():
    depth, graphs = 14, []
    for level in range(depth):
        g = Graph()
        flag, x = g.input((), "BOOL", "flag"), g.input((2,), name="x")
        graphs.append(
            g.gives(
                g.apply(
                    "IF", [flag, flag, x], (2,), then_subgraph_index=level + 1, else_subgraph_index=level + 1
                )
            )
        )
    last = Graph()
    last.input((), "BOOL")
    model = ann.load(tflite(*graphs, last.gives(last.apply("NEG", [last.input((2,))], (2,)))))
    (result,) = model.run({"flag": np.True_, "x": np.ones(2, np.float32)}).values()
    assert result.tolist() == [-1, -1]
