"""Receives request bodies within a limit on each and a limit on all together."""

from __future__ import annotations

import io
import zlib
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request

from armnn_py.errors import InputError, LimitError
from armnn_py.serve.errors import RequestError
from armnn_py.serve.settings import Settings

_GZIP_OR_DEFLATE = zlib.MAX_WBITS | 32


class Budget:
    """Counts bytes as they arrive, so that a stalled upload costs only what it has sent."""

    def __init__(self, settings: Settings) -> None:
        self.max_body_bytes = settings.max_body_bytes
        self.free_bytes = settings.max_held_bytes


class Body:
    """One request's body, which counts against the budget until the `with` block ends."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._received = io.BytesIO()
        self._encoding = "identity"

    def __enter__(self) -> Body:
        return self

    def __exit__(self, *exception: object) -> None:
        self._budget.free_bytes += self._received.tell()
        self._received = io.BytesIO()

    async def receive(self, request: Request) -> None:
        self._check_size(byte_count(request.headers, "content-length") or 0)
        self._encoding = request.headers.get("content-encoding", "identity").lower()
        if self._encoding not in ("identity", "gzip", "deflate"):
            raise RequestError(
                HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
                f"content-encoding is {self._encoding!r}; expected gzip, deflate or none",
            )
        try:
            async for chunk in request.stream():
                self._check_size(self._received.tell() + len(chunk))
                if len(chunk) > self._budget.free_bytes:
                    raise RequestError(
                        HTTPStatus.SERVICE_UNAVAILABLE,
                        "the server holds as many bytes of requests as it may; try again later",
                    )
                self._budget.free_bytes -= self._received.write(chunk)
        except ClientDisconnect:
            raise InputError("the connection closed before the body's end") from None

    def content(self) -> bytes:
        data = self._received.getvalue()
        if self._encoding == "identity":
            return data
        inflater = zlib.decompressobj(_GZIP_OR_DEFLATE)
        try:
            data = inflater.decompress(data, self._budget.max_body_bytes + 1)
        except zlib.error as error:
            raise InputError(f"the body is not {self._encoding} data: {error}") from None
        self._check_size(len(data))
        if not inflater.eof or inflater.unused_data:
            raise InputError(f"the body is not one whole {self._encoding} stream")
        return data

    def _check_size(self, size: int) -> None:
        if size > (limit := self._budget.max_body_bytes):
            raise LimitError(f"the body has at least {size:,} bytes; the limit is {limit:,} (max_body_bytes)")


def byte_count(headers: Headers, name: str) -> int | None:
    if (text := headers.get(name)) is None:
        return None
    if not (text.isdecimal() and len(text) < 20):
        raise InputError(f"{name} is {text!r}; expected a count of bytes")
    return int(text)
