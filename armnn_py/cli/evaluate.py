"""`armnn-py evaluate`."""

from __future__ import annotations

import functools
from pathlib import Path

import click

from armnn_py import vision
from armnn_py.cli import flags, report
from armnn_py.cli.feed import Feed, open_model
from armnn_py.errors import InputError
from armnn_py.graph import Array
from armnn_py.vision.image_input import is_array_file, read_input


@click.command()
@flags.model
@flags.validation
@flags.labels
@flags.normalization
@flags.bgr
@flags.engine
def evaluate(
    path: Path,
    validation: vision.ValidationSet | None,
    class_offset: int,
    labels: Path | None,
    normalization: vision.Normalization | None,
    bgr: bool,
    engine: flags.Engine,
) -> None:
    """Measure a classifier's top-1 and top-5 accuracy over a list of pictures or arrays.

    With --labels, the count of labels is first checked against the model's classes.
    """
    if validation is None:
        raise click.UsageError("Missing option '--validation-file'.")
    network, metadata = open_model(path)
    model = engine.load(network)
    task = vision.find_task(model.graph)
    if not isinstance(task, vision.Classifier) or len(model.inputs) != 1:
        raise InputError(f"{path} is {model}; expected a classifier: one input, and one score for each class")
    if labels:
        vision.read_labels(labels).names(task.class_count, class_offset)

    [(name, info)] = model.inputs.items()
    feed = Feed(normalization=normalization, bgr=bgr)
    image_input = functools.cache(lambda: feed.image_input(model, name, metadata))

    def read(file: Path) -> Array:
        return read_input(file, info) if is_array_file(file) else image_input().read(file)

    report.accuracy(read, lambda array: task.scores(model.run(array)), validation)
