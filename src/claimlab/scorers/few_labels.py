"""Fitting a scorer on a few labelled rows: a correction to a verifier, or a head on a sentence encoder."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimlab.data.folds import lasting_folds
from claimlab.decision.correction import (
    FOR_A_VERIFIER,
    FOR_AN_EMBEDDING,
    UNCHANGED,
    Examples,
    Features,
    Prior,
    choose_prior,
    fit_correction,
)
from claimlab.networks.network import Network
from claimlab.records import Claims, Task
from claimlab.scorers.linear import LinearScorer, dense_features
from claimlab.scorers.verifier import Verifier
from claimlab.settings import LinearSettings

# An NLI model that was never calibrated is far too sure, and a few rows would be spent on learning that.
SOFTENING = 3.0


@dataclass(frozen=True)
class FewLabels:
    # Of the cross-validation that chooses how much to fit.
    n_folds: int = 5
    repeats: int = 3

    def _examples(self, task: Task, claims: Claims, features: Features) -> Examples:
        # Seeds below zero, so that none is that of the folds that score the result.
        folds = [lasting_folds(claims, self.n_folds, -1 - repeat) for repeat in range(self.repeats)]
        return Examples(task, features, task.encode(claims.labels), np.array(folds))

    def corrected(self, base: Verifier, claims: Claims) -> tuple[Verifier, Prior]:
        """Rows that have nothing about the claim to read are passed over: no labels should turn that into a verdict."""
        answers = {row: answer for row, answer in enumerate(base.judge.answers(claims)) if answer}
        usable, features = base.judge.features(list(answers.values()))
        if not usable.any():
            return base, UNCHANGED
        softening = SOFTENING if set(base.calibration.temperatures.values()) <= {1, None} else 1.0
        examples = self._examples(base.task, claims.take(np.array(list(answers))[usable]), features.softened(softening))
        if (prior := choose_prior(examples, FOR_A_VERIFIER)) is UNCHANGED:
            return base, prior
        verifier, correction = copy.copy(base), replace(fit_correction(examples, prior), softening=softening)
        # A second verifier would answer with no regard for the rows.
        verifier.calibration, verifier.second = replace(base.calibration, correction=correction), None
        return verifier, prior

    def head(
        self,
        task: Task,
        settings: LinearSettings,
        embedder: Network,
        claims: Claims,
        start: LinearScorer | None = None,
        choices: Sequence[Prior] = FOR_AN_EMBEDDING,
    ) -> tuple[LinearScorer, Prior]:
        """`start` is an earlier head on the same embedder, which the rows then correct."""
        settings = start.settings if start else settings
        vectors, labels = dense_features(embedder, settings, claims), len(task.labels)
        weights, intercepts = (start.weights, start.intercepts) if start else (np.zeros((vectors.shape[1], labels)), 0)
        examples = self._examples(task, claims, Features(vectors @ weights + intercepts, vectors[:, :0], vectors))
        prior = choose_prior(examples, choices)
        change = fit_correction(examples, prior)
        weights, intercepts = weights + change.weights[labels:], intercepts + change.intercepts
        return LinearScorer.on_embedding(settings, task.labels, embedder, weights, intercepts), prior
