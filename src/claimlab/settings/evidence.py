"""Where evidence comes from, and how it is ranked."""

from typing import Annotated, Literal

from pydantic import Field

from claimlab.settings.base import (
    Encoding,
    Settings,
    Share,
)


class EvidenceSettings(Settings):
    archive: str | None = None
    encoding: Encoding | None = None
    method: Literal["subject", "bm25"] = "bm25"
    top_k: Annotated[int, Field(ge=1, le=100)] = 5
    candidates: Annotated[int, Field(ge=1, le=1000)] = 8
    reranker: str | None = None
    min_overlap: Share = 0.65


class RankingConstants(Settings):
    """Saved with each model, which so goes on ranking as it did when these defaults move."""

    pages_searched: int = 10
    k1: float = 0.9
    b: float = 0.4
    typical_sentence_terms: float = 20
    # A sentence's score is its BM25 plus these, all as shares of the claim's total idf.
    page_share: float = 0.25
    subject_bonus: float = 0.3
    first_sentence_bonus: float = 0.15
    # Reranker logits that one point of that score is worth.
    lexical_weight: float = 4.0
    rerank_tokens: int = 160
