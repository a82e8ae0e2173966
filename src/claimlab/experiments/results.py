"""Scores and intervals for labelled claims that a decision has answered."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from claimlab.data.folds import units
from claimlab.decision.combine import shares
from claimlab.decision.crossfit import CrossFitted
from claimlab.decision.decide import Decision, ScoredClaims
from claimlab.evaluation.bootstrap import Labelled
from claimlab.evaluation.metrics import metric
from claimlab.evaluation.summary import evidence_summary, gain, summarise, system_summary
from claimlab.experiments.run_folder import FORMAT_VERSION
from claimlab.records import Scores, Verdict
from claimlab.storage import digest

POINTS_ON_GATE_CURVE = 20


def verdict_results(
    decision: Decision, case: ScoredClaims, verdicts: Sequence[Verdict], wording: Scores
) -> dict[str, Any]:
    task, claims = decision.task, case.claims
    rows, predicted = (
        Labelled(task, task.encode(claims.labels), units(claims)),
        task.encode([one.label for one in verdicts]),
    )
    is_blended = sum(not step.reads_evidence for step in decision.steps) > 1
    results = summarise(rows, predicted, {**case.scores, **({"blend": wording} if is_blended else {})})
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
    truth, predicted = task.encode(case.claims.labels), task.encode([verdict.label for verdict in result.verdicts])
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
