"""Intervals, paired differences, and what the best of many settings is really worth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from claimlab.evaluation.metrics import metric_from_counts
from claimlab.records import Floats, Ints, Task

RESAMPLES = 2000
LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def from_resamples(cls, value: float, resamples: Floats) -> "Estimate":
        low, high = np.quantile(resamples, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return cls(float(value), float(low), float(high))


class PairedRows:
    """Several systems' answers to the same rows.

    Rows with the same truth and answers are interchangeable, so resampling draws counts of the distinct patterns.
    """

    def __init__(self, task: Task, truth: Ints, answers: Sequence[Ints], seed: int = 0) -> None:
        self.task, self.random = task, np.random.default_rng(seed)
        self.patterns, self.counts = np.unique(np.column_stack([truth, *answers]), axis=0, return_counts=True)

    def scores(self, counts: Ints) -> Floats:
        """Each system's metric, along the last axis, with each pattern taken `counts` times."""
        one_hot, weights = np.eye(len(self.task.labels)), counts.astype(np.float64)
        truth = one_hot[self.patterns[:, 0]]
        answers = (one_hot[column] for column in self.patterns.T[1:])
        return np.stack(
            [metric_from_counts(self.task, weights @ (truth * said), weights @ (truth + said)) for said in answers], -1
        )

    def resampled(self) -> Floats:
        total = self.counts.sum()
        return self.scores(self.random.multinomial(total, self.counts / total, RESAMPLES))


def score_with_interval(task: Task, truth: Ints, predicted: Ints) -> Estimate:
    rows = PairedRows(task, truth, [predicted])
    return Estimate.from_resamples(rows.scores(rows.counts)[0], rows.resampled()[:, 0])


def paired_difference(task: Task, truth: Ints, predicted: Ints, baseline: Ints) -> Estimate:
    rows = PairedRows(task, truth, [baseline, predicted])
    return Estimate.from_resamples(np.diff(rows.scores(rows.counts))[0], np.diff(rows.resampled())[:, 0])


def share_with_interval(values: Sequence[float]) -> Estimate:
    """The mean of a value per row, such as a hit or a gain."""
    distinct, counts = np.unique(values, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(values), counts / len(values), RESAMPLES)
    return Estimate.from_resamples(float(np.mean(values)), draws @ distinct / len(values))


@dataclass(frozen=True)
class Ranking:
    leader: int
    scores: list[Estimate]
    behind_leader: list[Estimate]
    # The mean score of the setting picked on half of the rows, measured on the other half.
    corrected: float


def rank(task: Task, truth: Ints, settings: Sequence[Sequence[Ints]]) -> Ranking:
    """Compare settings, each with the answers of one or more seeds."""
    rows = PairedRows(task, truth, [answers for seeds in settings for answers in seeds])
    edges = np.cumsum([len(seeds) for seeds in settings])[:-1]

    def pooled(by_run: Floats) -> Floats:
        return np.stack([seeds.mean(axis=-1) for seeds in np.split(by_run, edges, axis=-1)], axis=-1)

    run_scores = rows.scores(rows.counts)
    run_noise = rows.resampled() - run_scores
    scores, noise = pooled(run_scores), pooled(run_noise)
    for index, (seeds, moves) in enumerate(
        zip(np.split(run_scores, edges), np.split(run_noise, edges, 1), strict=True)
    ):
        if len(seeds) > 1:
            # Resampling rows already shows part of the spread between seeds. Only the rest is added.
            unexplained = max(seeds.var(ddof=1) - moves.var(axis=1, ddof=1).mean(), 0)
            noise[:, index] += rows.random.normal(0, np.sqrt(unexplained / len(seeds)), RESAMPLES)
    leader = int(scores.argmax())
    margins = _simultaneous_factor(noise) * (noise - noise[:, [leader]]).std(axis=0)
    gaps = scores - scores[leader]
    half = rows.random.binomial(rows.counts, 0.5, (RESAMPLES // 4, len(rows.counts)))
    picked = pooled(rows.scores(half)).argmax(axis=1)
    on_the_rest = pooled(rows.scores(rows.counts - half))
    flattery = (on_the_rest[:, leader] - on_the_rest[np.arange(len(picked)), picked]).mean()
    return Ranking(
        leader,
        [Estimate.from_resamples(score, score + moves) for score, moves in zip(scores, noise.T, strict=True)],
        [Estimate(float(gap), float(gap - by), float(gap + by)) for gap, by in zip(gaps, margins, strict=True)],
        float(scores[leader] - max(flattery, 0)),
    )


def _simultaneous_factor(noise: Floats) -> float:
    """Standard errors that cover every pair at once, since the leader is itself picked from all of them."""
    worst = np.zeros(len(noise))
    for column in noise.T:
        differences = noise - column[:, None]
        worst = np.maximum(worst, (np.abs(differences) / np.maximum(differences.std(axis=0), 1e-12)).max(axis=1))
    return float(np.quantile(worst, LEVEL))
