"""An article's sentences, with verdicts for those worth checking."""

import re
from collections.abc import Sequence
from typing import Any

from claimlab.documents.blocks import Block
from claimlab.model.model import Model
from claimlab.progress import log
from claimlab.records import NOT_ENOUGH_INFO, ClaimlabError, Verdict
from claimlab.text.sentences import sentence_spans
from claimlab.text.subjects import with_subjects
from claimlab.text.terms import spaced

MAX_CHARACTERS = 1_000_000
UNVERIFIED = "UNVERIFIED"
Sentence = dict[str, Any]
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


def check_models(worthy: Model | None, verifier: Model) -> None:
    if worthy and (worthy.task.positive is None or verifier.task.positive == worthy.task.positive):
        raise ClaimlabError("worthy= takes a run trained with task=checkworthy, and verifier= a verification run.")
    if verifier.retriever.index is None and verifier.needs_evidence:
        raise ClaimlabError("There is nothing to check the article against. Give your documents as evidence.archive=.")


def article_sentences(
    blocks: Sequence[Block], worthy: Model | None, language: str, threshold: float | None
) -> list[Sentence]:
    """One record per sentence, in the article's order. `threshold` replaces the worthy model's own decision."""
    text = article_text(blocks)
    if not text.strip() or len(text) > MAX_CHARACTERS:
        raise ClaimlabError(f"The article has {len(text.strip()):,} characters. It must have 1 to {MAX_CHARACTERS:,}.")
    spans = _sentences(blocks, language)
    texts = [text[start:end] for start, end, _ in spans]
    plain = [" ".join(one.split()) for one in texts]
    read_as = list(with_subjects(plain)) if language.lower().startswith("en") else plain
    sentences: list[Sentence] = [
        {"id": str(at + 1), "start": start, "end": end, "text": texts[at], "claim": read_as[at], "worthiness": None}
        | {"checked": states or threshold == 0, "rank": None, "label": None, "confidence": None, "basis": None}
        | {"trusted": None, "evidence": [], "decisive": 0}
        for at, (start, end, states) in enumerate(spans)
    ]
    if worthy:
        positive = str(worthy.task.positive)
        for sentence, verdict in zip(sentences, worthy.predict(texts), strict=True):
            share = sentence["worthiness"] = verdict.probabilities[positive]
            sentence["checked"] = verdict.label == positive if threshold is None else share >= threshold
    for rank, claim in enumerate(to_check(sentences), 1):
        claim["rank"] = rank
    return sentences


def to_check(sentences: Sequence[Sentence]) -> list[Sentence]:
    return sorted((one for one in sentences if one["checked"]), key=lambda one: -(one["worthiness"] or 0))


def verdict_fields(verdict: Verdict, verifier: Model) -> Sentence:
    # A guess from wording or from a model's memory is left out altogether, so that nobody can quote it.
    found_nothing = verdict.basis == "nothing" and verifier.task.stance(verdict.label) == NOT_ENOUGH_INFO
    if not (verdict.basis == "evidence" or (found_nothing and verifier.needs_evidence)):
        return {"label": UNVERIFIED, "trusted": None if verdict.trusted is None else False}
    row, index = verdict.as_json(), verifier.retriever.index
    for found, cited in zip(verdict.evidence, row["evidence"], strict=True):
        if found.decisive and index:
            cited["before"], cited["after"] = index.around(found)
    return {key: row[key] for key in ("label", "confidence", "basis", "trusted", "evidence", "decisive")}


def check_article(
    blocks: Sequence[Block], worthy: Model | None, verifier: Model, language: str, threshold: float | None
) -> list[Sentence]:
    check_models(worthy, verifier)
    if verifier.retriever.index is None:
        log.warning("The verifier has no archive, so every claim will be unverified. Train it with evidence.archive=.")
    sentences = article_sentences(blocks, worthy, language, threshold)
    claims = to_check(sentences)
    for claim, verdict in zip(claims, verifier.predict([claim["claim"] for claim in claims]), strict=True):
        claim |= verdict_fields(verdict, verifier)
    return sentences
