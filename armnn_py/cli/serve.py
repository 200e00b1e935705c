"""`armnn-py serve`."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from armnn_py.cli import flags
from armnn_py.errors import InputError, UnsupportedError

if TYPE_CHECKING:
    from armnn_py.serve import Source


def _is_bgr(text: str) -> bool:
    if text.lower() not in ("rgb", "bgr"):
        raise ValueError(f"{text!r} is not rgb or bgr")
    return text.lower() == "bgr"


_PER_MODEL: dict[str, tuple[Callable[[str], Any], str, str]] = {
    "labels": (Path, "FILE", "A file with a class name on each line."),
    "class_offset": (click.IntRange(-1000, 1000), "N", "Add N to the class ids of the label file."),
    "mean": (flags.numbers, "M[,M,M]", "A picture's input is (pixel - mean) * scale."),
    "scale": (flags.numbers, "S[,S,S]", "A fraction such as 1/255 will do."),
    "channels": (_is_bgr, "rgb|bgr", "The order in which the model takes colours."),
}
_LIMITS = {
    "workers": "Requests that each model runs at once; one for each core by default.",
    "queue_size": "Requests that may wait for each model; 128 by default.",
    "max_batch": "Join up to N waiting requests into one run; off by default.",
    "max_body_bytes": "The size of one request; 32 MiB by default.",
    "max_held_bytes": "The size of all unanswered requests; 1 GiB by default.",
    "max_samples": "The batch axis of one request; 4096 by default.",
    "max_pixels": "The size of a picture; 25 million by default.",
}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _tabled_options(command: flags.Command) -> flags.Command:
    for name, meaning in reversed(_LIMITS.items()):
        command = click.option(_flag(name), type=click.IntRange(1), metavar="N", help=meaning)(command)
    for name, (_, value, meaning) in reversed(_PER_MODEL.items()):
        command = click.option(_flag(name), multiple=True, metavar=f"[NAME=]{value}", help=meaning)(command)
    return command


@click.command()
@click.argument("models", metavar="[NAME=]MODEL...", nargs=-1, required=True)
@click.option("--host", default="127.0.0.1", help="The address to listen on; loopback by default.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="8000 by default; 0 for any.")
@click.option("--timeout", type=float, metavar="SECONDS", help="The time for a request; 30 by default.")
@_tabled_options
@flags.engine
def serve(models: tuple[str, ...], host: str, port: int, engine: flags.Engine, **options: Any) -> None:
    """Serve models over HTTP, by the Open Inference Protocol v2.

    A model is named after its file, unless NAME is given. SIGHUP reloads the files.
    """
    try:
        from armnn_py.serve import Settings, run
    except ModuleNotFoundError as error:
        raise UnsupportedError(f"serving needs {error.name}: pip install 'armnn-py[serve]'") from None

    paths = _named_paths(models)
    chosen = {option: _by_model(option, options.pop(option), list(paths)) for option in _PER_MODEL}
    sources = {
        name: _source(path, **{option: values.get(name) for option, values in chosen.items()})
        for name, path in paths.items()
    }
    settings = Settings(load=engine.load, **{key: x for key, x in options.items() if x is not None})
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("armnn_py.serve").setLevel(logging.INFO)
    run(sources, settings, host, port)


def _named_paths(models: Sequence[str]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for argument in models:
        name, equals, path = argument.partition("=")
        if not equals or "/" in name or Path(argument).exists():
            name, path = Path(argument).stem, argument
        if name in paths:
            raise InputError(f"{paths[name]} and {path} are both named {name!r}; give one as NAME={path}")
        paths[name] = Path(path)
    return paths


def _by_model(option: str, arguments: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    """With several models each value must name its own: what suits one would quietly spoil another."""
    values = {}
    for argument in arguments:
        name = max((name for name in names if argument.startswith(f"{name}=")), key=len, default=None)
        if name is None and len(names) > 1:
            raise InputError(f"{_flag(option)} is {argument!r}; expected NAME=VALUE, for one of {names}")
        name = name or names[0]
        if name in values:
            raise InputError(f"{_flag(option)} is given twice for {name!r}; expected one value")
        try:
            values[name] = _PER_MODEL[option][0](argument.removeprefix(f"{name}="))
        except (ValueError, click.BadParameter) as error:
            raise click.BadParameter(str(error), param_hint=_flag(option)) from None
    return values


def _source(
    path: Path,
    labels: Path | None,
    class_offset: int | None,
    mean: tuple[float, ...] | None,
    scale: tuple[float, ...] | None,
    channels: bool | None,
) -> Source:
    from armnn_py.serve import Source

    return Source(path, labels, class_offset or 0, flags.make_normalization(mean, scale), bool(channels))
