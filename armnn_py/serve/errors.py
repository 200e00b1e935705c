"""How errors appear over HTTP."""

from __future__ import annotations

from http import HTTPStatus

import msgspec

from armnn_py.errors import BackendError, Error, LimitError
from armnn_py.formatting import printable

_MAX_MESSAGE = 1000


class RequestError(Error):
    """A request is refused with a particular HTTP status."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def status_of(error: Error) -> HTTPStatus:
    match error:
        case RequestError():
            return error.status
        case LimitError():
            return HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        case BackendError():
            return HTTPStatus.INTERNAL_SERVER_ERROR
    return HTTPStatus.BAD_REQUEST


def error_body(message: str) -> bytes:
    """A message may quote the request at any length. The expectation is at its end, so the middle goes."""
    if len(message) > _MAX_MESSAGE:
        message = f"{message[: _MAX_MESSAGE // 2]} ... {message[-_MAX_MESSAGE // 2 :]}"
    return msgspec.json.encode({"error": printable(message)})
