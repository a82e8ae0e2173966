"""The reading scorer, with a correction that was fitted on the user's own labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from claimlab.decision.correction import Correction, Features
from claimlab.networks.runtime import Runtime
from claimlab.records import Claims, Evidence, Mask, Scores
from claimlab.scorers.reading import ReadingScorer
from claimlab.text.premises import premise
from claimlab.text.terms import terms

CORRECTION = "correction.safetensors"
# NLI models are far too sure, and a few rows would be spent on learning that.
TEMPERATURE = 3


def _matches(claim: str, found: Sequence[Evidence]) -> list[float]:
    """The best similarity and relevance, and the share of the claim's words in the passage and in the best sentence."""
    passage, words = [one for one in found if one.joint_stance], terms(claim).keys()
    shares = [len(words & terms(premise(some)).keys()) / max(len(words), 1) for some in (passage, found[:1])]
    return [max(one.similarity for one in passage), max(one.relevance for one in passage), *shares]


class AdaptedScorer(ReadingScorer):
    correction: Correction | None = None

    def features(self, claims: Claims) -> tuple[Mask, Features]:
        """The rows that can be corrected, and their features.

        The rest have nothing about the claim to read, and no labels should turn that into a verdict.
        """
        read = [next((one for one in found if one.joint_vector is not None), None) for found in claims.found]
        passages = [one for one in read if one]
        logits = np.log(self._shares([one.joint_stance for one in passages])) / TEMPERATURE
        vectors = np.array([one.joint_vector for one in passages]) if passages else np.empty((0, 0))
        matches = [
            _matches(text, found) for text, found, one in zip(claims.texts, claims.found, read, strict=True) if one
        ]
        features = Features(logits - logits.mean(axis=1, keepdims=True), np.reshape(matches, (-1, 4)), vectors)
        return np.array([one is not None for one in read], dtype=bool), features

    def score(self, claims: Claims) -> Scores:
        scores, (rows, features) = super().score(claims), self.features(claims)
        if self.correction and rows.any():
            scores.probabilities[rows] = self.correction.apply(features)
        return scores

    def save(self, folder: Path) -> None:
        super().save(folder)
        if self.correction:
            save_file(vars(self.correction), folder / CORRECTION)

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self:
        scorer = super().load(folder, runtime)
        if (folder / CORRECTION).is_file():
            scorer.correction = Correction(**load_file(folder / CORRECTION))
        return scorer


SCORER = AdaptedScorer
