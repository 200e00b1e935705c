import sys

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import limits, ops
from armnn_py.parsers.record import Operator, Tensor
from armnn_py.parsers.writer import write
from tests.parsers import models


@pytest.mark.parametrize(
    ("shape", "limit"),
    [([2**31 - 1] * 4, "tensor_bytes"), ([0, 2**30, 2**30], "tensor_bytes"), ([1] * 17, "rank")],
)
def test_declared_tensors(shape, limit):
    with pytest.raises(ann.LimitError, match=rf"tensor 0 \('x'\).*limits\.current\.{limit}"):
        ann.parse(write(models.model([Tensor("x", shape)], [])))


def test_tensors_of_hand_built_networks():
    network = ann.Network()
    x = network.add_input("x", ann.TensorInfo([1]))
    with pytest.raises(ann.LimitError, match="tensor_bytes"):
        network.add(ops.BroadcastTo((2**20, 2**20)), [x])


def test_tensors_whose_shape_comes_from_data():
    tensors = [Tensor("x", [1]), Tensor("shape", [2], "INT32"), Tensor("y")]
    record = models.model(tensors, [Operator("BROADCAST_TO", [0, 1], [2])], inputs=[0, 1])
    with pytest.raises(ann.LimitError, match="tensor_bytes"):
        models.run(record, np.float32([1]), np.int32([2**20, 2**20]))


def test_layers():
    with limits.adjusted(layers=9), pytest.raises(ann.LimitError, match="layers of 10; the limit is 9"):
        ann.parse(models.chain(10))
    assert len(ann.parse(models.chain(10)).layers) == 12


def test_subgraphs_count_at_each_caller():
    with pytest.raises(ann.LimitError, match="layers"):
        ann.parse(models.branches(30))


def test_nesting():
    with pytest.raises(ann.LimitError, match="nesting of 33"):
        ann.parse(models.branches(2000))


def test_a_limit_must_exist():
    with pytest.raises(ann.InputError, match="no limit is named 'layer'"), limits.adjusted(layer=1):
        pass


def calls_to_load(data):
    """Function calls stand in for time, which is too noisy to test."""
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        ann.load(data)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("layers", [1000, pytest.param(10_000, marks=pytest.mark.slow)])
def test_loading_grows_in_proportion(layers):
    small, large = (write(models.chain(count, "NEG")) for count in (layers // 10, layers))
    ann.load(small)
    assert calls_to_load(large) < 10.5 * calls_to_load(small)
