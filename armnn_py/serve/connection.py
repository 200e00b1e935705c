"""uvicorn's fast HTTP parser, with the limits and manners that it lacks."""

from __future__ import annotations

import asyncio

from httptools import HttpParserError, HttpParserUpgrade
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from armnn_py.serve.errors import error_body

MAX_HEAD_BYTES = 64 << 10


class Connection(HttpToolsProtocol):
    """Bounds a request's head in size and time, declines upgrades, and gives its errors as JSON.

    The keep-alive timer runs from the start, and only a whole head stops it.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_bytes = 0
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, transport.close)

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        try:
            try:
                self.parser.feed_data(data)
            except HttpParserUpgrade as upgrade:
                # Java's client offers HTTP/2 by default, and the parser would drop that request's body.
                self.parser.feed_data(self._head_without_upgrade() + data[upgrade.args[0] :])
        except (HttpParserError, HttpParserUpgrade) as error:
            self._refuse(f"the request is not plain HTTP/1.1: {error}")
        else:
            if self._head_bytes > MAX_HEAD_BYTES:
                self._refuse(f"the request's head is past the limit of {MAX_HEAD_BYTES:,} bytes")

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._head_bytes = 0
            if self.timeout_keep_alive_task:
                self.timeout_keep_alive_task.cancel()
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _head_without_upgrade(self) -> bytes:
        fields = b"".join(b"%b: %b\r\n" % field for field in self.headers if field[0] != b"upgrade")
        return b"%b %b HTTP/1.1\r\n%b\r\n" % (self.parser.get_method(), self.url, fields)

    def _refuse(self, message: str) -> None:
        body = error_body(message)
        self.transport.write(
            b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\n"
            b"content-length: %d\r\n\r\n%b" % (len(body), body)
        )
        self.transport.close()
