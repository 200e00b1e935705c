"""CpuAcc's own rewrites, and fast_math."""

import numpy as np
import pytest

from armnn_py import ops
from armnn_py.backends.cpu.native import selected
from tests.cpu.networks import Sketch

pytestmark = pytest.mark.usefixtures("isa")


def computing(model):
    return [
        (layer.type, len(layer.fused))
        for layer in model.graph.layers
        if layer.input_slots and layer.output_slots
    ]


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int8"])
def test_swish_is_one_layer(dtype):
    s = Sketch(dtype)
    x = s.input(3, 700)
    model = s.check(s.add(ops.ElementwiseBinary("Mul"), x, s.add(ops.Activation("Sigmoid"), x)))
    assert computing(model) == [("Fused", 1)]


def test_functions_of_one_byte_become_one_table():
    s = Sketch("int8")
    x = s.input(3, 700)
    shifted = s.add(ops.ElementwiseBinary("Sub"), s.add(ops.Activation("TanH"), x), s.constant())
    model = s.check(s.add(ops.ElementwiseBinary("Mul"), s.add(ops.ElementwiseUnary("Abs"), shifted), x))
    assert computing(model) == [("Fused", 3)]


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_result_with_another_reader_is_kept(dtype):
    s = Sketch(dtype)
    x = s.input(70)
    opening = s.add(ops.Activation("Sigmoid"), x)
    model = s.check(s.add(ops.ElementwiseBinary("Mul"), x, opening), opening)
    assert computing(model) == [("Activation", 0), ("ElementwiseBinary", 0)]


def test_fast_math_stays_within_its_documented_error():
    s = Sketch("float32")
    x = s.input(1, 9, 11, 34)
    results = [s.convolve(x, 70), s.convolve(x, 9, 3, 2), s.convolve(s.input(1, 9, 5, 10), 20, 5)]
    results += [s.weighted(ops.FullyConnected(), s.input(rows, 1024), 37, 1024) for rows in (1, 13)]
    results += [s.add(ops.BatchMatMul(), s.input(2, 9, 20), s.input(2, 20, 33))]
    exact = s.check(*results).run(s.arrays)
    for name, found in s.load("CpuAcc", fast_math=True).run(s.arrays).items():
        error = np.linalg.norm(found - exact[name]) / np.linalg.norm(exact[name])
        assert 1e-5 < error < 1e-2 if selected().multiplies_halves else error == 0
