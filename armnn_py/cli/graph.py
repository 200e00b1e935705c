"""`armnn-py graph`: the Compute Library's example networks."""

from __future__ import annotations

import itertools
import statistics
import timeit
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

import armnn_py as ann
from armnn_py import builder, vision
from armnn_py.builder.models import caffe, mobilenet, ssd
from armnn_py.cli import flags, graph_flags, report
from armnn_py.cli.graph_flags import GraphOptions
from armnn_py.graph import Array
from armnn_py.noise import noise
from armnn_py.runtime import default_threads
from armnn_py.vision.image_input import is_array_file
from armnn_py.vision.pictures import PICTURE_SUFFIXES

_MOST_CALIBRATION_SAMPLES = 32
_DEFAULT_RUNS = 20
_ONE_THREAD = {"default_map": {"threads": 1}}
"""The Compute Library's default."""


@click.group()
def graph() -> None:
    """Build and run a well-known network from its weights."""


@dataclass
class _Example:
    """What every example does between building its stream and reading its outputs."""

    engine: flags.Engine
    options: GraphOptions
    image: Path | None
    labels: Path | None
    validation: vision.ValidationSet | None = None

    def echo(self) -> None:
        engine, options, validation = self.engine, self.options, self.validation
        settings = {
            "Threads": engine.threads or default_threads(),
            "Target": engine.target,
            "Data type": options.data_type,
            "Data layout": options.layout,
            "Tuner enabled?": engine.enable_tuner,
            "Cache enabled?": engine.enable_cl_cache and engine.target == "CL",
            "Tuner mode": engine.tuner_mode,
            "Tuner file": engine.tuner_file or "",
            "Fast math enabled?": engine.fast_math,
            "Data path": options.data,
            "Image file": self.image,
            "Labels file": self.labels,
        }
        if validation is not None:
            start = validation.range[0]
            settings["Validation range"] = f"{start}-{start + len(validation) - 1}"
            settings |= {"Validation file": validation.file, "Validation path": validation.folder}
        graph_flags.echo(settings)

    def load(self, network: ann.Network, read: Callable[[Path], Array], softmax: str) -> ann.Model:
        """Softmax stays float, since 8 bits would leave all the lesser scores tied at 0."""
        samples: Iterable[Array] = [_noise(network)]
        if self.options.is_quantized and (paths := self._calibration_paths()):
            samples = map(read, paths)
        return self.engine.load(builder.converted(network, self.options.data_type, samples, [softmax]))

    def run(self, model: ann.Model, read: Callable[[Path], Array]) -> dict[str, Array]:
        """Runs on the image, or else on noise. Times it if asked, or if the result means nothing."""
        data = read(self.image) if self.image else _noise(model.graph)
        outputs = model.run(data)
        if runs := self.options.runs or (self.options.random_weights or not self.image) * _DEFAULT_RUNS:
            seconds = statistics.median(timeit.repeat(lambda: model.run(data), number=1, repeat=runs))
            report.line(f"Inference time : {seconds * 1e3:.2f} ms (median of {runs} runs)")
        return outputs

    def _calibration_paths(self) -> list[Path]:
        if self.options.calibration:
            return [file for path in self.options.calibration for file in _pictures(path)]
        if self.validation is not None:
            stride = max(1, len(self.validation) // _MOST_CALIBRATION_SAMPLES)
            chosen = itertools.islice(self.validation, 0, stride * _MOST_CALIBRATION_SAMPLES, stride)
            click.echo("Calibrating on validation pictures; --calibration takes others.", err=True)
            return [sample.path for sample in chosen]
        return [self.image] if self.image else []


def _pictures(path: Path) -> list[Path]:
    return vision.pictures_under(path, (*PICTURE_SUFFIXES, ".npy")) if path.is_dir() else [path]


def _noise(network: ann.Network) -> Array:
    return noise(network.inputs[0].output.info, np.random.default_rng(0))


def _weights(options: GraphOptions, subfolder: str) -> builder.Weights:
    """--data is the Compute Library's data root, the model's own folder, or a .safetensors file."""
    if options.random_weights:
        return builder.RandomWeights()
    if (path := options.data) is None:
        raise ann.InputError(
            f"no weights: give --data, a folder that holds {subfolder}/conv0_w.npy and the other files that"
            " `armnn-py graph convert-caffemodel` writes; or --random-weights, for timing"
        )
    for file in (path, path / "model.safetensors", path / subfolder / "model.safetensors"):
        if file.is_file():
            return builder.Safetensors(file)
    return builder.NpyFolder(path if any(path.glob("conv*.npy")) else path / subfolder)


@graph.command("ssd-mobilenet", context_settings=_ONE_THREAD)
@flags.engine
@graph_flags.options
@flags.image
@flags.labels
@flags.class_offset
@flags.draw
@click.option("--topk", type=click.IntRange(1, 10_000), default=100, help="The most detections to keep.")
def ssd_mobilenet(
    engine: flags.Engine,
    options: GraphOptions,
    image: Path | None,
    labels: Path | None,
    class_offset: int,
    draw: Path | None,
    topk: int,
) -> None:
    """Find the PASCAL VOC classes with the Caffe MobileNet-SSD."""
    if draw and (image is None or is_array_file(image)):
        raise click.UsageError("--draw needs a picture as --image")
    flags.protect([image, labels], [draw])
    example = _Example(engine, options, image, labels)
    example.echo()
    names = vision.read_labels(labels).names(len(ssd.LABELS), class_offset) if labels else ssd.LABELS
    network = ssd.ssd_mobilenet(_weights(options, ssd.FOLDER), options.layout, topk).network
    picture = vision.ImageInput(network.inputs[0].output.info, ssd.NORMALIZATION, options.layout, bgr=True)
    rows, count = example.run(example.load(network, picture.read, ssd.SOFTMAX), picture.read).values()
    if image:
        found = [
            vision.Detection(int(label), score, names[int(label)], tuple(box))
            for _, label, score, *box in rows[: count[0]].tolist()
        ]
        report.detections(found, picture.size)
        if draw:
            vision.save_picture(vision.draw_detections(vision.read_picture(image), found), draw)


@graph.command("mobilenet-v2", context_settings=_ONE_THREAD)
@flags.engine
@graph_flags.options
@flags.image
@flags.labels
@flags.validation
def mobilenet_v2(
    engine: flags.Engine,
    options: GraphOptions,
    image: Path | None,
    labels: Path | None,
    validation: vision.ValidationSet | None,
    class_offset: int,
) -> None:
    """Name a picture's ImageNet class. Without --data, the weights come from Hugging Face."""
    example = _Example(engine, options, image, labels, validation)
    example.echo()
    names = vision.read_labels(labels).names(1000, class_offset) if labels and validation is None else []
    if options.data or options.random_weights:
        weights = _weights(options, mobilenet.FOLDER)
    else:
        weights = builder.Safetensors.from_hub(mobilenet.REPOSITORY)
    network = mobilenet.mobilenet_v2(weights, options.layout).network
    picture = vision.ImageInput(network.inputs[0].output.info, mobilenet.NORMALIZATION, options.layout)

    def read(path: Path) -> Array:
        if is_array_file(path):
            return picture.read(path)
        return picture.encode(mobilenet.central_crop(vision.read_picture(path)))

    model = example.load(network, read, "softmax")
    if validation is not None:
        report.accuracy(read, lambda data: model.run(data)["probabilities"][0], validation)
        return
    scores = example.run(model, read)["probabilities"][0]
    if image:
        report.predictions(vision.top_classes(scores, 5, names))


@graph.command("convert-caffemodel")
@click.argument("caffemodel", type=flags.PATH)
@click.argument("data", type=flags.PATH)
def convert_caffemodel(caffemodel: Path, data: Path) -> None:
    """Write MobileNet-SSD's .npy files under DATA, for `ssd-mobilenet --data DATA`."""
    files = caffe.convert_caffemodel(caffemodel, data / ssd.FOLDER)
    report.line(f"Wrote {len(files)} files to {data / ssd.FOLDER}")
