"""Small models, and an app that is called without a socket."""

import asyncio
import threading

import httpx
from prometheus_client.parser import text_string_to_metric_families

from armnn_py.serve import Settings, create_app
from armnn_py.serve.settings import load_with_defaults
from armnn_py.serve.tensors import DATATYPES
from tests.runtime.models import Graph, tflite


def reverser(type="FLOAT32", shape=(2, 3)):
    """Moves values without changing them."""
    g = Graph()
    x = g.input(shape, type, "x")
    return tflite(g.gives(g.apply("REVERSE_V2", [x, g.constant([1], "int32")], shape, type, "y")))


def request(inputs, **fields):
    tensors = [
        {"name": name, "shape": array.shape, "datatype": DATATYPES[array.dtype], "data": array.tolist()}
        for name, array in inputs.items()
    ]
    return {"inputs": tensors, **fields}


def client_of(app):
    transport = httpx.ASGITransport(app, raise_app_exceptions=False)
    return httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1")


class App:
    """Serves one model as `m`."""

    def __init__(self, source, **settings):
        self.asgi = create_app({"m": source}, Settings(**settings))
        self.service = self.asgi.state.services["m"]
        self.client = client_of(self.asgi)

    def get(self, path):
        return asyncio.run(self.client.get(path))

    def post(self, path, **options):
        return asyncio.run(self.client.post(path, **options))

    def infer(self, inputs, **fields):
        return asyncio.run(self.send(inputs, **fields))

    def send(self, inputs, **fields):
        return self.client.post("/v2/models/m/infer", json=request(inputs, **fields))

    def reload(self):
        return self.post("/v2/repository/models/m/load")

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return next(x.value for x in samples if (x.name, x.labels) == (name, {"model": "m", **labels}))

    async def queued(self, count):
        await until(lambda: len(self.service._waiting) == count)


class Gate:
    """Loads models whose runs wait while it is shut."""

    def __init__(self):
        self.opened = threading.Event()
        self.opened.set()
        self.runs = []

    def load(self, network):
        model = load_with_defaults(network)
        run = model.run

        def gated(inputs):
            self.runs.append(len(next(iter(inputs.values()))))
            assert self.opened.wait(300)
            return run(inputs)

        model.run = gated
        return model

    async def occupy(self, app, inputs):
        """Shuts the gate on one request, and gives its task."""
        self.opened.clear()
        self.runs.clear()
        task = asyncio.create_task(app.send(inputs))
        await until(lambda: self.runs or task.done())
        return task


async def until(condition):
    async with asyncio.timeout(300):
        while not condition():
            await asyncio.sleep(0.002)


def refusal(response, status=400):
    assert response.status_code == status, response.text
    return response.json()["error"]


def values(response):
    assert response.status_code == 200, response.text
    return response.json()["outputs"][0]["data"]
