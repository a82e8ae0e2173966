"""Where evidence comes from, and how it is ranked."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from claimlab.settings.base import (
    MINILM,
    Encoding,
    Settings,
    Share,
)


class EvidenceSettings(Settings):
    archive: str | None = None
    encoding: Encoding | None = None
    method: Literal["subject", "bm25", "hybrid"] = "bm25"
    top_k: Annotated[int, Field(ge=1, le=100)] = 5
    candidates: Annotated[int, Field(ge=1, le=1000)] = 8
    reranker: str | None = None
    min_overlap: Share = 0.65
    # Whether the reranker and the embedder run in int8.
    int8: bool = False
    # The rest is for `hybrid`. With `embed=auto`, an archive is embedded whole unless it is large.
    embedder: str = MINILM
    embed: bool | Literal["auto"] = "auto"
    min_similarity: Share = 0.3
    # Whether that floor also drops evidence that came with the claim.
    filter_given: bool = False
    # Has no effect. The configs and manifests of format 2 have it.
    second_hop: bool = True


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
    overlap_counts_numbers: bool = False
    # Whether evidence that came with a claim is put in order of relevance, where there is more than is read.
    searches_given: bool = True
    # For `hybrid`, the weights of: the sentence's BM25, its passage's BM25, and the cosines of the sentence, the
    # title and the passage. The first make the first ranking. The second are added to the reranker's logit, where
    # there is no shortlist.
    candidate_weights: tuple[float, ...] = (1, 0.3, 1, 0.5, 0.25)
    final_weights: tuple[float, ...] = (0, 3, 3, 1, 0)
    # In an archive, so many of the first ranking's best are ranked again, to tell apart sentences on one subject.
    shortlist: int = 48
    # The weights of those five features and of the three in `ranking.told_apart`: to choose the candidates from the
    # shortlist, and to add to the reranker's logit. Fitted on the design halves of `benchmarks.retrieval`.
    shortlist_weights: tuple[float, ...] = (2.2, 1.6, 0, 8.5, 0, 5.8, 10, 0.8)
    shortlist_final_weights: tuple[float, ...] = (0, 0.2, 0, 3, 0, 2.3, 11.4, 0.8)
    # A shortlisted sentence that trails the `top_k`th by more than this is not worth reranking.
    rerank_margin: float = 1.5
    # Whether, once any sentence is relevant, so are those whose title reaches `min_similarity`.
    relevant_by_title: bool = True
    # A sentence below `min_similarity` is still relevant from this logit of the reranker's up.
    min_logit: float = 0.0
    # Whether given passages are always split into sentences, and each kept as a page of its own.
    splits_given: bool = True
    # Whether a term's rarity in given evidence is counted in sentences. If not, in passages.
    rarity_by_sentence: bool = True
    # Whether given sentences are always embedded and reranked. If not, only `filter_given` calls for the reranker, and
    # a source so short that all of it is kept meets no network.
    reranks_given: bool = False
    # How many of a source's best sentences by words are embedded, where it has most of the claim's words.
    embedded_of_given: int = 24
    # What a given sentence gains in the first ranking for holding all the claim's terms that better sentences lack.
    new_term_bonus: float = 0.6

    @classmethod
    def saved(cls, values: Mapping[str, Any]) -> Self:
        """A model's own. For a constant that is newer than the model, the value that leaves its ranking as it was."""
        return cls(**{**_BEFORE_EACH_WAS_ADDED, **values})


_BEFORE_EACH_WAS_ADDED = {
    "shortlist": 0,
    "relevant_by_title": False,
    "splits_given": False,
    "rarity_by_sentence": False,
    "reranks_given": True,
    "embedded_of_given": 64,
    "new_term_bonus": 0,
}
