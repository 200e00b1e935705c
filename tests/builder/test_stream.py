import numpy as np
import pytest

import armnn_py as ann
from armnn_py import builder as b
from armnn_py import ops
from armnn_py.ops.boxes import BoundingBoxTransform, DetectionOutput, PriorBox
from tests.builder.support import noise, relative_error

IMAGE = noise(2, 8, 6, 4)


def started(layout="NHWC", accessor=None, dtype=np.float32):
    return b.Stream("test") << b.InputLayer(
        ann.TensorInfo(in_layout(IMAGE, layout).shape, dtype), accessor, layout
    )


def in_layout(image, layout):
    return image.transpose(0, 3, 1, 2) if layout == "NCHW" else image


def branching(layout, dtype=np.float32):
    """Every kind of image layer, with a branch and a residual."""
    w, stream = b.RandomWeights(), started(layout, dtype=dtype)
    stream << b.ConvolutionLayer((3, 2), 6, w["a"], padding="same", groups=2).set_name("conv")
    stream << b.BatchNormalizationLayer(w["mean"], w["var"], w["gamma"], w["bias"]) << b.ActivationLayer()
    left = b.SubStream(stream) << b.DepthwiseConvolutionLayer(3, w["b"], padding=1, depth_multiplier=2)
    right = b.SubStream(stream) << b.PoolingLayer("Max", 3, padding=1)
    right << b.EltwiseLayer(right, stream, "Add")
    stream << b.ConcatLayer(left, right) << b.ConcatLayer(stream, stream, axis=layout.index("H"))
    return stream << b.ImageLayer(ops.Resize("Bilinear", (5, 3))) << b.SoftmaxLayer()


def result(stream, image=IMAGE, **options):
    return (stream << b.OutputLayer()).finalize(**options).run(image)["output"]


def test_layouts_agree_and_transposes_stand_only_at_the_edges():
    stream = branching("NCHW")
    got = result(stream, in_layout(IMAGE, "NCHW"))
    np.testing.assert_array_equal(got, in_layout(result(branching("NHWC")), "NCHW"))
    types = [layer.type for layer in stream.model.graph.layers if layer.type != "Constant"]
    assert [index for index, kind in enumerate(types) if kind == "Transpose"] == [1, len(types) - 2]
    assert "BatchNormalization" not in types


def test_float16_streams_and_conversion_stay_near_float32():
    expected = result(branching("NHWC"), target=b.Target.REF)
    native = result(branching("NHWC", np.float16), IMAGE.astype(np.float16))
    stream = branching("NHWC")
    converted = result(stream, data_type="F16")
    assert (native.dtype, converted.dtype) == (np.float16, np.float32)
    assert stream.model.graph.layer("conv").output.info.dtype == np.float16
    assert max(relative_error(native, expected), relative_error(converted, expected)) < 3e-3


