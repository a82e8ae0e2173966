"""A decision moved to suit claims whose labels have other shares than the training rows', without seeing a label.

The shares are estimated by expectation-maximisation (Saerens et al., 2002), on probabilities that were first
calibrated on held-out rows (Alexandari et al., 2020). That assumes that each label's claims read as they did before.
On a new topic they do not, and the estimate can be anything, so it is used only where the assumption passes its tests.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimlab.decision.calibrate import BIAS_GRID
from claimlab.decision.decide import Decision
from claimlab.evaluation.metrics import metric_from_counts
from claimlab.records import Floats, Ints, Task, softmax

ROUNDS = 200
# The estimate is pulled towards the held-out shares by as much as this many rows.
PRIOR_ROWS = 20
FEWEST_HELD_OUT = 20
# How well their words may tell the claims from the held-out rows, as an area under the ROC curve. In CheckThat!'s
# training files it is near 0.5 where only the shares move, and above 0.8 on held-out topics.
LARGEST_NOVELTY = 0.6
# Kolmogorov and Smirnov's statistic passes this once in a hundred times by chance.
LARGEST_MISFIT = 1.63
# The move must pay in all but two of this many resamples.
RESAMPLES, LOSSES_ALLOWED = 40, 2
# The tests look at no more rows than this on each side.
ROWS_TESTED = 5000
# Scripts that have no spaces are taken by the character.
_WORD = r"[\u0e00-\u0eff\u3040-\u9fff]|\w+|\S"


@dataclass(frozen=True)
class Rows:
    texts: Sequence[str]
    # Logs of the decision's probabilities.
    logits: Floats

    def take(self, rows: Ints) -> "Rows":
        return Rows([self.texts[row] for row in rows], self.logits[rows])


@dataclass(frozen=True)
class Shift:
    decision: Decision
    # The estimated share of each label.
    shares: Floats
    # Why the decision was left as it was, if it was.
    doubt: str | None = None


def _calibrated(held_out: Floats, truth: Ints, logits: Floats) -> Floats:
    from scipy.optimize import minimize

    def loss(values: Floats) -> float:
        shares = softmax(values[0] * held_out + values[1:])
        return (
            -np.log(shares[np.arange(len(truth)), truth] + 1e-300).sum() + (values[0] - 1) ** 2 + 0.01 * values @ values
        )

    slope, *biases = minimize(loss, np.append(1.0, np.zeros(logits.shape[1]))).x
    return softmax(slope * logits + biases)


def _expected(held_out: Floats, truth: Ints, logits: Floats) -> Floats:
    """Each new row's probabilities, under the shares that fit the new rows best."""
    counts = np.bincount(truth, minlength=logits.shape[1]) + 0.5
    shares = before = counts / counts.sum()
    likelihoods = _calibrated(held_out, truth, logits) / before
    for _ in range(ROUNDS):
        shares = (shares * (1 / (likelihoods @ shares) @ likelihoods) + PRIOR_ROWS * before) / (
            len(logits) + PRIOR_ROWS
        )
    return likelihoods * shares / (likelihoods @ shares)[:, None]


def _score(task: Task, logits: Floats, expected: Floats) -> float:
    """If each row's label is drawn from `expected`."""
    said = np.eye(len(task.labels))[logits.argmax(axis=1)]
    return float(metric_from_counts(task, (said * expected).sum(axis=0), (said + expected).sum(axis=0)))


def _best_biases(task: Task, logits: Floats, expected: Floats) -> Floats:
    one_hot, biases = np.eye(len(task.labels)), np.zeros(len(task.labels))
    for label in 2 * list(range(len(task.labels))):
        trials = (biases + step * one_hot[label] for step in sorted(BIAS_GRID, key=abs))
        biases = max(trials, key=lambda trial: _score(task, logits + trial, expected))
    return biases


def _novelty(old: Sequence[str], weights: Floats, new: Sequence[str]) -> float:
    """Each half of the rows is scored by how the mean words of old and new differ in the other half."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import roc_auc_score

    words = TfidfVectorizer(token_pattern=_WORD, sublinear_tf=True).fit_transform([*old, *new])
    is_new, weights = np.arange(words.shape[0]) >= len(old), np.append(weights, np.full(len(new), 1 / len(new)))
    halves, areas = (slice(0, None, 2), slice(1, None, 2)), []
    for seen, unseen in (halves, halves[::-1]):
        sides = (weights[seen] * side for side in (is_new[seen], ~is_new[seen]))
        new_mean, old_mean = (words[seen].T @ side / side.sum() for side in sides)
        areas.append(
            roc_auc_score(is_new[unseen], words[unseen] @ (new_mean - old_mean), sample_weight=weights[unseen])
        )
    return float(np.mean(areas))


def _misfit(old: Floats, weights: Floats, new: Floats) -> float:
    """The widest gap between the distributions of any label's old and new scores, scaled by the numbers of rows."""
    steps, gap = np.append(-weights, np.full(len(new), 1 / len(new))), 0.0
    for scores in np.vstack([old, new]).T:
        _, place = np.unique(scores.round(4), return_inverse=True)
        gap = max(gap, np.abs(np.bincount(place, steps).cumsum()).max())
    return gap / np.sqrt(steps @ steps)


def _doubt(task: Task, held_out: Rows, truth: Ints, new: Rows, shares: Floats, biases: Floats) -> str | None:
    if len(truth) < FEWEST_HELD_OUT:
        return f"the run held out only {len(truth)} rows"
    random = np.random.default_rng(0)
    order = random.permutation(len(truth))[:ROWS_TESTED]
    held_out, truth, new = (
        held_out.take(order),
        truth[order],
        new.take(random.permutation(len(new.texts))[:ROWS_TESTED]),
    )
    # If only the shares have moved, the held-out rows, weighted to the new shares, are like the new rows in every way.
    weights = shares[truth] / np.bincount(truth)[truth]
    weights /= weights.sum()
    if _novelty(held_out.texts, weights, new.texts) > LARGEST_NOVELTY:
        return "these claims are worded unlike the run's held-out rows, as on a new topic, and that moves scores too"
    if _misfit(held_out.logits, weights, new.logits) > LARGEST_MISFIT:
        return "no shares of the labels would give these claims' scores"
    losses = 0
    for _ in range(RESAMPLES):
        rows, logits = random.choice(len(truth), len(truth)), random.choice(new.logits, len(new.logits))
        expected = _expected(held_out.logits[rows], truth[rows], logits)
        losses += _score(task, logits + biases, expected) <= _score(task, logits, expected)
    return (
        "the shares are too uncertain, or too near the old ones, for a sure gain" if losses > LOSSES_ALLOWED else None
    )


def shifted(decision: Decision, held_out: Rows, truth: Ints, new: Rows) -> Shift:
    expected = _expected(held_out.logits, truth, new.logits)
    shares, biases = expected.mean(axis=0), _best_biases(decision.task, new.logits, expected)
    if doubt := _doubt(decision.task, held_out, truth, new, shares, biases):
        return Shift(decision, shares, doubt)
    return Shift(replace(decision, biases=(biases * decision.temperature + (decision.biases or 0)).tolist()), shares)
