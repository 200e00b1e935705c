"""Whole models, from arrays to arrays, beside LiteRT and OpenVINO.

PATHS are .tflite files or folders of them. The default is ../shared/models, and the ten Keras models that
`python -m tests.models.convert` leaves in build/models. Our outputs are checked before they are timed.
"""

import os
import tempfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import click
import numpy as np

import armnn_py as ann
from armnn_py.backends.interface import Timing
from armnn_py.inspection import multiply_adds
from armnn_py.inspection.timing import share_of_peak
from benchmarks import engines, processes
from benchmarks.chart import bar_chart
from benchmarks.timing import machine, markdown, milliseconds, race
from tests.models import contract
from tests.models.samples import random_input
from tests.models.test_shared import MODELS, for_litert, samples_for

KERAS = ("mobilenet_v1", "mobilenet_v2", "mobilenet_v3_large", "efficientnet_b0", "resnet50")
DEFAULT_PATHS = [
    "../shared/models",
    *(f"build/models/{name}_{kind}.tflite" for name in KERAS for kind in ("f32", "int8")),
]
CLASSES = ("uint8", "int8", "float32", "16x8", "dynamic range")
OURS, PEERS = ("Model.run", "Interpreter"), ("LiteRT", "OpenVINO")
BATCH = 8
CHECKED_WORK = 3e9
"""LiteRT's reference kernels take seconds for this many multiply-adds, so big models get fewer samples."""


@dataclass
class Result:
    """One model at one thread count."""

    name: str
    kind: str
    seconds: dict
    share: float
    fast_math_error: float | None = None
    memory: dict = field(default_factory=dict)

    def ratio(self, entrant="Model.run"):
        """How many times as fast it is as the faster peer."""
        return min(self.seconds[peer] for peer in PEERS if peer in self.seconds) / self.seconds[entrant]

    def times(self, *entrants):
        return [milliseconds(self.seconds.get(entrant)) for entrant in entrants]


def class_of(graph):
    """That of the layer that does the most arithmetic."""
    data, *others = max(
        graph.layers, key=lambda layer: (multiply_adds(layer), len(layer.sources))
    ).input_infos
    if data.is_quantized:
        return "16x8" if data.dtype == np.int16 else data.dtype.name
    return "dynamic range" if any(info.is_quantized for info in others) else "float32"


def samples_of(path, graph, kind):
    work = sum(map(multiply_adds, graph.layers))
    count = 1 if kind == "float32" else int(np.clip(CHECKED_WORK / max(work, 1), 1, contract.POOLED_INPUTS))
    folder = path.resolve().parents[1]
    if path.stem in MODELS and (folder / "images").is_dir():
        return samples_for(folder, path.stem, count)
    rng = np.random.default_rng(0)
    infos = ann.Runtime(1).load(graph).inputs.values()
    return [[random_input(rng, info) for info in infos] for _ in range(count)]


def call(model, sample):
    """`model.run` as a user would call it."""
    return partial(model.run, sample[0] if len(sample) == 1 else dict(zip(model.inputs, sample, strict=True)))


def measure(name, path, thread_counts, rounds, batch, fast_math, memory):
    """A `Result` for each thread count."""
    content, graph = for_litert(path), ann.optimize(ann.parse(path))
    kind = class_of(graph)
    expectation = contract.Expectation(content, samples_of(path, graph, kind))
    sample = expectation.samples[0]
    for threads in thread_counts:
        model, interpreter = ann.Runtime(threads).load(graph), engines.our_interpreter(content, threads)
        expectation.check(contract.runner(model))
        expectation.check(lambda sample, run=interpreter: run.reset() or run(sample))

        others = {
            "Interpreter": interpreter,
            "LiteRT": engines.litert(content, threads),
            "OpenVINO": engines.openvino(path, threads, sample),
        }
        runs, error = {"Model.run": call(model, sample)}, None
        if batch and all(array.shape[:1] == (1,) for array in sample):
            runs["batch"] = call(model, [array.repeat(BATCH, 0) for array in sample])
        if fast_math and kind == "float32":
            runs["fast_math"] = call(ann.load(path, threads=threads, fast_math=True), sample)
            others["OpenVINO bf16"] = engines.openvino(path, threads, sample, "bf16")
            pairs = zip(runs["fast_math"]().values(), expectation.results[0][0], strict=True)
            error = max(
                contract.distance(found, exact) / (contract.rms(exact) or 1) for found, exact in pairs
            )
        seconds = race(runs | {name: partial(run, sample) for name, run in others.items() if run}, rounds)

        shares = (share_of_peak(Timing(layer, "", seconds["Model.run"]), threads) for layer in graph.layers)
        result = Result(name, kind, seconds, sum(filter(None, shares)), error)
        if memory:
            with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
                Path(file.name).write_bytes(content)
                result.memory = {e: processes.peak_memory(e, file.name, threads) for e in processes.MODULES}
        yield result


def model_table(results):
    header = ["Model", "Class", *(f"{name} ms" for name in OURS + PEERS)]
    rows = [
        [
            r.name,
            r.kind,
            *r.times(*OURS, *PEERS),
            *(f"{r.ratio(ours):.2f}" for ours in OURS),
            f"{r.share:.0%}",
        ]
        for r in results
    ]
    return markdown([*header, "Ratio", "Interpreter's ratio", "Share of peak"], rows)


