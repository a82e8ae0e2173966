"""An article's sentences, ranked by check-worthiness, with verdicts for those worth checking."""

from typing import Any

from claimlab.evidence.sentences import sentence_spans
from claimlab.model.model import Model
from claimlab.progress import log
from claimlab.records import ClaimlabError

MAX_CHARACTERS = 1_000_000
UNVERIFIED = "UNVERIFIED"


def check_article(
    text: str, worthy: Model, verifier: Model, language: str, threshold: float | None
) -> list[dict[str, Any]]:
    """One record per sentence, in the article's order. `threshold` replaces the worthy model's own decision."""
    positive = worthy.task.positive
    if positive is None or verifier.task.positive == positive:
        raise ClaimlabError("worthy= takes a run trained with task=checkworthy, and verifier= a verification run.")
    if not text.strip() or len(text) > MAX_CHARACTERS:
        raise ClaimlabError(f"The article has {len(text.strip()):,} characters. It must have 1 to {MAX_CHARACTERS:,}.")
    if verifier.retriever.index is None:
        log.warning("The verifier has no archive, so every claim will be unverified. Train it with evidence.archive=.")
    spans = sentence_spans(text, language)
    judged = worthy.predict([text[start:end] for start, end in spans])
    sentences: list[dict[str, Any]] = [
        {
            "id": str(number),
            "start": start,
            "end": end,
            "text": text[start:end],
            "worthiness": verdict.probabilities[positive],
            "checked": verdict.label == positive if threshold is None else verdict.probabilities[positive] >= threshold,
            **{"rank": None, "label": None, "confidence": None, "basis": None, "evidence": []},
        }
        for number, ((start, end), verdict) in enumerate(zip(spans, judged, strict=True), 1)
    ]
    claims = sorted((one for one in sentences if one["checked"]), key=lambda one: -one["worthiness"])
    verdicts = verifier.predict([claim["text"] for claim in claims])
    for rank, (claim, verdict) in enumerate(zip(claims, verdicts, strict=True), 1):
        # A guess from wording or from a model's memory is left out altogether, so that nobody can quote it.
        claim |= {"rank": rank, "label": UNVERIFIED}
        if verdict.basis == "evidence":
            claim |= {key: verdict.as_json()[key] for key in ("label", "confidence", "basis", "evidence")}
    return sentences
