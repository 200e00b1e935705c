import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import armnn_py as ann
from armnn_py import demo
from armnn_py.parsers.record import Model, Operator, Subgraph, Tensor
from armnn_py.parsers.writer import write
from tests.vision import models


def test_demo_names_the_star(cli):
    assert cli("demo").split("----------\n\n")[1].splitlines()[0].endswith("[id = 3], star")
    assert demo.MODEL.stat().st_size < 200_000


def test_demo_model_knows_a_picture_that_it_never_saw(cli):
    picture = Image.new("RGB", (90, 90), "white")
    picture.paste("darkgreen", (18, 20, 72, 74))
    picture.save("square.jpg")
    assert json.loads(cli("run model.tflite --image square.jpg --json"))["classes"][0]["label"] == "square"


def test_run_imports_only_what_it_needs():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "armnn_py.cli",
        "run",
        demo.MODEL,
        "--image",
        demo.PICTURE,
    ]
    imported = {
        line.split()[-1]
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "PIL.Image" in imported
    assert not imported & {"rich", "pyjson5", "pyopencl", "PIL.ImageDraw", "armnn_py.inspection.svg"}


def test_help_lists_every_command(cli):
    listed = [line.split()[0] for line in cli("--help").split("Commands:\n")[1].splitlines()]
    assert listed == ["demo", "run", "inspect", "bench", "compare", "evaluate", "validate", "graph", "serve"]


def test_flags_ignore_case(cli):
    assert "CpuRef" in cli("DEMO --Target=ref --THREADS=1 --no-fast_math --tuner-mode=rAPID")
    assert "CpuRef" in cli("demo --backends cpuref,NEON")


def test_labels_override_packed_ones_and_stay_text(cli):
    Path("names.txt").write_text("a\nb\nc\n\x1b[2J[red]\ne\nf\n")
    assert cli("run model.tflite --image star.png --labels names.txt --top 1").endswith(", \\x1b[2J[red]\n")


def test_float_model_takes_its_normalization_from_metadata_or_flags(cli):
    Image.new("RGB", (9, 9), (10, 20, 50)).save("flat.png")
    Path("bare.tflite").write_bytes(models.channel_means())
    Path("packed.tflite").write_bytes(
        models.channel_means(models.metadata([10], [20], "n"), {"n": "r\ng\nb"})
    )
    assert "--mean" in cli("run bare.tflite --image flat.png", fails=True)
    assert "2.0000 - [id = 2], b" in cli("run packed.tflite --image flat.png")
    assert "5.0000 - [id = 0], r" in cli("run packed.tflite --image flat.png --scale 1/10 --bgr")


def test_detections_are_printed_in_pixels_and_drawn(cli):
    Path("detect.tflite").write_bytes(models.detector((2, 0, 3, 1)))
    Path("pets.txt").write_text("cat\ndog\n")
    picture = Image.new("RGB", (200, 100))
    picture.save("dark.png")
    picture.paste("blue", (100, 0, 200, 100))
    picture.save("blue.png")
    command = "run detect.tflite --scale 1/255 --labels pets.txt --image"
    assert "No detection found." in cli(command, "dark.png")
    row = cli(command, "blue.png", "--draw", "out.png").splitlines()[-1]
    assert row.split()[1] == "dog"
    assert row.endswith("[100, 0, 200, 100]")
    assert np.asarray(Image.open("out.png"))[99, 150].tolist() != [0, 0, 255]


def test_masks_are_counted_and_drawn(cli):
    Path("segment.tflite").write_bytes(models.segmenter())
    picture = Image.new("RGB", (80, 80), "red")
    picture.paste("blue", (0, 60, 80, 80))
    picture.save("in.png")
    segments = json.loads(cli("run segment.tflite --image in.png --json --draw out.jpg"))["segments"]
    assert [(segment["id"], segment["share"]) for segment in segments] == [(0, 0.75), (2, 0.25)]
    assert Image.open("out.jpg").size == (80, 80)


def test_arrays_in_and_out(cli):
    array = np.random.default_rng(0).integers(-128, 128, (1, 32, 32, 3), np.int8)
    np.save("x.npy", array)
    np.save("unbatched.npy", array[0])
    model = ann.load("model.tflite")
    stored = model.run(array)["scores"]
    cli("run model.tflite --input picture=x.npy --output y.npz")
    assert np.array_equal(np.load("y.npz")["scores"], stored)
    cli("run model.tflite --image unbatched.npy --output y.json")
    assert (
        json.loads(Path("y.json").read_text())["outputs"]["scores"]
        == model.outputs["scores"].dequantize(stored).tolist()
    )


def test_other_outputs_are_summarized(cli):
    Path("means.tflite").write_bytes(models.channel_means())
    np.save("x.npy", np.broadcast_to(np.float32([1, 2, np.inf]), (2, 4, 4, 3)))
    assert "1 2 inf 1 2 inf" in cli("run means.tflite --input x.npy --output y.npz")
    assert np.load("y.npz")["file"].shape == (2, 3)
    assert json.loads(cli("run means.tflite --input x.npy --json")) == {
        "outputs": {"file": [[1, 2, None]] * 2}
    }


def save_spectrum(output_name):
    """Saves spectrum.tflite, and x.npy for it."""
    tensors = [
        Tensor.of("x", ann.TensorInfo((1, 4))),
        Tensor.of("lengths", np.int32([1, 4])),
        Tensor.of(output_name, ann.TensorInfo((1, 3), np.complex64)),
    ]
    graph = Subgraph(tensors, [Operator("RFFT2D", (0, 1), (2,))], (0,), (2,))
    Path("spectrum.tflite").write_bytes(write(Model([graph])))
    np.save("x.npy", np.float32([[1, -2, 0, 4]]))


def test_complex_outputs_are_pairs_in_json(cli):
    save_spectrum("y")
    shown = json.loads(cli("run spectrum.tflite --input x.npy --json"))
    assert shown == {"outputs": {"y": [[[3, 0], [1, 6], [-1, 0]]]}}


@pytest.mark.parametrize("name", ["../y", "/y", "y\0z", "y" * 70_000], ids=lambda name: ascii(name[:4]))
def test_a_name_that_npz_cannot_hold_is_refused(cli, name):
    save_spectrum(name)
    assert "write .json" in cli("run spectrum.tflite --input x.npy --output y.npz", fails=True)
    assert not Path("y.npz").exists()


def test_a_full_disk_gets_one_line():
    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "armnn_py.cli", "demo"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1, result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.tflite", "gone.tflite"),
        ("star.png", "star.png"),
        ("cut.tflite", "truncated"),
        ("model.tflite", "nothing was given for input 'picture'"),
        ("model.tflite --image gone.png", "cannot read gone.png"),
        ("model.tflite --image .", "cannot read ."),
        ("model.tflite --image model.tflite", "not a picture"),
        ("model.tflite --input x.npy", "is float64; expected int8"),
        ("model.tflite --input image=x.npy", "no input is named 'image'"),
        ("model.tflite --input x.npy --input x.npy", "got 2 arrays"),
        ("model.tflite --input x.npy --mean 3", "apply to a picture"),
        ("model.tflite --image star.png --labels five.txt", "5 labels, but the model has 6"),
        ("model.tflite --image star.png --draw out.png", "--draw needs"),
        ("model.tflite --image star.png --draw star.png", "also an input"),
        ("model.tflite --image star.png --output y.txt", ".npz or .json"),
        ("model.tflite --image star.png --output gone/y.npz", "cannot write"),
        ("model.tflite --image star.png --mean 1,2", "one per channel"),
        ("model.tflite --scale 1/0", "not a number"),
        ("model.tflite --target gc", "use CL"),
        ("model.tflite --backends Npu", "'Npu' is not one of"),
        ("model.tflite --target ref --backends CpuRef", "give one"),
        ("model.tflite --threads -1", "--threads"),
        ("model.tflite --threshold nan", "not a number"),
        ("model.tflite --signature other", "serving_default"),
        ("model.tflite --unknown", "No such option"),
    ],
)
def test_faults_get_one_line(cli, arguments, message):
    Path("cut.tflite").write_bytes(demo.MODEL.read_bytes()[:5000])
    Path("five.txt").write_text("a\nb\nc\nd\ne\n")
    np.save("x.npy", np.zeros((1, 32, 32, 3)))
    assert message in cli(f"run {arguments}", fails=True)


@pytest.mark.parametrize(
    ("picture", "thing", "class_id"),
    [
        ("cat_720p.jpg", "cat", 286),
        ("grace_hopper.bmp", "person", 653),
        ("pets.jpg", "dog", 172),
        ("hot_dog.jpg", "hot dog", 935),
        ("parrot.jpg", "bird", 89),
    ],
)
def test_real_models(cli, shared, picture, thing, class_id):
    def results(model, *more):
        return json.loads(
            cli("run --json --image", shared / "images" / picture, shared / "models" / model, *more)
        )

    found = results("ssd_mobilenet_v1_uint8.tflite", "--labels", shared / "labels/coco_labels.txt")
    assert found["detections"][0]["label"] == thing
    best = results("mobilenet_v2_uint8.tflite")["classes"][0]
    assert best["id"] == class_id
    assert best["label"] == (shared / "labels/imagenet_labels.txt").read_text().splitlines()[class_id]
