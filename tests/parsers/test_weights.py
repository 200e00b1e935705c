import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import armnn_py as ann
from armnn_py.parsers import flatbuffer
from armnn_py.parsers.record import Operator, Tensor
from armnn_py.parsers.writer import encode, write
from tests.parsers import models

RNG = np.random.default_rng(0)
NIBBLES = RNG.integers(-7, 8, (4, 64))
ROWS = RNG.choice(np.float32([0, 255]), (2, 64))
"""Activations that dynamic-range layers quantize exactly."""
HOLES = np.float32([[1, 2, 0, 0], [0, 0, 0, 0], [0, 0, 3, 0], [5, 0, 0, 6]])


def litert(record, array):
    interpreter = Interpreter(model_content=write(record))
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, array)
    interpreter.invoke()
    return interpreter.get_tensor(record.subgraphs[0].outputs[0])


def assert_gives(record, array, expected):
    np.testing.assert_allclose(models.run(record, array)[0], expected, rtol=1e-6)
    np.testing.assert_allclose(litert(record, array), expected, rtol=1e-6)


def test_int4_weights():
    scales = np.float32([0.5, 0.25, 2, 1])
    record = models.dense(models.int4_tensor(NIBBLES, scale=scales))
    assert_gives(record, ROWS, ROWS @ (NIBBLES * scales[:, None]).T)


def test_an_odd_count_of_int4_values():
    assert models.int4_tensor(np.array([-8, 7, -1])).value.tolist() == [-8, 7, -1]


def test_blockwise_weights():
    scales = np.float16([[1, 2], [0.5, 0.25], [4, 1], [0.125, 2]])
    expected = ROWS @ (NIBBLES * scales.repeat(32, 1)).T
    assert_gives(models.blockwise(NIBBLES, scales, [32]), ROWS, expected)


def test_blocks_of_two_axes_with_zero_points():
    scales, zeros = np.float32([[1, 2], [3, 4]]), np.int8([[0, 1], [-1, 2]])
    (result,) = models.run(models.blockwise(NIBBLES, scales, [2, 32], zeros), ROWS)
    block = np.ones((2, 32))
    np.testing.assert_allclose(result, ROWS @ ((NIBBLES - np.kron(zeros, block)) * np.kron(scales, block)).T)


@pytest.mark.parametrize(
    ("block", "message"), [([0], "blocks of"), ([48], "blocks of"), ([16], "expected 16")]
)
def test_blocks_that_do_not_fit(block, message):
    with pytest.raises(ann.MalformedModelError, match=message):
        ann.parse(models.blockwise(NIBBLES, np.ones((4, 2), np.float16), block))


@pytest.mark.parametrize("block", [(1, 1), (1, 2), (2, 1), (2, 2)])
def test_sparse_weights(block):
    assert_gives(models.sparse(HOLES, block), np.ones((4, 4), np.float32), HOLES + 1)


def test_sparse_weights_feed_a_layer_without_densify():
    weights = models.sparse(HOLES).subgraphs[0].tensors[1]
    assert_gives(models.dense(weights), ROWS[:, :4], ROWS[:, :4] @ HOLES.T)


def test_sparse_weights_that_are_all_zero():
    (result,) = models.run(models.sparse(0 * HOLES), HOLES)
    np.testing.assert_array_equal(result, HOLES)


@pytest.mark.parametrize(
    ("key", "values", "message"),
    [
        ("array_indices", [0, 1, 2, 0, 4], "outside an axis of size 4"),
        ("array_segments", [0, 3, 2, 3, 5], "segments do not divide"),
        ("array_segments", [0, 2, 2, 3, 9], "segments do not divide"),
    ],
)
def test_damaged_sparse_weights(key, values, message):
    record = models.sparse(HOLES)
    record.subgraphs[0].tensors[1].sparsity["dim_metadata"][1][key]["values"] = values
    with pytest.raises(ann.MalformedModelError, match=message):
        ann.parse(write(record))


def test_float16_weights_behind_dequantize():
    tensors = [
        Tensor("x", [2]),
        Tensor.of("half", np.float16([0.1, -2])),
        Tensor("full", [2]),
        Tensor("y", [2]),
    ]
    record = models.model(tensors, [Operator("DEQUANTIZE", [1], [2]), Operator("MUL", [0, 2], [3])])
    assert_gives(record, np.float32([1, 3]), [np.float16(0.1), -6])


def test_bfloat16_constants():
    assert Tensor("w", [2], "BFLOAT16", np.uint16([0x3FC0, 0xC000])).value.tolist() == [1.5, -2]


def test_a_vector_is_quantized_along_its_only_axis():
    record = models.classifier()
    record.subgraphs[0].tensors[2].quantized_dimension = 3
    assert ann.parse(write(record)).layer("Constant:bias").output.info.quantization.axis == 0
    record.subgraphs[0].tensors[1].quantized_dimension = 4
    with pytest.raises(ann.MalformedModelError, match="3 scales do not fit axis 4"):
        ann.parse(write(record))


@pytest.mark.parametrize("type_name", ["STRING", "VARIANT", "INT2", "FLOAT8_E5M2", "99"])
def test_other_types_are_refused_by_name(type_name):
    with pytest.raises(ann.UnsupportedError, match=f"'w'.*type {type_name} is not supported"):
        ann.parse(write(models.dense(Tensor("w", [2, 2], type_name, bytes(4)))))


def test_unknown_quantization_details_are_refused():
    tree = flatbuffer.decode(write(models.classifier()))
    tree["subgraphs"][0]["tensors"][1]["quantization"]["details_type"] = 3
    with pytest.raises(ann.UnsupportedError, match=r"'weights'.*quantization details 3"):
        ann.parse(encode(tree))


def test_a_buffer_of_the_wrong_size():
    with pytest.raises(ann.MalformedModelError, match="buffer has 15 bytes; 4 FLOAT32 values take 16"):
        ann.parse(models.dense(Tensor("w", [2, 2], data=bytes(15))))


def test_every_real_model_parses(shared):
    paths = sorted((shared / "models").glob("*.tflite"))
    assert paths
    for path in paths:
        assert all(layer.is_static for layer in ann.parse(path).layers), path.name


def test_per_channel_activations_are_refused():
    tensors = [Tensor("x", [2, 2], "INT8", scale=[1, 2]), Tensor.of("axis", np.int32([0]))]
    record = models.model(
        [*tensors, Tensor("y", [2], "INT8", scale=[1])], [Operator("REDUCE_MAX", [0, 1], [2])]
    )
    with pytest.raises(ann.UnsupportedError, match="REDUCE_MAX"):
        ann.parse(record)
