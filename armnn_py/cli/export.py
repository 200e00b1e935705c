"""A run's outputs as JSON, and as an .npz file."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from armnn_py.errors import InputError
from armnn_py.files import accessing
from armnn_py.graph import Array

_LONGEST_NAME = 10_000


def to_json(results: dict[str, Any]) -> str:
    return json.dumps(_plain(results)) + "\n"


def _plain(value: Any) -> Any:
    """NaN and infinity become null, and a complex number its two parts."""
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case complex():
            return _plain([value.real, value.imag])
        case float() if not math.isfinite(value):
            return None
    return value


def write_npz(path: Path, outputs: Mapping[str, Array]) -> None:
    """`numpy.savez` takes names as keywords, so it cannot write an output named `file`."""
    import zipfile

    for name in outputs:
        # A zip file cuts a name at NUL, and unpacking would follow one that leads out of its folder.
        place = PureWindowsPath(name)
        if "\0" in name or len(name) > _LONGEST_NAME or place.root or ".." in place.parts:
            raise InputError(f"{path} cannot hold an output named {name[:80]!r}; write .json instead")
    with accessing(path, "write"), zipfile.ZipFile(path, "w") as archive:
        for name, array in outputs.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array)
