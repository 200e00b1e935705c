"""What a user can ask of GpuAcc. Importing this does not import OpenCL."""

from __future__ import annotations

import os
from dataclasses import dataclass

from armnn_py.errors import InputError

TUNER_MODES = {"Rapid": 4, "Normal": 12, "Exhaustive": 48}
"""The most candidates that each mode times for one kernel."""


@dataclass(frozen=True, kw_only=True)
class GpuOptions:
    """The device, the tuner and the kernel cache."""

    device: str | None = None
    """'gpu', 'cpu', part of a device's name, or its number from 0. By default, the first GPU."""
    enable_tuner: bool = False
    tuner_mode: str = "Normal"
    tuner_file: str | os.PathLike[str] | None = None
    """Holds tuning results. It is read whenever it is named, and written only by the tuner."""
    enable_cache: bool = True
    cache_dir: str | os.PathLike[str] | None = None
    """Holds compiled kernels. By default, a folder in the user's cache."""

    def __post_init__(self) -> None:
        mode = str(self.tuner_mode).capitalize()
        if mode not in TUNER_MODES:
            raise InputError(f"tuner mode is {self.tuner_mode!r}; expected one of {', '.join(TUNER_MODES)}")
        object.__setattr__(self, "tuner_mode", mode)
