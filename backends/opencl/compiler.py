"""Builds programs, and keeps their binaries on disk.

pyopencl's own cache does not serve: it stands aside on PoCL and NVIDIA, and checks nothing that it reads.
"""

from __future__ import annotations

import contextlib
import hashlib
import warnings
from collections.abc import Iterable
from pathlib import Path

import pyopencl as cl

from armnn_py.backends.opencl import sources
from armnn_py.backends.opencl.device import Device, typed_errors
from armnn_py.backends.opencl.launch import Launch, Variant
from armnn_py.backends.opencl.storage import write_atomically
from armnn_py.errors import located

_HEADER = b"armnn_py OpenCL binary, format 1\n"
"""After this, a cache file holds a checksum of its name and binary, then the binary."""
CACHE_BYTES = 256 * 2**20
"""Past this size, the cache drops the files that were used longest ago."""


class Compiler:
    """Builds for one device, with a cache in `folder` unless that is None."""

    def __init__(self, device: Device, folder: Path | None) -> None:
        self.device = device
        self._folder = folder
        self._flags = ["-w", "-cl-std=CL3.0" if "HAS_KHR_DOT" in device.features else "-cl-std=CL1.2"]
        self._has_stored = False

    def build(self, wanted: Iterable[tuple[Launch, Variant]]) -> list[cl.Program]:
        features = dict.fromkeys(self.device.features, 1)
        jobs = [
            (sources.specialised(launch.kernel, {**features, **launch.macros(variant)}), launch)
            for launch, variant in wanted
        ]
        # Some drivers write to the build log even when told to give no warnings.
        with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
            programs = {source: self._program(source, launch) for source, launch in dict(jobs).items()}
        if self._folder and self._has_stored:
            self._has_stored = False
            _trim(self._folder)
        return [programs[source] for source, _ in jobs]

    def _program(self, source: str, launch: Launch) -> cl.Program:
        identity = "\n".join([self.device.name, self.device.driver, *self._flags, source])
        path = self._folder and self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()}.clbin"
        if path and (program := self._load(path)):
            return program
        with located(f"kernel {launch.kernel!r} for {launch.output.layer}"), typed_errors():
            program = cl.Program(self.device.context, source)
            program.build(self._flags, cache_dir=False)  # type: ignore[arg-type]
            if path:
                self._store(path, program.binaries[0])
        return program

    def _load(self, path: Path) -> cl.Program | None:
        try:
            content = path.read_bytes()
        except OSError:
            return None
        binary = content[len(_HEADER) + hashlib.sha256().digest_size :]
        if content == _sealed(path, binary):
            with contextlib.suppress(OSError):
                path.touch()
            with contextlib.suppress(cl.Error):
                program = cl.Program(self.device.context, [self.device.handle], [binary])
                program.build(self._flags)
                return program
        warnings.warn(f"the cached kernel {path} is damaged or out of date; building it again", stacklevel=1)
        return None

    def _store(self, path: Path, binary: bytes) -> None:
        try:
            write_atomically(path, _sealed(path, binary))
            self._has_stored = True
        except OSError as error:
            warnings.warn(f"cannot cache kernels in {path.parent}: {error.strerror}", stacklevel=1)


def _sealed(path: Path, binary: bytes) -> bytes:
    return _HEADER + hashlib.sha256(path.name.encode() + binary).digest() + binary


def _trim(folder: Path) -> None:
    # Another process may be trimming too.
    with contextlib.suppress(OSError):
        files = [(path.stat(), path) for path in folder.glob(f"{'[0-9a-f]' * 64}.clbin")]
        total = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            total += status.st_size
            if total > CACHE_BYTES:
                path.unlink()
