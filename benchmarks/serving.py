"""Requests per second and latency of the server, beside the same server around LiteRT.

python -m benchmarks.serving compare MODEL.tflite
python -m benchmarks.serving batching MODEL.tflite
"""

import asyncio
import logging
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import psutil

import armnn_py as ann
from armnn_py import serve
from benchmarks.engines import litert
from benchmarks.loopback import connection, inference, joined_bytes, serving
from benchmarks.timing import machine, markdown
from tests.models.samples import random_input

SAMPLES = 8


class LiteRtModel:
    """Stands in for `ann.Model`, with a single-threaded interpreter for each thread that calls it."""

    def __init__(self, path, network):
        ours = ann.Runtime(1).load(ann.optimize(network, ["CpuRef"]))
        self.inputs, self.outputs, self.free_axes = ours.inputs, ours.outputs, ours.free_axes
        self.graph, self.is_stateful, self.close = ours.graph, ours.is_stateful, ours.close
        self._content = path.read_bytes()
        self._local = threading.local()

    def run(self, inputs):
        if not hasattr(self._local, "run"):
            self._local.run = litert(self._content, threads=1)
        return dict(zip(self.outputs, self._local.run([inputs[name] for name in self.inputs]), strict=True))


class Entrant(NamedTuple):
    model: object
    """Gives the answers that the server must give."""
    arguments: tuple = ()
    module: tuple = ("armnn_py.cli", "serve")


async def load(port, cases, clients, seconds):
    """Each request's latency, and the time for all. A client sends again as soon as it has its answer."""
    latencies = []

    async def client(turn):
        async with connection(port) as ask:
            while (sent := time.perf_counter()) < start + seconds:
                request, expected = cases[(turn := turn + 1) % len(cases)]
                answer = await ask(request)
                latencies.append(time.perf_counter() - sent)
                if (answer.status, answer.binary) != (200, expected):
                    raise click.ClickException(f"wrong answer, with status {answer.status}: {answer.json}")

    start = time.perf_counter()
    await asyncio.gather(*map(client, range(clients)))
    return latencies, time.perf_counter() - start


def race(path, entrants, clients, rounds, seconds):
    """The servers take turns under load, so that all meet the same clock speeds."""
    rng = np.random.default_rng(0)
    infos = next(iter(entrants.values())).model.inputs
    samples = [{name: random_input(rng, info) for name, info in infos.items()} for _ in range(SAMPLES)]
    cases = {
        name: [(inference(path.stem, x), joined_bytes(entrant.model.run(x))) for x in samples]
        for name, entrant in entrants.items()
    }
    results = {name: [] for name in entrants}
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(serving(path, *entrant.arguments, module=entrant.module))
            for name, entrant in entrants.items()
        }
        for name, server in servers.items():
            asyncio.run(load(server.port, cases[name], clients, 0.3))
        cpu = {name: -cpu_seconds(server) for name, server in servers.items()}
        for _ in range(rounds):
            for name, server in servers.items():
                results[name].append(asyncio.run(load(server.port, cases[name], clients, seconds)))
        cpu = {name: cpu[name] + cpu_seconds(server) for name, server in servers.items()}
    report(results, cpu)


def cpu_seconds(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def report(results, cpu):
    rows, rates = [], []
    for name, turns in results.items():
        latencies = 1e3 * np.concatenate([latencies for latencies, _ in turns])
        rates.append(np.array([len(latencies) / seconds for latencies, seconds in turns]))
        times = (*np.percentile(latencies, (50, 99)), 1e3 * cpu[name] / len(latencies))
        rows.append((name, len(latencies), f"{np.median(rates[-1]):.0f}", *(f"{x:.2f}" for x in times)))
    click.echo(machine("ai-edge-litert", "uvicorn", "starlette"))
    click.echo(markdown(("Server", "Requests", "Per second", "p50 ms", "p99 ms", "CPU ms each"), rows))
    least, median, greatest = np.percentile(rates[0] / rates[1], (0, 50, 100))
    click.echo(f"Ratio of requests per second: {median:.2f} (rounds from {least:.2f} to {greatest:.2f})")


model_argument = click.argument("path", type=click.Path(exists=True, path_type=Path))


def race_options(command):
    command = click.option("--seconds", default=1.5, help="The length of a round.")(command)
    command = click.option("--rounds", default=5)(command)
    return model_argument(click.option("--clients", default=8)(command))


@click.group(help=__doc__)
def main():
    pass


@main.command()
@race_options
def compare(path, **options):
    """armnn_py and LiteRT, each behind the same app, queue and uvicorn."""
    peer = Entrant(LiteRtModel(path, ann.parse(path)), module=("benchmarks.serving", "serve-litert"))
    race(path, {"armnn_py": Entrant(ann.load(path)), "LiteRT": peer}, **options)


@main.command()
@race_options
@click.option("--max-batch", default=16)
def batching(path, max_batch, **options):
    """The server with and without batches."""
    model = ann.load(path)
    race(path, {"batched": Entrant(model, ("--max-batch", max_batch)), "plain": Entrant(model)}, **options)


@main.command(hidden=True)
@model_argument
@click.option("--port", type=int)
def serve_litert(path, port):
    logging.basicConfig(level=logging.INFO)
    serve.run({path.stem: path}, serve.Settings(load=lambda network: LiteRtModel(path, network)), port=port)


if __name__ == "__main__":
    main()
