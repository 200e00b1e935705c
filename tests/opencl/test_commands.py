"""--target=CL on the command line."""

import json

import pytest
from click.testing import CliRunner

from armnn_py.cli import main

SIZES = {
    "convolution": ["--channels=5", "--OFM=6", "--padding-mode=Same"],
    "depthwise": ["--channels=5", "--depth-multiplier=2", "--stride-x=2"],
    "fully-connected": ["--width=70", "--num-outputs=9", "--batch=3"],
}


def validate(layer, *flags):
    command = ["validate", layer, "--target=CL", "--no-enable-cl-cache", *SIZES[layer], *flags]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output


@pytest.mark.slow
@pytest.mark.parametrize("type_name", ["F32", "F16", "QASYMM8"])
@pytest.mark.parametrize("layer", SIZES)
def test_validate(layer, type_name):
    validate(layer, f"--type={type_name}")


def test_the_tuner_flags_reach_the_backend(tmp_path):
    file = tmp_path / "tuning.json"
    validate("fully-connected", "--enable-tuner", "--tuner-mode=Rapid", f"--tuner-file={file}")
    (entry,) = json.loads(file.read_bytes())["kernels"].values()
    assert (entry["mode"], len(entry["microseconds"])) == ("Rapid", 4)
