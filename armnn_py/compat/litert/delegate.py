"""Stands in for Arm NN's TFLite delegate, whose options choose the backends."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass

from armnn_py.backends import BACKEND_NAMES
from armnn_py.compat.errors import error_as
from armnn_py.errors import BackendError

_FAST_MATH_OPTIONS = ("enable-fast-math", "reduce-fp32-to-fp16", "reduce-fp32-to-bf16")
_OPTIONS = ("backends", "logging-severity", "number-of-threads", *_FAST_MATH_OPTIONS)
_SWITCHES = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Delegate:
    backends: tuple[str, ...] = ()
    fast_math: bool = False
    threads: int | None = None


def load_delegate(library: str | os.PathLike[str], options: Mapping[str, object] | None = None) -> Delegate:
    """No library is loaded: Arm NN's need not exist, and any other is refused as a missing one is."""
    if "armnn" not in os.path.basename(library).lower():
        message = (
            f"cannot load delegate {os.fspath(library)!r}; only Arm NN's (libarmnnDelegate.so) is built in"
        )
        raise error_as(OSError, message, BackendError)
    texts = {name: str(value).strip() for name, value in (options or {}).items()}
    for name, text in texts.items():
        if name not in _OPTIONS:
            raise error_as(ValueError, f"no delegate option is named {name!r}; expected one of {_OPTIONS}")
        if name in _FAST_MATH_OPTIONS and text.lower() not in _SWITCHES:
            raise error_as(ValueError, f"delegate option {name!r} is {text!r}; expected true or false")
        if name == "number-of-threads" and not text.isdecimal():
            raise error_as(ValueError, f"delegate option {name!r} is {text!r}; expected a whole number")

    # As in Arm NN, a backend that is not here, such as a vendor's NPU, is skipped.
    named = [name.strip() for name in texts.get("backends", "CpuAcc").split(",")]
    backends = tuple(name for name in named if name in BACKEND_NAMES)
    if not backends:
        raise error_as(ValueError, f"the delegate's backends are {named}; expected some of {BACKEND_NAMES}")
    fast_math = any(_SWITCHES[texts.get(name, "0").lower()] for name in _FAST_MATH_OPTIONS)
    return Delegate(backends, fast_math, int(texts.get("number-of-threads", 0)) or None)
