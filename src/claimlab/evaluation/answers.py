"""Scores of whole answers and of their marked characters, with intervals."""

from collections.abc import Callable, Sequence, Set

import numpy as np

from claimlab.evaluation.bootstrap import LEVEL, RESAMPLES, Estimate
from claimlab.records import Floats

_TAIL = (1 + LEVEL) / 2


def _by_group(counts: Floats, groups: Sequence[str], score: Callable[[Floats], Floats]) -> Estimate:
    """A score of the rows' summed counts. Whole groups are resampled, since answers to one source err together."""
    from scipy.special import ndtri, stdtrit

    names, group = np.unique(groups, return_inverse=True)
    sums = np.zeros((count := len(names), counts.shape[1]))
    np.add.at(sums, group, counts)
    value, random = float(score(sums.sum(axis=0))), np.random.default_rng(0)
    if count == 1:
        return Estimate(value, 0.0, 1.0)
    draws = np.array(
        [np.bincount(random.integers(count, size=count), minlength=count) @ sums for _ in range(RESAMPLES)]
    )
    with np.errstate(invalid="ignore"):
        moves = score(draws) - value
    # A bootstrap of few groups is too narrow, by what sets Student's t apart from the normal.
    widening = stdtrit(count - 1, _TAIL) / ndtri(_TAIL) * np.sqrt(count / (count - 1))
    return Estimate.from_resamples(value, value + widening * moves[~np.isnan(moves)])


def balanced_accuracy(truth: Sequence[bool], predicted: Sequence[bool], groups: Sequence[str]) -> Estimate | None:
    """None unless both kinds of answer are there."""
    true, said = np.array(truth, dtype=bool), np.array(predicted, dtype=bool)
    if true.all() or not true.any():
        return None
    counts = np.column_stack([true & said, ~true & ~said, true, ~true]).astype(float)
    return _by_group(counts, groups, lambda sums: (sums[..., :2] / sums[..., 2:]).mean(axis=-1))


def marked_characters_f1(
    truth: Sequence[Set[int]], predicted: Sequence[Set[int]], groups: Sequence[str]
) -> Estimate | None:
    """Over the characters of all answers together, as RAGTruth scores it. None where none is truly wrong."""
    if not any(truth):
        return None
    counts = [(2 * len(true & said), len(true) + len(said)) for true, said in zip(truth, predicted, strict=True)]
    return _by_group(np.array(counts, dtype=float), groups, lambda sums: sums[..., 0] / sums[..., 1])


def mean_difference(differences: Floats) -> Estimate:
    """Of paired shares, with Student's interval."""
    from scipy.special import stdtrit

    mean, count = float(differences.mean()), len(differences)
    reach = float(stdtrit(count - 1, _TAIL) * differences.std(ddof=1) / np.sqrt(count))
    return Estimate(mean, max(mean - reach, -1.0), min(mean + reach, 1.0))
