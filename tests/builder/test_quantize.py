import numpy as np
import pytest

import armnn_py as ann
from armnn_py import builder as b
from armnn_py import ops, vision
from tests.builder.support import noise, relative_error, run
from tests.builder.test_stream import IMAGE, branching

both_types = pytest.mark.parametrize("dtype", ["uint8", "int8"])
SAMPLES = [noise(*IMAGE.shape, seed=seed) for seed in range(1, 9)]


def dense(weights, bias, *tail):
    """input -> "dense" -> each of `tail`, which is an operator and its further inputs -> output."""
    network = ann.Network()
    layer = network.add_input("x", ann.TensorInfo((4, weights.shape[1])))
    layer = network.add(ops.FullyConnected(), [layer, weights, bias], name="dense")
    for op, *others in tail:
        layer = network.add(op, [layer, *others], name=op.layer_type)
    network.add_output("y", layer)
    return network


@both_types
def test_every_layer_is_quantized_and_the_result_stays_near(dtype):
    network = (branching("NHWC") << b.OutputLayer()).network
    before = [layer.output_infos for layer in network.layers]
    quantized = b.quantize(network, iter(SAMPLES), dtype)
    inner = [
        layer for layer in quantized.layers if layer.type not in ("Input", "Constant", "Dequantize", "Output")
    ]
    assert {layer.output.info.dtype.name for layer in inner} == {dtype}
    assert quantized.layer("conv").input_infos[1].is_per_channel == (dtype == "int8")
    assert before == [layer.output_infos for layer in network.layers]
    got = run(quantized, IMAGE)["output"]
    assert relative_error(got, run(network, IMAGE)["output"]) < 0.04
    np.testing.assert_array_equal(got, run(quantized, IMAGE, "CpuRef")["output"])


def test_per_channel_scales_keep_a_faint_channel():
    network = dense(noise(2, 16) * np.float32([[1], [1e-3]]), np.zeros(2, np.float32))
    weights = b.quantize(network, [noise(4, 16)], "int8").layer("dense").sources[1].value
    assert np.abs(weights).max(1).tolist() == [127, 127]


@both_types
@pytest.mark.parametrize("weight_size", [0, 1e-9])
def test_a_bias_far_above_the_weights_does_not_overflow(dtype, weight_size):
    x, bias = noise(4, 8), np.float32([100, -50])
    got = run(b.quantize(dense(noise(2, 8) * weight_size, bias), [x], dtype), x)["y"]
    np.testing.assert_allclose(got, [bias] * 4, atol=0.5)


@both_types
@pytest.mark.parametrize("blocked", [-1e9, -np.inf])
def test_an_attention_mask_stays_float(dtype, blocked):
    mask, x = np.triu(np.full((4, 4), blocked, np.float32), 1), noise(4, 8)
    network = dense(noise(4, 8), noise(4), (ops.ElementwiseBinary("Add"), mask), (ops.Softmax(),))
    assert relative_error(run(b.quantize(network, [x], dtype), x)["y"], run(network, x)["y"]) < 0.03


def test_named_and_unsuited_layers_stay_float():
    network = dense(noise(4, 8), noise(4), (ops.Softmax(),), (ops.ElementwiseUnary("Log"),))
    types = [
        [
            layer.output.info.dtype.name
            for layer in map(result.layer, ("dense", "Softmax", "ElementwiseUnary"))
        ]
        for result in (
            b.quantize(network, [noise(4, 8)]),
            b.quantize(network, [noise(4, 8)], float_layers=["Softmax"]),
            b.to_float16(network, float_layers=["Softmax"]),
        )
    ]
    assert types == [
        ["uint8", "uint8", "float32"],
        ["uint8", "float32", "float32"],
        ["float16", "float32", "float32"],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"samples": []}, "no samples"),
        ({"samples": noise(4, 8)}, "expected a list"),
        ({"samples": [noise(4, 8), noise(4, 7)]}, "sample 1"),
        ({"samples": [noise(4, 8) * np.nan]}, "sample 0: holds NaN"),
        ({"samples": [noise(4, 8)], "dtype": "int4"}, "int4"),
        ({"samples": [noise(4, 8)], "float_layers": ["dnse"]}, "nearest names"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ann.InputError, match=message):
        b.quantize(dense(noise(2, 8), noise(2)), **arguments)


@pytest.mark.parametrize(
    ("name", "normalization", "output", "bound"),
    [
        ("resnet8_f32", vision.Normalization(), 0, 0.15),
        ("face_detection_f32", vision.Normalization((127.5,), (1 / 127.5,)), 0, 0.15),
        ("selfie_segmentation_f32", vision.Normalization(scale=(1 / 255,)), 0, 0.15),
    ],
)
def test_parsed_models(shared, name, normalization, output, bound):
    network = ann.parse(shared / "models" / f"{name}.tflite")
    picture = vision.ImageInput(network.inputs[0].output.info, normalization)
    samples = [
        picture.read(shared / "images" / file) for file in ("grace_hopper.bmp", "pets.jpg", "parrot.jpg")
    ]
    quantized = b.quantize(network, samples, "int8")
    assert all(
        layer.output.info.is_quantized for layer in quantized.layers if isinstance(layer.op, ops.Weighted)
    )
    got, expected = (list(run(each, samples[0]).values())[output] for each in (quantized, network))
    assert relative_error(got, expected) < bound
