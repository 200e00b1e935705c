"""A server in a child process, and a client light enough to share its cores."""

import asyncio
import json
import re
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple

from armnn_py.serve.protocol import JSON_LENGTH
from armnn_py.serve.tensors import DATATYPES

HOST = "127.0.0.1"
PATIENCE_SECONDS = 120


class Server(NamedTuple):
    process: subprocess.Popen
    port: int
    log: list[str]


@contextmanager
def serving(*arguments, module=("armnn_py.cli", "serve")):
    """Runs `armnn-py serve` on a free port until the block ends."""
    command = [sys.executable, "-m", *module, *map(str, arguments), "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        log = []
        reader = threading.Thread(target=log.extend, args=[process.stderr])
        try:
            for line in process.stderr:
                log.append(line)
                if listening := re.search(rf"listening on http://{HOST}:(\d+)", line):
                    break
            else:
                raise RuntimeError(f"the server did not start: {''.join(log)}")
            reader.start()
            yield Server(process, int(listening[1]), log)
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE_SECONDS)
            finally:
                process.kill()
            if reader.is_alive():
                reader.join()


def post(path, body=b"", headers=None):
    """A whole request, to be sent any number of times."""
    fields = {"host": HOST, "content-length": len(body), **(headers or {})}
    lines = [f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode() + body


def inference(model, inputs, *, binary=True, **fields):
    tensors = [
        {"name": name, "shape": array.shape, "datatype": DATATYPES[array.dtype]}
        | ({"parameters": {"binary_data_size": array.nbytes}} if binary else {"data": array.tolist()})
        for name, array in inputs.items()
    ]
    head = json.dumps({"inputs": tensors, "parameters": {"binary_data_output": True}, **fields}).encode()
    blobs = [array.tobytes() for array in inputs.values() if binary]
    return post(f"/v2/models/{model}/infer", b"".join([head, *blobs]), {JSON_LENGTH: len(head)})


def joined_bytes(outputs):
    """What follows the JSON in the answer to `inference`."""
    return b"".join(array.tobytes() for array in outputs.values())


class Answer(NamedTuple):
    status: int
    json: dict
    binary: bytes


@asynccontextmanager
async def connection(port):
    """Gives a function that sends bytes and awaits the answer."""
    reader, writer = await asyncio.open_connection(HOST, port)

    async def ask(request):
        async with asyncio.timeout(PATIENCE_SECONDS):
            writer.write(request)
            status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = dict(line.split(": ", 1) for line in lines)
            body = await reader.readexactly(int(headers["content-length"]))
        split = int(headers.get(JSON_LENGTH, len(body)))
        return Answer(int(status.split()[1]), json.loads(body[:split]), body[split:])

    try:
        yield ask
    finally:
        writer.close()
