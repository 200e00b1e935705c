"""The queue, time-outs, batches and reloads. A gate holds the worker, so nothing depends on speed."""

import asyncio
import weakref

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.serve import Settings, create_app
from tests.runtime import models
from tests.runtime.models import Graph, floats, tflite
from tests.serve.support import App, Gate, client_of, refusal, request, reverser, until, values

X = {"x": floats(1, 3)}
REVERSED = X["x"][0, ::-1].tolist()
MODEL = reverser(shape=(-1, 3))


@pytest.fixture
def gate():
    gate = Gate()
    yield gate
    gate.opened.set()


def behind(gate, app, inputs, later):
    """The answers to `later`, all of which waited while the worker ran `inputs`."""

    async def scenario():
        tasks = [await gate.occupy(app, inputs)]
        for each in later:
            tasks.append(asyncio.create_task(app.send(each)))
            await app.queued(len(tasks) - 1)
        gate.opened.set()
        return (await asyncio.gather(*tasks))[1:]

    return asyncio.run(scenario())


def test_a_full_queue_refuses_and_then_recovers(gate):
    app = App(MODEL, load=gate.load, workers=1, queue_size=2, timeout=300)

    async def scenario():
        tasks = [await gate.occupy(app, X), *(asyncio.create_task(app.send(X)) for _ in range(2))]
        await app.queued(2)
        refused = await app.send(X)
        assert "is full" in refusal(refused, 503)
        assert refused.headers["retry-after"] == "1"
        assert (await app.client.get("/v2/health/live")).status_code == 200
        gate.opened.set()
        return [*await asyncio.gather(*tasks), await app.send(X)]

    assert list(map(values, asyncio.run(scenario()))) == [REVERSED] * 4


def test_a_busy_model_does_not_hold_up_another(gate):
    loaders = iter([gate.load, Settings().load])
    settings = Settings(workers=1, timeout=300, load=lambda network: next(loaders)(network))
    client = client_of(create_app({"busy": MODEL, "free": MODEL}, settings))
    gate.opened.clear()

    async def scenario():
        held = asyncio.create_task(client.post("/v2/models/busy/infer", json=request(X)))
        await until(lambda: gate.runs)
        assert values(await client.post("/v2/models/free/infer", json=request(X))) == REVERSED
        gate.opened.set()
        assert values(await held) == REVERSED

    asyncio.run(scenario())


def test_a_request_that_times_out_leaves_the_queue(gate):
    app = App(MODEL, load=gate.load, workers=1, timeout=0.05)
    gate.opened.clear()
    for _ in range(3):
        assert "did not answer within the timeout of 0.05 s" in refusal(app.infer(X), 504)
    assert app.metric("armnn_queued_requests") == 0
    assert len(gate.runs) <= 1


async def stalled(size, sent):
    yield bytes(size)
    sent.set()
    await asyncio.Event().wait()


def test_a_stalled_upload_times_out():
    response = App(MODEL, timeout=0.05).post("/v2/models/m/infer", content=stalled(1, asyncio.Event()))
    assert "did not arrive" in refusal(response, 408)


def test_bodies_share_a_budget_that_each_gives_back():
    app = App(MODEL, max_body_bytes=1000, max_held_bytes=1000, timeout=300)

    async def scenario():
        sent = asyncio.Event()
        upload = asyncio.create_task(app.client.post("/v2/models/m/infer", content=stalled(990, sent)))
        await sent.wait()
        assert "as many bytes" in refusal(await app.send(X), 503)
        upload.cancel()
        await asyncio.wait([upload])
        return [await app.send(X) for _ in range(20)]

    assert list(map(values, asyncio.run(scenario()))) == [REVERSED] * 20


def test_an_unforeseen_failure_costs_one_request(monkeypatch):
    app = App(MODEL, workers=1)
    with monkeypatch.context() as patch:
        patch.setattr(app.service.loaded.model, "run", lambda inputs: bytes(1 << 62))
        assert "MemoryError" in refusal(app.infer(X), 500)
    assert values(app.infer(X)) == REVERSED


def test_waiting_requests_run_as_batches(gate):
    app = App(MODEL, load=gate.load, workers=1, max_batch=4, timeout=300)
    samples = [floats(1, 3, seed=seed) for seed in range(7)]
    answers = behind(gate, app, X, [{"x": x} for x in samples])
    assert list(map(values, answers)) == [x[0, ::-1].tolist() for x in samples]
    assert gate.runs == [1, 4, 2, 1]
    assert app.metric("armnn_inferences_total") == 8
    assert app.metric("armnn_compute_duration_seconds_count") == 4


def test_a_bad_sample_spoils_no_other_in_its_batch(gate):
    g = Graph()
    table = g.constant([10, 11, 12], np.float32)
    lookup = tflite(g.gives(g.apply("GATHER", [table, g.input((-1,), "INT32", "x")], (-1,))))
    app = App(lookup, load=gate.load, workers=1, max_batch=4, timeout=300)
    first, *later = ({"x": np.array([index], np.int32)} for index in (0, 2, 9, 1, 0))
    answers = behind(gate, app, first, later)
    assert gate.runs[1] == 4
    assert "9" in refusal(answers.pop(1))
    assert list(map(values, answers)) == [[12], [11], [10]]


def across_samples():
    g = Graph()
    x = g.input((-1, 3), name="x")
    mean = g.apply("MEAN", [x, g.constant([0], np.int32)], (1, 3), keep_dims=True)
    return tflite(g.gives(g.apply("SUB", [x, mean], (-1, 3))))


@pytest.mark.parametrize("make", [across_samples, models.accumulator, models.classifier])
def test_no_batches_where_samples_mix_or_there_is_state_or_no_free_axis(make):
    assert App(make(), max_batch=8).service.loaded.batch_limit == 1


def test_a_stateful_model_starts_afresh_for_each_request():
    app, model = App(models.accumulator()), ann.load(models.accumulator())
    inputs = {name: floats(*info.shape) for name, info in model.inputs.items()}
    expected = next(iter(model.run(inputs).values())).ravel().tolist()
    assert [values(app.infer(inputs)) for _ in range(2)] == [expected] * 2


@pytest.fixture
def path(tmp_path):
    (tmp_path / "m.tflite").write_bytes(MODEL)
    return tmp_path / "m.tflite"


def test_a_reload_lets_a_running_request_finish_and_then_frees_the_old_model(gate, path):
    app = App(path, load=gate.load, workers=1, timeout=300)
    old = weakref.ref(app.service.loaded)

    async def scenario():
        running = await gate.occupy(app, X)
        path.write_bytes(reverser("INT32"))
        assert (await app.client.post("/v2/repository/models/m/load")).status_code == 200
        gate.opened.set()
        assert values(await running) == REVERSED
        await until(lambda: old() is None)

    asyncio.run(scenario())
    assert values(app.infer({"x": np.arange(6, dtype=np.int32).reshape(2, 3)})) == [2, 1, 0, 5, 4, 3]


@pytest.mark.parametrize("content", [None, b"", MODEL[:100], models.for_edge_tpu()])
def test_a_bad_reload_keeps_the_old_model(path, content):
    app = App(path)
    path.unlink() if content is None else path.write_bytes(content)
    assert "'m' was kept" in refusal(app.reload())
    assert values(app.infer(X)) == REVERSED
    assert app.metric("armnn_reloads_total", outcome="failure") == 1


def test_a_reload_reads_nothing_but_the_models_own_file(path):
    override = {"parameters": {"config": "{}"}}
    assert "own file" in refusal(App(path).post("/v2/repository/models/m/load", json=override))
    assert "given as bytes" in refusal(App(MODEL).reload())
