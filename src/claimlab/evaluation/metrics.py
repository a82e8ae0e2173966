"""One definition of each metric: over the whole split and every label of the task, with 0 for an absent label."""

import math

import numpy as np

from claimlab.records import Floats, Ints, Task


def confusion(truth: Ints, predicted: Ints, n_labels: int) -> Ints:
    """Rows are true labels, columns predicted."""
    return np.bincount(truth * n_labels + predicted, minlength=n_labels**2).reshape(n_labels, n_labels)


def f1_by_label(right: Floats | Ints, true_plus_predicted: Floats | Ints) -> Floats:
    return 2 * right / np.maximum(true_plus_predicted, 1)


def metric_from_counts(task: Task, right: Floats | Ints, true_plus_predicted: Floats | Ints) -> Floats:
    """The headline metric from counts per label, which lie along the last axis."""
    if task.metric == "accuracy":
        return f1_by_label(right.sum(axis=-1), true_plus_predicted.sum(axis=-1))
    f1 = f1_by_label(right, true_plus_predicted)
    counted = [label not in task.unscored for label in task.labels]
    return f1[..., task.positive_index] if task.metric == "f1" else f1[..., counted].mean(axis=-1)


def label_counts(task: Task, truth: Ints, predicted: Ints) -> tuple[Ints, Ints]:
    matrix = confusion(truth, predicted, len(task.labels))
    return matrix.diagonal(), matrix.sum(axis=0) + matrix.sum(axis=1)


def metric(task: Task, truth: Ints, predicted: Ints) -> float:
    return float(metric_from_counts(task, *label_counts(task, truth, predicted)))


def contest_points(macro_f1: float) -> int:
    # Rounded first, or 0.45 would give 49.999... and lose a point.
    return min(100, max(0, math.floor(round((macro_f1 - 0.3) / 0.3 * 100, 9))))
