import numpy as np
import pytest

import armnn_py as ann
from armnn_py.graph import Quantization, TensorInfo

INT8 = TensorInfo([4], np.int8, Quantization(0.5, 100))
PER_CHANNEL = TensorInfo([2, 2], np.int8, Quantization([1, 10], 0, axis=0))


def test_quantize_rounds_ties_to_even_and_saturates():
    assert INT8.quantize([0.25, 0.75, 1e9, -np.inf, np.nan]).tolist() == [100, 102, 127, -128, -128]


def test_dequantize_does_not_wrap_around():
    assert INT8.dequantize(np.int8([-128, 127])).tolist() == [-114, 13.5]


def test_dequantize_refuses_another_type():
    with pytest.raises(ann.InputError, match="uint8 values; expected int8"):
        INT8.dequantize(np.uint8([1]))


def test_per_channel_scales_follow_their_axis():
    stored = np.int8([[1, 2], [3, 4]])
    assert PER_CHANNEL.dequantize(stored).tolist() == [[1, 2], [30, 40]]
    np.testing.assert_array_equal(PER_CHANNEL.quantize([[1, 2], [30, 40]]), stored)


def test_types_have_arm_nn_names():
    infos = [INT8, PER_CHANNEL, TensorInfo([], np.int32), TensorInfo([1], bool), TensorInfo([1, 2])]
    assert list(map(str, infos)) == [
        "QAsymmS8[4]",
        "QSymmS8[2, 2]",
        "Signed32[]",
        "Boolean[1]",
        "Float32[1, 2]",
    ]


def test_infos_are_values():
    same = TensorInfo((4,), "int8", Quantization([0.5], [100], axis=0))
    assert len({INT8, same}) == 1
    assert same != TensorInfo([4], np.int8, Quantization(0.5, 99))


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf, [1, np.nan], [1, 0], []])
def test_scales_must_be_positive(scale):
    with pytest.raises(ann.MalformedModelError, match="scale"):
        Quantization(scale, axis=0)


@pytest.mark.parametrize(
    ("info", "message"),
    [
        (TensorInfo([2, -3]), "negative size"),
        (TensorInfo([2], np.float32, Quantization(1)), "cannot be quantized"),
        (TensorInfo([2], np.uint8, Quantization([1, 1], [200, -1], 0)), "zero point -1 is outside"),
        (PER_CHANNEL.with_shape([3, 2]), "2 scales do not fit axis 0"),
    ],
)
def test_contradictions(info, message):
    with pytest.raises(ann.MalformedModelError, match=message):
        info.validate()


@pytest.mark.filterwarnings("error")
def test_values_past_float32_saturate_quietly():
    assert TensorInfo([1], np.int8, Quantization(3e38)).dequantize(np.int8([2])).tolist() == [np.inf]
    assert INT8.quantize([1e300]).tolist() == INT8.round_steps(np.array([1e300])).tolist() == [127]
    assert TensorInfo([1], np.float16).quantize([1e9]).tolist() == [np.inf]
    with pytest.raises(ann.MalformedModelError, match="scale is inf"):
        Quantization(1e300)
