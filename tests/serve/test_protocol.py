import asyncio
import codecs
import gzip
import json
import random

import numpy as np
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

import armnn_py as ann
from armnn_py.serve import Settings, create_app
from armnn_py.serve.protocol import JSON_LENGTH
from tests.runtime import models
from tests.serve.support import App, client_of, refusal, request, reverser, values

INFER = "/v2/models/m/infer"
X = np.arange(6, dtype=np.uint8).reshape(2, 3)
REVERSED = [2, 1, 0, 5, 4, 3]


@pytest.fixture(scope="module")
def app():
    return App(reverser("UINT8"), max_body_bytes=100_000)


def body(**changes):
    return {"inputs": [request({"x": X})["inputs"][0] | changes]}


def post_binary(app, head, blob, length=None):
    text = json.dumps(head).encode()
    return app.post(INFER, content=text + blob, headers={JSON_LENGTH: str(length or len(text))})


def binary_head(size=6, **changes):
    head = body(parameters={"binary_data_size": size}, **changes)
    del head["inputs"][0]["data"]
    return head


def test_a_response_has_the_protocols_fields(app):
    assert app.infer({"x": X}, id="7").json() == {
        "model_name": "m",
        "model_version": "1",
        "id": "7",
        "outputs": [{"name": "y", "datatype": "UINT8", "shape": [2, 3], "data": REVERSED}],
    }


@pytest.mark.parametrize("data", [X.tolist(), X.ravel().tolist(), X.astype(float).tolist()])
def test_data_may_be_nested_flat_or_written_as_floats(app, data):
    assert values(app.post(INFER, json=body(data=data))) == REVERSED


def test_a_body_saved_by_an_editor_is_read(app):
    text = json.dumps(body(parameters=None), indent="\t").replace("\n", "\r\n")
    assert values(app.post(INFER, content=codecs.BOM_UTF8 + text.encode())) == REVERSED


def test_values_that_json_lacks_go_both_ways_as_strings():
    app, data = App(reverser()), ["NaN", "Infinity", "-Infinity", 0.5, -0.0, 2]
    found = values(app.post(INFER, json=body(datatype="FP32", data=data)))
    assert found == ["-Infinity", "Infinity", "NaN", 2, 0, 0.5]
    assert "in quotes" in refusal(app.post(INFER, content=json.dumps(body(data=[np.nan] * 6))))
    assert "outside the range" in refusal(app.post(INFER, json=body(datatype="FP32", data=[1e39] * 6)))


def test_scalars_and_empty_tensors():
    app, inputs = App(models.dense_loop()), {"turns": np.array(2, np.int32), "x": models.floats(3, 4)}
    assert values(app.infer(inputs)) == ann.load(models.dense_loop()).run(inputs)["y"].ravel().tolist()
    assert values(App(reverser(shape=(-1, 3))).infer({"x": models.floats(0, 3)})) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([], "Expected `object`"),
        ({}, "missing required field `inputs`"),
        ({"inputs": []}, "got inputs named []; expected ['x']"),
        ({"inputs": body()["inputs"] * 2}, "named ['x', 'x']"),
        (body(name="z" * 5000), "expected ['x']"),
        (body(datatype="FP32"), "input 'x': datatype is 'FP32'; expected 'UINT8'"),
        (body(shape=[3, 2], data=[0] * 6), "has shape [3, 2]; expected [2, 3]"),
        (body(shape=[-2, -3]), "no negative size"),
        (body(data=[0] * 5), "5 values; expected 6"),
        (body(data=[[0, 1], [2, 3], [4, 5]]), "4 lists"),
        (body(data=[[0, 1], [2, 3, 4, 5]]), "unequal length"),
        (body(data=[256] * 6), "outside the range of UINT8"),
        (body(data=[-1] * 6), "outside the range of UINT8"),
        (body(data=[0, 1, 2.5, 3, 4, 5]), "$[2]"),
        (body(data=[None] * 6), "does not hold UINT8"),
        (body(parameters={"binary_data_size": 6}), "either 'data' or"),
        (binary_head(), "0 bytes remain"),
        (body() | {"outputs": [{"name": "z"}]}, "no output is named 'z'"),
        (body() | {"parameters": {"sequence_id": 4}}, "'sequence_id' is not supported"),
    ],
)
def test_a_bad_request_is_told_its_cause(app, content, cause):
    message = refusal(app.post(INFER, json=content))
    assert cause in message
    assert len(message) < 1100
    assert values(app.infer({"x": X})) == REVERSED


