"""Measures a loaded model's latency, and where its time goes."""

from __future__ import annotations

import itertools
import json
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from armnn_py.backends.interface import Timing
from armnn_py.errors import NotBuiltError
from armnn_py.graph import Array
from armnn_py.inspection.cost import multiply_adds
from armnn_py.runtime.model import Inputs, Model

T = TypeVar("T")

_LEAST_RUNS = 5
_MOST_PROFILES = 200


def latencies(model: Model, inputs: Inputs, seconds: float = 1.0, runs: int | None = None) -> Array:
    """The seconds that each call of `model.run` took, over `runs` calls or about `seconds`, once warm."""
    for _ in _repeat(lambda: model.run(inputs), seconds / 10, least=1):
        pass

    def timed() -> float:
        start = time.perf_counter()
        model.run(inputs)
        return time.perf_counter() - start

    return np.fromiter(_repeat(timed, 0, runs) if runs else _repeat(timed, seconds), np.float64)


def layer_times(model: Model, inputs: Inputs, seconds: float = 0.3) -> list[Timing]:
    """Each layer's median over several profiled runs."""
    profiles = itertools.islice(_repeat(lambda: model.profile(inputs), seconds), _MOST_PROFILES)
    return [
        timings[0]._replace(seconds=float(np.median([timing.seconds for timing in timings])))
        for timings in zip(*profiles, strict=False)
    ]


def share_of_peak(timing: Timing, threads: int) -> float | None:
    """The layer's multiply-adds per second over the most that `threads` cores can do in its type."""
    work = multiply_adds(timing.layer)
    if not (work and timing.seconds) or timing.layer.backend == "GpuAcc":
        return None
    try:
        from armnn_py.backends.cpu import peak_rate
    except NotBuiltError:
        return None
    quantized = (info.dtype for info in timing.layer.input_infos if info.is_quantized)
    return work / timing.seconds / (threads * peak_rate(next(quantized, np.dtype(np.float32))))


def to_chrome_trace(timings: Sequence[Timing]) -> str:
    """The layers end to end, for Perfetto or chrome://tracing."""
    starts = itertools.accumulate((timing.seconds for timing in timings), initial=0.0)
    events = [
        {
            "name": layer.name,
            "cat": layer.type,
            "ph": "X",
            "ts": start * 1e6,
            "dur": seconds * 1e6,
            "pid": 0,
            "tid": 0,
            "args": {"backend": layer.backend, "kernel": kernel, "multiply_adds": multiply_adds(layer)},
        }
        for (layer, kernel, seconds), start in zip(timings, starts, strict=False)
    ]
    return json.dumps({"traceEvents": events}) + "\n"


def _repeat(call: Callable[[], T], seconds: float, least: int = _LEAST_RUNS) -> Iterator[T]:
    end = time.perf_counter() + seconds
    for count in itertools.count():
        if count >= least and time.perf_counter() >= end:
            return
        yield call()
