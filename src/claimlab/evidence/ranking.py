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

# The column of the features that holds the sentence's cosine with the claim.
SIMILARITY = 2


@dataclass(frozen=True)
class Candidates:
    """In the order of the first ranking."""

    sentences: list[Evidence]
    # A row for each, as `RankingConstants.candidate_weights` describes.
    features: Floats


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
            return Candidates([], np.empty((0, len(constants.final_weights))))
        sentences, owner = sentences.astype(np.float32), np.array([number for number, _ in self.places])
        sums = np.zeros((len(self.passages), len(claim)), np.float32)
        np.add.at(sums, owner, sentences)
        of_passage = sums @ claim / np.maximum(np.linalg.norm(sums, axis=1), 1e-9)
        of_title = titles.astype(np.float32) @ claim
        features = np.column_stack([self.by_words, sentences @ claim, of_title[owner], of_passage[owner]])
        weights = self._term_weights() if bonus else np.empty((len(features), 0))
        best = covering_order(features @ constants.candidate_weights, weights, bonus, count)
        found = [self.passages[self.places[at][0]].evidence(self.places[at][1], 0.0) for at in best]
        found = [replace(one, similarity=float(features[at, SIMILARITY])) for one, at in zip(found, best, strict=True)]
        return Candidates(found, features[best])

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
