"""Many requests from many clients, with reloads and bad requests among them. Every answer is checked.

python -m benchmarks.soak --requests 200000 --clients 32
"""

import asyncio
import io
import random
import tempfile
from collections import Counter
from pathlib import Path

import click
import numpy as np
import psutil
from PIL import Image

import armnn_py as ann
from armnn_py import TensorInfo, vision
from armnn_py.parsers.record import Model, Operator, Subgraph, Tensor
from armnn_py.parsers.writer import write
from benchmarks.loopback import HOST, connection, inference, joined_bytes, post, serving

SAMPLES, EDITIONS, SIDE = 64, 5, 8
MAX_BODY_BYTES = 1 << 16
MAX_GROWTH_BYTES = 4 << 20


def edition(number):
    """A dense classifier of small pictures. Whole weights and pixels keep its sums exact in any order."""
    weights = np.random.default_rng(number).integers(-9, 10, (6, SIDE * SIDE * 3)).astype(np.float32)
    tensors = [Tensor.of("x", TensorInfo((1, SIDE, SIDE, 3))), Tensor.of("w", weights)]
    tensors.append(Tensor.of("y", TensorInfo((1, 6))))
    tensors[0].shape_signature = [-1, SIDE, SIDE, 3]
    return write(Model([Subgraph(tensors, [Operator("FULLY_CONNECTED", (0, 1, -1), (2,))], (0,), (2,))]))


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


class Soak:
    """An answer must come from an edition that was being served at some moment of its request."""

    def __init__(self, path, requests, reload_every):
        self.path, self.requests, self.reload_every = path, requests, reload_every
        self.tally, self.memory = Counter(), []
        self.installed = self.offered = 0
        self.reloading = asyncio.Lock()
        self.files = [edition(number) for number in range(EDITIONS)]
        path.write_bytes(self.files[0])

        pictures = np.random.default_rng(0).integers(0, 256, (SAMPLES, SIDE, SIDE, 3), np.uint8)
        self.pictures = [png(pixels) for pixels in pictures]
        self.samples = pictures[:, None].astype(np.float32)
        self.expected = [[model.run(x) for x in self.samples] for model in map(ann.load, self.files)]
        x = self.samples[0]
        self.bad = [
            (400, post("/v2/models/m/infer", b'{"inputs": [')),
            (400, inference("m", {"z": x})),
            (400, inference("m", {"x": x.astype(np.int8)})),
            (400, inference("m", {"x": x[:, 1:]})),
            (400, inference("m", {"x": x}, outputs=[{"name": "z"}])),
            (400, post("/v2/models/m/picture", self.pictures[0][:80])),
            (404, inference("other", {"x": x})),
            (413, post("/v2/models/m/infer", bytes(MAX_BODY_BYTES + 1))),
        ]

    async def run(self, server, clients, seconds):
        numbers = iter(range(self.requests))
        async with asyncio.timeout(seconds):
            await asyncio.gather(*(self.client(server, numbers, random.Random(i)) for i in range(clients)))

    async def client(self, server, numbers, rng):
        kinds = {self.binary: 70, self.json: 15, self.picture: 5, self.refused: 10}
        async with connection(server.port) as ask:
            for number in numbers:
                if number % max(self.requests // 20, 1) == 0:
                    self.memory.append(psutil.Process(server.process.pid).memory_info().rss)
                if rng.random() < 0.005:
                    await self.hang_up(server.port)
                (kind,) = rng.choices(list(kinds), kinds.values())
                kind = self.reload if (number + 1) % self.reload_every == 0 else kind
                is_right = await kind(ask, number, rng.randrange(SAMPLES))
                self.tally[kind.__name__ if is_right else "wrong"] += 1

    def allowed(self, first, sample):
        return [self.expected[number % EDITIONS][sample] for number in range(first, self.offered + 1)]

    async def binary(self, ask, number, sample, binary=True):
        first = self.installed
        answer = await ask(inference("m", {"x": self.samples[sample]}, binary=binary, id=str(number)))
        return answer.json.get("id") == str(number) and answer.binary in map(
            joined_bytes, self.allowed(first, sample)
        )

    async def json(self, ask, number, sample):
        return await self.binary(ask, number, sample, binary=False)

    async def picture(self, ask, number, sample):
        first = self.installed
        answer = await ask(post("/v2/models/m/picture", self.pictures[sample]))
        classes = [vision.Prediction(**row) for row in answer.json.get("classes", ())]
        return classes in [vision.top_classes(outputs["y"]) for outputs in self.allowed(first, sample)]

    async def refused(self, ask, number, sample):
        status, request = self.bad[sample % len(self.bad)]
        answer = await ask(request)
        return answer.status == status and bool(answer.json.get("error"))

    async def reload(self, ask, number, sample):
        """Every third file is cut short, and must change nothing."""
        async with self.reloading:
            is_damaged = number // self.reload_every % 3 == 1
            self.offered += not is_damaged
            self.path.write_bytes(self.files[self.offered % EDITIONS][: 1000 if is_damaged else None])
            answer = await ask(post("/v2/repository/models/m/load"))
            self.installed = self.offered
        return answer.status == (400 if is_damaged else 200)

    async def hang_up(self, port):
        """Sends a request, or most of one, and leaves without its answer."""
        request = inference("m", {"x": self.samples[0]})
        _, writer = await asyncio.open_connection(HOST, port)
        writer.write(request[:-9] if self.tally["hung up"] % 2 else request)
        writer.close()
        self.tally["hung up"] += 1


def soak(folder, requests, clients, reload_every, seconds=900):
    """The count of each kind of request, the server's resident bytes along the way, and its log."""
    state = Soak(folder / "m.tflite", requests, reload_every)
    with serving(state.path, "--scale=1", "--max-batch=8", f"--max-body-bytes={MAX_BODY_BYTES}") as server:
        asyncio.run(state.run(server, clients, seconds))
    return state.tally, state.memory, server.log


@click.command(help=__doc__)
@click.option("--requests", default=200_000, type=click.IntRange(100))
@click.option("--clients", default=32)
@click.option("--reload-every", default=500)
@click.option("--seconds", default=900, help="Fail if it takes longer.")
def main(**options):
    with tempfile.TemporaryDirectory() as folder:
        tally, memory, log = soak(Path(folder), **options)
    click.echo(", ".join(f"{kind}: {count:,}" for kind, count in ({"wrong": 0} | tally).items()))
    click.echo(f"Resident MiB at each twentieth: {' '.join(f'{size / 2**20:.1f}' for size in memory)}")
    growth = memory[-1] - memory[2]
    if tally["wrong"] or growth > MAX_GROWTH_BYTES or any("Traceback" in line for line in log):
        raise click.ClickException(f"{tally['wrong']} wrong; grew by {growth:,} bytes\n{''.join(log[-40:])}")


if __name__ == "__main__":
    main()
