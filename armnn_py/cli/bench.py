"""`armnn-py bench`."""

from __future__ import annotations

import json
import resource
import sys
import time
from pathlib import Path
from typing import Any

import click
import numpy as np

from armnn_py.backends.interface import Timing
from armnn_py.cli import flags, report
from armnn_py.cli.feed import Feed, feed_flags, open_model
from armnn_py.formatting import abbreviated
from armnn_py.graph import Network
from armnn_py.inspection import multiply_adds
from armnn_py.inspection.timing import latencies, layer_times, share_of_peak, to_chrome_trace

_PERCENTILES = {"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}


@click.command()
@flags.model
@flags.signature
@click.option("--seconds", type=flags.Number(0, 3600), default=1.0, help="How long to measure; 1 by default.")
@click.option("--runs", type=click.IntRange(1), metavar="N", help="Measure exactly this many runs instead.")
@click.option("--layers/--no-layers", default=True, help="Show the time of each layer.")
@click.option("--trace", type=flags.PATH, help="Write the layers' times as a Chrome trace.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@feed_flags
@flags.engine
def bench(
    path: Path,
    signature: str | None,
    seconds: float,
    runs: int | None,
    layers: bool,
    trace: Path | None,
    as_json: bool,
    feed: Feed,
    engine: flags.Engine,
) -> None:
    """Measure latency, memory and the time of each layer.

    Inputs that are not given are random.
    """
    flags.protect([path, feed.image], [trace])
    memory_before, start = _peak_memory(), time.perf_counter()
    network, metadata = open_model(path, signature)
    model = engine.load(network)
    load_seconds = time.perf_counter() - start
    inputs = feed.inputs(model, metadata, fill=True)
    times = latencies(model, inputs, seconds, runs) * 1e3
    memory = _peak_memory()
    timings = layer_times(model, inputs, seconds / 3) if layers or trace else []

    figures = {
        "model": str(path),
        "threads": model.threads,
        "instruction_set": _instruction_set(model.graph),
        "load_ms": load_seconds * 1e3,
        "runs": times.size,
        "latency_ms": {name: float(np.percentile(times, rank)) for name, rank in _PERCENTILES.items()},
        "peak_memory_bytes": memory,
        "added_memory_bytes": memory - memory_before,
        "layers": [_layer(timing, model.threads) for timing in timings if layers],
    }
    if as_json:
        click.echo(json.dumps(figures, indent=1))
    else:
        _print(figures)
    if trace:
        report.write(trace, to_chrome_trace(timings))


def _instruction_set(graph: Network) -> str | None:
    if not any(layer.backend == "CpuAcc" for layer in graph.layers):
        return None
    from armnn_py.backends.cpu import instruction_set

    return instruction_set()


def _peak_memory() -> int:
    """The most bytes that this process has had resident."""
    if sys.platform == "linux":  # There, getrusage starts from the parent process's peak.
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _layer(timing: Timing, threads: int) -> dict[str, Any]:
    return {
        "name": timing.layer.name,
        "type": timing.layer.type,
        "backend": timing.layer.backend,
        "kernel": timing.kernel,
        "us": timing.seconds * 1e6,
        "multiply_adds": multiply_adds(timing.layer),
        "share_of_peak": share_of_peak(timing, threads),
    }


def _print(figures: dict[str, Any]) -> None:
    if layers := figures["layers"]:
        total = sum(layer["us"] for layer in layers) or 1
        rows = [
            (
                *(layer[key] for key in ("name", "type", "backend", "kernel")),
                f"{layer['us']:.1f}",
                f"{layer['us'] / total:.1%}",
                abbreviated(layer["multiply_adds"]) if layer["multiply_adds"] else "",
                "" if layer["share_of_peak"] is None else f"{layer['share_of_peak']:.0%}",
            )
            for layer in layers
        ]
        header = ("Layer", "Type", "Backend", "Kernel", "Time (us)", "Of run", "Mult-adds", "Of peak")
        report.table([header, *rows], right=range(4, 8))
        report.line()
    latency = "  ".join(f"{name} {value:.4g}" for name, value in figures["latency_ms"].items())
    peak, added = (figures[f"{kind}_memory_bytes"] / 1e6 for kind in ("peak", "added"))
    summary = {
        "Model": figures["model"],
        "Threads": figures["threads"],
        "Instruction set": figures["instruction_set"] or "-",
        "Load (ms)": f"{figures['load_ms']:.1f}",
        "Latency (ms)": f"{latency}  ({figures['runs']} runs)",
        "Peak memory (MB)": f"{peak:.1f}, of which loading and running added {added:.1f}",
    }
    report.table(summary.items())
