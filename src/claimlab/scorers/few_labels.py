"""Fitting a scorer on a few labelled rows: a correction to a reader, or a head on a sentence encoder."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from claimlab.data.folds import lasting_folds
from claimlab.decision.correction import (
    FOR_A_READER,
    FOR_AN_EMBEDDING,
    UNCHANGED,
    Examples,
    Features,
    Freedom,
    choose_freedom,
    fit_correction,
)
from claimlab.networks.network import Network
from claimlab.records import Claims, Task
from claimlab.scorers.adapted import AdaptedScorer
from claimlab.scorers.linear import LinearScorer, embeddings
from claimlab.settings import LinearSettings


@dataclass(frozen=True)
class FewLabels:
    # Of the cross-validation that chooses how much to fit.
    n_folds: int = 5
    repeats: int = 3

    def _examples(self, task: Task, claims: Claims, features: Features) -> Examples:
        # Seeds below zero, so that none is that of the folds that score the result.
        folds = [lasting_folds(claims, self.n_folds, -1 - repeat) for repeat in range(self.repeats)]
        return Examples(task, features, task.encode(claims.labels), np.array(folds))

    def reader(self, base: AdaptedScorer, claims: Claims) -> tuple[AdaptedScorer, Freedom]:
        """`claims` have been read by `base`."""
        usable, features = base.features(claims)
        if not usable.any():
            return base, UNCHANGED
        examples = self._examples(base.task, claims.take(np.flatnonzero(usable)), features)
        scorer, freedom = copy.copy(base), choose_freedom(examples, FOR_A_READER)
        scorer.correction = None if freedom is UNCHANGED else fit_correction(examples, freedom)
        return scorer, freedom

    def head(
        self,
        task: Task,
        settings: LinearSettings,
        embedder: Network,
        claims: Claims,
        start: LinearScorer | None = None,
        choices: Sequence[Freedom] = FOR_AN_EMBEDDING,
    ) -> tuple[LinearScorer, Freedom]:
        """`start` is an earlier head on the same embedder, which the rows then correct."""
        vectors, labels = embeddings(embedder, settings, claims), len(task.labels)
        weights, intercepts = (start.weights, start.intercepts) if start else (np.zeros((vectors.shape[1], labels)), 0)
        examples = self._examples(task, claims, Features(vectors @ weights + intercepts, vectors[:, :0], vectors))
        freedom = choose_freedom(examples, choices)
        change = fit_correction(examples, freedom)
        weights, intercepts = weights + change.weights[labels:], intercepts + change.intercepts
        return LinearScorer.on_embedding(settings, task.labels, embedder, weights, intercepts), freedom
