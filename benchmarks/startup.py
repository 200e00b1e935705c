"""The time to a first result, and the cost of each interface, beside LiteRT where it has the same one.

MODELS take one picture each. The default is the demo model and the SSD in ../shared/models.
"""

import itertools
import json
import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np

import armnn_py as ann
from armnn_py import demo, parsers
from armnn_py.builder import RandomWeights
from armnn_py.builder.models import mobilenet_v2, ssd_mobilenet
from armnn_py.compat import pyarmnn
from armnn_py.parsers.writer import to_document
from benchmarks import engines
from benchmarks.processes import MODULES, first_result, python
from benchmarks.timing import machine, markdown, milliseconds, race
from tests.models.samples import random_input

DEFAULT_MODELS = [demo.MODEL, "../shared/models/ssd_mobilenet_v1_uint8.tflite"]


def load_in_litert(path):
    engines.LiteRtInterpreter(str(path), num_threads=1).allocate_tensors()


def load_in_pyarmnn(path):
    """Gives a function that runs the model as a PyArmNN script does."""
    parser, runtime = pyarmnn.ITfLiteParser(), pyarmnn.IRuntime()
    network = parser.CreateNetworkFromBinaryFile(str(path))
    inputs = [parser.GetNetworkInputBindingInfo(0, name) for name in parser.GetSubgraphInputTensorNames(0)]
    outputs = pyarmnn.make_output_tensors(
        [parser.GetNetworkOutputBindingInfo(0, name) for name in parser.GetSubgraphOutputTensorNames(0)]
    )
    backends = [pyarmnn.BackendId("CpuAcc"), pyarmnn.BackendId("CpuRef")]
    graph, _ = pyarmnn.Optimize(network, backends, runtime.GetDeviceSpec(), pyarmnn.OptimizerOptions())
    network_id, _ = runtime.LoadNetwork(graph)

    def run(sample):
        runtime.EnqueueWorkload(network_id, pyarmnn.make_input_tensors(inputs, sample), outputs)
        return pyarmnn.workload_tensors_to_ndarray(outputs)

    return run


def command(*arguments):
    return partial(python, "-m", "armnn_py.cli", *arguments)


def races(path, folder):
    """Groups of things to time. Each is measured against the entry named LiteRT, if its group has one."""
    content, model = path.read_bytes(), ann.load(path, threads=1)
    sample = [random_input(np.random.default_rng(0), info) for info in model.inputs.values()]
    yield "Process start to first result", {name: partial(first_result, name, path, 1) for name in MODULES}
    yield (
        "Load",
        {
            "`load`": partial(ann.load, path, threads=1),
            "`Interpreter`": lambda: ann.Interpreter(path, num_threads=1).allocate_tensors(),
            "PyArmNN": partial(load_in_pyarmnn, path),
            "LiteRT": partial(load_in_litert, path),
        },
    )
    yield (
        "Run",
        {
            "`Model.run`": partial(model.run, *sample),
            "`Interpreter`": partial(engines.our_interpreter(content, 1), sample),
            "PyArmNN, on every core": partial(load_in_pyarmnn(path), sample),
            "LiteRT": partial(engines.litert(content, 1), sample),
        },
    )

    text = json.dumps(to_document(parsers.read(content)), default=list).encode()
    forms = {".tflite": content, "JSON": text}
    yield "Parse", {form: partial(ann.parse, data) for form, data in forms.items()}

    (folder / "list.txt").write_text(f"{demo.PICTURE.name} 0\n" * 10)
    validation = "--validation-file", folder / "list.txt", "--validation-path", demo.PICTURE.parent
    commands = {
        "`run`": command("run", path, "--image", demo.PICTURE),
        "`inspect`": command("inspect", path),
        "`bench`, 10 runs": command("bench", path, "--runs", 10),
        "`compare`": command("compare", path),
    }
    if len(model.outputs) == 1:
        commands["`evaluate`, 10 pictures"] = command("evaluate", path, *validation)
    yield "Command", commands


def races_without_a_file():
    builders = {"MobileNetV2": mobilenet_v2, "MobileNet-SSD": ssd_mobilenet}
    yield (
        "Build and load",
        {
            name: lambda build=build: build(RandomWeights()).finalize(threads=1)
            for name, build in builders.items()
        },
    )
    lines = ("--help", "demo", "validate convolution", "graph ssd-mobilenet --random-weights")
    yield "Command", {f"`{line}`": command(*line.split()) for line in lines}


def table(groups, rounds):
    rows = []
    for task, runs in groups:
        seconds = race(runs, rounds, pause=0)
        peer = seconds.pop("LiteRT", None)
        for name, ours in seconds.items():
            rows.append(
                [f"{task}: {name}", milliseconds(ours), milliseconds(peer), peer and f"{ours / peer:.2f}"]
            )
    return markdown(["Task", "ms", "LiteRT ms", "Times LiteRT's"], rows)


@click.command(help=__doc__)
@click.argument("models", nargs=-1, type=click.Path(exists=True, path_type=Path), default=DEFAULT_MODELS)
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--quick", is_flag=True, help="Only starting, loading and running.")
def main(models, rounds, quick):
    print(f"{machine('ai-edge-litert')}\n")
    for path in models:
        with tempfile.TemporaryDirectory() as folder:
            groups = itertools.islice(races(path, Path(folder)), 3 if quick else None)
            print(f"## {path.name}\n\n{table(groups, rounds)}")
    if not quick:
        print(f"## Without a model file\n\n{table(races_without_a_file(), rounds)}")


if __name__ == "__main__":
    main()
