import pickle

import numpy as np
import pytest
from flatbuffers import flexbuffers

import armnn_py as ann
from armnn_py import ops, parsers
from armnn_py.parsers.flexbuffer import decode_options, encode_options
from armnn_py.parsers.record import Operator, Tensor
from armnn_py.parsers.writer import write
from tests.parsers import models


@parsers.implements("TestScale")
def scale_in_place(options, x):
    x *= options["factor"]
    return x[..., : options.get("keep")]


@parsers.lowers("TestLeak", custom=True)
def leak(node):
    node.emit(ops.Activation("LeakyReLu", alpha=node.option("slope", 0.5)))


def custom(name, options, **fields):
    tensors = [Tensor(tensor, [1, 2], **fields) for tensor in "xy"]
    return models.model(tensors, [Operator(name, [0], [1], custom_options=encode_options(options))])


def test_an_operator_implemented_in_python():
    x = np.float32([[1, -2]])
    model = pickle.loads(pickle.dumps(ann.load(write(custom("TestScale", {"factor": 3})))))
    assert model.run(x)["y"].tolist() == [[3, -6]]
    assert x.tolist() == [[1, -2]]


def test_the_function_sees_real_values():
    record = custom("TestScale", {"factor": 2}, type="INT8", scale=[0.5], zero_point=[10])
    assert models.run(record, np.int8([[12, 100]]))[0].tolist() == [[14, 127]]


def test_the_function_follows_free_axes():
    record = custom("TestScale", {"factor": 2}, shape_signature=[1, -1])
    assert models.run(record, np.ones((1, 3), np.float32))[0].tolist() == [[2, 2, 2]]


def test_a_result_of_the_wrong_shape():
    with pytest.raises(ann.InputError, match=r"gave float32\[1, 1\]; expected Float32\[1, 2\]"):
        models.run(custom("TestScale", {"factor": 2, "keep": 1}), np.ones((1, 2), np.float32))


@pytest.mark.parametrize(("options", "expected"), [({}, -2), ({"slope": 0.25}, -1), ({"slope": 2}, -8)])
def test_an_operator_lowered_to_existing_ones(options, expected):
    assert models.run(custom("TestLeak", options), np.float32([[1, -4]]))[0].tolist() == [[1, expected]]


def test_an_option_of_the_wrong_type():
    with pytest.raises(ann.MalformedModelError, match="option slope is 'steep'; expected float"):
        ann.parse(custom("TestLeak", {"slope": "steep"}))


def test_a_custom_operator_is_not_the_builtin_of_its_name():
    with pytest.raises(ann.UnsupportedError, match="custom operator 'RELU'"):
        ann.parse(custom("RELU", {}))


def test_options_round_trip():
    options = {"a": 1, "b": -2.5, "c": True, "d": "text", "e": [1, [2, "x"]], "f": {"g": b"\0"}}
    assert decode_options(encode_options(options)) == options
    with pytest.raises(ann.InputError, match="cannot be stored"):
        encode_options({"a": object()})


def test_options_that_are_no_map():
    with pytest.raises(ann.MalformedModelError, match="expected a FlexBuffer map"):
        decode_options(bytes(flexbuffers.Dumps([1])))


def test_damaged_options_give_typed_errors():
    data, refused = encode_options({"list": [1, [2.5, "x"]], "map": {"flag": True}}), 0
    for at in range(len(data)):
        for value in (0, 1, 3, 36, 40, 45, 64, 104, 255):
            try:
                decode_options(data[:at] + bytes([value]) + data[at + 1 :])
            except ann.Error:
                refused += 1
    assert refused > len(data)
