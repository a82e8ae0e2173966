"""Every fault becomes {"error": ..., "field": ...}."""

import logging
import traceback
from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from claimlab.server.limits import Refusal

log = logging.getLogger("claimlab.server")
# With the first, a browser asks its user for the key.
FURTHER_HEADERS = {
    401: {"WWW-Authenticate": 'Basic realm="claimlab", charset="UTF-8"'},
    429: {"Retry-After": "2"},
    503: {"Retry-After": "10"},
}


def refusal_of(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        # Past an item's number come the names of pydantic's own types.
        place = [] if fault["type"] == "json_invalid" else [str(part)[:60] for part in fault["loc"][1:3]]
        return Refusal(422, f"{fault['msg']}.", ".".join(place) or "body")
    if isinstance(error, HTTPException):
        return Refusal(error.status_code, f"{error.detail}.", "body" if error.status_code == 400 else None)
    # An error's message can quote a claim, so only its kind and its place are logged.
    log.error("A request failed with %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Refusal(500, "The server failed on this request. Its log says where.")


def refusal_json(refusal: Refusal) -> dict[str, str | None]:
    # A field's name is the client's own text, and may be anything.
    said = {"error": str(refusal), "field": refusal.field}
    return {key: text and text.encode(errors="replace").decode() for key, text in said.items()}


def refusal_response(refusal: Refusal) -> JSONResponse:
    return JSONResponse(refusal_json(refusal), refusal.status, FURTHER_HEADERS.get(refusal.status))


@dataclass
class _Catch:
    """Starlette's handler for any exception raises it again, and uvicorn would then log its message."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
        except Exception as error:
            await refusal_response(refusal_of(error))(scope, receive, send)


def answer_faults(app: FastAPI) -> None:
    async def answer(_: Request, error: Exception) -> Response:
        return refusal_response(refusal_of(error))

    for kind in (RequestValidationError, HTTPException):  # FastAPI would answer these in its own form.
        app.add_exception_handler(kind, answer)
    app.add_middleware(_Catch)
