"""How well the sentences of some passages match a claim's words."""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from claimlab.evidence.passages import Passage
from claimlab.records import Floats
from claimlab.settings import RankingConstants
from claimlab.text.terms import terms

# BM25's usual values, for passages.
K1, B, TYPICAL_PASSAGE_TERMS = 1.2, 0.75, 190


def idf_of(count: int, total: int) -> float:
    """BM25's weight for a term that `count` of `total` texts have."""
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def _bm25(idf: Mapping[str, float], counts: Mapping[str, int], length: float, k1: float, b: float) -> float:
    damping = k1 * (1 - b + b * length)
    return sum(
        weight * counts[term] * (k1 + 1) / (counts[term] + damping) for term, weight in idf.items() if term in counts
    )


def word_scores(idf: Mapping[str, float], passage: Passage, constants: RankingConstants) -> Floats:
    """For each sentence, its own BM25 and its passage's, as shares of the claim's total idf."""
    title, sentences = terms(passage.title), [terms(text) for text in passage.texts]
    # A title's word counts once, whether the sentence repeats it or says "he".
    rest, in_title = (
        {term: idf[term] for term in idf if term not in title},
        sum(idf[term] for term in idf if term in title),
    )
    own = [
        in_title + _bm25(rest, one, one.total() / constants.typical_sentence_terms, constants.k1, constants.b)
        for one in sentences
    ]
    whole = Counter({term: count for term in idf if (count := title[term] + sum(one[term] for one in sentences))})
    length = (title.total() + sum(one.total() for one in sentences)) / TYPICAL_PASSAGE_TERMS
    return np.column_stack([own, np.full(len(own), _bm25(idf, whole, length, K1, B))]) / (sum(idf.values()) or 1)
