"""Runs the app under uvicorn."""

from __future__ import annotations

import asyncio
import logging
import math
import signal
import socket
from collections.abc import Mapping

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from armnn_py.errors import InputError
from armnn_py.serve.app import create_app
from armnn_py.serve.errors import error_body
from armnn_py.serve.service import Service, logger
from armnn_py.serve.settings import Settings, SourceLike

IDLE_SECONDS = 60
MAX_HEAD_BYTES = 64 << 10


def run(
    models: Mapping[str, SourceLike],
    settings: Settings | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
) -> None:
    """Serves until SIGTERM or SIGINT, then finishes the requests in flight. SIGHUP reloads every model.

    Port 0 takes any free port. Call it from the main thread.
    """
    settings = settings or Settings()
    app = create_app(models, settings)
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level=logging.WARNING,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=math.ceil(settings.timeout) + 1,
    )
    with _listen(host, port) as listener, asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(_serve(uvicorn.Server(config), listener, app.state.services))


def _listen(host: str, port: int) -> socket.socket:
    try:
        if not host:
            raise OSError("the host is empty; every address would be 0.0.0.0")
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise InputError(f"cannot listen on {host!r}, port {port}: {error}") from None


async def _serve(server: uvicorn.Server, listener: socket.socket, services: Mapping[str, Service]) -> None:
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGHUP, lambda: [service.reload() for service in services.values()])
    # uvicorn raises the signal again once it has finished, which would otherwise end the process as killed.
    for stop in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(stop, setattr, server, "should_exit", True)
    host, port = listener.getsockname()[:2]
    for service in services.values():
        batches = f", in batches of up to {limit}" if (limit := service.loaded.batch_limit) > 1 else ""
        logger.info("model %r is ready%s", service.name, batches)
    logger.info("listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    await server.serve([listener])


class _Connection(HttpToolsProtocol):
    """Adds what uvicorn lacks: limits on the size and the time of a request's head, and errors as JSON."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_bytes = 0
        self._head_deadline = self.loop.call_later(self.timeout_keep_alive, transport.abort)

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"the request's head is past the limit of {MAX_HEAD_BYTES:,} bytes")

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        self._head_deadline.cancel()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        if not self.pipeline:
            self._head_deadline = self.loop.call_later(self.timeout_keep_alive, self.transport.abort)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._head_deadline.cancel()
        super().connection_lost(exc)

    def send_400_response(self, msg: str) -> None:
        body = error_body(msg)
        self.transport.write(
            b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\n"
            b"content-length: %d\r\n\r\n%b" % (len(body), body)
        )
        self.transport.close()
