"""Ways to join two opinions. Rows on which the second abstains stay exactly as they were."""

import numpy as np

from claimlab.records import Scores, softmax


def blend(base: Scores, other: Scores, weight: float) -> Scores:
    """A weighted mean, with `weight` as the share of `other`. Where only one has scored, it stands alone."""
    share = np.where(base.scored, weight, 1.0) * other.scored
    mixed = (1 - share[:, None]) * base.probabilities + share[:, None] * other.probabilities
    return Scores(base.ids, base.labels, mixed, base.scored | other.scored)


def fuse(claim: Scores, evidence: Scores, weight: float) -> Scores:
    # A sum of logs, so that a confident contradiction can overrule the claim's wording.
    fused = softmax(claim.log() + weight * evidence.log())
    return claim.with_probabilities(np.where(evidence.scored[:, None], fused, claim.probabilities))
