"""The figures for labelled claims that a decision has answered."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from claimlab.decision.crossfit import CrossFitted
from claimlab.decision.decide import Case, Decision
from claimlab.evaluation.metrics import metric
from claimlab.evaluation.summary import evidence_summary, gain, summarise, system_summary
from claimlab.records import Verdict

POINTS_ON_GATE_CURVE = 20


def case_figures(decision: Decision, case: Case, verdicts: Sequence[Verdict]) -> dict[str, Any]:
    task, wording = decision.task, decision.wording(case)
    truth, predicted = task.encode(case.claims.labels), task.encode([verdict.label for verdict in verdicts])
    blended = len(case.scores.keys() & {"linear", "encoder", "knowledge"}) > 1
    figures = summarise(task, truth, predicted, {**case.scores, **({"blend": wording} if blended else {})})
    if case.claims.evidence is not None and wording.scored.all():
        figures["evidence"] = evidence_summary(task, truth, predicted, wording.predicted, case.claims.covered)
    return figures


def vote_figures(result: CrossFitted) -> dict[str, Any]:
    decision, case, before = result.decision, result.case, result.before_votes
    task, sent = decision.task, decision.gate(before)
    truth, predicted = task.encode(case.claims.labels), task.encode([verdict.label for verdict in result.verdicts])
    voters = {}
    for column, name in enumerate(decision.recipe.voters):
        votes = {row: votes[column] for row, votes in enumerate(case.votes or ()) if sent[row]}
        said = {row: vote.label for row, vote in votes.items() if vote.label}
        summary = system_summary(task, truth[list(said)], task.encode(list(said.values()))) if said else {"rows": 0}
        voters[name] = summary | {"abstained": Counter(vote.abstained for vote in votes.values() if vote.abstained)}
    figures: dict[str, Any] = {"rule": str(decision.rule), "share_sent": float(sent.mean()), "voters": voters}
    if before.scored.all():
        # Narrower gates need no new votes: the least sure rows take the vote, and the rest the classifier.
        rank = np.argsort(np.argsort(before.confidence, kind="stable"))
        counts = np.unique(np.linspace(0, sent.sum(), POINTS_ON_GATE_CURVE).astype(int))
        figures["curve"] = [
            [count / len(truth), metric(task, truth, np.where(rank < count, predicted, before.predicted))]
            for count in counts.tolist()
        ]
        figures["against_classifier"] = gain(task, truth, predicted, before.predicted, before.scored)
    return figures
