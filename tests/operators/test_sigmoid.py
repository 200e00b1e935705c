"""16-bit sigmoid and tanh give the very bytes of LiteRT's reference kernels."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.parsers.record import Operator, Tensor
from armnn_py.parsers.writer import write
from tests.models.litert import LiteRT
from tests.parsers import models


@pytest.mark.parametrize("backend", ["CpuRef", "CpuAcc"])
@pytest.mark.parametrize("scale", [1e-9, 3e-5, 1e-4, 2**-12, 1.1e-3, 0.7])
@pytest.mark.parametrize("name", ["LOGISTIC", "TANH"])
def test_every_stored_value(name, scale, backend):
    x = np.arange(-(2**15), 2**15, dtype=np.int16)
    tensors = [
        Tensor.of(role, ann.TensorInfo(x.shape, np.int16, ann.Quantization(step)))
        for role, step in (("x", scale), ("y", 2**-15))
    ]
    content = write(models.model(tensors, [Operator(name, [0], [1])]))
    np.testing.assert_array_equal(
        ann.load(content, backend).run(x)["y"], LiteRT(content, "reference").run([x])[0]
    )
