"""The first ranking of a claim's sentences: by words and by meaning, in one weighted sum."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from claimlab.evidence.matching import word_scores
from claimlab.evidence.passages import Passage
from claimlab.records import Evidence, Floats
from claimlab.settings import RankingConstants
from claimlab.text.terms import terms

# The columns of the features that hold the cosines of the sentence and of its title with the claim.
SIMILARITY, TITLE_SIMILARITY = 2, 3
RIDGE_PENALTY = 1.5
# A sentence that repeats its title leaves only rounding errors, which must not be scaled up.
_NOTHING_LEFT = 0.1


@dataclass(frozen=True)
class Candidates:
    """A claim's best sentences so far, best first. Each array has a row for each."""

    sentences: list[Evidence]
    # As `RankingConstants.candidate_weights` describes.
    features: Floats
    scores: Floats
    # What is added to the reranker's logit.
    beside_logits: Floats
    vectors: Floats
    title_vectors: Floats

    def ranked_again(self, claim: Floats, constants: RankingConstants, count: int, kept: int) -> Self:
        """The best `count` of this shortlist, less those that are too far behind to end among the best `kept`."""
        if not self.sentences:
            return self
        features = np.column_stack([self.features, told_apart(claim, self)])
        scores = features @ constants.shortlist_weights
        best = np.argsort(-scores, kind="stable")[:count]
        best = best[scores[best] >= scores[best[:kept][-1]] - constants.rerank_margin]
        arrays = (features, scores, features @ constants.shortlist_final_weights, self.vectors, self.title_vectors)
        return type(self)([self.sentences[at] for at in best], *(values[best] for values in arrays))


def told_apart(claim: Floats, shortlist: Candidates) -> Floats:
    """Three more features. The right page is easily found, but then all its sentences resemble the claim.

    1. The cosine of claim and sentence, with the direction of the title taken out of both.
    2. The sentence's weight when a ridge regression rebuilds the claim from the shortlist. Sentences that say the
       same share their weight, and one that alone has a part of the claim keeps it.
    3. The logarithm of its number of terms.
    """
    vectors, titles = shortlist.vectors, shortlist.title_vectors

    def beyond_title(rows: Floats) -> Floats:
        rest = rows - (rows * titles).sum(axis=1, keepdims=True) * titles
        return rest / np.maximum(np.linalg.norm(rest, axis=1, keepdims=True), _NOTHING_LEFT)

    cosines = (beyond_title(vectors) * beyond_title(np.broadcast_to(claim, vectors.shape))).sum(axis=1)
    weights = np.linalg.solve(vectors @ vectors.T + RIDGE_PENALTY * np.eye(len(vectors)), vectors @ claim)
    return np.column_stack([cosines, weights, np.log1p([terms(one.text).total() for one in shortlist.sentences])])


@dataclass(frozen=True)
class Matched:
    """Sentences of some passages, scored by the words that they share with a claim."""

    idf: Mapping[str, float]
    passages: Sequence[Passage]
    # For each sentence: its passage's number and its position there, its text as it is searched, and its two BM25s.
    places: list[tuple[int, int]]
    texts: list[str]
    by_words: Floats

    @classmethod
    def of(cls, idf: Mapping[str, float], passages: Sequence[Passage], constants: RankingConstants) -> Self:
        places = [(number, position) for number, one in enumerate(passages) for position in range(len(one.sentences))]
        by_words = np.concatenate([np.empty((0, 2)), *(word_scores(idf, one, constants) for one in passages)])
        return cls(idf, passages, places, [text for one in passages for text in one.texts], by_words)

    def best(self, limit: int, constants: RankingConstants) -> Self:
        """Only the best by words, where embedding all would take too long."""
        kept = np.sort(np.argsort(-self.by_words @ constants.candidate_weights[:2], kind="stable")[:limit])
        places, texts = [self.places[at] for at in kept], [self.texts[at] for at in kept]
        return replace(self, places=places, texts=texts, by_words=self.by_words[kept])

    @property
    def texts_and_titles(self) -> list[str]:
        titles = (self.passages[number].title for number, _ in self.places)
        return [*self.texts, *filter(None, dict.fromkeys(titles))]

    def vectors(self, by_text: Mapping[str, Floats], claim: str) -> tuple[Floats, Floats]:
        """Those of its sentences, and of its passages' titles. A passage with no title has zeros."""
        zeros = np.zeros_like(by_text[claim])
        titles = [by_text.get(one.title, zeros) if one.title else zeros for one in self.passages]
        return np.array([by_text[text] for text in self.texts]), np.array(titles)

    def candidates(
        self,
        claim: Floats,
        sentences: Floats,
        titles: Floats,
        constants: RankingConstants,
        count: int,
        bonus: float = 0,
    ) -> Candidates:
        """The best `count` by the weighted sum, given the vectors of the claim, the sentences and the titles."""
        if not self.places:
            return Candidates([], np.empty((0, len(constants.final_weights))), *[np.empty(0)] * 4)
        sentences, owner = sentences.astype(np.float32), np.array([number for number, _ in self.places])
        sums = np.zeros((len(self.passages), len(claim)), np.float32)
        np.add.at(sums, owner, sentences)
        of_passage = sums @ claim / np.maximum(np.linalg.norm(sums, axis=1), 1e-9)
        titles = titles.astype(np.float32)
        features = np.column_stack([self.by_words, sentences @ claim, (titles @ claim)[owner], of_passage[owner]])
        weights = self._term_weights() if bonus else np.empty((len(features), 0))
        scores = features @ constants.candidate_weights
        best = covering_order(scores, weights, bonus, count)
        found = [self.passages[self.places[at][0]].evidence(self.places[at][1], 0.0) for at in best]
        found = [replace(one, similarity=float(features[at, SIMILARITY])) for one, at in zip(found, best, strict=True)]
        beside_logits = features[best] @ constants.final_weights
        return Candidates(found, features[best], scores[best], beside_logits, sentences[best], titles[owner[best]])

    def _term_weights(self) -> Floats:
        """A row for each sentence, and a column for each of the claim's terms: its idf, if the sentence has it."""
        return np.array([[weight * (term in terms(text)) for term, weight in self.idf.items()] for text in self.texts])


def covering_order(scores: Floats, term_weights: Floats, bonus: float, count: int) -> list[int]:
    """The places of the best `count`. After the first, each gains up to `bonus` for claim terms that are still lacking.

    A claim that joins several facts so gets a sentence for each, and not five for the one that is told most often.
    """
    left = np.argsort(-scores, kind="stable").tolist()
    if not bonus:
        return left[:count]
    chosen = [left.pop(0)]
    while left and len(chosen) < count:
        lacking = term_weights[:, ~term_weights[chosen].any(axis=0)]
        added = lacking[left].sum(axis=1) / (lacking.max(axis=0).sum() or 1)
        chosen.append(left.pop(int((scores[left] + bonus * added).argmax())))
    return chosen
