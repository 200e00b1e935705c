"""What random comparisons leave out: names, refusals, bad indices, empty tensors and exact rounding."""

import struct
from dataclasses import replace

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.graph import Quantization, TensorInfo
from tests.operators.cases import make_case
from tests.operators.contract import assert_matches_litert, assert_matches_reference, run_litert, steps
from tests.operators.drawing import Case, Draw, Operand, given

on_both_cpu_backends = pytest.mark.parametrize("backends", [["CpuRef"], ["CpuAcc", "CpuRef"]], ids="+".join)


def case_of(name, *operands, outputs=("float32",), custom_options=None, **options):
    """Lists are int32 inputs. The outputs' shapes are left to be inferred."""
    operands = [x if isinstance(x, Operand) else given(x, getattr(x, "dtype", "int32")) for x in operands]
    infos = [kind if isinstance(kind, TensorInfo) else TensorInfo((), kind) for kind in outputs]
    return Case(operands, options, infos, custom_options, name)


def constant(values, dtype="int32"):
    return given(values, dtype)._replace(is_constant=True)


def quantized(stored, scale, zero_point=0, dtype="int8"):
    data = np.array(stored, dtype)
    return Operand(data, TensorInfo(data.shape, dtype, Quantization(scale, zero_point)))


def floats(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def operator_layers(case):
    return [
        layer for layer in ann.parse(case.model).layers if layer.type not in ("Input", "Output", "Constant")
    ]


@pytest.mark.parametrize(
    ("name", "kind", "layer_type"),
    [
        ("ADD", "Add", "ElementwiseBinary"),
        ("CONCATENATION", "Concatenation", "Concat"),
        ("CONV_2D", "Conv2D", "Convolution2d"),
        ("DEPTHWISE_CONV_2D", "DepthwiseConv2D", "DepthwiseConvolution2d"),
        ("FLOOR", "Floor", "Floor"),
        ("LOGISTIC", "Activation:SIGMOID", "Activation"),
        ("MAX_POOL_2D", "MaxPool2D", "Pooling2d"),
        ("MEAN", "Mean", "Mean"),
        ("PACK", "Pack", "Stack"),
        ("RESIZE_NEAREST_NEIGHBOR", "Resize:NEARESTNEIGHBOR", "Resize"),
        ("SQUEEZE", "Squeeze", "Reshape"),
        ("UNPACK", "Unpack", "Splitter"),
    ],
)
def test_layers_have_arm_nn_s_names(name, kind, layer_type):
    layer = operator_layers(make_case(name, "float32", 0))[0]
    assert (layer.name, layer.type) == (f"{kind}:0:0", layer_type)


VIEWS = (
    "BATCH_TO_SPACE_ND BROADCAST_TO DEPTH_TO_SPACE FILL REVERSE_V2 SLICE SPACE_TO_DEPTH SPLIT_V STRIDED_SLICE"
)


@pytest.mark.parametrize("name", [*VIEWS.split(), "SPACE_TO_BATCH_ND", "TILE", "TRANSPOSE", "UNPACK"])
def test_views_are_never_copies(name):
    for seed in (0, 1, 3, 4):
        layer = operator_layers(make_case(name, "float32", seed))[-1]
        x = np.zeros(layer.input_infos[0].shape, np.float32)
        for view, info in zip(layer.op.views(x), layer.output_infos, strict=True):
            assert view.size == info.size
            assert not view.size or np.shares_memory(view, x)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FAKE_QUANT", {"narrow_range": True}),
        ("RESIZE_BILINEAR", {"half_pixel_centers": True, "align_corners": True}),
        ("CONV_2D", {"fused_activation_function": "SIGN_BIT"}),
    ],
)
def test_other_options_are_refused_by_name(name, options):
    case = make_case(name, "float32", 0)
    key, value = next(iter(options.items()))
    with pytest.raises(ann.UnsupportedError, match=value if isinstance(value, str) else key):
        ann.parse(replace(case, options=case.options | options).model)


@on_both_cpu_backends
@pytest.mark.parametrize("index", [-1, 3, 2**31 - 1])
@pytest.mark.parametrize(
    "make",
    [
        lambda i: case_of("GATHER", floats(3, 2), [0, i]),
        lambda i: case_of("GATHER_ND", floats(2, 3), [[0, i]]),
        lambda i: case_of("EMBEDDING_LOOKUP", [i], quantized(floats(3, 2), 0.5)),
        lambda i: case_of("SCATTER_ND", [[i]], floats(1), constant([3])),
        lambda i: case_of("SPARSE_TO_DENSE", [i], constant([3]), floats(1), np.float32(0)),
        lambda i: case_of("REVERSE_SEQUENCE", floats(1, 2), [i], seq_dim=1),
    ],
)
def test_indices_from_data_are_checked(make, index, backends):
    with pytest.raises(ann.InputError, match=f"layer .* {index}"):
        make(index).run(*backends)


