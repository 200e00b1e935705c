"""The tuner's results, as JSON."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from armnn_py.backends.opencl import sources
from armnn_py.backends.opencl.device import Device
from armnn_py.backends.opencl.options import TUNER_MODES
from armnn_py.backends.opencl.storage import write_atomically
from armnn_py.errors import FileError

_FORMAT = "armnn_py tuning 1"


class Tuning(NamedTuple):
    """What the tuner found for one kernel at one shape."""

    mode: str
    best: str
    microseconds: dict[str, float]
    """For each candidate that was timed."""


class TuningFile:
    """A file that the user named is never replaced unless it is sound and belongs to this device."""

    def __init__(self, path: Path, device: Device, *, is_named: bool) -> None:
        self._path = path
        self._is_named = is_named
        self._header = {
            "format": _FORMAT,
            "device": device.name,
            "driver": device.driver,
            "source": sources.fingerprint(),
        }

    def read(self) -> dict[str, Tuning]:
        try:
            return self._parse(self._path.read_bytes())
        except FileNotFoundError:
            return {}
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        except (ValueError, RecursionError) as error:
            problem = f"cannot be used: {error}; delete it or name another"
        if self._is_named:
            raise FileError(f"tuner file {str(self._path)!r} {problem}")
        return {}

    def add(self, results: dict[str, Tuning]) -> None:
        """Keeps whatever else the file has gained since it was read."""
        kernels = {key: tuning._asdict() for key, tuning in (self.read() | results).items()}
        try:
            write_atomically(self._path, json.dumps({**self._header, "kernels": kernels}, indent=1).encode())
        except OSError as error:
            if self._is_named:
                raise FileError(
                    f"tuner file {str(self._path)!r} cannot be written: {error.strerror}"
                ) from error

    def _parse(self, content: bytes) -> dict[str, Tuning]:
        if not content.strip():
            return {}
        try:
            document = json.loads(content)
        except ValueError as error:
            raise ValueError(f"it is not JSON ({error})") from error
        if not (isinstance(document, dict) and isinstance(document.get("kernels"), dict)):
            raise ValueError("it holds no tuning results")
        for field, expected in self._header.items():
            if document.get(field) != expected:
                raise ValueError(f"its {field} is {document.get(field)!r}, where this run's is {expected!r}")
        return {key: _tuning(key, entry) for key, entry in document["kernels"].items()}


def _tuning(key: str, entry: object) -> Tuning:
    match entry:
        case {"mode": str(mode), "best": str(best), "microseconds": dict(times)} if (
            mode in TUNER_MODES and best in times
        ):
            return Tuning(mode, best, times)
    raise ValueError(f"its entry for {key[:60]!r} is damaged")
