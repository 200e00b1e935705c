"""Small weights, whose products x86 without VNNI adds up in 16 bits for as long as no sum can overflow."""

import numpy as np
import pytest

from armnn_py import ops
from armnn_py.backends.cpu.native import selected
from armnn_py.backends.cpu.workloads import packing
from tests.cpu.networks import Sketch

pytestmark = [pytest.mark.usefixtures("isa"), pytest.mark.parametrize("dtype", ["uint8", "int8"])]


def check_segmented(s, *results):
    kernels = [t.kernel for t in s.check(*results).profile(s.arrays) if "convolution" in t.kernel]
    assert {"small" in kernel for kernel in kernels} == {"segment_matrix" in selected().kernels}


@pytest.mark.parametrize("zero_point", [0, 121, 255])
@pytest.mark.parametrize("spread", [9, 200])
def test_any_weights_are_exact(dtype, zero_point, spread, monkeypatch):
    monkeypatch.setattr(packing, "SMALL_NORM", 255)
    s = Sketch(dtype)

    def weighted(op, x, *shape):
        steps = s.rng.normal(0, spread, shape).round()
        steps.flat[[0, 1, -2, -1]] = [255, 255, -255, -255]
        steps[s.rng.random(shape) < 0.002] *= 20
        return s.weighted(op, x, *shape, zero_point=zero_point, steps=steps)

    sizes = [(3, 301, 1), (7, 61, 9), (13, 2, 130), (25, 130, 33), (5, 39, 24), (203, 19, 48)]
    results = [weighted(ops.FullyConnected(), s.input(m, k), n, k) for m, k, n in sizes]
    for depth in (1, 3, 34):
        op = ops.Convolution2d((2, 2), "same")
        results.append(weighted(op, s.input(2, 11, 13, depth), 35, 3, 3, depth))
    check_segmented(s, *results)


def test_lanes_that_reach_the_limit(dtype):
    s = Sketch(dtype)
    results = []
    for step in (1, 2, 9, 16, 21):
        x = s.input(4, 260)
        s.arrays[x.name][:2] = np.iinfo(dtype).max
        signs = np.where(np.arange(16)[:, None] % 2, 1, -1)
        layer = s.weighted(ops.FullyConnected(), x, 16, 260, steps=signs * step)
        results.append(s.add(layer.op, *layer.sources, spread=step))
    check_segmented(s, *results)
