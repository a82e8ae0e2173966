"""A decision moved to suit claims whose labels have other shares than the training rows', without seeing a label.

The shares are estimated by expectation-maximisation (Saerens et al., 2002), on probabilities that were first
calibrated on held-out rows (Alexandari et al., 2020). It assumes that each label's claims read as they did before.
"""

from dataclasses import replace

import numpy as np

from claimlab.decision.calibrate import BIAS_GRID
from claimlab.decision.decide import Decision
from claimlab.evaluation.metrics import metric_from_counts
from claimlab.records import Floats, Ints, Task, softmax

ROUNDS = 200
# The estimate is pulled towards the held-out shares by as much as this many rows.
PRIOR_ROWS = 20


def _calibrated(held_out: Floats, truth: Ints, logits: Floats) -> Floats:
    from scipy.optimize import minimize

    def loss(values: Floats) -> float:
        shares = softmax(values[0] * held_out + values[1:])
        return (
            -np.log(shares[np.arange(len(truth)), truth] + 1e-300).sum() + (values[0] - 1) ** 2 + 0.01 * values @ values
        )

    slope, *biases = minimize(loss, np.append(1.0, np.zeros(logits.shape[1]))).x
    return softmax(slope * logits + biases)


def _reweighted(probabilities: Floats, before: Floats) -> Floats:
    shares = before
    for _ in range(ROUNDS):
        moved = softmax(np.log(probabilities * shares / before + 1e-300))
        shares = (moved.sum(axis=0) + PRIOR_ROWS * before) / (len(moved) + PRIOR_ROWS)
    return moved


def _best_biases(task: Task, logits: Floats, expected: Floats) -> Floats:
    """For the best score, if each row's label is drawn from `expected`."""
    one_hot, biases = np.eye(len(task.labels)), np.zeros(len(task.labels))

    def score(trial: Floats) -> float:
        said = one_hot[(logits + trial).argmax(axis=1)]
        return float(metric_from_counts(task, (said * expected).sum(axis=0), (said + expected).sum(axis=0)))

    for label in 2 * list(range(len(task.labels))):
        biases = max((biases + step * one_hot[label] for step in sorted(BIAS_GRID, key=abs)), key=score)
    return biases


def shifted(decision: Decision, held_out: Floats, truth: Ints, logits: Floats) -> tuple[Decision, Floats]:
    """With the estimated share of each label. `held_out` and `logits` are logs of the decision's probabilities."""
    counts = np.bincount(truth, minlength=logits.shape[1]) + 0.5
    expected = _reweighted(_calibrated(held_out, truth, logits), counts / counts.sum())
    biases = _best_biases(decision.task, logits, expected) * decision.temperature + (decision.biases or 0)
    return replace(decision, biases=biases.tolist()), expected.mean(axis=0)
