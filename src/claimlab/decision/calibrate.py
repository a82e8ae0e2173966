"""Per-class biases, which with two labels are a decision threshold, and a temperature."""

import numpy as np

from claimlab.evaluation.metrics import metric
from claimlab.records import Floats, Ints, Scores, Task, softmax

BIAS_GRID = np.linspace(-3, 3, 61)
# The metric is jagged in the bias, and its highest spike is luck, so neighbours are averaged first.
SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1]) / 16
TEMPERATURES = np.geomspace(0.25, 8, 61)


def fit_biases(task: Task, scores: Scores, truth: Ints) -> Floats:
    logits, one_hot = scores.log(), np.eye(len(task.labels))
    biases = np.zeros(len(task.labels))
    for label in [1] if len(task.labels) == 2 else 2 * list(range(len(task.labels))):
        biases[label] = 0
        values = [metric(task, truth, (logits + biases + step * one_hot[label]).argmax(axis=1)) for step in BIAS_GRID]
        smooth = np.convolve(np.pad(values, len(SMOOTHING) // 2, mode="edge"), SMOOTHING, mode="valid")
        # Among equals, the smallest bias.
        biases[label] = BIAS_GRID[(smooth - 1e-9 * np.abs(BIAS_GRID)).argmax()]
    return biases


def threshold_biases(task: Task, threshold: float) -> Floats:
    """The biases under which the positive label, of two, wins from this probability up."""
    return np.eye(2)[task.positive_index] * np.log((1 - threshold) / threshold)


def fit_temperature(scores: Scores, truth: Ints) -> float:
    logits, rows = scores.log(), np.arange(len(truth))
    likelihoods = [np.log(softmax(logits / temperature)[rows, truth]).sum() for temperature in TEMPERATURES]
    return float(TEMPERATURES[np.argmax(likelihoods)])
