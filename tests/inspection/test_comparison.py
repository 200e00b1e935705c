import numpy as np
import pytest

import armnn_py as ann
from armnn_py import builder
from armnn_py.inspection.comparison import compare_layers
from tests.inspection.networks import residual

INPUTS = {"x": np.random.default_rng(1).normal(size=(1, 6, 6, 4)).astype(np.float32)}


def compared(network, **options):
    candidate, reference = (ann.Runtime().load(ann.optimize(n, "CpuRef")) for n in (network, residual()))
    return {found.slot.layer.name: found for found in compare_layers(candidate, reference, INPUTS, **options)}


def test_the_changed_layer_is_the_first_to_diverge():
    found = compared(residual(gain=1.01))
    assert [name for name in found if found[name].diverges] == ["conv", "add", "softmax"]
    assert found["first"].unequal == 0
    assert found["conv"].relative == pytest.approx(0.01, rel=1e-3)
    assert not compared(residual(gain=1.01), tolerance=0.02)["conv"].diverges


def test_nan_diverges():
    assert compared(residual(gain=np.nan))["conv"].diverges


def test_quantized_form_has_only_rounding_noise():
    found = compared(builder.quantize(residual(), [INPUTS], dtype="int8"))
    assert all(0 < found[name].relative < 0.02 for name in ("conv", "add", "softmax"))
    assert not any(layer.diverges for layer in found.values())
