"""The figures that a run or an evaluation reports, as JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from claimlab.evaluation.bootstrap import paired_difference, score_with_interval
from claimlab.evaluation.metrics import confusion, contest_points, f1_by_label, label_counts
from claimlab.records import VERIFICATION_LABELS, Ints, Mask, Scores, Task


def system_summary(task: Task, truth: Ints, predicted: Ints) -> dict[str, Any]:
    score = score_with_interval(task, truth, predicted)
    f1 = f1_by_label(*label_counts(task, truth, predicted))
    summary: dict[str, Any] = {
        "score": score.value,
        "interval": [score.low, score.high],
        "accuracy": float(np.mean(truth == predicted)),
        "f1": dict(zip(task.labels, f1.tolist(), strict=True)),
        "rows": len(truth),
    }
    absent = [label for index, label in enumerate(task.labels) if index not in truth]
    if absent and (task.metric == "macro_f1" or (task.metric == "f1" and task.positive in absent)):
        summary["absent_labels"] = absent
    is_contest = task.labels == VERIFICATION_LABELS and task.metric == "macro_f1"
    return summary | {"points": contest_points(score.value)} if is_contest else summary


def summarise(task: Task, truth: Ints, predicted: Ints, parts: Mapping[str, Scores]) -> dict[str, Any]:
    """The final answers, beside each part on the rows that it scored and a constant answer."""
    constant = task.positive_index if task.metric == "f1" else int(np.bincount(truth).argmax())
    usable = {name: part for name, part in parts.items() if part.labels == task.labels and part.scored.any()}
    return {
        "metric": task.metric,
        **system_summary(task, truth, predicted),
        "labels": list(task.labels),
        "positive": task.positive,
        "stances": task.stances,
        "confusion": confusion(truth, predicted, len(task.labels)).tolist(),
        "scorers": {
            name: system_summary(task, truth[part.scored], part.predicted[part.scored]) for name, part in usable.items()
        },
        "baseline": {"label": task.labels[constant], **system_summary(task, truth, np.full_like(truth, constant))},
    }


def gain(task: Task, truth: Ints, predicted: Ints, baseline: Ints, rows: Mask) -> dict[str, Any]:
    """The score on some rows, and its paired difference from a baseline's."""
    difference = paired_difference(task, truth[rows], predicted[rows], baseline[rows])
    return system_summary(task, truth[rows], predicted[rows]) | {
        "difference": difference.value,
        "difference_interval": [difference.low, difference.high],
    }


def evidence_summary(task: Task, truth: Ints, predicted: Ints, claim_only: Ints, covered: Mask) -> dict[str, Any]:
    subsets = {"all": np.ones_like(covered), "covered": covered, "uncovered": ~covered}
    gains = {name: gain(task, truth, predicted, claim_only, rows) for name, rows in subsets.items() if rows.any()}
    return {"coverage": float(covered.mean()), "against_claim_only": gains}
