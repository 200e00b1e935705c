"""What the builder's tests share."""

import numpy as np
import pytest
from click.testing import CliRunner

import armnn_py as ann
from armnn_py.cli import main

on_cpu_backends = pytest.mark.parametrize("backend", ["CpuRef", "CpuAcc"])


def run_op(op, backend, *inputs):
    """The outputs of one layer on this very backend. An input is an array, or (array, quantization)."""
    network, arrays = ann.Network(), {}
    for index, given in enumerate(inputs):
        array, quantization = given if isinstance(given, tuple) else (given, None)
        network.add_input(str(index), ann.TensorInfo(array.shape, array.dtype, quantization))
        arrays[str(index)] = array
    for slot in network.add(op, list(network.inputs)).output_slots:
        network.add_output(f"output {slot.index}", slot)
    return list(run(network, arrays, backend).values())


def run(network, inputs, *backends):
    return ann.Runtime(2).load(ann.optimize(network, backends or ("CpuAcc", "CpuRef"))).run(inputs)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def relative_error(got, expected):
    return np.linalg.norm(got.astype(np.float64) - expected) / np.linalg.norm(expected)


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
