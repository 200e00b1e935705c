"""`armnn-py run`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import armnn_py as ann
from armnn_py import ops, vision
from armnn_py.cli import export, flags, report
from armnn_py.cli.feed import Feed, feed_flags, open_model
from armnn_py.errors import InputError
from armnn_py.graph import Array
from armnn_py.vision.image_input import image_shape
from armnn_py.vision.tasks import origin

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

_SHOWN_VALUES = 6


@click.command()
@flags.model
@flags.signature
@feed_flags
@flags.labels
@flags.class_offset
@click.option("--top", type=click.IntRange(1), default=5, metavar="K", help="How many classes to print.")
@click.option(
    "--threshold", type=flags.Number(0), default=0.5, help="The least score of a detection; 0.5 by default."
)
@flags.draw
@click.option("--output", type=flags.PATH, help="Write the outputs to an .npz or .json file.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@flags.engine
def run(
    path: Path,
    signature: str | None,
    feed: Feed,
    labels: Path | None,
    class_offset: int,
    top: int,
    threshold: float,
    draw: Path | None,
    output: Path | None,
    as_json: bool,
    engine: flags.Engine,
) -> None:
    """Run a model, and print its classes, detections or outputs."""
    if output and output.suffix.lower() not in (".npz", ".json"):
        raise InputError(f"--output is {output}; expected a name ending in .npz or .json")
    flags.protect([path, feed.image, labels], [draw, output])
    network, metadata = open_model(path, signature)
    model = engine.load(network)
    outputs = model.run(feed.inputs(model, metadata))
    task = _task(model, outputs, is_asked_for=bool(labels or feed.picture))
    if labels and task is None:
        raise InputError(
            f"--labels has no use: the outputs {_listed(outputs)} are not one set of classes, boxes or a mask"
        )
    if draw and not (feed.picture and isinstance(task, vision.Detector | vision.Segmenter)):
        raise InputError(
            f"--draw needs a picture, and boxes or a mask as outputs; the model gives {_listed(outputs)}"
        )

    found = task and (vision.read_labels(labels) if labels else metadata.labels)
    names = vision.class_names(task, found, class_offset) if task and found else []
    results = vision.summary(task, outputs, names, top, threshold) if task else {}
    if as_json:
        click.echo(export.to_json(results or _real_values(model, outputs)), nl=False)
    elif task is None:
        _print_outputs(model, outputs)
    else:
        _print_results(results, _size(model, feed.picture))

    if draw and feed.picture and isinstance(task, vision.Detector):
        vision.save_picture(vision.draw_detections(feed.picture, task.read(outputs, names, threshold)), draw)
    elif draw and feed.picture and isinstance(task, vision.Segmenter):
        vision.save_picture(vision.draw_mask(feed.picture, task.read(outputs), names), draw)
    if output and output.suffix.lower() == ".json":
        report.write(output, export.to_json(results | _real_values(model, outputs)))
    elif output:
        export.write_npz(output, outputs)


def _task(model: ann.Model, outputs: Mapping[str, Array], is_asked_for: bool) -> vision.Task | None:
    """None for a batch, and for a vector with nothing to suggest that it holds class scores."""
    task = vision.find_task(model.graph)
    if any(
        outputs[name].shape[:1] != info.shape[:1] for name, info in model.outputs.items() if info.is_static
    ):
        return None
    if isinstance(task, vision.Classifier) and not is_asked_for:
        return task if isinstance(origin(model.graph.outputs[0]).layer.op, ops.Softmax) else None
    return task


def _listed(outputs: Mapping[str, Array]) -> str:
    return ", ".join(str(list(array.shape)) for array in outputs.values())


def _size(model: ann.Model, picture: Picture | None) -> tuple[int, int]:
    """The picture's; or the input's; or 1 by 1, which leaves boxes as fractions."""
    shape = next(filter(None, map(image_shape, model.inputs.values())), ("", 1, 1, 1))
    return picture.size if picture else (shape[2], shape[1])


def _print_results(results: dict[str, Any], size: tuple[int, int]) -> None:
    match results:
        case {"classes": rows}:
            report.predictions([vision.Prediction(**row) for row in rows])
        case {"detections": rows}:
            report.detections([vision.Detection(**row) for row in rows], size)
        case {"segments": rows}:
            shares = [(row["id"], row["label"], f"{row['share']:.1%}") for row in rows]
            report.table([("Class", "Label", "Pixels"), *shares], right=(0, 2))


def _print_outputs(model: ann.Model, outputs: Mapping[str, Array]) -> None:
    rows: list[tuple[object, ...]] = [("Output", "Type", "Least", "Greatest", "Real values")]
    for name, stored in outputs.items():
        info = model.outputs[name].with_shape(stored.shape)
        values = info.dequantize(stored).reshape(-1)
        extremes = (f"{values.min():.5g}", f"{values.max():.5g}") if values.size else ("", "")
        first = [f"{value:.5g}" for value in values[:_SHOWN_VALUES]] + ["..."] * (values.size > _SHOWN_VALUES)
        rows.append((name, info, *extremes, " ".join(first)))
    report.table(rows, right=(2, 3))


def _real_values(model: ann.Model, outputs: Mapping[str, Array]) -> dict[str, Any]:
    return {"outputs": {name: model.outputs[name].dequantize(x).tolist() for name, x in outputs.items()}}
