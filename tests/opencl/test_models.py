"""Real models on GpuAcc."""

import numpy as np
import pytest

import armnn_py as ann
from tests.models.samples import random_input
from tests.operators.contract import assert_close

MODELS = [
    "ssd_mobilenet_v1_uint8",
    "mobilenet_v1_025_uint8",
    "mobilenet_v2_uint8",
    "mobilenet_v2_int8",
    "deeplabv3_uint8",
    "face_detection_f32",
    "selfie_segmentation_f32",
]


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_all_but_detection_runs_on_the_device_and_matches_the_reference(shared, name):
    path = shared / "models" / f"{name}.tflite"
    model = ann.load(path, backends=["GpuAcc", "CpuRef"], gpu=ann.GpuOptions(enable_cache=False))
    elsewhere = {layer.type for layer in model.graph.layers if layer.backend != "GpuAcc"}
    assert elsewhere <= {"DetectionPostProcess", "Output"}

    reference, rng = ann.load(path, backends=["CpuRef"]), np.random.default_rng(0)
    for _ in range(2):
        inputs = {name: random_input(rng, info) for name, info in model.inputs.items()}
        assert_close(model.run(inputs).values(), reference.run(inputs).values())
