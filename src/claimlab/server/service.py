"""What the routes do, apart from HTTP."""

import asyncio
import logging
import tempfile
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from claimlab.checking.check import Check, Checker
from claimlab.checking.report import Sentence
from claimlab.documents.blocks import Block, Unreadable
from claimlab.documents.reading import DOCUMENTS, Document, read_document
from claimlab.evidence.sources import BadSources
from claimlab.model.model import Model
from claimlab.records import ClaimlabError, Claims, Verdict
from claimlab.server import limits
from claimlab.server.batching import Batcher
from claimlab.server.limits import Refusal, refuse_past
from claimlab.server.watching import Current

log = logging.getLogger("claimlab.server")


def uploaded_document(content: bytes, kind: str) -> Document:
    if f".{kind}" not in DOCUMENTS:
        raise Refusal(422, f"a document's name must end in {', '.join(DOCUMENTS)}.", "kind")
    with tempfile.TemporaryDirectory(prefix="claimlab-") as folder:
        (file := Path(folder) / f"document.{kind}").write_bytes(content)
        try:
            return read_document(file)
        except Unreadable as error:
            raise Refusal(422, str(error).replace(str(file), "it"), "document") from None


@dataclass
class Service:
    current: Current
    worthy: Model | None = None
    language: str = "en"
    threshold: float | None = None
    log_claims: bool = False
    batcher: Batcher = field(default_factory=Batcher)

    def close(self) -> None:
        self.current.stop()
        self.batcher.close()

    def _verdicts(self, model: Model, claims: Claims) -> AsyncGenerator[Verdict, None]:
        for text in claims.texts if self.log_claims else ():
            log.info("Claim: %s", text)
        return self.batcher.verdicts(model, claims)

    async def predict(self, claims: Claims) -> list[Verdict]:
        model = self.current.model
        if claims.evidence is None and model.needs_evidence and model.retriever.index is None:
            raise Refusal(422, "this server has no archive, so each claim needs its own.", "evidence")
        async with aclosing(self._verdicts(model, claims)) as verdicts:
            return [verdict async for verdict in verdicts]

    async def plan(
        self, content: str | Sequence[Block], field: str, sources: Any = None, question: str | None = None
    ) -> Check:
        """A check with no verdicts yet."""
        text = content if isinstance(content, str) else "\n\n".join(block.text for block in content)
        refuse_past(limits.ARTICLE_CHARACTERS, len(text), "characters", field)
        if not text.strip():
            raise Refusal(422, "there is no text in it.", field)
        try:
            checker = Checker(self.current.model, self.worthy, self.threshold, self.language)
            check = await asyncio.to_thread(Check, checker, content, sources, question)
        except BadSources as error:
            raise Refusal(422, str(error), "sources") from None
        except ClaimlabError as error:
            raise Refusal(422, str(error), field) from None
        claims = check.report().statements
        refuse_past(limits.ARTICLE_CLAIMS, len(claims), "claims", field)
        longest = max((len(one.claim) for one in claims), default=0)
        refuse_past(limits.CLAIM_CHARACTERS, longest, "characters in one sentence", field)
        return check

    async def checked(self, check: Check) -> AsyncGenerator[Sentence, None]:
        """Each sentence as its verdict comes. One whose citation was in doubt comes a second time."""
        while len(claims := check.next_claims()):
            async with aclosing(self._verdicts(check.checker.verifier, claims)) as verdicts:
                async for verdict in verdicts:
                    yield check.take(verdict)
