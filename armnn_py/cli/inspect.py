"""`armnn-py inspect`."""

from __future__ import annotations

from pathlib import Path

import click

import armnn_py as ann
from armnn_py import inspection
from armnn_py.cli import flags, report
from armnn_py.errors import InputError, UnsupportedError

_FORMATS = {
    "text": inspection.to_text,
    "json": inspection.to_json,
    "dot": inspection.to_dot,
    "svg": inspection.to_svg,
}
_SUFFIXES = {f".{name}": name for name in _FORMATS} | {".txt": "text", ".gv": "dot"}


@click.command()
@flags.model
@flags.signature
@click.option("--format", type=click.Choice(list(_FORMATS)), help="By default that of --output, or text.")
@click.option("--output", type=flags.PATH, help="Write to this file.")
@click.option(
    "--optimize/--no-optimize", default=True, help="Or show the layers as parsed, unsupported ones too."
)
@flags.engine
def inspect(
    path: Path,
    signature: str | None,
    format: str | None,
    output: Path | None,
    optimize: bool,
    engine: flags.Engine,
) -> None:
    """Show a model's optimized graph: layers, backends, fusions and refusals."""
    format = format or (_SUFFIXES.get(output.suffix.lower()) if output else "text")
    if format is None:
        raise InputError(
            f"--output is {output}; expected --format, or a name ending in {', '.join(_SUFFIXES)}"
        )
    flags.protect([path], [output])
    try:
        parsed = ann.parse(path, signature=signature, stand_ins=not optimize)
        network = engine.optimize(parsed) if optimize else parsed
    except UnsupportedError as error:
        raise UnsupportedError(
            f"{error} (--no-optimize shows the model anyway)" if optimize else error
        ) from None
    if output:
        report.write(output, _FORMATS[format](network))
    else:
        click.echo(_FORMATS[format](network), nl=False)
