"""Turns a command's pictures and arrays into a model's inputs."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click
import numpy as np

import armnn_py as ann
from armnn_py import parsers, vision
from armnn_py.cli import flags
from armnn_py.errors import InputError, located
from armnn_py.graph import Array, TensorInfo
from armnn_py.noise import noise
from armnn_py.vision.image_input import image_shape, is_array_file, read_input

if TYPE_CHECKING:
    from PIL.Image import Image as Picture


def open_model(path: Path, signature: str | None = None) -> tuple[ann.Network, vision.Metadata]:
    record = parsers.read(path)
    with located(path):
        return parsers.parse(record, signature=signature), vision.Metadata(record)


@dataclass(frozen=True)
class Feed:
    """What the command line gave as input."""

    image: Path | None = None
    arrays: tuple[str, ...] = ()
    """Each is FILE or NAME=FILE."""
    normalization: vision.Normalization | None = None
    bgr: bool = False

    @functools.cached_property
    def picture(self) -> Picture | None:
        return vision.read_picture(self.image) if self.image and not is_array_file(self.image) else None

    def inputs(self, model: ann.Model, metadata: vision.Metadata, *, fill: bool = False) -> dict[str, Array]:
        """With `fill`, inputs that were not given get random values."""
        files = self._array_files(model.inputs)
        given = {name: read_input(path, model.inputs[name]) for name, path in files.items()}
        if self.picture:
            name = self._picture_input(model, given)
            given[name] = self.image_input(model, name, metadata, self.picture.size).encode(self.picture)
        elif self.normalization or self.bgr:
            raise InputError(
                "--mean, --scale and --bgr apply to a picture given with --image; arrays go in as they are"
            )
        missing = {name: info for name, info in model.inputs.items() if name not in given}
        if missing and not fill:
            wanted = ", ".join(f"{name!r} ({info})" for name, info in missing.items())
            raise InputError(
                f"nothing was given for input {wanted}; use --image FILE or --input NAME=FILE.npy"
            )
        return given | {
            name: noise(info, np.random.default_rng(seed))
            for seed, (name, info) in enumerate(missing.items())
        }

    def image_input(
        self, model: ann.Model, name: str, metadata: vision.Metadata, size: tuple[int, int] | None = None
    ) -> vision.ImageInput:
        """An input that leaves its height and width open takes `size`."""
        info = model.inputs[name]
        if size and {1, 2} <= set(model.free_axes[name]) and info.shape[:3] == (1, 1, 1):
            info = info.with_shape((1, *size[::-1], *info.shape[3:]))
        with located(f"input {name!r}"):
            return vision.ImageInput(info, self.normalization or metadata.normalization, bgr=self.bgr)

    def _array_files(self, inputs: Mapping[str, TensorInfo]) -> dict[str, str]:
        """Those without a name go to the remaining inputs, in order."""
        named: dict[str, str] = {}
        unnamed = [str(self.image)] if self.image and is_array_file(self.image) else []
        for argument in self.arrays:
            name = max((name for name in inputs if argument.startswith(f"{name}=")), key=len, default=None)
            if name in named:
                raise InputError(f"input {name!r} is given twice; expected one file")
            if name is not None:
                named[name] = argument[len(name) + 1 :]
            elif "=" in argument and not Path(argument).exists():
                raise InputError(
                    f"no input is named {argument.partition('=')[0]!r}; expected one of {list(inputs)}"
                )
            else:
                unnamed.append(argument)
        remaining = [name for name in inputs if name not in named]
        if len(unnamed) > len(remaining):
            raise InputError(f"got {len(named) + len(unnamed)} arrays; expected those named {list(inputs)}")
        return named | dict(zip(remaining, unnamed, strict=False))

    def _picture_input(self, model: ann.Model, given: Mapping[str, Array]) -> str:
        remaining = [name for name in model.inputs if name not in given]
        if not remaining:
            raise InputError(f"no input is left for the picture {self.image}")
        return next((name for name in remaining if image_shape(model.inputs[name])), remaining[0])


feed_flags = flags.bundle(
    "feed",
    Feed,
    flags.image,
    click.option(
        "--input", "arrays", multiple=True, metavar="[NAME=]FILE", help="An .npy array; may be repeated."
    ),
    flags.normalization,
    flags.bgr,
)
