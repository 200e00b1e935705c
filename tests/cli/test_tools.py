"""inspect, bench, compare and evaluate."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from armnn_py import TensorInfo, parsers
from armnn_py.cli import main
from armnn_py.parsers.record import Model, Operator, Subgraph, Tensor
from armnn_py.parsers.writer import write
from tests.vision import models


def test_inspect_in_each_format(cli):
    assert "Computing layers: 7 (7 on CpuRef)" in cli("inspect model.tflite --target ref")
    assert json.loads(cli("inspect model.tflite --format JSON"))["outputs"] == ["scores"]
    for name, start in (("graph.svg", "<svg"), ("graph.dot", "digraph")):
        cli("inspect model.tflite --output", name)
        assert Path(name).read_text("utf-8").startswith(start)


def test_inspect_shows_a_model_that_cannot_run(cli):
    tensors = [Tensor.of(name, TensorInfo((1,))) for name in "xy"]
    graph = Subgraph(tensors, [Operator("Mystery", (0,), (1,), custom_options=b"")], (0,), (1,))
    Path("odd.tflite").write_bytes(write(Model([graph])))
    assert "Mystery" in cli("inspect odd.tflite", fails=True)
    assert "StandIn" in cli("inspect odd.tflite --no-optimize")


def test_bench_figures_agree_with_each_other(cli, monkeypatch):
    monkeypatch.setattr("armnn_py.backends.cpu.peak_rate", lambda dtype: 1e9)
    figures = json.loads(cli("bench model.tflite --runs 7 --seconds 0 --threads 2 --json --trace trace.json"))
    assert figures["runs"] == 7
    assert list(figures["latency_ms"].values()) == sorted(figures["latency_ms"].values())
    assert figures["peak_memory_bytes"] > 10**7
    first = next(layer for layer in figures["layers"] if layer["type"] == "Convolution2d")
    assert first["multiply_adds"] == 16 * 16 * 16 * 27
    assert first["share_of_peak"] == pytest.approx(first["multiply_adds"] / (first["us"] * 1e-6) / 2e9)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert [(event["name"], event["dur"]) for event in events] == [
        (row["name"], row["us"]) for row in figures["layers"]
    ]


def test_bench_table(cli):
    shown = cli("bench model.tflite --seconds 0")
    assert all(word in shown for word in ("Kernel", "Of peak", "Softmax", "p99", "Peak memory"))


@pytest.mark.parametrize("command", ["bench model.tflite --seconds", "compare model.tflite --tolerance"])
def test_nan_is_no_bound(cli, command):
    assert "not a number" in cli(command, "nan", fails=True)


def test_a_signature_gives_its_own_names(cli):
    record = parsers.read("model.tflite")
    [signature] = record.signatures
    record.signatures = [replace(signature, outputs={"shapes": signature.outputs["scores"]})]
    Path("signed.tflite").write_bytes(write(record))
    chosen = f"signed.tflite --signature {signature.key}"
    assert json.loads(cli(f"inspect {chosen} --format json"))["outputs"] == ["shapes"]
    cli(f"run {chosen} --image star.png --output y.npz")
    assert list(np.load("y.npz")) == ["shapes"]


def test_graph_does_not_draw_over_its_picture(cli):
    command = "graph ssd-mobilenet --random-weights --image star.png --draw star.png"
    assert "also an input" in cli(command, fails=True)


def test_compare_backends(cli):
    assert cli("compare model.tflite --image star.png").endswith("No layer diverges.\n")


def test_compare_points_at_the_damaged_layer(cli):
    record = parsers.read("model.tflite")
    graph = record.subgraphs[0]
    weights = graph.tensors[graph.operators[1].inputs[1]]
    weights.data = weights.value[::-1].copy()
    Path("damaged.tflite").write_bytes(write(record))
    assert "first to diverge is layer 'Conv2D:0:1'" in cli("compare model.tflite damaged.tflite", fails=True)


def test_compare_with_the_quantized_form(cli):
    weights = np.random.default_rng(0).normal(size=(2, 48)).astype(np.float32)
    tensors = [
        Tensor.of("x", TensorInfo((1, 4, 4, 3))),
        Tensor.of("w", weights),
        Tensor.of("y", TensorInfo((1, 2))),
    ]
    graph = Subgraph(tensors, [Operator("FULLY_CONNECTED", (0, 1, -1), (2,))], (0,), (2,))
    Path("float.tflite").write_bytes(write(Model([graph])))
    command = "compare float.tflite --quantize int8 --image star.png --scale 1/255"
    assert "QAsymmS8" in cli(command)
    assert "first to diverge" in cli(f"{command} --tolerance 0", fails=True)


def test_evaluate(cli):
    Path("list.txt").write_text("star.png 0\nstar.png 3\nstar.png 3\nstar.png 1\nstar.png 5\nunread.png 0\n")
    shown = cli("evaluate model.tflite --validation-file list.txt --validation-path . --validation-range 1,4")
    assert shown == (
        "----------Top 1 accuracy ----------\n\n"
        "Positive samples : 2\nNegative samples : 2\nAccuracy : 0.5\n\n"
        "----------Top 5 accuracy ----------\n\n"
        "Positive samples : 3\nNegative samples : 1\nAccuracy : 0.75\n\n"
    )


def test_evaluate_arrays_without_normalization(cli):
    Path("float.tflite").write_bytes(models.channel_means())
    np.save("x.npy", np.broadcast_to(np.float32([1, 3, 2]), (4, 4, 3)))
    Path("list.txt").write_text("x.npy 1\n")
    assert cli("evaluate float.tflite --validation-file list.txt").count("Accuracy : 1\n") == 2


def test_evaluate_names_shifted_ids(cli):
    Path("list.txt").write_text("star.png 2\n" * 4)
    Path("five.txt").write_text("b\nc\nd\ne\nf\n")
    command = "evaluate model.tflite --validation-file list.txt"
    assert "--class-offset 1" in CliRunner().invoke(main, command).stderr
    assert "5 labels" in cli(f"{command} --labels five.txt", fails=True)
    assert cli(f"{command} --labels five.txt --class-offset 1").count("Accuracy : 1\n") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--validation-file"),
        ("--validation-file list.txt", "line 2: model.tflite: the data is not a picture"),
        ("--validation-file list.txt --validation-range 1,0", "start <= end"),
        ("--validation-file list.txt --validation-range 1-2", "START,END"),
    ],
)
def test_evaluate_faults(cli, arguments, message):
    Path("list.txt").write_text("star.png 3\nmodel.tflite 3\n")
    assert message in cli(f"evaluate model.tflite {arguments}", fails=True)