@on_both_cpu_backends
@pytest.mark.parametrize("name", ["DIV", "FLOOR_DIV", "FLOOR_MOD"])
def test_integer_division_by_zero_is_an_error(name, backends):
    with pytest.raises(ann.InputError, match="divisor is 0"):
        case_of(name, [1, 2], [1, 0], outputs=["int32"]).run(*backends)


def test_a_size_from_data_is_held_to_the_limit():
    with pytest.raises(ann.LimitError):
        case_of("FILL", [2**20] * 3, np.float32(1)).run("CpuRef")
    with pytest.raises(ann.LimitError):
        case_of("SEGMENT_SUM", floats(1, 8), [2**31 - 2]).run("CpuRef")


BATCHED = """ADD ARG_MAX AVERAGE_POOL_2D CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE FULLY_CONNECTED
    L2_NORMALIZATION LOGISTIC LOG_SOFTMAX MAX_POOL_2D QUANTIZE RESIZE_BILINEAR SOFTMAX
    SPACE_TO_DEPTH TOPK_V2"""


@on_both_cpu_backends
@pytest.mark.parametrize("type_name", ["float32", "int8"])
@pytest.mark.parametrize("name", BATCHED.split())
def test_an_empty_batch_gives_an_empty_result(name, type_name, backends):
    case = make_case(name, type_name, 0)
    x, *rest = case.operands
    shape = (0, *x.shape[1:]) if name.endswith(("_2D", "SPACE", "DEPTH", "BILINEAR")) else (0, *x.shape)
    operands = [Operand(np.empty(shape, x.data.dtype), x.info.with_shape(shape)), *rest]
    if name == "ARG_MAX":
        operands[1] = constant(-1)
    outputs = [
        TensorInfo((), info.dtype, Quantization(0.1) if info.is_quantized else None) for info in case.outputs
    ]
    for result in replace(case, operands=operands, outputs=outputs).run(*backends):
        assert len(result) == 0


@on_both_cpu_backends
@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (case_of("SUM", floats(0, 2), constant([0])), [0, 0]),
        (case_of("REDUCE_PROD", floats(0, 2), constant([0])), [1, 1]),
        (case_of("CONCATENATION", floats(0), floats(2)), [0, 1]),
        (case_of("PAD", floats(0), constant([[1, 1]])), [0, 0]),
        (case_of("BATCH_MATMUL", floats(1, 0), floats(0, 2)), [[0, 0]]),
        (case_of("RESHAPE", floats(1, 1), constant([])), 0),
        (case_of("MEAN", floats(2), constant([])), [0, 1]),
        (case_of("FILL", constant([]), np.float32(3)), 3),
        (case_of("GATHER", floats(3), np.int32([])), []),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_empty_operands(case, expected, backends):
    assert case.run(*backends)[0].tolist() == expected


@on_both_cpu_backends
def test_shapes_follow_the_data_from_run_to_run(backends):
    network = ann.Network()
    x = network.add_input("x", TensorInfo([4]))
    positive = network.add(ops.Comparison("Greater"), [x, np.zeros((), np.float32)])
    picked = network.add(ops.GatherNd(), [x, network.add(ops.Where(), [positive])])
    network.add_output("roots", network.add(ops.ElementwiseUnary("Sqrt"), [picked]))
    model = ann.Runtime().load(ann.optimize(network, backends=backends))
    for values, roots in ([4, -1, 9, 0], [2, 3]), ([0, 0, 0, 0], []), ([1, 1, 1, 16], [1, 1, 1, 4]):
        assert model.run(np.float32(values))["roots"].tolist() == roots


@on_both_cpu_backends
def test_weighted_layers_round_ties_to_even(backends):
    x, weights = quantized([[1], [3], [5], [-1], [-3]], 1), quantized([[1]], 1)._replace(is_constant=True)
    case = case_of("FULLY_CONNECTED", x, weights, outputs=[quantized(0, 2, 7).info])
    assert (case.run(*backends)[0].ravel() - 7).tolist() == [0, 2, 2, 0, -2]


@on_both_cpu_backends
@pytest.mark.parametrize(("dtype", "peak", "depth"), [("uint8", 255, 1001), ("int16", 32767, 1001)])
def test_long_sums_of_extreme_values_are_exact(dtype, peak, depth, backends):
    """The bias cancels all but 3 of a sum that float32, and for int16 also int32, cannot hold."""
    weight, weights_type, bias_type = (255, "uint8", "int32") if dtype == "uint8" else (127, "int8", "int64")
    x = quantized(np.full((1, depth), peak), 1, dtype=dtype)
    weights = quantized(np.full((1, depth), weight), 1, dtype=weights_type)._replace(is_constant=True)
    bias = quantized([3 - peak * weight * depth], 1, dtype=bias_type)._replace(is_constant=True)
    case = case_of("FULLY_CONNECTED", x, weights, bias, outputs=[x.info.with_shape(())])
    assert case.run(*backends)[0].item() == 3


