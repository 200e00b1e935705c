"""`armnn-py demo`."""

from __future__ import annotations

from pathlib import Path

import click

from armnn_py import vision
from armnn_py.cli import flags, report
from armnn_py.cli.feed import Feed, open_model
from armnn_py.demo import MODEL, PICTURE


@click.command()
@flags.image
@flags.engine
def demo(image: Path | None, engine: flags.Engine) -> None:
    """Classify a picture of a shape with the small int8 model that comes with the package."""
    network, metadata = open_model(MODEL)
    model = engine.load(network)
    scores = model.outputs["scores"].dequantize(
        model.run(Feed(image or PICTURE).inputs(model, metadata))["scores"]
    )
    names = labels.names(scores.size) if (labels := metadata.labels) else []
    report.table(
        [("Model", MODEL), ("Picture", image or PICTURE), ("Backend", model.graph.inputs[0].backend)]
    )
    report.line()
    report.predictions(vision.top_classes(scores, 5, names))
