"""The figures that a run or an evaluation reports, as JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from claimlab.evaluation.bootstrap import Labelled, area_under_curve, paired_difference, score_with_interval
from claimlab.evaluation.metrics import confusion, contest_points, f1_by_label, label_counts
from claimlab.records import VERIFICATION_LABELS, Floats, Ints, Mask, Scores


def absent_labels(rows: Labelled) -> list[str]:
    """The labels that count in the metric and that no row has."""
    counted = {"macro_f1": rows.task.labels, "f1": (rows.task.positive,), "accuracy": ()}[rows.task.metric]
    absent = [label for index, label in enumerate(rows.task.labels) if label in counted and index not in rows.truth]
    return [label for label in absent if label not in rows.task.unscored]


def system_summary(rows: Labelled, predicted: Ints) -> dict[str, Any]:
    task, truth, score = rows.task, rows.truth, score_with_interval(rows, predicted)
    f1 = f1_by_label(*label_counts(task, truth, predicted))
    summary: dict[str, Any] = {
        "score": score.value,
        "interval": [score.low, score.high],
        "accuracy": float(np.mean(truth == predicted)),
        "f1": dict(zip(task.labels, f1.tolist(), strict=True)),
        "rows": len(truth),
    }
    if absent := absent_labels(rows):
        summary["absent_labels"] = absent
    is_contest = task.labels == VERIFICATION_LABELS and task.metric == "macro_f1" and not task.unscored
    return summary | {"points": contest_points(score.value)} if is_contest else summary


def summarise(rows: Labelled, predicted: Ints, parts: Mapping[str, Scores]) -> dict[str, Any]:
    """The final answers, beside each part on the rows that it scored and a constant answer."""
    task, truth = rows.task, rows.truth
    constant = task.positive_index if task.metric == "f1" else int(np.bincount(truth).argmax())
    usable = {name: part for name, part in parts.items() if part.labels == task.labels and part.scored.any()}
    return {
        "metric": task.metric,
        **system_summary(rows, predicted),
        "labels": list(task.labels),
        "positive": task.positive,
        "stances": task.stances,
        **({"unscored": task.unscored} if task.unscored else {}),
        "confusion": confusion(truth, predicted, len(task.labels)).tolist(),
        "scorers": {
            name: system_summary(rows.take(part.scored), part.predicted[part.scored]) for name, part in usable.items()
        },
        "baseline": {"label": task.labels[constant], **system_summary(rows, np.full_like(truth, constant))},
    }


def gain(labelled: Labelled, predicted: Ints, baseline: Ints, rows: Mask) -> dict[str, Any]:
    """The score on some rows, and its paired difference from a baseline's."""
    difference = paired_difference(labelled.take(rows), predicted[rows], baseline[rows])
    return system_summary(labelled.take(rows), predicted[rows]) | {
        "difference": difference.value,
        "difference_interval": [difference.low, difference.high],
    }


def ranking_summary(rows: Labelled, predicted: Ints, positive_shares: Floats) -> dict[str, Any]:
    """For the F1 of one label, which mixes how well rows are ranked with where they are cut."""
    area = area_under_curve(rows, positive_shares)
    lead = paired_difference(rows, predicted, np.full_like(rows.truth, rows.task.positive_index))
    return {
        "auc": area.value,
        "auc_interval": [area.low, area.high],
        "difference": lead.value,
        "difference_interval": [lead.low, lead.high],
    }


def evidence_summary(labelled: Labelled, predicted: Ints, claim_only: Ints, covered: Mask) -> dict[str, Any]:
    subsets = {"all": np.ones_like(covered), "covered": covered, "uncovered": ~covered}
    gains = {name: gain(labelled, predicted, claim_only, rows) for name, rows in subsets.items() if rows.any()}
    return {"coverage": float(covered.mean()), "against_claim_only": gains}
