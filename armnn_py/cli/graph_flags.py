"""The flags of the commands that build their own networks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from armnn_py.builder.layers import LAYOUTS
from armnn_py.builder.precision import DATA_TYPES
from armnn_py.cli import flags, report


def data_type(choices: Sequence[str]) -> flags.Decorator:
    return click.option(
        "--type", "data_type", type=click.Choice(choices), default="F32", help="The type to compute in."
    )


layout = click.option("--layout", type=click.Choice(LAYOUTS), default="NHWC", help="The order of image axes.")


@dataclass(frozen=True)
class GraphOptions:
    data_type: str
    layout: str
    data: Path | None
    random_weights: bool
    calibration: tuple[Path, ...]
    runs: int | None

    def __post_init__(self) -> None:
        if self.data and self.random_weights:
            raise click.UsageError("--data and --random-weights both choose weights; give one of them")
        if self.calibration and not self.is_quantized:
            raise click.UsageError(f"--calibration needs a quantized --type; it is {self.data_type}")

    @property
    def is_quantized(self) -> bool:
        return self.data_type.startswith("QASYMM8")


options = flags.bundle(
    "options",
    GraphOptions,
    data_type(DATA_TYPES),
    layout,
    click.option("--data", type=flags.PATH, help="Where the weights are."),
    click.option("--random-weights", is_flag=True, help="Run with random weights, for timing."),
    click.option(
        "--calibration",
        type=flags.PATH,
        multiple=True,
        help="A picture, or a folder of them, to measure 8-bit ranges on; by default, the input.",
    ),
    click.option("--runs", type=click.IntRange(1), metavar="N", help="Time N more runs."),
)


def echo(settings: Mapping[str, object]) -> None:
    """Prints those that are set, as the Compute Library does."""
    for name, value in settings.items():
        if value is not None:
            report.line(f"{name} : {str(value).lower() if isinstance(value, bool) else value}")
    report.line()
