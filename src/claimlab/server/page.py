"""The routes of the editor's page. They are no part of the API."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, StreamingResponse
from pydantic import BaseModel

from claimlab.documents.blocks import Block
from claimlab.evidence.sources import ReadSource
from claimlab.evidence.status import FileStatus
from claimlab.reports import article
from claimlab.reports.pages import render
from claimlab.server import limits
from claimlab.server.faults import refusal_json, refusal_of
from claimlab.server.guard import DOCUMENT
from claimlab.server.limits import Refusal
from claimlab.server.service import Service
from claimlab.server.uploads import SUFFIXES, in_editors_words

SCRIPTS = {file.name: file for file in [*Path(__file__).with_name("scripts").glob("*.js"), *article.SCRIPTS]}
FILES_NAMED = 3


class Given(BaseModel):
    """A pasted text, or a document as the server read it. The server keeps neither, so the page sends it back."""

    text: str = ""
    name: str = ""
    blocks: list[Block] | None = None
    remarks: list[str] = []


class PageCheck(BaseModel):
    text: Given
    sources: list[Given] = []
    question: str | None = None


def _against(sources: list[Given]) -> str:
    if len(sources) == 1:
        return sources[0].name or "the pasted source"
    return f"{len(sources)} sources" if sources else "the archive"


def _skipped_remarks(skipped: list[FileStatus]) -> list[str]:
    named = sorted(skipped, key=lambda one: not one.is_waiting)[:FILES_NAMED]
    remarks = [f"{one.name} was not searched: {in_editors_words(one.skipped)}" for one in named]
    if more := len(skipped) - len(named):
        remarks.append(f"Nor were {more:,} more, which Archive lists.")
    return remarks


async def _events(service: Service, body: PageCheck) -> AsyncGenerator[dict[str, Any], None]:
    """The results with no verdicts, then each verdict, then `done`."""
    text, searches = body.text, not body.sources
    sources = [one.text if one.blocks is None else ReadSource(one.name, one.blocks) for one in body.sources]
    served = await service.served(searches)
    content = text.text if text.blocks is None else text.blocks
    check = await service.plan(served.model, content, sources or None, body.question)
    report = check.report()
    remarks = [f"{one.name}: {remark}" for one in (text, *body.sources) for remark in one.remarks]
    remarks += _skipped_remarks(served.skipped) if searches else []
    yield {
        "results": await asyncio.to_thread(
            article.results_html, report, text.name or "Pasted text", remarks, _against(body.sources)
        ),
        "claims": len(report.statements),
        "archive_version": index.content if searches and (index := served.model.retriever.index) else None,
    }
    async with aclosing(service.checked(check)) as sentences:
        async for sentence in sentences:
            yield article.sentence_html(sentence, report.blocks)
    yield {"done": True}


def add_page(app: FastAPI, service: Service) -> None:
    router = APIRouter(include_in_schema=False)

    @router.get("/")
    async def page() -> Response:
        settings = {
            "has_archive": service.watcher.status() is not None,
            "names": article.NAMES,
            "labels": article.LABELS,
            "document_bytes": limits.DOCUMENT_BYTES,
            "json_bytes": limits.JSON_BYTES,
        }
        return HTMLResponse(render("served", title="Check a text", suffixes=SUFFIXES, settings=settings))

    @router.get("/scripts/{name}")
    async def script(name: str) -> Response:
        if name not in SCRIPTS:
            raise Refusal(404, "Not Found.")
        return FileResponse(SCRIPTS[name], media_type="text/javascript")

    @router.post(DOCUMENT)
    async def document(request: Request, name: str) -> Given:
        read = await service.read(await request.body(), name)
        return Given(name=name, blocks=read.blocks, remarks=read.remarks)

    @router.post("/page/check")
    async def check(body: PageCheck) -> Response:
        events = _events(service, body)
        first = await anext(events)  # A refusal comes before this, and still gets its status.

        async def lines() -> AsyncIterator[str]:
            yield json.dumps(first) + "\n"
            try:
                async with aclosing(events):
                    async for event in events:
                        yield json.dumps(event) + "\n"
            except Exception as error:
                yield json.dumps(refusal_json(refusal_of(error))) + "\n"

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    app.include_router(router)
