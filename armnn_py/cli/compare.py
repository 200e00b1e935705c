"""`armnn-py compare`."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from pathlib import Path

import click

import armnn_py as ann
from armnn_py.cli import flags, report
from armnn_py.cli.feed import Feed, feed_flags, open_model
from armnn_py.errors import InputError
from armnn_py.graph import Array, Tensor, computes
from armnn_py.inspection.comparison import Difference, compare_layers


@click.command()
@flags.model
@flags.signature
@click.argument("other", required=False, type=flags.PATH)
@click.option(
    "--reference", type=flags.backend_list, default="CpuRef", metavar="LIST", help="The reference's backends."
)
@click.option(
    "--quantize", type=click.Choice(["int8", "uint8"]), help="Compare with MODEL quantized on this input."
)
@click.option("--tolerance", type=flags.Number(0), help="The relative RMS error that a layer may have.")
@feed_flags
@flags.engine
def compare(
    path: Path,
    signature: str | None,
    other: Path | None,
    reference: tuple[str, ...],
    quantize: str | None,
    tolerance: float | None,
    feed: Feed,
    engine: flags.Engine,
) -> None:
    """Show each layer's error between two backends, or two forms of a model.

    The reference is MODEL on --reference. The candidate is MODEL, its --quantize form or OTHER, on --target
    or --backends. Inputs that are not given are random. Exits with 1 if a layer diverges.
    """
    if other and quantize:
        raise click.UsageError("OTHER and --quantize both name the candidate; give one of them")
    network, metadata = open_model(path, signature)
    expected = dataclasses.replace(engine, backends=reference, fast_math=False).load(network)
    inputs = feed.inputs(expected, metadata, fill=True)
    if quantize:
        from armnn_py import builder

        network = builder.quantize(network, [inputs], dtype=quantize)
    candidate = engine.load(ann.parse(other, signature=signature) if other else network)
    differences = compare_layers(
        candidate, expected, _converted(inputs, expected, candidate), inputs, tolerance
    )

    first = next((found for found in differences if found.diverges), None)
    header = ("Layer", "Type", "Backends", "Output", "Largest error", "Relative RMS", "Unequal", "")
    report.table([header, *(_row(found, found is first) for found in differences)], right=(4, 5, 6))
    compared = len({found.slot.layer for found in differences})
    report.line()
    report.line(f"Compared {compared} of {sum(map(computes, candidate.graph.layers))} layers.")
    if first is None:
        report.line("No layer diverges.")
        return
    error = f"relative RMS error {first.relative:.3g}, over {first.tolerance:g}"
    report.line(f"The first to diverge is {first.slot.layer}: {error}.")
    raise SystemExit(1)


def _converted(inputs: Mapping[str, Array], source: ann.Model, target: ann.Model) -> dict[str, Array]:
    """The same real values, in the types that `target` takes. Inputs pair up by name, or else in order."""
    names = list(target.inputs if target.inputs.keys() == source.inputs.keys() else source.inputs)
    if [source.inputs[name].shape for name in names] != [info.shape for info in target.inputs.values()]:
        raise InputError(f"the models are {source} and {target}; expected inputs of the same shapes")
    return {
        target_name: Tensor(inputs[name], source.inputs[name]).encoded_as(info)
        for name, (target_name, info) in zip(names, target.inputs.items(), strict=True)
    }


def _row(found: Difference, is_first: bool) -> tuple[object, ...]:
    layer = found.slot.layer
    return (
        layer.name + (f".{found.slot.index}" if len(layer.output_slots) > 1 else ""),
        layer.type,
        f"{layer.backend} / {found.reference.layer.backend}",
        found.slot.info,
        f"{found.largest:.3g}",
        f"{found.relative:.3g}",
        f"{found.unequal:.1%}",
        "<-- first to diverge" if is_first else "",
    )
