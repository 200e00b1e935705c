import re

import numpy as np
import pytest

from armnn_py.builder.validation import Tolerance
from tests.builder.support import command, noise

all_types = pytest.mark.parametrize("data_type", ["F32", "f16", "QAsymm8"])
QUANTIZATION = "--scale=0.02 --offset=120 --weights_scale=0.01 --weights_offset=131"


def validate(line, *more):
    return command("validate", *line.split(), *more)


def setting(result, name):
    return re.search(rf"^{name} : (.*)", result.output, re.MULTILINE)[1]


@all_types
@pytest.mark.parametrize("target", ["NEON", "ref"])
@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("depthwise", "[1, 1, 7, 7]"),
        (
            "depthwise --channels=5 --depth_multiplier=2 --padding_mode=same --stride_x=2 --batch=2",
            "[2, 10, 9, 5]",
        ),
        ("convolution --OFM=7 --channels=3 --stride_y=2 --layout=nchw --weights_width=5", "[1, 7, 4, 5]"),
        ("convolution --padding_mode=Manual --padding_top=2 --padding_right=1 --width=4", "[1, 1, 9, 3]"),
        ("fully-connected --width=70 --num_outputs=19 --batch=3", "[3, 19]"),
    ],
)
def test_layers_pass_on_varied_data(line, output, target, data_type):
    result = validate(f"{line} {QUANTIZATION} --type={data_type} --target={target}")
    assert result.exit_code == 0, result.output
    assert output in setting(result, "Output")
    assert "100.00%" in setting(result, "Matched")
    assert "Warning" not in result.output


@all_types
@pytest.mark.parametrize(
    ("line", "methods"),
    [
        ("convolution --OFM=20 --channels=16", ["GEMM", "Direct", "Winograd"]),
        ("depthwise --channels=20", ["GEMV", "Optimized3x3"]),
    ],
)
def test_each_method_runs_its_own_kernel(line, methods, data_type):
    results = [validate(f"{line} --type={data_type} --convolution_method={method}") for method in methods]
    assert [result.exit_code for result in results] == [0] * len(methods), [
        result.output for result in results
    ]
    assert len({setting(result, "Kernel") for result in results}) == len(methods)


@pytest.mark.parametrize(
    "line", ["depthwise --convolution_method=optimized3x3", "convolution --convolution_method=winograd"]
)
def test_a_method_refuses_a_shape_that_it_cannot_compute(line):
    result = validate(f"{line} --weights_width=4 --stride_x=3")
    assert result.exit_code == 1
    assert "CpuAcc cannot run this layer" in result.output


@pytest.mark.parametrize(
    ("data_type", "dtype", "nudge"), [("F32", np.float32, 0.001), ("QASYMM8", np.uint8, 1)]
)
def test_a_wrong_reference_fails(tmp_path, data_type, dtype, nudge):
    x, weights = (np.rint(noise(*shape) + 1).astype(dtype) for shape in ((1, 2, 3, 4), (3, 2, 1, 1)))
    bias = np.arange(3)
    reference = np.einsum("ncyx,oc->noyx", x, weights[..., 0, 0]) + bias[:, None, None].astype(dtype)

    def check(*more):
        files = {"input_image": x, "weights_npy": weights, "bias_image": bias, "reference_image": reference}
        for name, array in files.items():
            np.save(tmp_path / name, array)
        line = f"convolution --type={data_type} --channels=2 --height=3 --width=4 --OFM=3"
        kernel = "--weights_width=1", "--weights_height=1"
        return validate(line, *kernel, *more, *(f"--{name}={tmp_path / name}.npy" for name in files))

    assert check().exit_code == 0
    reference[0, 1, 2, 3] += nudge
    result = check()
    assert (result.exit_code, setting(result, "Matched")) == (1, "35 of 36 (97.22%)")
    assert "Mismatch at [0, 1, 2, 3]" in result.output
    for allowance in ("--abs_tolerance=1", "--rel_tolerance=0.9", "--tolerance_num=0.03"):
        assert check(allowance).exit_code == 0
    assert "expected [1, 2, 3, 5]" in check("--width=5").output


def test_the_tolerance_rule():
    expected = np.array([0, 0, 1, 100, 100, np.inf, 1])
    got = np.array([0.009, 0.02, 1 + 9e-6, 100.9, 101.1, np.inf, np.nan])
    wrong = Tolerance(relative=0.01).mismatches(got, expected)
    assert wrong.tolist() == [False, True, False, False, True, True, True]
    assert [Tolerance(fraction=share).allows(wrong) for share in (0.57, 0.58)] == [False, True]


def test_trivial_data_is_pointed_out():
    assert "checks little" in validate("depthwise --type=QASYMM8 --output_scale=1").output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("depthwise --target=GC", "use CL"),
        ("depthwise --OFM=2", "No such option"),
        ("depthwise --convolution_method=Winograd", "not one of"),
        ("convolution --padding_mode=Same --padding_top=1", "need --padding-mode Manual"),
        ("convolution --width=2", "does not fit"),
        ("convolution --width=100000 --height=100000", "the limit is"),
        ("convolution --type=QASYMM8 --input_range_high=300", "within 0 to 255"),
        ("fully-connected --type=QASYMM8 --weights_scale=0", "weights: quantization scale is 0"),
    ],
)
def test_mistakes_are_named(line, message):
    result = validate(line)
    assert result.exit_code != 0
    assert message in result.output
