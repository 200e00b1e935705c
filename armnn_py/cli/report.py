"""Prints results in the Compute Library's formats."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from armnn_py import formatting, vision
from armnn_py.files import accessing
from armnn_py.graph import Array


def line(message: object = "") -> None:
    click.echo(formatting.printable(message))


def table(rows: Iterable[Sequence[object]], right: Container[int] = ()) -> None:
    click.echo("\n".join(formatting.table(rows, right)))


def write(path: Path, content: str) -> None:
    with accessing(path, "write"):
        path.write_text(content, "utf-8")


def predictions(found: Sequence[vision.Prediction]) -> None:
    click.echo(f"---------- Top {len(found)} predictions ----------\n")
    for id, score, label in found:
        line(f"{score:.4f} - [id = {id}]" + (f", {label}" if label else ""))


def detections(found: Sequence[vision.Detection], size: tuple[int, int]) -> None:
    """Boxes are given in the pixels of a picture of this width and height."""
    click.echo("---------- Detections ----------\n")
    if not found:
        click.echo("No detection found.")
        return
    rows = [("Image", "Label", "Confidence", "[xmin, ymin, xmax, ymax]")]
    for id, score, label, box in found:
        pixels = (float(f"{fraction * side:.4g}") for fraction, side in zip(box, size * 2, strict=True))
        rows.append(
            ("0", label or str(id), f"{score:.4g}", f"[{', '.join(f'{value:g}' for value in pixels)}]")
        )
    table(rows)


def accuracy(
    read: Callable[[Path], Array], score: Callable[[Array], Array], samples: vision.ValidationSet
) -> vision.Accuracy:
    """Evaluates, showing progress on standard error, then prints top-1 and top-5 accuracy."""
    with _progress(len(samples)) as advance:
        result = vision.evaluate(read, score, samples, advance)
    for rank, positives in ((1, result.top1), (5, result.top5)):
        click.echo(f"----------Top {rank} accuracy ----------\n")
        click.echo(f"Positive samples : {positives}\nNegative samples : {result.count - positives}")
        click.echo(f"Accuracy : {positives / result.count:g}\n")
    if result.likely_shift:
        click.echo(
            f"Warning: the model's best class is mostly the file's id {result.likely_shift:+d}; if they"
            f" number classes differently, give --class-offset {samples.offset + result.likely_shift}",
            err=True,
        )
    return result


@contextmanager
def _progress(total: int) -> Iterator[Callable[[vision.Sample], None]]:
    """A bar on a terminal, and a line for each sample in a log."""
    if not sys.stderr.isatty():
        counter = itertools.count(1)
        yield lambda sample: click.echo(
            f"[{next(counter)}/{total}] Validating {formatting.printable(sample.path)}", err=True
        )
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Validating", total=total)
        yield lambda sample: bar.advance(task)
