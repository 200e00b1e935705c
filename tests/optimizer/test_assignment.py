"""Backend assignment, running order and copies, with backends that take only some activations."""

import itertools

import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.backends import get_backend
from armnn_py.backends.interface import Backend, decline_unless
from armnn_py.graph import computes
from armnn_py.optimizer import assignment
from tests.optimizer.networks import Sketch

TANH, SIGMOID, ELU = map(ops.Activation, ("TanH", "Sigmoid", "Elu"))


class Picky(Backend):
    def __init__(self, name, op):
        self.name, self.op = name, op

    def check(self, layer):
        decline_unless(layer.op == self.op, f"it has only {self.op.function}")

    def compile(self, segment, context):
        raise NotImplementedError


@pytest.fixture(autouse=True)
def picky_backends(monkeypatch):
    def find(name):
        if name == "Absent":
            raise ann.BackendError("no device")
        return {"GpuAcc": Picky("GpuAcc", TANH), "CpuAcc": Picky("CpuAcc", SIGMOID)}.get(name) or get_backend(
            name
        )

    monkeypatch.setattr(assignment, "get_backend", find)


def branches(count, *chain):
    sketch = Sketch()
    ends = [sketch.input(4)] * count
    for index, op in itertools.product(range(count), chain):
        ends[index] = sketch(op, ends[index])
    return sketch.finish(*ends)


def computing(graph):
    return list(filter(computes, graph.layers))


def test_each_layer_goes_to_the_first_backend_that_takes_it():
    graph = ann.optimize(branches(1, SIGMOID, ELU), ["Absent", "CpuAcc", "CpuRef"])
    assert [layer.backend for layer in graph.layers] == ["CpuAcc", "CpuAcc", "CpuRef", "CpuRef"]
    assert [layer.refusals for layer in computing(graph)] == [{}, {"CpuAcc": "it has only Sigmoid"}]
    assert graph.messages[0] == "Absent is unavailable: no device"


def test_a_hint_comes_before_the_preferences():
    network = branches(1, SIGMOID, SIGMOID)
    network.layers[1].backend_hint = "CpuRef"
    assert [layer.backend for layer in computing(ann.optimize(network, "CpuAcc"))] == ["CpuRef", "CpuAcc"]


@pytest.mark.parametrize(
    ("backends", "error", "message"),
    [
        ([], ann.InputError, "empty"),
        (["Absent"], ann.BackendError, "no device"),
        (["CpuAcc"], ann.UnsupportedError, "Activation:1.*only Sigmoid.*Activation:2.*only Sigmoid"),
    ],
)
def test_no_backend_is_an_error(backends, error, message):
    with pytest.raises(error, match=message):
        ann.optimize(branches(1, ELU, TANH), backends)


def test_parallel_branches_share_their_switches():
    graph = ann.optimize(branches(5, SIGMOID, ELU, SIGMOID), ["CpuAcc", "CpuRef"])
    assert [layer.backend for layer in computing(graph)] == ["CpuAcc"] * 5 + ["CpuRef"] * 5 + ["CpuAcc"] * 5


def test_copies_stand_only_between_the_device_and_the_cpu():
    graph = ann.optimize(branches(2, ELU, SIGMOID, TANH, TANH, ELU), ["GpuAcc", "CpuAcc", "CpuRef"])
    runs = [
        (name, [layer.type for layer in run])
        for name, run in itertools.groupby(computing(graph), lambda x: x.backend)
    ]
    assert [name for name, _ in runs] == ["CpuRef", "CpuAcc", "GpuAcc", "CpuRef"]
    assert runs[2][1] == ["MemCopy", "Activation", "Activation", "MemCopy"] * 2


def test_one_copy_serves_every_reader():
    sketch = Sketch()
    shared = sketch(TANH, sketch.input(4))
    graph = ann.optimize(
        sketch.finish(sketch(ELU, shared), sketch(SIGMOID, shared), shared), ["GpuAcc", "CpuRef"]
    )
    (copy,) = (layer for layer in graph.layers if layer.type == "MemCopy")
    assert [reader.layer.op for reader in copy.output.connections] == [ELU, SIGMOID]
