"""What the routes do, apart from HTTP."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, TypeVar

from claimlab.checking.check import Check, Checker
from claimlab.checking.report import Sentence
from claimlab.documents.blocks import Block, Document
from claimlab.evidence.sources import BadSources
from claimlab.model.model import Model
from claimlab.records import ClaimlabError, Claims, Verdict
from claimlab.server import limits
from claimlab.server.batching import Batcher
from claimlab.server.limits import Refusal, refuse_past
from claimlab.server.uploads import read_upload
from claimlab.server.watching import Served, Watcher

log = logging.getLogger("claimlab.server")
Result = TypeVar("Result")


@dataclass
class Service:
    watcher: Watcher
    worthy: Model | None = None
    language: str = "en"
    threshold: float | None = None
    log_claims: bool = False
    batcher: Batcher = field(default_factory=Batcher)
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    _readers: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(limits.DOCUMENTS_AT_ONCE))

    def close(self) -> None:
        self.watcher.stop()
        self.batcher.close()

    async def _within(self, seconds: float, work: Awaitable[Result], too_late: Refusal) -> Result:
        """The work is cancelled at the limit, when its client leaves, and when the server stops."""
        tasks = task, _ = asyncio.ensure_future(work), asyncio.ensure_future(self.stopping.wait())
        try:
            done, _ = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for one in tasks:
                one.cancel()
            await asyncio.wait(tasks)
        if task in done:
            return task.result()
        raise Refusal(503, "The server is stopping.") if done else too_late

    async def read(self, content: bytes, name: str) -> Document:
        async def in_turn() -> Document:
            async with self._readers:
                return await read_upload(content, name)

        seconds = limits.SECONDS_TO_READ
        too_late = Refusal(413, f"it was not read within {seconds} seconds. Send it in parts.", "document")
        return await self._within(seconds, in_turn(), too_late)

    async def served(self, searches: bool) -> Served:
        """For a request that `searches`, with the archive as it is on disk now."""
        if not (searches and self.watcher.is_watching):
            return self.watcher.served
        too_late = Refusal(503, "The archive has changed, and is still being read. Try again in a moment.")
        served = await self._within(limits.SECONDS_TO_AWAIT_ARCHIVE, asyncio.wrap_future(self.watcher.look()), too_late)
        if served.fault:
            raise Refusal(503, f"The archive cannot be read, so nothing is checked against it. {served.fault}")
        return served

    def _verdicts(self, model: Model, claims: Claims) -> AsyncGenerator[Verdict, None]:
        for text in claims.texts if self.log_claims else ():
            log.info("Claim: %s", text)
        return self.batcher.verdicts(model, claims)

    async def predict(self, model: Model, claims: Claims) -> list[Verdict]:
        if claims.evidence is None and model.needs_evidence and model.retriever.index is None:
            raise Refusal(422, "this server has no archive, so each claim needs its own.", "evidence")
        async with aclosing(self._verdicts(model, claims)) as verdicts:
            return [verdict async for verdict in verdicts]

    async def plan(self, model: Model, content: str | Sequence[Block], sources: Any, question: str | None) -> Check:
        """A check with no verdicts yet."""
        text = content if isinstance(content, str) else "\n\n".join(block.text for block in content)
        refuse_past(limits.ARTICLE_CHARACTERS, len(text), "characters", "text")
        if not text.strip():
            raise Refusal(422, "there is no text in it.", "text")
        checker = Checker(model, self.worthy, self.threshold, self.language)
        if sources is None and checker.needs_sources:
            raise Refusal(422, "there is nothing to check it against. Add its sources.", "sources")
        try:
            check = await asyncio.to_thread(Check, checker, content, sources, question)
        except ClaimlabError as error:
            raise Refusal(422, str(error), "sources" if isinstance(error, BadSources) else "text") from None
        claims = check.report().statements
        refuse_past(limits.ARTICLE_CLAIMS, len(claims), "statements", "text")
        longest = max((len(one.claim) for one in claims), default=0)
        refuse_past(limits.CLAIM_CHARACTERS, longest, "characters in one sentence", "text")
        return check

    async def checked(self, check: Check) -> AsyncGenerator[Sentence, None]:
        """Each sentence as its verdict comes. One whose citation was in doubt comes a second time."""
        while len(claims := check.next_claims()):
            async with aclosing(self._verdicts(check.checker.verifier, claims)) as verdicts:
                async for verdict in verdicts:
                    yield check.take(verdict)
