"""Parses, optimizes, loads and runs damaged models, each of which must give results or an `ann.Error`.

    python -m tests.fuzz.campaign --count 100000

A worker process runs them under a memory and time cap, and is replaced if it dies.
`--show N` runs one model in this process, for its traceback.
"""

import argparse
import math
import multiprocessing
import resource
import signal
import sys
import time
import traceback
from collections import Counter

import numpy as np

import armnn_py as ann
from armnn_py import limits
from tests.fuzz.damage import damaged

LIMITS = {"tensor_bytes": 1 << 22, "loop_turns": 200}
"""Scaled down with the caps below, so that a model within the limits fits them."""
MEMORY_CAP = 2 << 30
CPU_SECONDS_CAP = 10


def exercise(data, seed):
    """Returns how a model fared. Any other error escapes."""
    rng = np.random.default_rng(seed)
    backends = "CpuRef" if seed % 4 == 0 else ("CpuAcc", "CpuRef")
    try:
        with limits.adjusted(**LIMITS), ann.load(data, backends, threads=1) as model:
            model.run({name: _values(info, rng) for name, info in model.inputs.items()})
    except ann.Error as error:
        return type(error).__name__
    return "results"


def _values(info, rng):
    """Small numbers, which make fair indices and sizes, and sometimes one extreme."""
    values = rng.integers(rng.choice([-2, 0, 1]), 4, info.shape)
    if values.size and rng.random() < 0.2:
        values.flat[rng.integers(values.size)] = rng.choice([-(2**31), 2**31 - 1, 1000])
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(info.dtype)


def _work(seeds, connection):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    for seed in seeds:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_CAP)  # its signal ends the process, even inside C
        try:
            connection.send((exercise(damaged(seed), seed), None))
        except Exception as error:  # the very thing that the campaign looks for
            frame = traceback.extract_tb(error.__traceback__)[-1]
            connection.send(("FAULT", f"{error!r:.200} at {frame.filename}:{frame.lineno}"))


def campaign(seeds):
    """Yields (seed, outcome, fault) for a range of seeds; `fault` is None if all is well."""
    context = multiprocessing.get_context("spawn")
    while seeds:
        receiver, sender = context.Pipe(duplex=False)
        worker = context.Process(target=_work, args=(seeds, sender), daemon=True)
        worker.start()
        sender.close()
        while seeds:
            seed, seeds = seeds[0], seeds[1:]
            try:
                yield seed, *receiver.recv()
            except EOFError:
                worker.join()
                timed_out = worker.exitcode == -signal.SIGPROF
                yield seed, "FAULT", "past the time cap" if timed_out else f"exit code {worker.exitcode}"
                break
        worker.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop early after this long")
    parser.add_argument("--show", type=int, metavar="N")
    options = parser.parse_args()
    if options.show is not None:
        print(exercise(damaged(options.show), options.show))
        return
    outcomes, deadline = Counter(), time.monotonic() + options.seconds
    for seed, outcome, fault in campaign(range(options.first, options.first + options.count)):
        outcomes[outcome] += 1
        if fault:
            print(f"{seed}: {fault}", flush=True)
        if time.monotonic() > deadline:
            break
    print(f"{outcomes.total()} models: {dict(outcomes.most_common())}")
    sys.exit(1 if outcomes["FAULT"] else 0)


if __name__ == "__main__":
    main()
