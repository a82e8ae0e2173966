"""What `general-fast` loses to `general` at each `verifier.passes_below`, on rows that are not reported."""

import numpy as np

from benchmarks.common import row
from benchmarks.domains import answered, general
from benchmarks.sets import DOMAINS, TASK, as_claims, macro_f1, resampling, shown, spare_sample

ROWS = {"fm2": 400, "healthver": 250, "scifact": 200, "symmetric": 200, "wice": 160}
THRESHOLDS = (0.0, 0.42, 0.45, 0.5, 0.6)


def at_each_threshold(name):
    """The share of claims that is passed on, and the difference in macro-F1 followed by its resamples."""
    claims, fast = as_claims(spare_sample(name, ROWS[name])), general(name, model="general-fast")
    [verifier] = fast.scorers["verifier"].values()

    def score(model):
        return macro_f1(name, TASK.encode(claims.labels), np.eye(3)[answered(model, claims)[0]], resampling(claims))

    whole, own = score(general(name)), verifier.judge.scores(fast.retriever.retrieve(claims))
    for verifier.passes_below in THRESHOLDS:
        yield np.mean(own.scored & (own.confidence < verifier.passes_below)), *(score(fast) - whole)


if __name__ == "__main__":
    means = np.mean([list(at_each_threshold(name)) for name in DOMAINS], axis=0)
    row("passes_below", "share passed on", "mean macro-F1, less that of general")
    for threshold, (share, *difference) in zip(THRESHOLDS, means, strict=True):
        row(threshold, share, shown(np.array(difference), "+"))
