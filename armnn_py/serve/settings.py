"""What to serve, and within which limits."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

import armnn_py as ann
from armnn_py import vision
from armnn_py.errors import InputError
from armnn_py.files import FilePath
from armnn_py.parsers.reader import content
from armnn_py.runtime import default_threads


@dataclass(frozen=True)
class Source:
    """A model, and how it reads pictures. What is left out comes from the model's own metadata."""

    model: FilePath | bytes
    labels: FilePath | vision.Labels | None = None
    class_offset: int = 0
    normalization: vision.Normalization | None = None
    bgr: bool = False

    @classmethod
    def of(cls, source: SourceLike) -> Source:
        return source if isinstance(source, Source) else cls(source)

    @property
    def expects_pictures(self) -> bool:
        return self != Source(self.model)

    def read_labels(self) -> vision.Labels | None:
        return vision.read_labels(self.labels) if isinstance(self.labels, str | os.PathLike) else self.labels

    def portable(self) -> Self:
        """With its files read, for a machine that does not have them."""
        return replace(self, model=content(self.model), labels=self.read_labels())


SourceLike: TypeAlias = Source | FilePath | bytes


def load_with_defaults(network: ann.Network, threads: int | None = None) -> ann.Model:
    return ann.Runtime(threads).load(ann.optimize(network))


@dataclass(frozen=True)
class Settings:
    workers: int | None = None
    """The requests that each model runs at once; by default, one for each core."""
    queue_size: int = 128
    """The requests that may wait for each model."""
    max_batch: int = 1
    """The waiting requests that may be joined into one run."""
    timeout: float = 30.0
    """The seconds from a request's head to its answer."""
    max_body_bytes: int = 32 << 20
    max_held_bytes: int = 1 << 30
    """The bodies of all unanswered requests together."""
    max_samples: int = 4096
    """The size of a request's batch axis."""
    max_pixels: int = 25_000_000
    load: Callable[[ann.Network], ann.Model] = field(default=load_with_defaults, repr=False)
    """Chooses backends and threads."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name == "load" or (name, value) == ("workers", None):
                continue
            kind, noun = (int | float, "number") if name == "timeout" else (int, "whole number")
            if not (isinstance(value, kind) and 0 < value < math.inf):
                raise InputError(f"{name} is {value!r}; expected a positive {noun}")
        if self.max_body_bytes > self.max_held_bytes:
            raise InputError(
                f"max_body_bytes is {self.max_body_bytes:,};"
                f" expected at most max_held_bytes, which is {self.max_held_bytes:,}"
            )

    @property
    def worker_count(self) -> int:
        return self.workers or default_threads()
