"""Runs the app under uvicorn."""

from __future__ import annotations

import asyncio
import logging
import math
import signal
import socket
from collections.abc import Mapping

import uvicorn

from armnn_py.errors import InputError
from armnn_py.serve.app import create_app
from armnn_py.serve.connection import Connection
from armnn_py.serve.service import Service, logger
from armnn_py.serve.settings import Settings, SourceLike

IDLE_SECONDS = 60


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
        http=Connection,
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
    for name, service in services.items():
        limit = service.loaded.batch_limit
        logger.info(
            "model %r is ready, %s", name, f"in batches of up to {limit}" if limit > 1 else "unbatched"
        )
    logger.info("listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    await server.serve([listener])
