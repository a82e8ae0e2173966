"""Held-out verdicts from decisions that were fitted on other rows."""

from dataclasses import dataclass

import numpy as np

from claimlab.decision.decide import Ask, Decision, ScoredClaims
from claimlab.records import Ints, Scores, Verdict

INNER_FOLDS = 5


@dataclass(frozen=True)
class CrossFitted:
    # Fitted on all of the rows, for use on new ones.
    decision: Decision
    case: ScoredClaims
    wording: Scores
    before_votes: Scores
    verdicts: list[Verdict]


def cross_fit(unfitted: Decision, case: ScoredClaims, units: Ints, ask: Ask | None) -> CrossFitted:
    """Rows with the same number in `units` are never on both sides of a fit."""
    fold = np.random.default_rng(0).permutation(units.max() + 1)[units] % INNER_FOLDS
    splits = [(np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in np.unique(fold)]
    inner = [unfitted.fit_classifier(case.take(seen)) if len(seen) else unfitted for seen, _ in splits]
    final = unfitted.fit_classifier(case)
    if ask:
        # The gate moves a little with each fit. Asking once, for them all, lets a dry run count exactly.
        case = case.with_votes(ask, np.any([one.gate(one.classify(case)) for one in (*inner, final)], axis=0))
        inner = [decision.fit_vote(case.take(seen)) for decision, (seen, _) in zip(inner, splits, strict=True)]
    parts = [(decision, case.take(held)) for decision, (_, held) in zip(inner, splits, strict=True)]
    order = np.argsort(np.concatenate([held for _, held in splits]))
    verdicts = [verdict for decision, part in parts for verdict in decision.decide(part)]
    before_votes = Scores.join([decision.classify(part) for decision, part in parts]).take(order)
    wording = Scores.join([decision.wording(part) for decision, part in parts]).take(order)
    return CrossFitted(final.fit_vote(case), case, wording, before_votes, [verdicts[row] for row in order])
