"""Starts a real Ray. test_ray.py runs it inside a network namespace."""

import asyncio
import os
import shutil
import socket
import tempfile
from pathlib import Path

import httpx
import numpy as np
import pytest
import ray
import tritonclient.http as triton

import armnn_py as ann
from armnn_py import demo
from armnn_py.serve import Source
from armnn_py.serve.ray import deployment, score_pictures
from benchmarks.loopback import HOST, connection, inference, joined_bytes
from benchmarks.soak import png
from tests.models.samples import random_input
from tests.serve.support import App, refusal
from tests.serve.test_pictures import GREEN_AND_BLUE, PICTURE, STAR, UNIT
from tests.serve.test_server import check_same_bytes
from tests.vision.models import detector

PORT = 8000


def check_serve(folder):
    path = Path(shutil.copy(demo.MODEL, folder))
    application = deployment({"m": path}, num_replicas=2)
    path.write_bytes(b"")
    with pytest.raises(ann.MalformedModelError):
        deployment({"m": path})
    ray.serve.start(http_options={"host": HOST, "port": PORT})
    ray.serve.run(application)

    model, rng = ann.load(demo.MODEL), np.random.default_rng(0)
    with triton.InferenceServerClient(f"{HOST}:{PORT}") as client:
        check_same_bytes(client, "m", model)

    async def client():
        async with connection(PORT) as ask:
            for _ in range(12):
                inputs = {name: random_input(rng, info) for name, info in model.inputs.items()}
                assert (await ask(inference("m", inputs))).binary == joined_bytes(model.run(inputs))

    async def crowd():
        await asyncio.gather(*(client() for _ in range(8)))

    asyncio.run(crowd())
    with httpx.Client(base_url=f"http://{HOST}:{PORT}", trust_env=False, timeout=120) as http:
        assert http.post(PICTURE, content=STAR).json()["classes"][0]["label"] == "star"
        assert "not a picture" in refusal(http.post(PICTURE, content=b"text"))
        assert "given as bytes" in refusal(http.post("/v2/repository/models/m/load"))
        # Each replica has its own metrics, with its own time of creation.
        lines = {line for _ in range(40) for line in http.get("/metrics").text.splitlines()}
    assert len([line for line in lines if line.startswith("armnn_requests_created") and '"200"' in line]) == 2
    ray.serve.shutdown()


def check_data(folder):
    rng = np.random.default_rng(0)
    good = {f"day/{index}.png": png(rng.integers(0, 256, (2, 4, 3), np.uint8)) for index in range(20)}
    good |= {"_DSC0001.PNG": GREEN_AND_BLUE, "black.png": png(np.zeros((1, 2, 3), np.uint8))}
    others = {"broken.jpg": b"text", "notes.txt": b"text", "._hidden.png": b"text"}
    (folder / "day").mkdir()
    for name, content in (good | others).items():
        (folder / name).write_bytes(content)

    for source, column in ((Source(detector(), normalization=UNIT), "detections"), (demo.MODEL, "classes")):
        scored = score_pictures(source, folder, workers=2, top=2, threshold=0.3).take_all()
        rows = {os.path.relpath(row["path"], folder): row for row in scored}
        assert len(scored) == len(good) + 1
        assert "not a picture" in rows["broken.jpg"]["error"]
        app = App(source)
        for name, content in good.items():
            expected = app.post(f"{PICTURE}?top=2&threshold=0.3", content=content).json()[column]
            assert (rows[name][column], rows[name]["error"]) == (expected, None)


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("refusing to start Ray with a network other than loopback")
    with tempfile.TemporaryDirectory() as state, tempfile.TemporaryDirectory() as folder:
        ray.init(
            "local",
            num_cpus=2,
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=200 << 20,
            _node_ip_address=HOST,
            _temp_dir=state,
        )
        try:
            check_serve(folder)
            check_data(Path(folder))
        finally:
            ray.shutdown()


if __name__ == "__main__":
    main()
