"""`armnn-py serve` as a process, on loopback."""

import asyncio
import signal
import socket

import numpy as np
import pytest
import tritonclient.http as triton
import uvicorn
from click.testing import CliRunner
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

import armnn_py as ann
from armnn_py import demo
from armnn_py.cli import main
from armnn_py.serve.connection import MAX_HEAD_BYTES, Connection
from benchmarks.loopback import HOST, connection, inference, joined_bytes, post, serving
from benchmarks.soak import soak
from tests.models.samples import random_input
from tests.runtime import models
from tests.serve.support import App, reverser, until

TYPES = ["BOOL", "UINT8", "INT8", "INT16", "INT32", "INT64", "FLOAT16", "FLOAT32"]
MODELS = {name: reverser(name) for name in TYPES} | {
    "two": models.two_inputs(),
    "my shapes": demo.MODEL.read_bytes(),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, content in MODELS.items():
        (folder / f"{name}.tflite").write_bytes(content)
    (folder / "labels.txt").write_text("\n".join("abcdef"))
    renamed = (f"lettered={demo.MODEL}", f"--labels=lettered={folder / 'labels.txt'}")
    with serving(*folder.glob("*.tflite"), *renamed, "--timeout=300") as server:
        yield server


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(f"{HOST}:{server.port}") as client:
        yield client


def triton_inputs(arrays, **options):
    return [
        triton.InferInput(name, x.shape, np_to_triton_dtype(x.dtype)).set_data_from_numpy(x, **options)
        for name, x in arrays.items()
    ]


def check_same_bytes(client, name, model, arrays=None, **options):
    rng = np.random.default_rng(0)
    arrays = arrays or {name: random_input(rng, info) for name, info in model.inputs.items()}
    result = client.infer(name, triton_inputs(arrays), **options)
    for output, expected in model.run(arrays).items():
        found = result.as_numpy(output)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        assert found.tobytes() == expected.tobytes()


def ask_once(port, request):
    async def scenario():
        async with connection(port) as ask:
            return await ask(request)

    return asyncio.run(scenario())


@pytest.mark.parametrize("name", MODELS)
def test_tritonclient_gets_the_bytes_of_model_run(client, name):
    check_same_bytes(client, name, ann.load(MODELS[name]))


def test_tritonclient_gets_the_bytes_of_real_models(shared):
    names = ["ssd_mobilenet_v1_uint8", "face_detection_f32", "lstm_mnist_int8"]
    paths = [shared / "models" / f"{name}.tflite" for name in names]
    with serving(*paths) as server, triton.InferenceServerClient(f"{HOST}:{server.port}") as client:
        for path in paths:
            check_same_bytes(client, path.stem, ann.load(path))


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_tritonclient_with_a_batch_a_version_and_compression(client, algorithm):
    arrays = {"b": models.floats(5, 3), "a": models.floats(5, 3, seed=1)}
    options = {"model_version": "1", "request_compression_algorithm": algorithm}
    check_same_bytes(client, "two", ann.load(MODELS["two"]), arrays, **options)


def test_tritonclient_may_mix_json_and_binary(client):
    a, b = models.floats(1, 3), np.array([[np.inf, 1, 2]], np.float32)
    inputs = triton_inputs({"a": a}, binary_data=False) + triton_inputs({"b": b})
    outputs = [triton.InferRequestedOutput("more", binary_data=False), triton.InferRequestedOutput("less")]
    result = client.infer("two", inputs, outputs=outputs)
    assert ["data" in output for output in result.get_response()["outputs"]] == [True, False]
    assert result.as_numpy("more").tobytes() == (a + b).tobytes()
    assert result.as_numpy("less").tobytes() == (a - b).tobytes()


def test_tritonclient_reads_health_metadata_and_errors(client):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert [client.is_model_ready(name) for name in ("two", "three")] == [True, False]
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    assert client.get_model_metadata("two")["platform"] == "tflite"
    assert client.get_model_config("two")["input"][0] == {
        "name": "a",
        "data_type": "TYPE_FP32",
        "dims": [-1, 3],
    }
    assert {model["name"] for model in client.get_model_repository_index()} == {*MODELS, "lettered"}
    client.load_model("two")
    with pytest.raises(InferenceServerException, match=r"expected \['a', 'b'\]"):
        client.infer("two", triton_inputs({"a": models.floats(1, 3)}))


def test_labels_go_to_the_model_that_they_name(server):
    requests = (
        post(f"/v2/models/{x}/picture", demo.PICTURE.read_bytes()) for x in ("lettered", "my%20shapes")
    )
    lettered, packed = (ask_once(server.port, request).json["classes"][0] for request in requests)
    assert (lettered["label"], packed["label"]) == ("abcdef"[packed["id"]], "star")


def test_broken_http_gets_a_json_error(server):
    assert "not plain HTTP" in ask_once(server.port, b"hello\r\n\r\n").json["error"]
    endless = b"GET /v2 HTTP/1.1\r\nlong: ".ljust(MAX_HEAD_BYTES + 1, b"x")
    assert "head is past the limit" in ask_once(server.port, endless).json["error"]


def test_an_offer_of_http2_is_declined_and_its_request_answered(server):
    arrays = {"x": models.floats(2, 3)}
    offer = b"\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
    answer = ask_once(server.port, inference("FLOAT32", arrays).replace(b"\r\n", offer, 1))
    assert answer.binary == arrays["x"][:, ::-1].tobytes()


def test_a_head_that_never_ends_loses_its_connection():
    config = uvicorn.Config(App(reverser()).asgi, http=Connection, timeout_keep_alive=0.05, log_config=None)
    server = uvicorn.Server(config)

    async def scenario(listener):
        task = asyncio.create_task(server.serve([listener]))
        try:
            with pytest.raises((asyncio.IncompleteReadError, ConnectionError)):
                async with connection(listener.getsockname()[1]) as ask:
                    await ask(b"GET /v2 HTTP/1.1\r\n")
        finally:
            server.should_exit = True
            await task

    with socket.create_server((HOST, 0)) as listener:
        asyncio.run(scenario(listener))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def test_sighup_reloads_and_sigterm_finishes_the_request_in_flight(tmp_path):
    path, arrays = tmp_path / "m.tflite", {"x": models.floats(2, 3)}
    path.write_bytes(reverser("INT8"))
    request = inference("m", arrays)

    async def scenario(server):
        path.write_bytes(reverser())
        server.process.send_signal(signal.SIGHUP)
        await until(lambda: "reloaded" in server.log[-1])
        async with connection(server.port) as ask:
            # Once the first is answered, the server has the second's head too.
            await ask(request + request[:-9])
            server.process.terminate()
            await until(lambda: not is_listening(server.port))
            return await ask(request[-9:])

    with serving(path, "--timeout=300") as server:
        answer = asyncio.run(scenario(server))
        assert server.process.wait(300) == 0
    assert (answer.status, answer.binary) == (200, joined_bytes(ann.load(path).run(arrays)))


def test_a_short_soak_has_no_wrong_or_lost_answer(tmp_path):
    tally, _, log = soak(tmp_path, requests=1500, clients=32, reload_every=150)
    assert tally.keys() == {"binary", "json", "picture", "refused", "reload", "hung up"}
    assert tally.total() - tally["hung up"] == 1500
    assert not [line for line in log if "Traceback" in line]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.tflite"], "cannot read model"),
        ([demo.MODEL, demo.MODEL], "both named 'shapes'"),
        ([demo.MODEL, f"b={demo.MODEL}", "--mean=1"], "expected NAME=VALUE"),
        ([demo.MODEL, "--scale=x"], "not a number"),
        ([demo.MODEL, "--mean=1,2"], "one per channel"),
        ([demo.MODEL, "--timeout=0"], "positive number"),
        ([demo.MODEL], "cannot listen on '127.0.0.1'"),
    ],
)
def test_the_command_refuses_in_one_line(server, arguments, cause):
    result = CliRunner().invoke(main, ["serve", *map(str, arguments), f"--port={server.port}"])
    assert result.exit_code
    (line,) = result.stderr.splitlines()
    assert cause in line
