"""The routes that programs call."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import JSONResponse

from claimlab.server.faults import answer_faults
from claimlab.server.guard import HEALTH
from claimlab.server.limits import Refusal
from claimlab.server.page import add_page
from claimlab.server.schemas import ArchiveStatus, CheckReport, CheckRequest, Fault, PredictRequest, Verdicts
from claimlab.server.service import Service
from claimlab.server.watching import Served

FAULTS: dict[int | str, Any] = {status: {"model": Fault} for status in (401, 403, 413, 415, 422, 429, 500, 503)}


def _skipped_header(served: Served, searched: bool) -> dict[str, str]:
    return {"Claimlab-Skipped-Documents": str(len(served.skipped))} if searched and served.skipped else {}


def make_app(service: Service) -> FastAPI:
    # FastAPI's own pages of documentation load their scripts from another site.
    app = FastAPI(title="claimlab", version=version("claimlab"), docs_url=None, redoc_url=None, redirect_slashes=False)
    answer_faults(app)

    @app.post("/predict", response_model=Verdicts, responses=FAULTS)
    async def predict(body: PredictRequest) -> Response:
        """A verdict for each claim, as a line of `claimlab predict`'s JSON Lines."""
        claims, searches = body.claims(), body.evidence is None
        served = await service.served(searches)
        verdicts = [one.as_json() for one in await service.predict(served.model, claims)]
        return JSONResponse({"verdicts": verdicts}, headers=_skipped_header(served, searches))

    @app.post("/check", response_model=CheckReport, responses=FAULTS)
    async def check(body: CheckRequest) -> Response:
        """A text against its sources or the archive, as a line of `claimlab check`'s JSON Lines for answers."""
        served = await service.served(searches := body.sources is None)
        planned = await service.plan(served.model, body.text, body.sources, body.question)
        async for _ in service.checked(planned):
            pass
        return JSONResponse(planned.report().as_json(), headers=_skipped_header(served, searches))

    @app.get(HEALTH)
    async def health() -> dict[str, str]:
        """`ok`, `updating` while the archive is read again, or `unreadable` while none of it can be read."""
        return {"status": service.watcher.state}

    @app.get("/archive", responses={404: {"model": Fault}})
    async def archive(names: bool = False) -> ArchiveStatus:
        """The documents that are read, and those that are skipped."""
        if (status := service.watcher.status(names)) is None:
            raise Refusal(404, "This server has no archive.")
        return status

    add_page(app, service)
    return app
