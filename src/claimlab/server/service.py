"""What the routes do, apart from HTTP."""

import asyncio
import logging
import tempfile
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path

from claimlab.documents.blocks import Block, Unreadable
from claimlab.documents.reading import DOCUMENTS, Document, read_document
from claimlab.model.article import Sentence, article_sentences, article_text, check_models, to_check, verdict_fields
from claimlab.model.model import Model, claims_of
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

    async def sentences(self, blocks: Sequence[Block], field: str) -> list[Sentence]:
        """With no verdicts yet."""
        refuse_past(limits.ARTICLE_CHARACTERS, len(text := article_text(blocks)), "characters", field)
        if not text.strip():
            raise Refusal(422, "there is no text in it.", field)
        try:
            check_models(self.worthy, self.current.model)
            sentences = await asyncio.to_thread(article_sentences, blocks, self.worthy, self.language, self.threshold)
        except ClaimlabError as error:
            raise Refusal(422, str(error), field) from None
        claims = to_check(sentences)
        refuse_past(limits.ARTICLE_CLAIMS, len(claims), "claims", field)
        longest = max((len(one["claim"]) for one in claims), default=0)
        refuse_past(limits.CLAIM_CHARACTERS, longest, "characters in one sentence", field)
        return sentences

    async def checked(self, sentences: Sequence[Sentence]) -> AsyncGenerator[Sentence, None]:
        """Fills in each claim's verdict, and yields it."""
        model, claims = self.current.model, to_check(sentences)
        async with aclosing(self._verdicts(model, claims_of([one["claim"] for one in claims], None))) as verdicts:
            for claim in claims:
                claim |= verdict_fields(await anext(verdicts), model)
                yield claim
