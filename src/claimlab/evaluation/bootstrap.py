"""Intervals and paired differences, by resampling whole groups of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from claimlab.evaluation.metrics import metric_from_counts
from claimlab.records import Floats, Ints, Mask, Task

RESAMPLES = 2000
LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def from_resamples(cls, value: float, resamples: Floats, lowest: float = 0) -> "Estimate":
        low, high = np.quantile(resamples, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).clip(lowest, 1)
        return cls(float(value), float(low), float(high))


@dataclass(frozen=True)
class Labelled:
    """The true labels of some rows. Rows with the same number in `units` stand or fall together."""

    task: Task
    truth: Ints
    units: Ints | None = None

    def take(self, rows: Ints | Mask) -> Self:
        return type(self)(self.task, self.truth[rows], None if self.units is None else self.units[rows])


class PairedRows:
    """Several systems' answers to the same rows.

    Lone rows with the same truth and answers are interchangeable, so they are drawn as counts of one kind. Each group
    of several rows is a kind by itself.
    """

    def __init__(self, rows: Labelled, answers: Sequence[Ints], seed: int = 0) -> None:
        from scipy.sparse import coo_array

        self.task, self.random = rows.task, np.random.default_rng(seed)
        self.patterns, pattern = np.unique(np.column_stack([rows.truth, *answers]), axis=0, return_inverse=True)
        units = np.arange(len(pattern)) if rows.units is None else rows.units
        _, unit, self.sizes = np.unique(units, return_inverse=True, return_counts=True)
        is_lone = self.sizes[unit] == 1
        kinds, kind, members = np.unique(
            np.where(is_lone, pattern, len(self.patterns) + unit), return_inverse=True, return_counts=True
        )
        self.counts = np.where(kinds < len(self.patterns), members, 1)
        # How many rows of each pattern one unit of each kind has.
        self.contents = coo_array((1 / self.counts[kind], (kind, pattern))).tocsr()

    def scores(self, counts: Ints) -> Floats:
        """Each system's metric, along the last axis, with each kind of unit taken `counts` times."""
        one_hot, weights = np.eye(len(self.task.labels)), counts.astype(np.float64) @ self.contents
        truth = one_hot[self.patterns[:, 0]]
        answers = (one_hot[column] for column in self.patterns.T[1:])
        return np.stack(
            [metric_from_counts(self.task, weights @ (truth * said), weights @ (truth + said)) for said in answers], -1
        )

    def noise(self) -> Floats:
        """How far each system's metric moves in each resample."""
        from scipy.special import ndtri, stdtrit

        total, scores = self.counts.sum(), self.scores(self.counts)
        moves = self.scores(self.random.multinomial(total, self.counts / total, RESAMPLES)) - scores
        if self.sizes.max() == 1:
            return moves
        if total == 1:
            return self.random.choice([-1.0, 1.0], moves.shape)  # One group says nothing of how groups differ.
        # A bootstrap of few groups is too narrow, by what sets Student's t apart from the normal. Uneven ones count
        # as fewer.
        groups, tail = max(self.sizes.sum() ** 2 / np.sum(self.sizes**2), 2), (1 + LEVEL) / 2
        return moves * stdtrit(groups - 1, tail) / ndtri(tail) * np.sqrt(groups / (groups - 1))


def score_with_interval(rows: Labelled, predicted: Ints) -> Estimate:
    paired = PairedRows(rows, [predicted])
    [score] = paired.scores(paired.counts)
    return Estimate.from_resamples(score, score + paired.noise()[:, 0])


def paired_difference(rows: Labelled, predicted: Ints, baseline: Ints) -> Estimate:
    paired = PairedRows(rows, [baseline, predicted])
    [gap] = np.diff(paired.scores(paired.counts))
    return Estimate.from_resamples(gap, gap + np.diff(paired.noise())[:, 0], lowest=-1)


def share_with_interval(values: Sequence[float]) -> Estimate:
    """The mean of a value per row, such as a hit or a gain."""
    distinct, counts = np.unique(values, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(values), counts / len(values), RESAMPLES)
    return Estimate.from_resamples(float(np.mean(values)), draws @ distinct / len(values), lowest=-1)


def area_under_curve(rows: Labelled, scores: Floats) -> Estimate:
    """How often a row of the positive label outranks one of another. The interval is DeLong's, over whole groups."""
    from scipy.special import ndtri

    is_positive = rows.truth == rows.task.positive_index
    positive, negative = scores[is_positive], scores[~is_positive]

    def share_below(others: Floats, own: Floats) -> Floats:
        ordered = np.sort(others)
        return (ordered.searchsorted(own, "left") + ordered.searchsorted(own, "right")) / (2 * len(others))

    wins, pulls = share_below(negative, positive), np.empty(len(scores))
    area = float(wins.mean())
    pulls[is_positive] = (wins - area) / len(positive)
    pulls[~is_positive] = (1 - share_below(positive, negative) - area) / len(negative)
    reach = ndtri((1 + LEVEL) / 2) * float(
        np.linalg.norm(pulls if rows.units is None else np.bincount(rows.units, pulls))
    )
    return Estimate(area, max(area - reach, 0), min(area + reach, 1))
