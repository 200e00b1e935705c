"""A model inside a long-running process: threads, fork, pickle, close and Ctrl-C."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.runtime import default_threads
from armnn_py.runtime.threads import cgroup_quotas
from tests.runtime import models
from tests.runtime.models import Graph, floats, tflite

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def wide(batch=64, width=256):
    """Enough work for a thread pool to share."""
    g = Graph()
    hidden = g.dense(g.input((batch, width), name="x"), width, (batch, width))
    return tflite(
        g.gives(g.dense(g.apply("RELU", [hidden], (batch, width)), width, (batch, width), "y", seed=2))
    )


def status(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def test_many_threads_share_one_model_across_shapes():
    content = wide(batch=-1)
    inputs = [floats(1 + 20 * (seed % 4), 256, seed=seed) for seed in range(16)]
    alone, model = ann.load(content, threads=2), ann.load(content, threads=2)
    expected = [alone.run(x)["y"] for x in inputs]
    with ThreadPoolExecutor(8) as pool:
        for index, outputs in enumerate(pool.map(model.run, inputs * 10)):
            np.testing.assert_array_equal(outputs["y"], expected[index % 16])


def test_threads_keep_their_streams_apart():
    model = ann.load(models.accumulating_loop(passes_handle=True))

    def stream(step):
        state, inputs = ann.State(), {"turns": np.int32(5), "x": np.full((1, 2), step, np.float32)}
        return [model.run(inputs, state)["y"][0, 0] for _ in range(10)][-1]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(stream, range(8))) == [10 + 50 * step for step in range(8)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_model_survives_a_fork_made_while_other_threads_run_it():
    model, x, stop = ann.load(wide(batch=-1), threads=2), floats(64, 256), threading.Event()
    expected = model.run(x)["y"]

    def keep_busy():
        while not stop.is_set():
            model.run(x)

    def child():
        np.testing.assert_array_equal(model.run(x)["y"], expected)
        assert model.run(x[:33])["y"].shape == (33, 256)
        model.close()

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        try:
            for _ in range(3):
                process = multiprocessing.get_context("fork").Process(target=child)
                process.start()
                process.join(200)
                process.kill()
                assert process.exitcode == 0
        finally:
            stop.set()
        busy.result()


@pytest.mark.parametrize(
    ("make", "inputs"),
    [
        (lambda: models.classifier(-1), floats(3, 8)),
        (models.accumulator, floats(1, 2)),
        (models.growing_loop, {"turns": np.int32(2), "x": floats(1, 4)}),
    ],
)
def test_a_model_pickles(make, inputs):
    model = ann.load(make(), threads=3)
    expected = model.run(inputs)["y"]
    twin = pickle.loads(pickle.dumps(model))
    model.close()
    assert twin.threads == 3
    np.testing.assert_array_equal(twin.run(inputs)["y"], expected)


def test_a_model_outlives_changes_to_its_file_and_its_bytes(tmp_path):
    path, buffer, x = tmp_path / "model.tflite", bytearray(models.classifier(-1)), floats(2, 8)
    path.write_bytes(buffer)
    expected, loaded = ann.load(path).run(x)["y"], [ann.load(path), ann.load(buffer)]
    path.write_bytes(b"")
    buffer[:] = bytes(len(buffer))
    for model in loaded:
        np.testing.assert_array_equal(model.run(x)["y"], expected)


def test_use_after_close_is_an_error():
    x = floats(1, 8)
    with ann.load(models.classifier()) as model:
        result = model.run(x)["y"]
        kept = result.copy()
    model.close()
    for use in (model.run, model.profile, model.trace, lambda _: model.graph, lambda _: pickle.dumps(model)):
        with pytest.raises(ann.InputError, match="closed"):
            use(x)
    np.testing.assert_array_equal(result, kept)


def test_closing_lets_runs_under_way_finish():
    model, x, running = ann.load(wide(), threads=2), floats(64, 256), threading.Barrier(4)
    expected = model.run(x)["y"]

    def run_until_closed():
        running.wait()
        while True:
            np.testing.assert_array_equal(model.run(x)["y"], expected)

    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(run_until_closed) for _ in range(3)]
        running.wait()
        model.close()
        assert all(isinstance(run.exception(), ann.InputError) for run in runs)


def test_closing_frees_the_weights_at_once():
    model = ann.load(models.classifier(-1))
    model.trace(floats(3, 8))
    weights = [weakref.ref(layer.output.value) for layer in model.graph.layers if layer.type == "Constant"]
    assert weights
    model.close()
    assert not any(reference() is not None for reference in weights)


@on_linux
def test_closing_returns_memory_to_the_system():
    content = wide(batch=8, width=1024)
    ann.load(content).close()
    before = status("VmRSS")
    loaded = [ann.load(bytearray(content)) for _ in range(3)]
    held = status("VmRSS") - before
    assert held > 3 * 8000
    for model in loaded:
        model.close()
    assert status("VmRSS") - before < held / 5


@on_linux
@pytest.mark.parametrize("cycles", [40, pytest.param(1000, marks=pytest.mark.slow)])
def test_load_and_close_cycles_leak_nothing(cycles):
    content, x = wide(batch=-1), floats(64, 256)

    def usage_after(count):
        for _ in range(count):
            with ann.load(bytearray(content), threads=2) as model:
                model.run(x)
        return np.array(
            [status("VmRSS"), len(gc.get_objects()), status("Threads"), len(os.listdir("/proc/self/fd"))]
        )

    gc.freeze()  # so that each collection passes over the test runner's objects
    try:
        before = usage_after(10)
        kilobytes, objects, threads, files = usage_after(cycles) - before
    finally:
        gc.unfreeze()
    assert kilobytes < 2000
    assert objects < 20
    assert threads <= 0
    assert files <= 0


def test_ctrl_c_ends_an_endless_loop_and_the_model_still_works():
    model, x = ann.load(models.dense_loop(), threads=2), floats(1, 4)
    expected = model.run({"turns": np.int32(2), "x": x})["y"]
    # Ctrl-C's own handler, set off by a timer that counts CPU time.
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with ann.limits.adjusted(loop_turns=10**6):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            with pytest.raises(KeyboardInterrupt):
                model.run({"turns": np.int32(2**31 - 1), "x": x})
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    np.testing.assert_array_equal(model.run({"turns": np.int32(2), "x": x})["y"], expected)


@on_linux
def test_the_thread_count_follows_affinity():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert ann.load(models.classifier()).threads == 1
        assert ann.load(models.classifier(), threads=64).threads == 8
    finally:
        os.sched_setaffinity(0, cores)


@on_linux
@pytest.mark.parametrize(("quotas", "threads"), [([], 8), ([2.5, 4], 2), ([0.2], 1), ([64], 8)])
def test_the_default_thread_count_stays_within_the_quota(monkeypatch, quotas, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.setattr("armnn_py.runtime.threads.cgroup_quotas", lambda *_: quotas)
    assert default_threads() == threads


@pytest.mark.parametrize(
    ("files", "quotas"),
    [
        ({}, []),
        ({"self": "0::/\n", "cpu.max": "max 100000\n"}, []),
        (
            {"self": "0::/pod/app\n", "pod/cpu.max": "150000 100000\n", "pod/app/cpu.max": "300000 100000\n"},
            [3, 1.5],
        ),
        # A container under version 1 sees its own group at the root, but is told the host's path.
        (
            {
                "self": "5:memory:/x\n4:cpu,cpuacct:/docker/x\n",
                "cpu/cpu.cfs_quota_us": "200000\n",
                "cpu/cpu.cfs_period_us": "100000\n",
            },
            [2],
        ),
        ({"self": "4:cpu:/\n", "cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, []),
    ],
)
def test_cgroup_quotas_of_both_versions_are_read(tmp_path, files, quotas):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cgroup_quotas(tmp_path / "self", tmp_path)) == quotas
