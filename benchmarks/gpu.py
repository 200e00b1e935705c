"""GpuAcc beside PyTorch on one NVIDIA card, and what the tuner and the kernel cache give on any device.

python -m benchmarks.gpu pytorch --batch 1 --batch 32
python -m benchmarks.gpu tuner MODEL.tflite
python -m benchmarks.gpu cache MODEL.tflite
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import click
import numpy as np

import armnn_py as ann
from armnn_py.backends.opencl.device import find_device
from armnn_py.backends.opencl.options import TUNER_MODES
from armnn_py.builder.models import mobilenet_v2
from armnn_py.builder.weights import Weights, fitted
from benchmarks.timing import race
from tests.models.samples import random_input

BACKENDS = ("GpuAcc", "CpuAcc", "CpuRef")
TURN_SECONDS = 0.2


class TorchWeights(Weights):
    """Hands out the tensors of a PyTorch model whose layers come in the order in which they are asked for."""

    def __init__(self, model):
        self._unused = (module for module in model.modules() if hasattr(module, "weight"))
        self._modules = {}

    def load(self, name, shape):
        layer, _, tensor = name.rpartition(".")
        if layer not in self._modules:
            self._modules[layer] = next(self._unused)
        return fitted(getattr(self._modules[layer], tensor).detach().cpu().numpy(), shape)


def torch_runs(model, pictures):
    """Ways to run `model`, each of which waits for its result."""
    import torch

    on_host = torch.from_numpy(pictures)
    on_card = on_host.cuda()
    for _ in range(3):
        model(on_card)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = model(on_card)

    def replay():
        graph.replay()
        torch.cuda.synchronize()

    def replay_with_copies():
        on_card.copy_(on_host)
        graph.replay()
        return result.cpu().numpy()

    return {
        "PyTorch eager, with copies": lambda: model(on_host.cuda()).cpu().numpy(),
        "PyTorch CUDA graph, with copies": replay_with_copies,
        "PyTorch CUDA graph, no copies": replay,
    }


@click.group(help=__doc__)
@click.option("--device", help="As for ann.GpuOptions.")
@click.pass_context
def main(context, device):
    context.obj = device
    found = find_device(device)
    print(f"{found.name}; {found.driver}; extensions in use: {', '.join(found.features) or 'none'}")


@main.command()
@click.option("--batch", "batches", type=int, multiple=True, default=[1])
@click.option("--tuner-mode", type=click.Choice(list(TUNER_MODES)), help="Also time a tuned model.")
@click.pass_obj
def pytorch(device, batches, tuner_mode):
    """Float MobileNetV2, with the same random weights in both."""
    import torch
    import torchvision

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    # Statistics taken from one batch keep the activations from dying away.
    model = torchvision.models.mobilenet_v2(norm_layer=lambda size: torch.nn.BatchNorm2d(size, momentum=1))
    model(torch.randn(8, 3, 224, 224))
    model = torch.nn.Sequential(model, torch.nn.Softmax(1)).eval()
    network = mobilenet_v2(TorchWeights(model)).network

    for batch in batches:
        pictures = np.random.default_rng(0).standard_normal((batch, 224, 224, 3), np.float32)
        planes = np.ascontiguousarray(pictures.transpose(0, 3, 1, 2))
        expected = model.cpu()(torch.from_numpy(planes)).numpy()
        graph = ann.optimize(network.resized({"input": pictures.shape}), ["GpuAcc"])
        settings = {"GpuAcc, with copies": ann.GpuOptions(device=device)}
        if tuner_mode:
            settings["GpuAcc tuned, with copies"] = ann.GpuOptions(
                device=device, enable_tuner=True, tuner_mode=tuner_mode
            )
        runs = {
            name: partial(ann.Runtime(gpu=gpu).load(graph).run, pictures) for name, gpu in settings.items()
        }
        distance = max(
            np.linalg.norm(run()["probabilities"] - expected) / np.linalg.norm(expected)
            for run in runs.values()
        )
        print(f"batch {batch}: {distance:.1e} from PyTorch {torch.__version__} on the CPU, relative RMS")
        for name, seconds in race(runs | torch_runs(model.cuda(), planes), turn=TURN_SECONDS).items():
            print(f"  {name:34}{1e3 * seconds:8.3f} ms")


@main.command()
@click.argument("path", type=click.Path(exists=True))
@click.option(
    "--mode", "modes", type=click.Choice(list(TUNER_MODES)), multiple=True, default=list(TUNER_MODES)
)
@click.pass_obj
def tuner(device, path, modes):
    """A model untuned, and loaded with the file that each mode of the tuner writes."""
    models, notes = {"untuned": ann.load(path, backends=BACKENDS, gpu=ann.GpuOptions(device=device))}, {}
    for mode in modes:
        with tempfile.TemporaryDirectory() as folder:
            file, start = Path(folder, "tuning.json"), time.perf_counter()
            gpu = ann.GpuOptions(device=device, enable_tuner=True, tuner_mode=mode, tuner_file=file)
            ann.load(path, backends=BACKENDS, gpu=gpu).close()
            timed = sum(
                len(entry["microseconds"]) for entry in json.loads(file.read_bytes())["kernels"].values()
            )
            notes[mode] = f"{timed} candidates in {time.perf_counter() - start:.0f} s"
            gpu = ann.GpuOptions(device=device, tuner_file=file)
            models[mode] = ann.load(path, backends=BACKENDS, gpu=gpu)
    rng = np.random.default_rng(0)
    inputs = {name: random_input(rng, info) for name, info in models["untuned"].inputs.items()}
    runs = {name: partial(model.run, inputs) for name, model in models.items()}
    for name, seconds in race(runs, rounds=15, turn=TURN_SECONDS).items():
        profiles = (models[name].profile(inputs) for _ in range(50))
        kernels = statistics.median(
            sum(t.seconds for t in run if t.layer.backend == "GpuAcc") for run in profiles
        )
        note = notes.get(name, "")
        print(f"  {name:12}{1e3 * seconds:8.3f} ms; profiled kernels {1e3 * kernels:.3f} ms; {note}")


_TIMED_LOAD = """
import sys, time, numpy as np, armnn_py as ann
from armnn_py.backends.opencl.device import find_device
path, folder, device = sys.argv[1:]
find_device(device)
start = time.perf_counter()
gpu = ann.GpuOptions(device=device, cache_dir=folder)
model = ann.load(path, backends=("GpuAcc", "CpuAcc", "CpuRef"), gpu=gpu)
model.run({name: np.zeros(info.shape, info.dtype) for name, info in model.inputs.items()})
print(time.perf_counter() - start)
"""


@main.command()
@click.argument("path", type=click.Path(exists=True))
@click.pass_obj
def cache(device, path):
    """From an open device to the first result, in new processes. The driver's cache starts empty too."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | dict.fromkeys(("CUDA_CACHE_PATH", "POCL_CACHE_DIR"), folder)
        command = [sys.executable, "-c", _TIMED_LOAD, path, folder, device or "0"]
        cold, warm = (float(subprocess.check_output(command, env=environment)) for _ in range(2))
    print(f"  cold {cold:.2f} s, warm {warm:.2f} s: {cold / warm:.1f} times as fast")


if __name__ == "__main__":
    main()
