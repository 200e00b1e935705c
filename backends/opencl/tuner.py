"""Chooses each launch's variant: the likeliest, the one on file, or the fastest of those that it times."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyopencl as cl

from armnn_py.backends.opencl.compiler import Compiler
from armnn_py.backends.opencl.device import Device
from armnn_py.backends.opencl.launch import Launch, Variant
from armnn_py.backends.opencl.options import TUNER_MODES, GpuOptions
from armnn_py.backends.opencl.queue import Call, Place, time_calls
from armnn_py.backends.opencl.storage import cache_folder
from armnn_py.backends.opencl.tuning_file import Tuning, TuningFile
from armnn_py.errors import FileError
from armnn_py.graph import OutputSlot

_ROUNDS = 9
_LEAST_GAIN = 0.03
"""A smaller lead over the untuned variant is taken for noise."""


def tuning_key(launch: Launch) -> str:
    return " ".join([launch.kernel, *(f"{name}={value}" for name, value in launch.geometry.items())])


class Tuner:
    """Serves one loaded model, for every input shape."""

    def __init__(self, device: Device, options: GpuOptions) -> None:
        self._device = device
        self._options = options
        # Candidates that lose are not worth their room in the cache.
        self._compiler = Compiler(device, None)
        self._file = _tuning_file(device, options)
        self._results = self._file.read() if self._file else {}

    def choose(self, launches: Sequence[Launch], places: Sequence[Sequence[Place]]) -> list[list[Variant]]:
        """Each launch's variants, best first. `places` are each launch's arguments."""
        keys = list(map(tuning_key, launches))
        distinct = dict(zip(keys, zip(launches, places, strict=True), strict=True))
        variants = {key: launch.variants(self._device.capacity) for key, (launch, _) in distinct.items()}
        if self._options.enable_tuner:
            for key in _with_progress([key for key in distinct if not self._is_tuned(key, variants[key])]):
                self._results[key] = self._tune(*distinct[key], variants[key])
                if self._file:
                    self._file.add({key: self._results[key]})
        for key in variants.keys() & self._results.keys():
            variants[key].sort(key=lambda variant: variant.name != self._results[key].best)
        return [variants[key] for key in keys]

    def _is_tuned(self, key: str, variants: list[Variant]) -> bool:
        known = self._results.get(key)
        return (
            known is not None
            and TUNER_MODES[known.mode] >= TUNER_MODES[self._options.tuner_mode]
            and any(variant.name == known.best for variant in variants)
        )

    def _tune(self, launch: Launch, places: Sequence[Place], variants: list[Variant]) -> Tuning:
        variants = variants[: TUNER_MODES[self._options.tuner_mode]]
        programs = self._compiler.build((launch, variant) for variant in variants)
        buffers = list(map(self._buffer, places))
        calls = {
            variant.name: Call(program, launch.kernel, variant, buffers)
            for variant, program in zip(variants, programs, strict=True)
            if self._device.can_launch(program, launch.kernel, variant)
        }
        times = self._race(calls)
        best, untuned = min(times, key=times.__getitem__), next(iter(times))
        # The least of many noisy times flatters its owner, so the winner has to win again.
        final = self._race({name: calls[name] for name in (untuned, best)})
        if final[best] > final[untuned] * (1 - _LEAST_GAIN):
            best = untuned
        return Tuning(self._options.tuner_mode, best, times)

    def _race(self, calls: dict[str, Call]) -> dict[str, float]:
        """Median microseconds. Taking turns exposes every candidate to the same changes of clock speed."""
        seconds = np.reshape(time_calls(self._device, [*calls.values()] * (1 + _ROUNDS)), (-1, len(calls)))
        return dict(zip(calls, np.round(np.median(seconds[1:], 0) * 1e6, 2).tolist(), strict=True))

    def _buffer(self, place: Place) -> cl.Buffer:
        if isinstance(place, OutputSlot):
            return self._device.upload(np.zeros(place.info.nbytes, np.uint8), writable=True)
        return place


def _tuning_file(device: Device, options: GpuOptions) -> TuningFile | None:
    if options.tuner_file:
        path = Path(options.tuner_file).expanduser()
        if not (options.enable_tuner or os.path.exists(path)):
            raise FileError(f"tuner file {str(path)!r} does not exist; enable the tuner to make it")
        if os.path.exists(path) and not path.is_file():
            raise FileError(f"tuner file {str(path)!r} is not a regular file")
        return TuningFile(path, device, is_named=True)
    if options.enable_tuner and (folder := cache_folder(options)):
        digest = hashlib.sha256(f"{device.name}\n{device.driver}".encode()).hexdigest()[:16]
        return TuningFile(folder / f"tuning-{digest}.json", device, is_named=False)
    return None


def _with_progress(keys: list[str]) -> Iterable[str]:
    if not (keys and sys.stderr and sys.stderr.isatty()):
        return keys
    from rich.console import Console
    from rich.progress import track

    return track(keys, "Tuning kernels", console=Console(stderr=True), transient=True)
