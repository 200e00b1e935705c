"""One served model: its bounded queue, its worker threads and its reloads."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import NamedTuple, TypeAlias

from starlette.responses import Response

from armnn_py.errors import Error, InputError
from armnn_py.formatting import printable
from armnn_py.graph import Array
from armnn_py.serve.batching import run_together
from armnn_py.serve.errors import RequestError
from armnn_py.serve.loaded import Loaded
from armnn_py.serve.metrics import Metrics, ModelMetrics
from armnn_py.serve.settings import Settings, Source

logger = logging.getLogger("armnn_py.serve")


class Work(NamedTuple):
    inputs: dict[str, Array]
    respond: Callable[[Mapping[str, Array]], Response]


Decode: TypeAlias = Callable[[Loaded], Work]
"""Reads a request for the model that will run it. Workers call it, so the event loop stays free."""


class _Job(NamedTuple):
    decode: Decode
    answer: Future[Response]
    queued_at: float


class Service:
    """Threads start on demand and end with the service, so it needs no lifespan, which mounted apps lack."""

    def __init__(self, name: str, source: Source, settings: Settings, metrics: Metrics) -> None:
        self.name = name
        self.loaded = Loaded(source, settings)
        self.metrics = ModelMetrics(metrics, name)
        self._source = source
        self._settings = settings
        self._loader = ThreadPoolExecutor(1, "armnn-load")
        self._workers = ThreadPoolExecutor(settings.worker_count, "armnn-run")
        self._lock = threading.Lock()
        self._idle_workers = settings.worker_count
        self._waiting: deque[_Job] = deque()
        self.metrics.waiting.set_function(self._waiting.__len__)

    def reload(self) -> Future[None]:
        """Reloads go one at a time, beside the requests. A failure leaves the old model in place."""
        return self._loader.submit(self._reload)

    def _reload(self) -> None:
        try:
            if isinstance(self._source.model, bytes):
                raise InputError("it was given as bytes, so it has no file to read again")
            self.loaded = Loaded(self._source, self._settings)
        except Error as error:
            self.metrics.failed_reloads.inc()
            message = f"model {self.name!r} was kept as it is: {error}"
            logger.warning("%s", printable(message))
            raise RequestError(HTTPStatus.BAD_REQUEST, message) from None
        self.metrics.reloads.inc()
        logger.info("model %r was reloaded", self.name)

    async def answer(self, decode: Decode) -> Response:
        job = _Job(decode, Future(), time.perf_counter())
        with self._lock:
            if len(self._waiting) >= self._settings.queue_size:
                raise RequestError(
                    HTTPStatus.SERVICE_UNAVAILABLE,
                    f"the queue of model {self.name!r} is full, at {len(self._waiting)}; try again later",
                )
            self._waiting.append(job)
            if self._idle_workers:
                self._workers.submit(self._drain)
                self._idle_workers -= 1
        try:
            return await asyncio.wrap_future(job.answer)
        except asyncio.CancelledError:
            with self._lock, suppress(ValueError):  # A worker may have it already.
                self._waiting.remove(job)
            raise
        finally:
            del job  # An error's traceback holds this frame, and the job holds the error.

    def _drain(self) -> None:
        while self._serve_next():
            pass

    def _serve_next(self) -> bool:
        """Takes as many of the waiting jobs as make a batch. It never waits for more."""
        with self._lock:
            loaded = self.loaded
            if not self._waiting:
                self._idle_workers += 1
                return False
            count = min(loaded.batch_limit, 1 << len(self._waiting).bit_length() - 1)
            jobs = [self._waiting.popleft() for _ in range(count)]
        decoded = []
        for job in jobs:
            if job.answer.set_running_or_notify_cancel():
                self.metrics.queue_seconds.observe(time.perf_counter() - job.queued_at)
                with _failing(job.answer):
                    decoded.append((job.answer, job.decode(loaded)))
        while decoded:
            count = 1 << len(decoded).bit_length() - 1
            self._run(loaded, decoded[:count])
            del decoded[:count]
        return True

    def _run(self, loaded: Loaded, batch: list[tuple[Future[Response], Work]]) -> None:
        start = time.perf_counter()
        together = run_together(loaded.model, [work.inputs for _, work in batch]) if len(batch) > 1 else None
        if together:
            self._count_run(start, len(batch))
        for row, (answer, work) in enumerate(batch):
            with _failing(answer):
                if together:
                    outputs = together[row]
                else:
                    start = time.perf_counter()
                    outputs = loaded.model.run(work.inputs)
                    self._count_run(start, 1)
                answer.set_result(work.respond(outputs))

    def _count_run(self, start: float, requests: int) -> None:
        self.metrics.compute_seconds.observe(time.perf_counter() - start)
        self.metrics.inferences.inc(requests)


@contextmanager
def _failing(answer: Future[Response]) -> Iterator[None]:
    """Carries an exception across threads, to be raised in the request that caused it."""
    try:
        yield
    except Error as error:
        # Its frames hold the request's arrays and the answer, in a cycle that would outlast the request.
        error.__traceback__ = error.__context__ = None
        answer.set_exception(error)
    except Exception as error:
        answer.set_exception(error)
