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


def fan(length, operator, *tensors, size=2**28):
    """`length` tensors that `operator` makes from `tensors`, all alive until the last layer joins them."""
    made = range(len(tensors), len(tensors) + length)
    operators = [Operator(operator, range(len(tensors)), [index]) for index in made]
    operators.append(Operator("ADD_N", made, [made.stop]))
    results = [Tensor(f"t{index}", [size] if size else []) for index in range(length + 1)]
    given = [index for index, tensor in enumerate(tensors) if not tensor.is_constant]
    return models.model([*tensors, *results], operators, inputs=given)


@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
def test_tensors_that_are_alive_together(backend):
    data = write(fan(100, "TILE", Tensor("x", [1]), Tensor.of("multiples", np.int32([2**28]))))
    with pytest.raises(ann.LimitError, match=r"the model needs model_bytes of 10\d,"):
        ann.load(data, backend)


def test_tensors_that_take_turns_do_not_add_up():
    with limits.adjusted(model_bytes=100):
        assert models.run(models.chain(100), np.ones((1, 4), np.float32))[0].tolist() == [[1] * 4]


def test_each_listing_of_an_output_counts():
    record = models.model([Tensor("x", [2**28]), Tensor("y", [2**28])], [Operator("NEG", [0], [1])])
    record.subgraphs[0].outputs = [1] * 100
    with pytest.raises(ann.LimitError, match="model_bytes"):
        ann.load(write(record))


def test_tensors_that_data_shapes_add_up_as_they_are_made():
    record = fan(100, "BROADCAST_TO", Tensor("x", [1]), Tensor("shape", [1], "INT32"), size=None)
    with limits.adjusted(model_bytes=100_000):
        assert models.run(record, np.float32([1]), np.int32([3]))[0].tolist() == [100] * 3
        with pytest.raises(ann.LimitError, match=r"the run needs model_bytes of 1[01]\d,"):
            models.run(record, np.float32([1]), np.int32([1000]))


def test_constants_count_once_they_are_dense():
    data = write(models.sparse(np.eye(200, dtype=np.float32)))
    with limits.adjusted(model_bytes=20 * len(data)), pytest.raises(ann.LimitError, match="model_bytes"):
        ann.parse(data)


def test_weights_count_for_each_way_that_they_are_packed():
    tensors = [Tensor("x", [1, 64]), Tensor.of("weights", np.ones((64, 64), np.float32))]
    operators = []
    for index in range(100):
        tensors += [Tensor.of(f"b{index}", np.full(64, index, np.float32)), Tensor(f"y{index}", [1, 64])]
        operators.append(
            Operator("FULLY_CONNECTED", [index and 2 * index + 1, 1, 2 * index + 2], [2 * index + 3])
        )
    data = write(models.model(tensors, operators))
    with limits.adjusted(model_bytes=500_000):
        ann.load(data, "CpuRef")
        with pytest.raises(ann.LimitError, match="model_bytes"):
            ann.load(data, "CpuAcc")


def test_a_long_tensor_is_no_attribute():
    tensors = [Tensor("x", [1]), Tensor.of("shape", np.ones(100_000, np.int32)), Tensor("y")]
    with pytest.raises(ann.LimitError, match="input 1 has 100,000 values"):
        ann.parse(write(models.model(tensors, [Operator("RESHAPE", [0, 1], [2])])))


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
