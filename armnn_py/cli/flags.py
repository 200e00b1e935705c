"""The flags that several commands share. Each decorator adds its flags and passes one tidy argument."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import click

import armnn_py as ann
from armnn_py import vision
from armnn_py.backends import BACKEND_NAMES, TARGETS, get_backend
from armnn_py.backends.opencl.options import GpuOptions

Command: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Command], Command]

PATH = click.Path(path_type=Path, readable=False)


class Number(click.FloatRange):
    """Refuses NaN, which every range would let through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = float(super().convert(value, param, ctx))
        if math.isnan(number):
            self.fail(f"{value!r} is not a number", param, ctx)
        return number


def bundle(name: str, make: Callable[..., Any], *options: Decorator, keep: Sequence[str] = ()) -> Decorator:
    """Adds `options`, and passes `make` of their values as the argument `name`. Those in `keep` pass too."""
    taken = inspect.signature(make).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(*args: Any, **values: Any) -> Any:
            made = make(**{key: values[key] if key in keep else values.pop(key) for key in taken})
            return command(*args, **values, **{name: made})

        decorated: Command = bundled
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def protect(inputs: Sequence[Path | None], outputs: Sequence[Path | None]) -> None:
    """Refuses to write over a file that the command reads."""
    for source, target in itertools.product(filter(None, inputs), filter(None, outputs)):
        if os.path.exists(source) and os.path.exists(target) and source.samefile(target):
            raise click.UsageError(f"{target} is also an input; give another name to write to")


def backend_list(text: str) -> tuple[str, ...]:
    """A list such as `GpuAcc,CpuRef`, in which a target stands for its own backend."""
    known = {name.upper(): name for name in BACKEND_NAMES} | {name: TARGETS[name][0] for name in TARGETS}
    names = text.replace(",", " ").split()
    for name in names or [text]:
        if name.upper() not in known:
            raise ValueError(f"{name!r} is not one of {', '.join((*BACKEND_NAMES, *TARGETS))}")
    return tuple(known[name.upper()] for name in names)


def _target(text: str) -> str:
    if text.upper() == "GC":
        raise ValueError("GC (OpenGL ES) is not supported; use CL for a GPU")
    known = {name: name for name in TARGETS} | {TARGETS[name][0].upper(): name for name in TARGETS}
    if text.upper() not in known:
        raise ValueError(f"{text!r} is not one of {', '.join(TARGETS)}")
    return known[text.upper()]


@dataclass(frozen=True)
class Engine:
    """Where and how models run."""

    threads: int | None = None
    target: str = "NEON"
    backends: tuple[str, ...] = TARGETS["NEON"]
    fast_math: bool = False
    enable_tuner: bool = False
    tuner_mode: str = "Normal"
    tuner_file: Path | None = None
    enable_cl_cache: bool = True
    cl_device: str | None = None

    @property
    def gpu(self) -> GpuOptions:
        return GpuOptions(
            device=self.cl_device,
            enable_tuner=self.enable_tuner,
            tuner_mode=self.tuner_mode,
            tuner_file=self.tuner_file,
            enable_cache=self.enable_cl_cache,
        )

    def optimize(self, network: ann.Network) -> ann.OptimizedGraph:
        """Says on standard error which of the backends were skipped."""
        graph = ann.optimize(network, self.backends, fast_math=self.fast_math)
        for message in graph.messages:
            if message.startswith(tuple(f"{name} is unavailable" for name in self.backends)):
                click.echo(f"Warning: {message}", err=True)
        return graph

    def load(self, network: ann.Network) -> ann.Model:
        return ann.Runtime(self.threads, gpu=self.gpu).load(self.optimize(network))


def _engine(
    threads: int | None,
    target: str | None,
    backends: tuple[str, ...] | None,
    fast_math: bool,
    enable_tuner: bool,
    tuner_mode: str,
    tuner_file: Path | None,
    enable_cl_cache: bool,
    cl_device: str | None,
) -> Engine:
    if target and backends:
        raise click.UsageError("--target and --backends both choose backends; give one of them")
    if target:
        get_backend(TARGETS[target][0])  # A target that was asked for is never replaced by another.
    backends = backends or TARGETS[target or "NEON"]
    tuning = (enable_tuner, tuner_mode, tuner_file, enable_cl_cache, cl_device)
    return Engine(threads or None, _target(backends[0]), backends, fast_math, *tuning)