@pytest.mark.parametrize("flatten", [True, False])
@pytest.mark.parametrize("weights_layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_fully_connected_reads_an_image_in_the_order_of_its_weights(layout, weights_layout, flatten):
    weights, stream = noise(5, 192), started(layout)
    if flatten:
        stream << b.FlattenLayer() << b.ActivationLayer("BoundedReLu", -2, 2)
    got = result(
        stream << b.FullyConnectedLayer(5, weights, weights_layout=weights_layout), in_layout(IMAGE, layout)
    )
    np.testing.assert_allclose(got, in_layout(IMAGE, weights_layout).reshape(2, -1) @ weights.T, atol=1e-4)


def test_convolution_weights_in_either_layout():
    dense, depthwise = noise(3, 4, 3, 2), noise(3, 1, 2, 3)
    first = (
        started() << b.ConvolutionLayer((3, 2), 3, dense) << b.DepthwiseConvolutionLayer((2, 3), depthwise)
    )
    second = started() << b.ConvolutionLayer((3, 2), 3, dense.transpose(0, 2, 3, 1), weights_layout="NHWC")
    second << b.DepthwiseConvolutionLayer((2, 3), depthwise.transpose(1, 2, 3, 0), weights_layout="NHWC")
    np.testing.assert_array_equal(result(first), result(second))


@pytest.mark.parametrize("target", [b.Target.REF, b.Target.NEON])
def test_permute_flatten_and_batch_normalization(target):
    mean, variance, gamma, beta = noise(4, 4) + 1.5
    stream = started("NCHW") << b.BatchNormalizationLayer(mean, variance, gamma, beta, 0.1)
    stream << b.PermuteLayer((0, 3, 1, 2)) << b.FlattenLayer()
    expected = (gamma * (IMAGE - mean) / np.sqrt(variance + 0.1) + beta).transpose(0, 2, 3, 1).reshape(2, -1)
    np.testing.assert_allclose(result(stream, in_layout(IMAGE, "NCHW"), target=target), expected, atol=1e-5)
    assert {layer.backend for layer in stream.model.graph.layers} == {target.value[0]}


def test_a_sub_stream_copies_tail_and_hints():
    w, stream = b.RandomWeights(), started() << b.ConvolutionMethod.GEMM
    branch = b.SubStream(stream) << b.Target.REF << b.ConvolutionMethod.Direct
    branch << b.ConvolutionLayer(1, 2, w["a"]).set_name("branch") << b.OutputLayer()
    stream << b.ConvolutionLayer(1, 3, w["b"]).set_name("trunk") << b.OutputLayer()
    layers = [stream.finalize().graph.layer(name) for name in ("branch", "trunk")]
    assert [(layer.op.method, layer.backend) for layer in layers] == [
        ("Direct", "CpuRef"),
        ("GEMM", "CpuAcc"),
    ]
    assert layers[1].sources[0].layer.name == "input"
    assert stream.finalize(b.Target.NEON).graph.layer("branch").backend == "CpuAcc"


def test_a_method_that_cannot_compute_the_layer_reverts_to_default():
    stream = started() << b.DepthwiseConvolutionMethod.Optimized3x3
    stream << b.DepthwiseConvolutionLayer(5, noise(4, 5, 5)).set_name("wide") << b.OutputLayer()
    layer = stream.finalize().graph.layer("wide")
    assert (layer.op.method, layer.backend) == ("Default", "CpuAcc")


def test_fast_math_needs_every_weighted_layer_to_allow_it():
    stream = started() << b.FastMathHint.Enabled << b.ConvolutionLayer(1, 4, noise(4, 4)) << b.OutputLayer()
    assert stream.finalize().graph.options.fast_math
    stream << b.FastMathHint.Disabled << b.ConvolutionLayer(1, 4, noise(4, 4)) << b.OutputLayer()
    assert not stream.finalize().graph.options.fast_math


def test_run_goes_on_until_an_accessor_stops_it():
    def runs(accessor, limit=10):
        seen = []
        stream = started(accessor=accessor) << b.ActivationLayer()
        (stream << b.OutputLayer(lambda array: seen.append(array) or len(seen) < limit)).finalize()
        assert stream.run() == len(seen)
        return seen

    np.testing.assert_array_equal(runs([IMAGE, -IMAGE]), [IMAGE.clip(0), (-IMAGE).clip(0)])
    assert len(runs(IMAGE)) == 1
    assert len(runs([None, IMAGE, IMAGE, IMAGE].pop)) == 3
    assert len(runs(lambda: IMAGE, limit=4)) == 4


def test_the_accessor_after_detection_gets_only_the_rows_in_use():
    seen = []
    image = b.Stream() << b.InputLayer(ann.TensorInfo((1, 1, 2, 4)), np.zeros((1, 1, 2, 4), np.float32))
    priors = b.SubStream(image) << b.PriorBoxLayer(image, PriorBox((1,), (0.1,))).set_name("priors")
    scores = b.SubStream(image) << b.InputLayer(ann.TensorInfo((1, 2)), np.float32([[0.1, 0.9]]))
    info = DetectionOutput(1, True, "CORNER", 5, 0.5, confidence_threshold=0.5)
    image << b.FlattenLayer() << b.DetectionOutputLayer(scores, priors, info) << b.OutputLayer(seen.append)
    assert "PriorBox" not in [layer.type for layer in image.finalize().graph.layers]
    image.run()
    np.testing.assert_allclose(seen, [[[0, 0, 0.9, 0.5, 0, 1, 1]]])


def test_bounding_box_transform_joins_two_sub_streams():
    stream = b.Stream()
    boxes, deltas = (
        b.SubStream(stream) << b.InputLayer(ann.TensorInfo((1, 4))).set_name(name) for name in "bd"
    )
    stream << b.BoundingBoxTransformLayer(boxes, deltas, BoundingBoxTransform(800, 600, 1))
    inputs = {"b": np.float32([[10, 20, 49, 99]]), "d": np.zeros((1, 4), np.float32)}
    assert result(stream, inputs).tolist() == [[10, 20, 50, 100]]


def test_weights_from_a_folder_arrays_and_safetensors(tmp_path):
    from safetensors.numpy import save_file

    arrays = {"w": noise(4, 3, 3), "b": noise(4)}
    np.save(tmp_path / "w.npy", np.asfortranarray(arrays["w"][None]).astype(">f8"))
    np.save(tmp_path / "b.npy", arrays["b"])
    save_file(arrays, tmp_path / "all.safetensors")
    expected = result(started() << b.DepthwiseConvolutionLayer(3, *arrays.values()))
    for w in (b.NpyFolder(tmp_path), b.Arrays(arrays), b.Safetensors(tmp_path / "all.safetensors")):
        np.testing.assert_array_equal(
            result(started() << b.DepthwiseConvolutionLayer(3, w["w"], w["b"])), expected
        )
    with pytest.raises(ann.FileError, match="cannot be read as safetensors"):
        b.Safetensors(tmp_path / "b.npy")


def test_one_error_names_every_missing_file(tmp_path):
    w = b.NpyFolder(tmp_path)
    stream = started() << b.ConvolutionLayer(1, 2, w["a"], w["b"]) << b.ConvolutionLayer(1, 2, w["c"])
    with pytest.raises(ann.FileError, match=r"lacks a\.npy, b\.npy, c\.npy"):
        result(stream)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: b.Stream() << b.FlattenLayer(), "expected an InputLayer first"),
        (lambda: started() << "NEON", "expected a builder layer or a hint"),
        (lambda: started("CHWN"), "layout is 'CHWN'"),
        (lambda: started().finalize(), "expected an OutputLayer"),
        (lambda: started().run(), "finalize"),
        (lambda: result(started(), data_type="F8"), "data type is 'F8'"),
        (lambda: started() << b.InputLayer(ann.TensorInfo((1,))).set_name("input"), "already has an input"),
        (lambda: started() << b.FlattenLayer() << b.PoolingLayer("Max"), "expected an NHWC image"),
        (lambda: started() << b.ConvolutionLayer(1, 2, noise(2, 4), groups=3), "do not form 3 groups"),
        (
            lambda: started() << b.ConvolutionLayer(3, 2, noise(2, 3, 3, 4)).set_name("c"),
            r"'c': weights: has shape \[2, 3, 3, 4\]; expected \[2, 4, 3, 3\]",
        ),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ann.InputError, match=message):
        mistake()
