"""`armnn-py validate`: one layer against a naive reference."""

from __future__ import annotations

import click
import numpy as np

import armnn_py as ann
from armnn_py import builder
from armnn_py.builder.validation import LAYER_NAME, LayerCase, Tolerance
from armnn_py.cli import flags, graph_flags, report
from armnn_py.cli.validate_flags import (
    Geometry,
    Trial,
    geometry_flags,
    method_flag,
    read_stored,
    size_flag,
    trial_flags,
)
from armnn_py.graph import Array


@click.group()
def validate() -> None:
    """Check one layer against a naive reference; exit with 1 on a mismatch."""


@validate.command()
@flags.engine
@trial_flags
@geometry_flags
@size_flag("--depth-multiplier", 1, "Output channels for each input channel.")
@method_flag(builder.DepthwiseConvolutionMethod)
def depthwise(
    engine: flags.Engine, trial: Trial, geometry: Geometry, depth_multiplier: int, method: str
) -> None:
    """Check a depthwise convolution."""
    weights_shape = (geometry.channels * depth_multiplier, *geometry.kernel)
    _check(engine, trial, geometry.case(trial, "depthwise", weights_shape, method))


@validate.command()
@flags.engine
@trial_flags
@geometry_flags
@size_flag("--ofm", 1, "Output channels.")
@method_flag(builder.ConvolutionMethod)
def convolution(engine: flags.Engine, trial: Trial, geometry: Geometry, ofm: int, method: str) -> None:
    """Check a convolution."""
    _check(
        engine, trial, geometry.case(trial, "convolution", (ofm, geometry.channels, *geometry.kernel), method)
    )


@validate.command("fully-connected")
@flags.engine
@trial_flags
@size_flag("--width", 3, "Values in each sample.")
@size_flag("--num-outputs", 1, "Values in each result.")
def fully_connected(engine: flags.Engine, trial: Trial, width: int, num_outputs: int) -> None:
    """Check a fully connected layer."""
    _check(engine, trial, trial.case("fully-connected", (width,), (num_outputs, width)))


def _check(engine: flags.Engine, trial: Trial, case: LayerCase) -> None:
    model = engine.load(case.network())
    layer = next(layer for layer in model.graph.layers if LAYER_NAME in (layer.name, *layer.fused))
    if layer.backend != (backend := engine.backends[0]):
        raise ann.UnsupportedError(
            f"{backend} cannot run this layer: {layer.refusals.get(backend, 'it is unavailable')}"
        )
    got = case.as_nchw(model.run(case.input)["output"])
    kernel = next(timing.kernel for timing in model.profile(case.input) if timing.layer is layer)
    tolerance = trial.tolerance(case, engine.target)
    output = ann.TensorInfo(got.shape, got.dtype, case.output_quantization)

    settings = {"Threads": model.threads, "Target": engine.target, "Data type": trial.data_type}
    for name, info in (("Input", case.data.info), ("Weights", case.weights.info), ("Output", output)):
        settings[name] = f"{info}" + (
            f", scale {info.scale:.9g}, offset {info.zero_point}" if info.scale else ""
        )
    if case.kind != "fully-connected":
        settings |= {
            "Data layout": case.layout,
            "Strides": case.strides,
            "Padding": case.padding,
            "Method": case.method,
        }
    settings["Kernel"] = f"{kernel} on {backend}"
    settings["Tolerance"] = "relative {:g}, absolute {:g}, fraction {:g}".format(*tolerance)
    graph_flags.echo(settings)

    expected = read_stored(trial.reference_image, output) if trial.reference_image else case.reference()
    _report(got, expected, tolerance)


def _report(got: Array, expected: Array, tolerance: Tolerance) -> None:
    wrong = tolerance.mismatches(got, expected)
    matched = wrong.size - int(wrong.sum())
    report.line(f"Matched : {matched} of {wrong.size} ({matched / wrong.size:.2%})")
    for place in np.argwhere(wrong)[:5].tolist():
        report.line(f"Mismatch at {place} : got {got[*place]!s}, expected {expected[*place]!s}")
    if expected.size > 1 and expected.min() == expected.max():
        click.echo(f"Warning: every expected value is {expected.flat[0]}, so this checks little.", err=True)
    passed = tolerance.allows(wrong)
    report.line("Test passed" if passed else "Test failed")
    if not passed:
        raise click.exceptions.Exit(1)
