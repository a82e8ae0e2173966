"""A correction to a model's logits, fitted on a few labelled rows, and no larger than they can bear."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from claimlab.records import Floats, Ints, Task, softmax


@dataclass(frozen=True)
class Prior:
    """How far each part of a correction is expected to move the logits. A part with 0 stays as it is."""

    name: str
    # On how many rows it is worth trying.
    rows: range = range(10**9)
    biases: float = 0
    # Each label's logit as a mix of all of them.
    mixing: float = 0
    # Weights for a few measures of how well the evidence matches the claim.
    matching: float = 0
    # A linear head on the model's own vector for the row.
    head: float = 0


UNCHANGED = Prior("no change")
# From the simplest up.
FOR_A_VERIFIER = (
    UNCHANGED,
    Prior("class biases", range(6, 14), biases=0.7),
    Prior("biases, weights and a light head", range(14, 10**9), biases=0.5, mixing=0.3, matching=0.2, head=0.4),
    Prior("biases, weights and a full head", range(100, 10**9), biases=0.7, mixing=0.3, matching=0.3, head=1.3),
)
FOR_AN_EMBEDDING = tuple(Prior(f"a linear head of scale {scale}", biases=1, head=scale) for scale in (2, 4, 8, 16))
# A larger correction is taken only if it gains this many standard errors.
STANDARD_ERRORS = 0.5


class Features(NamedTuple):
    logits: Floats
    matches: Floats
    vectors: Floats

    def take(self, rows: Ints) -> "Features":
        return Features(*(part[rows] for part in self))

    def softened(self, by: float) -> "Features":
        return self._replace(logits=self.logits / by)


@dataclass(frozen=True)
class Correction:
    # Adds `features @ weights + intercepts` to the logits.
    weights: Floats
    intercepts: Floats
    # The logits are first divided by this.
    softening: float = 1.0

    def apply(self, features: Features) -> Floats:
        features = features.softened(self.softening)
        return softmax(features.logits + np.hstack(features) @ self.weights + self.intercepts)


@dataclass(frozen=True)
class Examples:
    task: Task
    features: Features
    truth: Ints
    # For each repeat of the cross-validation, each row's fold.
    folds: Ints

    @property
    def importance(self) -> Floats:
        """Rows of a rare label count for more, unless the metric is accuracy. The 2 keeps a lone row from ruling."""
        weights = 1 / (np.bincount(self.truth)[self.truth] + 2) ** (self.task.metric != "accuracy")
        return weights / weights.mean()

    def take(self, rows: Ints) -> "Examples":
        return Examples(self.task, self.features.take(rows), self.truth[rows], self.folds[:, rows])


def _scales(values: Floats, prior: float) -> Floats:
    """That give the centred rows a typical length of `prior`."""
    spread = np.sqrt(values.var(axis=0).sum())
    return np.full(values.shape[1], prior / spread if spread > 1e-9 else 0.0)


def fit_correction(rows: Examples, prior: Prior) -> Correction:
    """The likeliest correction under a normal prior around none."""
    from scipy.optimize import minimize

    labels, features, (logits, matches, vectors) = len(rows.task.labels), np.hstack(rows.features), rows.features
    weights = np.zeros((features.shape[1], labels))
    if not prior.biases or not len(features):
        return Correction(weights, np.zeros(labels))
    each_match = [_scales(column[:, None], prior.matching) for column in matches.T]
    scales = np.concatenate([_scales(logits, prior.mixing), *each_match, _scales(vectors, prior.head)])
    used, mean = scales > 0, features.mean(axis=0)
    design = np.column_stack([((features - mean) * scales)[:, used], np.full(len(features), prior.biases)])
    # With fewer rows than features, the same fit has one parameter a row.
    sides, sizes, basis = np.linalg.svd(design, full_matrices=False)
    design, truth = sides * sizes, np.eye(labels)[rows.truth]
    importance = rows.importance

    def loss(flat: Floats) -> tuple[float, Floats]:
        shares = softmax(logits + design @ flat.reshape(-1, labels))
        value = flat @ flat / 2 - importance @ np.log((shares * truth).sum(axis=1) + 1e-300)
        return value, flat + (design.T @ (importance[:, None] * (shares - truth))).ravel()

    solution = basis.T @ minimize(loss, np.zeros(len(sizes) * labels), jac=True, method="L-BFGS-B").x.reshape(
        -1, labels
    )
    weights[used] = solution[:-1] * scales[used, None]
    return Correction(weights, solution[-1] * prior.biases - mean @ weights)


def _held_out_losses(rows: Examples, prior: Prior) -> Floats:
    """Each row's log loss under corrections that did not see it. On so few rows, F1 is too jagged to choose by."""
    losses = np.zeros(len(rows.truth))
    for fold in rows.folds:
        for number in np.unique(fold):
            held = np.flatnonzero(fold == number)
            shares = fit_correction(rows.take(np.flatnonzero(fold != number)), prior).apply(rows.features.take(held))
            losses[held] -= np.log(shares[np.arange(len(held)), rows.truth[held]] + 1e-300)
    return losses * rows.importance / len(rows.folds)


def choose_prior(rows: Examples, choices: Sequence[Prior]) -> Prior:
    """By repeated cross-validation, each against the best of the simpler ones."""
    chosen, *others = (one for one in choices if len(rows.truth) in one.rows)
    if not others or len(set(rows.truth.tolist())) < 2:
        return chosen
    losses = _held_out_losses(rows, chosen)
    for prior in others:
        gains = losses - _held_out_losses(rows, prior)
        if gains.mean() > STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)):
            chosen, losses = prior, losses - gains
    return chosen