@on_both_cpu_backends
def test_quantized_padding_is_the_zero_point(backends):
    x = quantized([9], 0.5, -7)
    case = case_of("PAD", x, constant([[1, 1]]), outputs=[x.info.with_shape(())])
    assert case.run(*backends)[0].tolist() == [-7, 9, -7]


@pytest.mark.parametrize("weights_format", ["DEFAULT", "SHUFFLED4x16INT8"])
def test_fully_connected_from_8_bits_to_16(weights_format):
    rng = np.random.default_rng(0)
    x, weights = (quantized(rng.integers(1, 256, (rows, 32)), 0.01, 128, "uint8") for rows in (4, 8))
    if weights_format != "DEFAULT":
        weights = weights._replace(data=weights.data ^ 0x80)
    bias = quantized(rng.integers(-999, 999, 8), 1e-4, dtype="int32")
    outputs = [
        quantized(np.zeros((4, 8)), 2**-11, dtype="int16").info,
        *[x.info] * (weights_format != "DEFAULT"),
    ]
    constants = [operand._replace(is_constant=True) for operand in (weights, bias)]
    case = case_of("FULLY_CONNECTED", x, *constants, outputs=outputs, weights_format=weights_format)
    assert steps(case.run("CpuRef")[0], run_litert(case.model, case.inputs)[0]) <= 1
    assert_matches_reference(case, "uint8", "CpuAcc")


def test_batch_matmul_from_8_bits_to_32():
    d = Draw("BATCH_MATMUL", "int8", 0, 0)
    case = case_of(d.name, d.data([2, 3, 40]), d.data([5, 40]), outputs=["int32"], adj_y=True)
    assert_matches_litert(case, d.type)
    assert_matches_reference(case, d.type, "CpuAcc")


def test_top_k_refuses_indices_that_would_wrap():
    with pytest.raises(ann.MalformedModelError, match="int16 cannot index"):
        ann.parse(case_of("TOPK_V2", floats(2**15 + 1), constant(1), outputs=["float32", "int16"]).model)


def test_an_outsize_window_pools_what_there_is():
    window = dict.fromkeys(["filter_height", "filter_width"], 2**30) | {"stride_h": 1, "stride_w": 1}
    (means,) = case_of("AVERAGE_POOL_2D", floats(1, 2, 2, 1), padding="SAME", **window).run("CpuRef")
    assert means.ravel().tolist() == [1.5] * 4


def test_mediapipe_s_unpooling_puts_each_maximum_back():
    image = np.float32([[1, 5, -4, -2], [3, 2, -3, -1], [0, 0, 7, 7], [8, 0, 7, 7]])[None, ..., None]
    options = struct.pack("<10i", 1, 2, 2, 2, 2, *[0] * 5)
    pooling = case_of("MaxPoolingWithArgmax2D", image, outputs=["float32"] * 2, custom_options=options)
    maxima, places = pooling.run("CpuRef")
    assert maxima.squeeze().tolist() == [[5, -1], [8, 7]]
    np.testing.assert_allclose(places.squeeze(), [[1.1, 3.1], [2.1, 0.1]], rtol=1e-6)
    (restored,) = case_of("MaxUnpooling2D", maxima, places, custom_options=options).run("CpuRef")
    assert restored.squeeze().tolist() == [[0, 5, 0, 0], [0, 0, 0, -1], [0, 0, 7, 0], [8, 0, 0, 0]]


@pytest.mark.parametrize(
    ("values", "dtype", "places"),
    [
        ([127, -128] * 40 + [0], "int8", [0, 1] * 40 + [2]),
        ([2**63 - 1, -(2**63), 5, 2**63 - 1], "int64", [0, 1, 2, 0]),
        ([2**63 - 1, 2**63 - 3, 2**63 - 1], "int64", [0, 1, 0]),
        ([np.nan, 0.0, np.nan, -0.0, -1], "float32", [0, 1, 2, 1, 3]),
        ([], "int32", []),
    ],
)
def test_unique_at_the_ends_of_a_type(values, dtype, places):
    x = given(values, dtype)
    distinct, found = case_of("UNIQUE", x, outputs=[dtype, "int32"], idx_out_type="INT32").run("CpuRef")
    assert (found.tolist(), len(distinct)) == (places, len(set(places)))
    np.testing.assert_array_equal(distinct[found], x.data)
