"""CpuAcc assembles a graph once for checking, chaining and compiling, but never uses steps gone stale."""

import copy
import pickle

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.backends.cpu.assembly import Assembly
from armnn_py.backends.cpu.native import supported

X = np.arange(-8, 8, dtype=np.int8).reshape(1, 16)
INFO = ann.TensorInfo(X.shape, X.dtype, ann.Quantization(1))
IDENTITY = np.eye(16, dtype=np.int8)


@pytest.fixture
def graph():
    network = ann.Network()
    operands = [network.add_input("x", INFO), network.add_constant(IDENTITY, INFO.quantization, "weights")]
    network.add_output("y", network.add(ops.FullyConnected(), operands, name="dense", outputs=[INFO]))
    return ann.optimize(network, "CpuAcc")


@pytest.fixture
def assembled(monkeypatch):
    names, add = [], Assembly.add
    monkeypatch.setattr(Assembly, "add", lambda self, layer: names.append(layer.name) or add(self, layer))
    return names


def result(graph):
    return ann.Runtime(1).load(graph).run(X)["y"].tolist()


def test_each_layer_is_assembled_once(assembled, graph):
    assert result(graph) == X.tolist()
    assert assembled == ["dense"]
    assert not graph.drafts


@pytest.mark.parametrize("twin", [copy.copy, copy.deepcopy, lambda graph: pickle.loads(pickle.dumps(graph))])
def test_a_graph_and_its_copy_load_many_times(graph, twin):
    assert [result(each) for each in (twin(graph), graph, graph, twin(graph))] == [X.tolist()] * 4


def test_a_changed_constant_counts(graph):
    weights = graph.layer("weights")
    weights.op = weights.op.but(value=-IDENTITY)
    assert result(graph) == (-X).tolist()


def test_a_changed_operator_counts(graph):
    dense = graph.layer("dense")
    dense.op = dense.op.but(activation=ops.Activation("ReLu"))
    assert result(graph) == X.clip(0).tolist()


def test_a_changed_info_counts(graph):
    graph.layer("dense").output.info = ann.TensorInfo(X.shape, X.dtype, ann.Quantization(0.5))
    assert result(graph) == (2 * X).tolist()


def test_a_changed_connection_counts(graph):
    graph.add_constant(-IDENTITY, INFO.quantization).output.connect(graph.layer("dense").input_slots[1])
    assert result(graph) == (-X).tolist()


@pytest.mark.parametrize("isa", supported(), ids=lambda isa: isa.name)
def test_the_instruction_set_is_that_of_the_load(graph, isa, monkeypatch):
    monkeypatch.setenv("ARMNN_PY_ISA", isa.name)
    model = ann.Runtime(1).load(graph)
    assert model._engine.plan.program.isa is isa
    assert model.run(X)["y"].tolist() == X.tolist()