def class_table(results):
    rows = []
    for kind in CLASSES:
        if members := [r for r in results if r.kind == kind]:
            means = (f"{geometric_mean(r.ratio(ours) for r in members):.2f}" for ours in OURS)
            worst = min(members, key=Result.ratio)
            rows.append([kind, len(members), *means, f"{worst.ratio():.2f} ({worst.name})"])
    return markdown(["Class", "Models", "Geometric mean ratio", "Interpreter's", "Lowest"], rows)


def fast_math_table(results):
    members = [r for r in results if "fast_math" in r.seconds]
    rows = [
        [
            r.name,
            *r.times("fast_math", "OpenVINO bf16"),
            f"{r.ratio('fast_math'):.2f}",
            f"{r.fast_math_error:.1e}",
        ]
        for r in members
    ]
    if not members:
        return ""
    rows.append(
        ["Geometric mean", "", "", f"{geometric_mean(r.ratio('fast_math') for r in members):.2f}", ""]
    )
    return markdown(["Model", "`fast_math` ms", "OpenVINO bfloat16 ms", "Ratio", "Relative RMS error"], rows)


def batch_table(results):
    rows = []
    for r in results:
        if "batch" in r.seconds:
            each = r.seconds["batch"] / BATCH
            rows.append(
                [r.name, *r.times("Model.run"), milliseconds(each), f"{r.seconds['Model.run'] / each:.2f}"]
            )
    return markdown(["Model", "Batch 1 ms", f"Batch {BATCH}, ms a sample", "Speed-up"], rows) if rows else ""


def memory_table(results):
    rows = [[r.name, *(f"{size / 2**20:.0f}" for size in r.memory.values())] for r in results if r.memory]
    return markdown(["Model", *(f"{name} peak MiB" for name in processes.MODULES)], rows) if rows else ""


def scaling_table(single, several):
    """Each engine's gain from more threads, on models that take us over 1 ms."""
    entrants = ("Model.run", *PEERS)
    gains = {
        a.name: [a.seconds[e] / b.seconds[e] if e in a.seconds else None for e in entrants]
        for a, b in zip(single, several, strict=True)
        if a.seconds["Model.run"] > 1e-3
    }
    columns = [list(filter(None, column)) for column in zip(*gains.values(), strict=True)]
    gains["Geometric mean"] = [geometric_mean(column) if column else None for column in columns]
    rows = [[name, *(gain and f"{gain:.2f}" for gain in row)] for name, row in gains.items()]
    return markdown(["Model", *entrants], rows) if columns else "No model takes over 1 ms.\n"


def counted(threads):
    return f"{threads} thread{'s' * (threads > 1)}"


def report(by_threads):
    parts = [
        f"{machine('ai-edge-litert', 'openvino')}\n",
        "A ratio is the faster peer's time over ours. A dash marks what a peer cannot run. The share of\n"
        "peak counts each layer's plain multiply-adds, so Winograd's method can take it past 100%.\n",
    ]
    for threads, results in by_threads.items():
        tables = (class_table, model_table, fast_math_table, batch_table, memory_table)
        parts += [f"## {counted(threads)}\n", *(table(results) for table in tables)]
        if threads > 1 and 1 in by_threads:
            parts += [f"## Speed-up from 1 to {counted(threads)}\n", scaling_table(by_threads[1], results)]
    return "\n".join(filter(None, parts))


def named_files(paths):
    """Models by name. Where two share one, the later is named with its folder."""
    files = {}
    for path in paths:
        for file in sorted(path.glob("*.tflite")) if path.is_dir() else [path]:
            files[f"{file.stem} ({file.parent})" if file.stem in files else file.stem] = file
    if not files:
        raise click.UsageError("PATHS hold no .tflite file")
    return files


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path), default=DEFAULT_PATHS)
@click.option("--threads", "thread_counts", type=click.IntRange(1), multiple=True, default=[1, 2])
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True)
@click.option("--batch", is_flag=True, help=f"Also time batches of {BATCH}.")
@click.option("--memory", is_flag=True, help="Also measure peak memory, in a new process for each engine.")
@click.option("--fast-math", is_flag=True, help="Also time fast_math, and OpenVINO's bfloat16 mode.")
@click.option("--avx2", is_flag=True, help="Cap armnn_py and OpenVINO to AVX2. LiteRT has no such setting.")
@click.option("--output", type=click.File("w"), default="-", help="For the Markdown report.")
@click.option("--chart", type=click.File("w"), help="For an SVG chart of the ratios.")
def main(paths, thread_counts, avx2, output, chart, **options):
    if avx2:
        os.environ.update(ARMNN_PY_ISA="avx2", ONEDNN_MAX_CPU_ISA="AVX2")
    engines.openvino_core()
    by_threads = {threads: [] for threads in thread_counts}
    for name, path in named_files(paths).items():
        for threads, result in zip(by_threads, measure(name, path, by_threads, **options), strict=True):
            click.echo(f"{name}, {counted(threads)}: {result.ratio():.2f}", err=True)
            by_threads[threads].append(result)
    for results in by_threads.values():
        results.sort(key=lambda result: CLASSES.index(result.kind))
    output.write(report(by_threads))
    if chart:
        series = {counted(n): {r.name: r.ratio() for r in results} for n, results in by_threads.items()}
        chart.write(bar_chart("Speed over the faster of LiteRT and OpenVINO", series))


if __name__ == "__main__":
    main()
