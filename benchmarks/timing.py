"""Interleaved timing, and the plain parts of a report."""

import os
import platform
import re
import statistics
import time
from importlib.metadata import version
from pathlib import Path

import armnn_py as ann
from armnn_py.backends.cpu import instruction_set
from armnn_py.formatting import printable

SPIN_SECONDS = 0.01
"""Longer than any engine's idle workers keep a core: OpenVINO's did for up to 6 ms."""


def race(runs, rounds=5, turn=0.02, pause=SPIN_SECONDS):
    """Each function's median seconds, by name.

    They take turns of about `turn` seconds, so that a noisy moment falls on all of them. A turn starts
    with a `pause`, in which the last one's workers go to sleep, and with a call that is not timed.
    """
    times = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            if pause:
                time.sleep(pause)
            run()
            times[name] += _calls(run, turn)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def _calls(run, seconds):
    start = time.perf_counter()
    deadline = start + seconds
    while start < deadline:
        run()
        yield time.perf_counter() - start
        start = time.perf_counter()


def machine(*peers):
    """One line on the hardware and the software. `peers` are names of installed distributions."""
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    processor = named[1] if named else platform.machine()
    software = [f"Python {platform.python_version()}", f"armnn_py {ann.__version__}"]
    software += [f"{name} {version(name)}" for name in peers]
    return f"{processor}, {os.cpu_count()} cores, {instruction_set()}; {', '.join(software)}"


def markdown(header, rows):
    """A table whose first column aligns left, and the others right."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(map(_cell, row))} |\n" for row in (header, rule, *rows))


def _cell(value):
    return "-" if value is None else re.sub(r"([|<\\])", r"\\\1", printable(value))


def milliseconds(seconds):
    """To three significant digits."""
    return None if seconds is None else f"{float(f'{seconds * 1e3:.3g}'):g}"
