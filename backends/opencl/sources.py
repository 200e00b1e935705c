"""The text of each kernel, from the files in kernels/."""

from __future__ import annotations

import functools
import hashlib
import re
from pathlib import Path

from armnn_py.backends.opencl.launch import Macros

_FOLDER = Path(__file__).with_name("kernels")


@functools.cache
def _text(file_name: str) -> str:
    """Includes are resolved here, so that a program's text is all that its binary depends on."""
    text = (_FOLDER / file_name).read_text("utf-8")
    return re.sub(r'^#include "(.+)"$', lambda match: _text(match[1]), text, flags=re.MULTILINE)


def specialised(kernel: str, macros: Macros) -> str:
    lines = (
        f"#define {name} {value if isinstance(value, str) else int(value)}\n"
        for name, value in macros.items()
    )
    return "".join(lines) + _text(f"{kernel}.cl")


@functools.cache
def fingerprint() -> str:
    """Changes whenever any kernel does."""
    texts = (_text(path.name) for path in sorted(_FOLDER.glob("*.cl")))
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]
