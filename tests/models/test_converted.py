"""Models that TensorFlow converts here agree with LiteRT.

They are kept in build/models. To make those that are absent, TENSORFLOW_PYTHON names a Python that has
TensorFlow, if this one has not.
"""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import armnn_py as ann
from tests.models import contract
from tests.models.layers import BACKEND_CHOICES, assert_same_bytes, check_layers
from tests.models.litert import KERNELS, LiteRT
from tests.models.samples import signal
from tests.support import missing

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "build" / "models"
WITH_FLOAT_DATA, INTEGER = ("f32", "dynamic_range", "f16"), ("int8", "16x8")
FORMS = {
    **dict.fromkeys(
        ("mobilenet_v2", "mobilenet_v3_small", "rms_transformer", "dilated"), WITH_FLOAT_DATA + INTEGER
    ),
    "transformer": (*WITH_FLOAT_DATA, "int8"),
    **dict.fromkeys(("gru", "lstm"), WITH_FLOAT_DATA),
    **dict.fromkeys(("unrolled_gru", "unrolled_lstm"), ("f32", *INTEGER)),
    **dict.fromkeys(
        (
            *("mobilenet_v1", "mobilenet_v3_large", "efficientnet_b0", "resnet50", "densenet121"),
            *("efficientnet_v2_b0", "inception_v3", "resnet50_v2", "xception"),
        ),
        ("f32", "int8"),
    ),
}
MODELS = [f"{architecture}_{form}" for architecture, forms in FORMS.items() for form in forms]

KNOWN_MISSES = dict.fromkeys(
    ("mobilenet_v2_16x8", "rms_transformer_16x8", "dilated_16x8"),
    "LiteRT cuts the scale of a 16x8 convolution or matrix product to 16 bits; the contract keeps float32's",
)
"""LiteRT's two sets of kernels share that error, so their spread leaves no room for it."""

POOLED_FOR_RARE_STEPS = {"dilated_dynamic_range": 400}
"""In about one input of 200, the order of a float sum moves an activation to another 8-bit level. That
happens between LiteRT's own kernel sets too, but their spread shows it only over many inputs."""


def converted(name):
    path = FOLDER / f"{name}.tflite"
    if not path.exists():
        python = os.environ.get("TENSORFLOW_PYTHON") or (
            importlib.util.find_spec("tensorflow") and sys.executable
        )
        if not python:
            missing("TensorFlow is not installed, and TENSORFLOW_PYTHON is not set")
        subprocess.run([python, "-m", "tests.models.convert", FOLDER, name], cwd=ROOT, check=True)
    return path.read_bytes()


def samples_for(model, name):
    rng = np.random.default_rng(2)
    count = 2 if name.endswith(("f32", "f16")) else POOLED_FOR_RARE_STEPS.get(name, contract.POOLED_INPUTS)
    return [[info.quantize(signal(rng, info.shape)) for info in model.inputs.values()] for _ in range(count)]


def marked(name):
    reason = KNOWN_MISSES.get(name)
    return pytest.param(
        name, marks=[pytest.mark.xfail(reason=reason, raises=AssertionError)] if reason else []
    )


@pytest.mark.parametrize("name", MODELS)
def test_outputs_are_lively(name):
    content = converted(name)
    (first,), (second,) = map(
        LiteRT(content).run, samples_for(ann.load(content, backends="CpuRef"), name)[:2]
    )
    assert len(np.unique(first)) > 50
    assert contract.distance(first, second) > 0.01 * first.std()


@pytest.mark.parametrize("name", [*map(marked, MODELS)])
def test_whole_model(name):
    """Integer models give the same bytes on CpuRef, so only the others are run there."""
    content = converted(name)
    models = [ann.load(content, backends=backends) for backends in BACKEND_CHOICES[name.endswith(INTEGER) :]]
    expectation = contract.Expectation(content, samples_for(models[0], name))
    for model in models:
        expectation.check(contract.runner(model))


@pytest.mark.parametrize("name", [name for name in MODELS if name.endswith(INTEGER)])
def test_same_bytes(name):
    network = ann.parse(converted(name))
    if any(layer.type == "Dequantize" for layer in network.layers):
        pytest.skip("the converter left some layers in float")
    assert_same_bytes(network, samples_for(ann.load(converted(name)), name)[:1])


@pytest.mark.parametrize("name", [name for name in MODELS if name.endswith("16x8")])
def test_16x8_is_as_near_to_the_float_model_as_litert(name):
    model = ann.load(converted(name))
    (given,), (result,) = model.inputs.values(), model.outputs.values()
    samples = [x for (x,) in samples_for(model, name)[:4]]
    unquantized = LiteRT(converted(name.replace("16x8", "f32")))
    real = np.stack([unquantized.run([given.dequantize(x)])[0] for x in samples])
    ours, theirs = (
        contract.distance(result.dequantize(np.stack([run([x])[0] for x in samples])), real)
        for run in (contract.runner(model), LiteRT(converted(name)).run)
    )
    assert ours <= 1.02 * theirs


@pytest.mark.parametrize("name", [name for name in MODELS if name.endswith(INTEGER)])
def test_each_layer(name):
    content = converted(name)
    assert check_layers(content, samples_for(ann.load(content), name)[0]) >= 4


@pytest.mark.parametrize(
    "name", [f"{key}_{form}" for key in ("encode", "decode") for form in WITH_FLOAT_DATA + INTEGER]
)
def test_two_signatures(name):
    key, form = name.split("_", 1)
    content = converted(f"autoencoder_{form}")
    model = ann.load(content, signature=key)
    inputs = [x for (x,) in samples_for(model, form)]

    def pooled(run):
        return np.stack([array for x in inputs for array in run(x).values()])

    runners = [LiteRT(content, kernels).interpreter.get_signature_runner(key) for kernels in KERNELS]
    default, reference = (pooled(lambda x, runner=runner: runner(x=x)) for runner in runners)
    if form in ("f32", "f16"):
        contract.assert_float_close(pooled(model.run), default, key)
    else:
        contract.assert_within_spread(pooled(model.run), default, reference, key, step=form in INTEGER)