engine = bundle(
    "engine",
    _engine,
    click.option("--threads", type=click.IntRange(0), metavar="N", help="Threads; 0 is one for each core."),
    click.option(
        "--target", type=_target, metavar="NEON|CL|REF", help="CpuAcc (the default), GpuAcc or CpuRef."
    ),
    click.option(
        "--backends", type=backend_list, metavar="LIST", help="Backends to try, such as GpuAcc,CpuRef."
    ),
    click.option("--fast-math/--no-fast-math", help="Allow arithmetic narrower than float32."),
    click.option("--enable-tuner/--no-enable-tuner", help="CL: search for the best work-group sizes."),
    click.option(
        "--tuner-mode",
        type=click.Choice(["Exhaustive", "Normal", "Rapid"]),
        default="Normal",
        help="CL: how long to search.",
    ),
    click.option("--tuner-file", type=PATH, help="CL: where tuning results are kept."),
    click.option("--enable-cl-cache/--no-enable-cl-cache", default=True, help="CL: keep compiled programs."),
    click.option("--cl-device", metavar="NAME", help="CL: the device to use."),
)

model = click.argument("path", metavar="MODEL", type=PATH)
signature = click.option("--signature", metavar="KEY", help="Take this signature, not the main subgraph.")
image = click.option("--image", type=PATH, help="A picture, or an .npy array that is not preprocessed.")
labels = click.option("--labels", type=PATH, help="A file with a class name on each line.")
draw = click.option("--draw", type=PATH, help="Write the picture here, with the results drawn on it.")
class_offset = click.option(
    "--class-offset",
    type=click.IntRange(-1000, 1000),
    default=0,
    metavar="N",
    help="Add N to the class ids of label and validation files.",
)


def numbers(text: str) -> tuple[float, ...]:
    """`1,2,3` or `1/255`."""
    try:
        fractions = (part.partition("/") for part in text.split(","))
        return tuple(float(top) / (float(bottom) if slash else 1) for top, slash, bottom in fractions)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{text!r} is not a number, a fraction such as 1/255, or a list of them") from None


def make_normalization(
    mean: tuple[float, ...] | None, scale: tuple[float, ...] | None
) -> vision.Normalization | None:
    return vision.Normalization(mean or (0.0,), scale or (1.0,)) if mean or scale else None


normalization = bundle(
    "normalization",
    make_normalization,
    click.option("--mean", type=numbers, metavar="M[,M,M]", help="The input is (pixel - mean) * scale."),
    click.option("--scale", type=numbers, metavar="S[,S,S]", help="A fraction such as 1/255 will do."),
)
bgr = click.option("--bgr", is_flag=True, help="The model takes channels as blue, green, red.")


def _range(text: str) -> tuple[int, int]:
    parts = [part.strip() for part in text.split(",")]
    if len(parts) > 2 or not all(part.isdecimal() for part in parts):
        raise ValueError(f"{text!r} is not START,END or one index")
    return int(parts[0]), int(parts[-1])


def _validation(
    validation_file: Path | None,
    validation_path: Path | None,
    validation_range: tuple[int, int] | None,
    class_offset: int,
) -> vision.ValidationSet | None:
    if validation_file:
        return vision.ValidationSet(
            validation_file, validation_path, validation_range or (0, None), class_offset
        )
    if validation_path or validation_range:
        raise click.UsageError("--validation-path and --validation-range need --validation-file")
    return None


validation = bundle(
    "validation",
    _validation,
    click.option("--validation-file", type=PATH, help="On each line, a picture's name and its class id."),
    click.option("--validation-path", type=PATH, help="The pictures' folder; by default, that of the file."),
    click.option(
        "--validation-range", type=_range, metavar="START,END", help="Samples from 0, both included."
    ),
    class_offset,
    keep=["class_offset"],
)
