import numpy as np
import pytest
from PIL import Image

import armnn_py as ann
from armnn_py import builder
from armnn_py.builder.models import mobilenet
from armnn_py.builder.precision import DATA_TYPES
from tests.builder.support import command, noise
from tests.support import missing


def best_line(*flags):
    result = command("graph", "mobilenet-v2", *flags)
    assert result.exit_code == 0, result.output
    return result.output.split("predictions ----------\n\n")[1].splitlines()[0]


@pytest.fixture(scope="module")
def trained():
    try:
        return builder.Safetensors.from_hub(mobilenet.REPOSITORY).place
    except ann.FileError as error:
        missing(str(error))


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("data_type", DATA_TYPES)
@pytest.mark.parametrize(("picture", "name"), [("cat_720p.jpg", "cat"), ("parrot.jpg", "macaw")])
def test_trained_weights_name_the_animals(shared, trained, picture, name, data_type, layout):
    labels = "--labels", shared / "labels" / "imagenet_labels.txt", "--class-offset=-1"
    flags = "--data", trained, "--type", data_type, "--layout", layout
    assert best_line("--image", shared / "images" / picture, *labels, *flags).endswith(name)


def test_an_array_is_taken_in_the_graphs_layout(tmp_path):
    np.save(tmp_path / "NHWC.npy", noise(1, 224, 224, 3))
    np.save(tmp_path / "NCHW.npy", noise(1, 224, 224, 3).transpose(0, 3, 1, 2))
    flags = "--random-weights", "--runs=1", "--layout"
    first, second = (
        best_line(*flags, name, "--image", tmp_path / f"{name}.npy") for name in ("NHWC", "NCHW")
    )
    assert first == second


def test_a_validation_file_gives_accuracy(tmp_path):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "red one.png")
    best = int(
        best_line("--random-weights", "--runs=1", "--image", tmp_path / "red one.png").split()[-1][:-1]
    )
    (tmp_path / "list.txt").write_text(f"absent.png 0\nred one.png {best}\nred one.png {(best + 1) % 1000}\n")
    flags = "--validation-file", tmp_path / "list.txt", "--validation-range=1,2"
    output = command("graph", "mobilenet-v2", "--random-weights", *flags).output
    assert "Validation range : 1-2" in output
    assert "Top 1 accuracy ----------\n\nPositive samples : 1\nNegative samples : 1\nAccuracy : 0.5" in output


def test_labels_with_a_background_class_are_not_shifted_silently(tmp_path):
    (tmp_path / "labels.txt").write_text("name\n" * 1001)
    result = command("graph", "mobilenet-v2", "--random-weights", "--labels", tmp_path / "labels.txt")
    assert result.exit_code == 1
    assert "1001 labels" in result.output
