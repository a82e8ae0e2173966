"""The routes."""

import asyncio
import json
import logging
import traceback
from collections.abc import AsyncIterator
from contextlib import aclosing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, StreamingResponse
from starlette.exceptions import HTTPException

from claimlab.checking.check import Check
from claimlab.documents.reading import DOCUMENTS
from claimlab.reports.article import claim_html, results_html
from claimlab.reports.pages import render
from claimlab.server.guard import DOCUMENT, HEALTH, refusal_response
from claimlab.server.limits import Refusal
from claimlab.server.schemas import CheckReport, CheckRequest, Fault, PredictRequest, Verdicts
from claimlab.server.service import Service, uploaded_document

log = logging.getLogger("claimlab.server")
FAULTS: dict[int | str, Any] = {status: {"model": Fault} for status in (401, 403, 413, 415, 422, 429, 500)}


def _failure(error: Exception) -> Refusal:
    # An error's message can quote a claim, so only its kind and its place are logged.
    log.error("A request failed with %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Refusal(500, "The model failed on this request. The server's log says where.")


async def _fault_response(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        # Past an item's number come the names of pydantic's own types.
        place = [] if fault["type"] == "json_invalid" else [str(part)[:60] for part in fault["loc"][1:3]]
        error = Refusal(422, f"{fault['msg']}.", ".".join(place) or "body")
    elif isinstance(error, HTTPException):
        error = Refusal(error.status_code, f"{error.detail}.", "body" if error.status_code == 400 else None)
    return refusal_response(error if isinstance(error, Refusal) else _failure(error))


def _add_service(app: FastAPI, service: Service) -> None:
    @app.get(HEALTH)
    async def health() -> dict[str, str]:
        """`stale` means that the archive changed and could not be read again."""
        return {"status": "stale" if service.current.is_stale else "ok"}

    @app.post("/predict", response_model=Verdicts, responses=FAULTS)
    async def predict(body: PredictRequest) -> Response:
        """A verdict for each claim, as a line of `claimlab predict`'s JSON Lines."""
        claims = body.claims()
        try:
            return JSONResponse({"verdicts": [one.as_json() for one in await service.predict(claims)]})
        except Exception as error:
            raise error if isinstance(error, Refusal) else _failure(error) from None

    @app.post("/check", response_model=CheckReport, responses=FAULTS)
    async def check(body: CheckRequest) -> Response:
        """A text against its sources or the archive, as a line of `claimlab check`'s JSON Lines for answers."""
        planned = await service.plan(body.text, "text", body.sources, body.question)
        try:
            async for _ in service.checked(planned):
                pass
        except Exception as error:
            raise _failure(error) from None
        return JSONResponse(planned.report().as_json())


def _add_page(app: FastAPI, service: Service) -> None:
    def streamed(check: Check, unread: list[str]) -> Response:
        """JSON Lines: the page's results with no verdicts, and then each verdict."""
        report, model = check.report(), check.checker.verifier
        skipped = model.retriever.archive_notes
        remarks = unread + skipped
        if service.current.is_stale:
            remarks.append("The documents have changed and cannot be read, so their earlier state was used.")

        async def lines() -> AsyncIterator[str]:
            yield json.dumps({"results": results_html(report, remarks), "claims": len(report.statements)}) + "\n"
            try:
                async with aclosing(service.checked(check)) as claims:
                    async for claim in claims:
                        yield json.dumps({"rank": claim.rank, **claim_html(claim, model.task)}) + "\n"
            except Exception as error:
                yield json.dumps({"error": str(_failure(error))}) + "\n"

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(render("served", title="Check a text", suffixes=DOCUMENTS))

    @app.get("/page.js", include_in_schema=False)
    async def script() -> Response:
        return FileResponse(Path(__file__).with_name("page.js"), media_type="text/javascript")

    @app.post("/page/text", include_in_schema=False)
    async def text(body: CheckRequest) -> Response:
        return streamed(await service.plan(body.text, "text", body.sources, body.question), [])

    @app.post(DOCUMENT, include_in_schema=False)
    async def document(request: Request, kind: str) -> Response:
        read = await asyncio.to_thread(uploaded_document, await request.body(), kind)
        return streamed(await service.plan(read.blocks, "document"), read.remarks)


def make_app(service: Service) -> FastAPI:
    # FastAPI's own pages of documentation load their scripts from another site.
    app = FastAPI(title="claimlab", version=version("claimlab"), docs_url=None, redoc_url=None, redirect_slashes=False)
    for kind in (Refusal, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _fault_response)
    _add_service(app, service)
    _add_page(app, service)
    return app
