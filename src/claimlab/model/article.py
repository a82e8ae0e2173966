"""An article's sentences, with verdicts for those worth checking."""

import re
from collections.abc import Sequence
from typing import Any

from claimlab.evidence.documents.blocks import Block
from claimlab.evidence.sentences import sentence_spans
from claimlab.evidence.subjects import with_subjects
from claimlab.evidence.terms import spaced
from claimlab.model.model import Model
from claimlab.progress import log
from claimlab.records import ClaimlabError

MAX_CHARACTERS = 1_000_000
UNVERIFIED = "UNVERIFIED"
SHORTEST_CLAIM, SHORTEST_HEADLINE = 3, 5


def article_text(blocks: Sequence[Block]) -> str:
    return "\n\n".join(block.text for block in blocks)


def _sentences(blocks: Sequence[Block], language: str) -> list[tuple[int, int, bool]]:
    """Each sentence's place in the article's text, and whether it may state something."""
    sentences, offset = [], 0
    for block in blocks:
        for start, end in sentence_spans(block.text, language) if block.kind == "prose" else [(0, len(block.text))]:
            text, shortest = block.text[start:end], SHORTEST_HEADLINE if block.kind == "heading" else SHORTEST_CLAIM
            states = len(spaced(text).split()) >= shortest and not re.search(r"[?？؟]\W{0,3}$", text)
            sentences.append((offset + start, offset + end, states))
        offset += len(block.text) + 2
    return sentences


def check_article(
    blocks: Sequence[Block], worthy: Model | None, verifier: Model, language: str, threshold: float | None
) -> list[dict[str, Any]]:
    """One record per sentence, in the article's order. `threshold` replaces the worthy model's own decision."""
    text, positive = article_text(blocks), worthy and worthy.task.positive
    if worthy and (positive is None or verifier.task.positive == positive):
        raise ClaimlabError("worthy= takes a run trained with task=checkworthy, and verifier= a verification run.")
    if not text.strip() or len(text) > MAX_CHARACTERS:
        raise ClaimlabError(f"The article has {len(text.strip()):,} characters. It must have 1 to {MAX_CHARACTERS:,}.")
    if verifier.retriever.index is None:
        if verifier.needs_evidence:
            raise ClaimlabError(
                "There is nothing to check the article against. Give your documents as evidence.archive=."
            )
        log.warning("The verifier has no archive, so every claim will be unverified. Train it with evidence.archive=.")
    spans = _sentences(blocks, language)
    texts = [text[start:end] for start, end, _ in spans]
    plain = [" ".join(one.split()) for one in texts]
    read_as = list(with_subjects(plain)) if language.lower().startswith("en") else plain
    sentences: list[dict[str, Any]] = [
        {"id": str(at + 1), "start": start, "end": end, "text": texts[at], "claim": read_as[at], "worthiness": None}
        | {"checked": states or threshold == 0, "rank": None, "label": None, "confidence": None, "basis": None}
        | {"evidence": [], "decisive": 0}
        for at, (start, end, states) in enumerate(spans)
    ]
    for sentence, verdict in zip(sentences, worthy.predict(texts), strict=True) if worthy else ():
        sentence["worthiness"] = verdict.probabilities[str(positive)]
        sentence["checked"] = verdict.label == positive if threshold is None else sentence["worthiness"] >= threshold
    claims = sorted((one for one in sentences if one["checked"]), key=lambda one: -(one["worthiness"] or 0))
    verdicts = verifier.predict([claim["claim"] for claim in claims])
    for rank, (claim, verdict) in enumerate(zip(claims, verdicts, strict=True), 1):
        # A guess from wording or from a model's memory is left out altogether, so that nobody can quote it.
        claim |= {"rank": rank, "label": UNVERIFIED}
        if verdict.basis == "evidence" or (verdict.basis == "nothing" and verifier.needs_evidence):
            claim |= {key: verdict.as_json()[key] for key in ("label", "confidence", "basis", "evidence", "decisive")}
    return sentences
