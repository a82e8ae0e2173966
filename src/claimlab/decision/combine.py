"""Joining scorers' opinions. Rows on which one abstains stay exactly as they were."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from claimlab.records import Claims, Floats, Ints, Mask, Scores, Task, softmax
from claimlab.settings import Step

# Pulls learnt weights towards the given ones, by about as much as a few rows would.
WEIGHT_PENALTY = 5.0


def blend(base: Scores, other: Scores, weight: float) -> Scores:
    """A weighted mean, with `weight` as the share of `other`. Where only one has scored, it stands alone."""
    share = np.where(base.scored, weight, 1.0) * other.scored
    mixed = (1 - share[:, None]) * base.probabilities + share[:, None] * other.probabilities
    return Scores(base.ids, base.labels, mixed, base.scored | other.scored)


def fuse(claim: Scores, evidence: Scores, weight: float) -> Scores:
    # A sum of logs, so that a confident contradiction can overrule the claim's wording.
    fused = softmax(claim.log() + weight * evidence.log())
    return claim.with_probabilities(np.where(evidence.scored[:, None], fused, claim.probabilities))


def combine(task: Task, steps: Sequence[Step], claims: Claims, scores: Mapping[str, Scores]) -> tuple[Scores, Mask]:
    """The result of the steps, and the rows on which evidence has a part in it."""
    covered, from_evidence = claims.covered, np.zeros(len(claims), dtype=bool)
    result = Scores.of(claims.ids, task.labels, np.empty(0), from_evidence)
    for step in steps:
        other = scores[step.scorer]
        if step.reads_evidence:
            other = replace(other, scored=other.scored & covered)
        if step.join == "mean":
            replaces = other.scored & (~result.scored | (step.weight == 1))
            counts = replaces | (other.scored & (step.weight > 0))
            from_evidence = (from_evidence & ~replaces) | (counts & step.reads_evidence)
            result = blend(result, other, step.weight)
        elif step.join == "product":
            from_evidence = from_evidence | (other.scored & (step.weight > 0 and step.reads_evidence))
            result = fuse(result, other, step.weight)
    return result, from_evidence


def reweighted(steps: Sequence[Step], weights: Mapping[str, float]) -> list[Step]:
    return [step.model_copy(update={"weight": weights.get(step.scorer, step.weight)}) for step in steps]


def shares(steps: Sequence[Step]) -> dict[str, float]:
    """Each scorer's share of the mean, on a row that all of them score."""
    result: dict[str, float] = {}
    for step in steps:
        if step.join == "mean":
            weight = step.weight if result else 1.0
            result = {name: share * (1 - weight) for name, share in result.items()} | {step.scorer: weight}
    return result


def fit_weights(
    task: Task, steps: Sequence[Step], claims: Claims, scores: Mapping[str, Scores], truth: Ints, row_weights: Floats
) -> dict[str, float]:
    """The weights of the mean under which the true labels are likeliest. The first step has none to learn."""
    from scipy.optimize import minimize

    given = {step.scorer: step.weight for step in [step for step in steps if step.join == "mean"][1:]}
    start = np.array(list(given.values()))

    def loss(values: Floats) -> float:
        result, _ = combine(task, reweighted(steps, dict(zip(given, values, strict=True))), claims, scores)
        return -row_weights @ result.log()[np.arange(len(truth)), truth] + WEIGHT_PENALTY * np.sum(
            (values - start) ** 2
        )

    if not given:
        return {}
    return dict(
        zip(given, minimize(loss, start, method="L-BFGS-B", bounds=[(0, 1)] * len(given)).x.tolist(), strict=True)
    )
