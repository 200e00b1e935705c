"""Where compiled kernels and tuning results are kept, and how they get there."""

from __future__ import annotations

import os
import uuid
from pathlib import Path

import platformdirs

from armnn_py.backends.opencl.options import GpuOptions


def cache_folder(options: GpuOptions) -> Path | None:
    if not options.enable_cache:
        return None
    return Path(options.cache_dir or platformdirs.user_cache_path("armnn_py") / "opencl").expanduser()


def write_atomically(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, whenever this process is stopped."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
