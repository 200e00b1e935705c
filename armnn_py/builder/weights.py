"""Where layers get their weights."""

from __future__ import annotations

import math
import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from armnn_py.errors import FileError, InputError, UnsupportedError, located
from armnn_py.graph import Array, Shape
from armnn_py.vision import read_array

WeightsAccessor: TypeAlias = Array | Callable[[Shape], Array]
"""An array, or a function that gives one for the shape that a layer needs."""


class MissingWeightsError(FileError):
    """A source lacks these weights."""

    def __init__(self, place: str, names: list[str]) -> None:
        shown = ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
        super().__init__(f"{place} lacks {shown}")
        self.place, self.names = place, names


def fitted(array: Array, shape: Shape) -> Array:
    """`array` in `shape`, from which its own may differ only by axes of size 1."""
    if np.squeeze(array).shape != tuple(size for size in shape if size != 1):
        raise InputError(f"has shape {list(array.shape)}; expected {list(shape)}")
    return array.reshape(shape)


class Weights(ABC):
    """Arrays by name. `weights[name]` is an accessor to hand to a layer."""

    def __getitem__(self, name: str) -> Callable[[Shape], Array]:
        return partial(self.load, name)

    @abstractmethod
    def load(self, name: str, shape: Shape) -> Array: ...


class NpyFolder(Weights):
    """A folder with the file NAME.npy for each name."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def load(self, name: str, shape: Shape) -> Array:
        file = self.path / f"{name}.npy"
        if not file.is_file():
            raise MissingWeightsError(str(self.path), [file.name])
        array = read_array(file)
        with located(file):
            return fitted(array, shape)


class Arrays(Weights):
    """A mapping from names to arrays. Errors call it `place`."""

    def __init__(self, arrays: Mapping[str, Array], place: str = "the mapping of weights") -> None:
        self.arrays, self.place = arrays, place

    def load(self, name: str, shape: Shape) -> Array:
        if name not in self.arrays:
            raise MissingWeightsError(self.place, [name])
        with located(f"{name} in {self.place}"):
            return fitted(np.asarray(self.arrays[name]), shape)


class Safetensors(Arrays):
    """A .safetensors file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            from safetensors import SafetensorError
            from safetensors.numpy import load_file
        except ImportError as error:
            raise UnsupportedError(f"{path}: reading it needs `pip install 'armnn-py[hub]'`") from error
        try:
            super().__init__(load_file(path), str(path))
        except (OSError, SafetensorError, TypeError) as error:  # TypeError: a type that NumPy lacks
            raise FileError(f"{path}: cannot be read as safetensors: {error}") from error

    @classmethod
    def from_hub(cls, repository: str, file: str = "model.safetensors") -> Safetensors:
        """Downloads a file from Hugging Face, unless its cache has it."""
        try:
            from huggingface_hub import hf_hub_download
        except ImportError as error:
            raise UnsupportedError(
                f"{repository}: fetching it needs `pip install 'armnn-py[hub]'`"
            ) from error
        try:
            return cls(hf_hub_download(repository, file))
        except (OSError, ValueError) as error:
            raise FileError(f"{repository}: cannot fetch {file}: {error}") from error


class RandomWeights(Weights):
    """Random values that keep activations near 1, as in a trained network. Equal names give equal values."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def load(self, name: str, shape: Shape) -> Array:
        values = np.random.default_rng([self.seed, zlib.crc32(name.encode())]).standard_normal(
            shape, np.float32
        )
        if len(shape) > 1:
            return values * math.sqrt(2 / math.prod(shape[1:]))
        # Variances and scales must be near 1; the names of means and biases tell those apart.
        return values / 10 if name.endswith(("mean", "bias", "_b")) else np.exp(values / 10)
