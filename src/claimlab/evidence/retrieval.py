"""A claim's best sentences in an index, or none where nothing is relevant."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from claimlab.cache import Items
from claimlab.evidence.archive import Page
from claimlab.evidence.index import Index, analyzer
from claimlab.evidence.titles import title_key, words
from claimlab.progress import progress_bar
from claimlab.records import ClaimlabError, Evidence, Floats
from claimlab.settings import EvidenceSettings

Found = tuple[Evidence, ...]
# A relevance logit for each (claim, passage) pair.
Rerank = Callable[[list[tuple[str, str]]], Floats]

PAGES_SEARCHED = 10
CLAIMS_PER_CHUNK = 1024
K1, B, TYPICAL_SENTENCE_TERMS = 0.9, 0.4, 20
# A sentence's score is its BM25 plus these, all as shares of the claim's total idf.
PAGE_SHARE, SUBJECT_BONUS, FIRST_SENTENCE_BONUS = 0.25, 0.3, 0.15
# Reranker logits that one point of that score is worth.
LEXICAL_WEIGHT = 4.0
_IRRELEVANT = re.compile(r"irrelevant|no|neg|false|unrelated|(label_)?0$")
_RELEVANT = re.compile(r"relevant|yes|pos|true|related|(label_)?1$")


@lru_cache(200_000)
def _terms(text: str) -> Counter[str]:
    return Counter(analyzer().analyze(text))


def passage(sentence: Evidence) -> str:
    return f"{sentence.title} : {sentence.text}" if sentence.title else sentence.text


def relevance_signs(model: str, outputs: Sequence[str]) -> list[int]:
    """How a reranker's outputs add up to one logit of relevance."""
    if len(outputs) == 1:
        return [1]
    signs = [-1 if _IRRELEVANT.match(name.lower()) else int(bool(_RELEVANT.match(name.lower()))) for name in outputs]
    if sorted(signs) != [-1, 1]:
        raise ClaimlabError(
            f"evidence.reranker={model} has the outputs {', '.join(outputs)}. Choose a model with one output, "
            "or with two whose id2label names them, as irrelevant and relevant."
        )
    return signs


def subject_sentences(index: Index, claim: str, top_k: int) -> list[Evidence]:
    """The published method: the subject page's top sentences by TF-IDF cosine, and its first sentence."""

    def unit_vector(text: str) -> dict[str, float]:
        weights = {term: (1 + math.log(count)) * index.idf(term) for term, count in _terms(text).items()}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}

    wanted, sentences = unit_vector(claim), []
    for _, page in index.subject_pages(claim):
        for line, text in page.sentences:
            cosine = sum(weight * wanted.get(term, 0) for term, weight in unit_vector(text).items())
            sentences.append(Evidence(page.id, line, text, page.title, cosine))
    best = sorted(sentences, key=lambda sentence: -sentence.relevance)[:top_k]
    return best + [first for first in sentences[:1] if first not in best]


def bm25_sentences(
    index: Index, claim: str, min_overlap: float, pages_searched: int = PAGES_SEARCHED
) -> list[Evidence]:
    """Sentences of the subject's pages and of the best pages by full text, ranked by BM25 over title and sentence."""
    idf = {term: index.idf(term) for term in _terms(claim)}
    total, spoken = sum(idf.values()), f" {' '.join(words(claim))} "
    subjects = index.subject_pages(claim)
    hits = [(score, page, True) for score, page in subjects]
    hits += [
        (score, page, False) for score, page in index.search(claim, pages_searched) if (score, page) not in subjects
    ]

    def is_relevant(page: Page) -> bool:
        present = set(_terms(page.title)).union(*(idf.keys() & _terms(text).keys() for _, text in page.sentences))
        overlap = sum(weight for term, weight in idf.items() if term in present)
        return f" {title_key(page.title)} " in spoken or overlap >= min_overlap * total

    if not total or not (subjects or any(is_relevant(page) for _, page, _ in hits)):
        return []
    ranked, seen = [], set()
    for page_score, page, is_subject in hits:
        title = _terms(page.title)
        for position, (line, text) in enumerate(page.sentences):
            if (page.id, line) in seen:
                continue
            seen.add((page.id, line))
            counts = _terms(text)
            damping = K1 * (1 - B + B * counts.total() / TYPICAL_SENTENCE_TERMS)
            # A title's word counts once, whether the sentence repeats it or says "he".
            bm25 = sum(
                weight if term in title else weight * counts[term] * (K1 + 1) / (counts[term] + damping)
                for term, weight in idf.items()
                if term in title or term in counts
            )
            bonus = SUBJECT_BONUS * is_subject + FIRST_SENTENCE_BONUS * (position == 0)
            ranked.append(((bm25 + PAGE_SHARE * page_score) / total + bonus, page, line, text))
    ranked.sort(key=lambda entry: -entry[0])
    return [Evidence(page.id, line, text, page.title, score) for score, page, line, text in ranked]


@dataclass
class Retriever:
    index: Index
    settings: EvidenceSettings
    rerank: Rerank | None = None
    # Keeps each claim's result. It must be particular to the index, the settings and the reranker.
    items: Items | None = None

    def retrieve(self, claims: Sequence[str]) -> list[Found]:
        if self.items is None:
            return [found for chunk in self._chunks(claims) for found in chunk]

        def compute(missing: list[str]) -> Iterator[list[list[list[object]]]]:
            for chunk in self._chunks(missing):
                yield [[list(vars(sentence).values()) for sentence in found] for found in chunk]

        return [tuple(Evidence(*values) for values in found) for found in self.items.complete(claims, compute)]

    def _candidates(self, claim: str) -> list[Evidence]:
        settings = self.settings
        count = max(settings.candidates, settings.top_k) if self.rerank else settings.top_k
        if settings.method == "subject":
            return subject_sentences(self.index, claim, count)
        return bm25_sentences(self.index, claim, settings.min_overlap)[:count]

    def _chunks(self, claims: Sequence[str]) -> Iterator[list[Found]]:
        with progress_bar("retrieval", len(claims), "claim") as bar:
            for start in range(0, len(claims), CLAIMS_PER_CHUNK):
                chunk = claims[start : start + CLAIMS_PER_CHUNK]
                candidates = [self._candidates(claim) for claim in chunk]
                yield self._reranked(chunk, candidates, self.rerank) if self.rerank else list(map(tuple, candidates))
                bar.update(len(chunk))

    def _reranked(self, claims: Sequence[str], candidates: list[list[Evidence]], rerank: Rerank) -> list[Found]:
        pairs = [(claim, passage(one)) for claim, found in zip(claims, candidates, strict=True) for one in found]
        logits = iter(np.ravel(rerank(pairs)).tolist())
        rescored = (
            [replace(one, relevance=next(logits) + LEXICAL_WEIGHT * one.relevance) for one in found]
            for found in candidates
        )
        return [tuple(sorted(found, key=lambda one: -one.relevance)[: self.settings.top_k]) for found in rescored]