def test_binary_data_must_fill_the_body_exactly(app):
    assert values(post_binary(app, binary_head(), X.tobytes())) == REVERSED
    assert "1 bytes follow" in refusal(post_binary(app, binary_head(), bytes(7)))
    assert "7 bytes of data; expected 6" in refusal(post_binary(app, binary_head(7), bytes(7)))
    assert "is -1" in refusal(post_binary(app, binary_head(-1), bytes(7)))
    assert "at most the body's" in refusal(post_binary(app, binary_head(), bytes(6), 999))
    assert "count of bytes" in refusal(post_binary(app, binary_head(), bytes(6), "-5"))
    assert "0 or 1" in refusal(post_binary(App(reverser("BOOL")), binary_head(datatype="BOOL"), X.tobytes()))


def test_damaged_bodies_never_fail_the_server(app):
    rng, good = random.Random(0), json.dumps(body() | {"id": "a", "outputs": [{"name": "y"}]}).encode()
    pieces = [b"", b"\xff", b"\\ud800", b"9" * 30, b"9" * 5000, b"e999", b'"', b",", b"[", b"-", b"null"]
    contents = [b'{"deep":' + b"[" * 50_000]
    for place in rng.choices(range(len(good)), k=400):
        contents.append(good[:place] + rng.choice(pieces) + good[place + rng.randrange(2) :])
    assert {app.post(INFER, content=content).status_code for content in contents} <= {200, 400, 413}


def test_sizes_past_a_limit_are_refused(app):
    async def unannounced():
        for _ in range(101):
            yield bytes(1000)

    packed = {"content": gzip.compress(bytes(100_001)), "headers": {"content-encoding": "gzip"}}
    for options in ({"content": bytes(100_001)}, {"content": unannounced()}, packed):
        assert "max_body_bytes" in refusal(app.post(INFER, **options), 413)
    assert "tensor_bytes" in refusal(app.post(INFER, json=body(shape=[1 << 62, 0], data=[])), 413)

    batches = App(models.classifier(), max_samples=4)
    assert len(values(batches.infer({"x": models.floats(4, 8)}))) == 12
    assert "5 samples" in refusal(batches.infer({"x": models.floats(5, 8)}), 413)


def test_unknown_places_and_encodings_get_json_errors(app):
    assert "expected one of ['m']" in refusal(app.get("/v2/models/other/ready"), 404)
    assert "no version '2'" in refusal(app.get("/v2/models/m/versions/2"), 404)
    assert "/v3" in refusal(app.get("/v3"), 404)
    assert "GET" in refusal(app.get(INFER), 405)
    assert "'br'" in refusal(app.post(INFER, headers={"content-encoding": "br"}), 415)
    assert "not gzip" in refusal(app.post(INFER, content=b"{}", headers={"content-encoding": "gzip"}))


def test_metadata_has_free_axes_and_quantization():
    free = App(models.classifier(batch=-1)).get("/v2/models/m").json()
    assert [free[edge][0]["shape"] for edge in ("inputs", "outputs")] == [[-1, 8], [-1, 3]]
    (x,) = App(models.quantized_classifier()).get("/v2/models/m/versions/1").json()["inputs"]
    encoding = {"scale": pytest.approx(0.05), "zero_point": 3}
    assert x == {"name": "x", "datatype": "INT8", "shape": [1, 8], "parameters": encoding}


def test_metrics_count_requests_by_status():
    app = App(reverser("UINT8"))
    for x in (X, X, X.T):
        app.infer({"x": x})
    app.post("/v2/models/stranger/infer")
    assert [app.metric("armnn_requests_total", status=status) for status in ("200", "400")] == [2, 1]
    assert app.metric("armnn_request_duration_seconds_bucket", le="+Inf") == 2
    scraped = app.get("/metrics")
    assert scraped.headers["content-type"].startswith("text/plain; version=0.0.4")
    assert "stranger" not in scraped.text


def test_the_app_can_be_mounted(app):
    client = client_of(Starlette(routes=[Mount("/{tenant}/ml", app.asgi)]))
    assert values(asyncio.run(client.post(f"/a/ml{INFER}", json=body()))) == REVERSED
    assert "inputs" in refusal(asyncio.run(client.post(f"/a/ml{INFER}", json={})))


@pytest.mark.parametrize(
    "make",
    [
        lambda: create_app({}),
        lambda: create_app({"a/b": reverser()}),
        lambda: Settings(queue_size=0),
        lambda: Settings(timeout=float("nan")),
        lambda: Settings(max_held_bytes=1),
    ],
)
def test_bad_settings_are_refused(make):
    with pytest.raises(ann.InputError, match="expected"):
        make()
