"""Scores and intervals for labelled claims that a decision has answered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from claimlab.data.folds import units
from claimlab.decision.combine import shares
from claimlab.decision.crossfit import CrossFitted
from claimlab.decision.decide import Decision, ScoredClaims
from claimlab.evaluation.bootstrap import Labelled, score_with_interval
from claimlab.evaluation.metrics import metric
from claimlab.evaluation.summary import evidence_summary, gain, ranking_summary, summarise, system_summary
from claimlab.experiments.run_folder import FORMAT_VERSION
from claimlab.records import Claims, Ints, Scores, Task, Verdict
from claimlab.storage import digest

POINTS_ON_GATE_CURVE = 20


def _as_scored(task: Task, claims: Claims, scores: Scores) -> Scores:
    """On rows that say only "supported or not", REFUTES counts as the latter."""
    if not claims.coarse or scores.labels != task.labels:
        return scores
    answers = task.answers(claims, [task.labels[index] for index in scores.predicted])
    return scores.with_probabilities(np.eye(len(task.labels))[answers])


def by_file(task: Task, claims: Claims, predicted: Ints) -> dict[str, Any]:
    """Each training file's own score. Its macro-F1 is over the labels that it has."""
    truth, unit, files = task.encode(claims.labels), units(claims), {}
    for name in dict.fromkeys(claims.parts or ()):
        inside = np.array(claims.parts) == name
        absent = tuple(label for index, label in enumerate(task.labels) if index not in truth[inside])
        score = score_with_interval(
            Labelled(replace(task, unscored=absent), truth, unit).take(inside), predicted[inside]
        )
        files[name] = {"score": score.value, "interval": [score.low, score.high], "rows": int(inside.sum())}
    return files


def verdict_results(
    decision: Decision, case: ScoredClaims, verdicts: Sequence[Verdict], wording: Scores
) -> dict[str, Any]:
    task, claims = decision.task.scoring(case.claims), case.claims
    rows = Labelled(task, task.encode(claims.labels), units(claims))
    predicted = task.answers(claims, [one.label for one in verdicts])
    is_blended = sum(not step.reads_evidence for step in decision.steps) > 1
    parts = {**case.scores, **({"blend": wording} if is_blended else {})}
    results = summarise(rows, predicted, {name: _as_scored(task, claims, part) for name, part in parts.items()})
    if task.metric == "f1" and 0 < np.sum(rows.truth == task.positive_index) < len(claims):
        positive_shares = np.array([one.probabilities[str(task.positive)] for one in verdicts])
        results["ranking"] = ranking_summary(rows, predicted, positive_shares)
    if files := by_file(task, claims, predicted):
        results["files"] = files
    if claims.evidence is not None and wording.scored.all():
        results["evidence"] = evidence_summary(rows, predicted, wording.predicted, claims.covered)
    return results


def run_results(
    result: CrossFitted, fits: dict[str, Any], notes: list[str], warnings: list[str], seconds: float
) -> dict[str, Any]:
    """What metrics.json holds."""
    decision, claims, blend = result.decision, result.case.claims, shares(result.decision.steps)
    if decision.weights:
        notes = [
            *notes,
            f"Learnt shares of the blend: {', '.join(f'{name} {share:.2f}' for name, share in blend.items())}.",
        ]
    return {
        "format_version": FORMAT_VERSION,
        **verdict_results(decision, result.case, result.verdicts, result.wording),
        **({"votes": _vote_results(result)} if decision.settings.voters else {}),
        "shares": blend,
        "held_out_digest": digest(claims.texts, claims.labels),
        "seconds": seconds,
        "training_seconds": sum(facts["seconds"] for facts in fits.values()),
        "fits": fits,
        "notes": notes + warnings,
        "warnings": warnings,
    }


def _vote_results(result: CrossFitted) -> dict[str, Any]:
    decision, case, before = result.decision, result.case, result.before_votes
    task, sent = decision.task, decision.gate(before)
    truth, predicted = (
        task.encode(case.claims.labels),
        task.answers(case.claims, [one.label for one in result.verdicts]),
    )
    rows = Labelled(task, truth, units(case.claims))
    voters = {}
    for column, name in enumerate(decision.settings.voters):
        votes = {row: votes[column] for row, votes in enumerate(case.votes or ()) if sent[row]}
        said = {row: vote.label for row, vote in votes.items() if vote.label}
        summary = (
            system_summary(rows.take(np.array(list(said))), task.encode(list(said.values()))) if said else {"rows": 0}
        )
        voters[name] = summary | {"abstained": Counter(vote.abstained for vote in votes.values() if vote.abstained)}
    results: dict[str, Any] = {"rule": str(decision.rule), "share_sent": float(sent.mean()), "voters": voters}
    if before.scored.all():
        # Narrower gates need no new votes: the least sure rows take the vote, and the rest the classifier.
        rank = np.argsort(np.argsort(before.confidence, kind="stable"))
        counts = np.unique(np.linspace(0, sent.sum(), POINTS_ON_GATE_CURVE).astype(int))
        results["curve"] = [
            [count / len(truth), metric(task, truth, np.where(rank < count, predicted, before.predicted))]
            for count in counts.tolist()
        ]
        results["against_classifier"] = gain(rows, predicted, before.predicted, before.scored)
    return results
