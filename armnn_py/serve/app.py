"""The ASGI app: the protocol's routes, and those for pictures, reloads and metrics."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus
from typing import Any

import msgspec
from prometheus_client import generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from armnn_py import __version__
from armnn_py.errors import Error, InputError, UnsupportedError
from armnn_py.serve.bodies import Body, Budget, byte_count
from armnn_py.serve.description import triton_config
from armnn_py.serve.errors import RequestError, error_body, status_of
from armnn_py.serve.loaded import Loaded
from armnn_py.serve.metrics import Metrics
from armnn_py.serve.pictures import PictureOptions
from armnn_py.serve.protocol import JSON_LENGTH, VERSION, read_inference
from armnn_py.serve.service import Service, Work
from armnn_py.serve.settings import Settings, Source, SourceLike


def create_app(models: Mapping[str, SourceLike], settings: Settings | None = None) -> Starlette:
    """Loads the models, and gives an app that serves them by name. It can be mounted inside another."""
    api = _Api(models, settings or Settings())
    of_model = [
        ("/infer", api.infer, "POST"),
        ("/picture", api.picture, "POST"),
        ("", api.model_metadata, "GET"),
        ("/ready", api.model_ready, "GET"),
        ("/config", api.model_config, "GET"),
    ]
    routes = [
        *(
            Route(f"/v2/models/{{model_name}}{version}{path}", endpoint, methods=[method])
            for path, endpoint, method in of_model
            for version in ("", "/versions/{model_version}")
        ),
        Route("/v2", api.server_metadata),
        Route("/v2/health/live", api.live),
        Route("/v2/health/ready", api.ready),
        Route("/v2/repository/index", api.index, methods=["POST"]),
        Route("/v2/repository/models/{model_name}/load", api.reload, methods=["POST"]),
        Route("/metrics", api.scrape),
    ]
    app = Starlette(
        routes=routes, exception_handlers={Error: _refused, HTTPException: _not_routed, 500: _failed}
    )
    app.state.services = api.services
    return app


class _Api:
    def __init__(self, models: Mapping[str, SourceLike], settings: Settings) -> None:
        if not isinstance(models, Mapping) or not models:
            raise InputError("expected at least one model, as a dict from names to paths or Sources")
        for name in models:
            if name in ("", ".", "..") or "/" in name or not name.isprintable():
                raise InputError(f"a model is named {name!r}; expected a name that can be one part of a URL")
        self._settings = settings
        self._metrics = Metrics()
        self._budget = Budget(settings)
        self.services = {
            name: Service(name, Source.of(source), settings, self._metrics) for name, source in models.items()
        }

    async def infer(self, request: Request) -> Response:
        def decode(name: str, body: Body, loaded: Loaded) -> Work:
            json_length = byte_count(request.headers, JSON_LENGTH)
            inference = read_inference(body.content(), json_length, loaded.model, self._settings.max_samples)
            return Work(inference.inputs, partial(inference.response, name))

        return await self._answer(request, decode)

    async def picture(self, request: Request) -> Response:
        def decode(name: str, body: Body, loaded: Loaded) -> Work:
            if request.headers.get("content-type", "").startswith("multipart/"):
                raise RequestError(
                    HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
                    "the body is a form; expected the picture file itself (curl --data-binary @FILE)",
                )
            options, pictures = PictureOptions.of(request.query_params), loaded.pictures
            return Work(
                pictures.inputs(body.content(), self._settings.max_pixels),
                lambda outputs: _json({"model_name": name, **pictures.results(outputs, options)}),
            )

        return await self._answer(request, decode)

    async def _answer(self, request: Request, decode: Callable[[str, Body, Loaded], Work]) -> Response:
        service, start = self._service(request), time.perf_counter()
        status = HTTPStatus.INTERNAL_SERVER_ERROR
        try:
            async with self._received(request) as body:
                response = await service.answer(partial(decode, service.name, body))
            status = HTTPStatus.OK
        except Error as error:
            status = status_of(error)
            raise
        finally:
            service.metrics.requests(status).inc()
        service.metrics.request_seconds.observe(time.perf_counter() - start)
        return response

    @asynccontextmanager
    async def _received(self, request: Request) -> AsyncIterator[Body]:
        """Receiving the body and running the block share one time limit."""
        seconds = self._settings.timeout
        status, missing = HTTPStatus.REQUEST_TIMEOUT, "the body did not arrive"
        try:
            with Body(self._budget) as body:
                async with asyncio.timeout(seconds):
                    await body.receive(request)
                    status, missing = HTTPStatus.GATEWAY_TIMEOUT, "the model did not answer"
                    yield body
        except TimeoutError:
            raise RequestError(status, f"{missing} within the timeout of {seconds:g} s") from None

    async def reload(self, request: Request) -> Response:
        service = self._service(request)
        async with self._received(request) as body:
            if body.content().strip() not in (b"", b"{}"):
                raise UnsupportedError("a reload reads the model's own file again; expected no body, or {}")
        await asyncio.wrap_future(service.reload())
        return _json({})

    async def model_metadata(self, request: Request) -> Response:
        service = self._service(request)
        return _json({"name": service.name, **service.loaded.description})

    async def model_config(self, request: Request) -> Response:
        service = self._service(request)
        return _json({"name": service.name, **triton_config(service.loaded.description)})

    async def model_ready(self, request: Request) -> Response:
        return _json({"name": self._service(request).name, "ready": True})

    async def server_metadata(self, request: Request) -> Response:
        extensions = ["binary_tensor_data", "model_configuration"]
        return _json({"name": "armnn-py", "version": __version__, "extensions": extensions})

    async def live(self, request: Request) -> Response:
        return _json({"live": True})

    async def ready(self, request: Request) -> Response:
        """Every model is loaded before the app exists, and stays so."""
        return _json({"ready": True})

    async def index(self, request: Request) -> Response:
        return _json([{"name": name, "version": VERSION, "state": "READY"} for name in self.services])

    async def scrape(self, request: Request) -> Response:
        return Response(generate_latest(self._metrics.registry), media_type="text/plain; version=0.0.4")

    def _service(self, request: Request) -> Service:
        name = request.path_params["model_name"]
        version = request.path_params.get("model_version", VERSION)
        if name not in self.services:
            raise RequestError(
                HTTPStatus.NOT_FOUND, f"no model is named {name!r}; expected one of {list(self.services)}"
            )
        if version != VERSION:
            raise RequestError(
                HTTPStatus.NOT_FOUND, f"{name!r} has no version {version!r}; expected {VERSION}"
            )
        return self.services[name]


def _json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")


def _error(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(error_body(message), int(status), headers, "application/json")


async def _refused(request: Request, error: Any) -> Response:
    status = status_of(error)
    is_passing = status == HTTPStatus.SERVICE_UNAVAILABLE
    return _error(status, str(error), {"retry-after": "1"} if is_passing else None)


async def _not_routed(request: Request, error: Any) -> Response:
    message = f"{request.method} {request.scope['path']}: {error.detail}"
    return _error(error.status_code, message, error.headers)


async def _failed(request: Request, error: Exception) -> Response:
    """Starlette raises the exception again after this, for the server to log."""
    return _error(HTTPStatus.INTERNAL_SERVER_ERROR, f"the server failed with {type(error).__name__}")
