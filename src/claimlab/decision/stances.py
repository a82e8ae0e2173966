"""From a verifier's outputs to probabilities of the task's labels."""

from collections.abc import Sequence

import numpy as np

from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, VERIFICATION_LABELS, Floats, Reading, Scores, Task

# What the stances are called beside labels that mean none. Only a fitted fusion can use them then.
STANCES = ("entail", "contradict", "neutral")
# Where quoted words are not in the evidence. Not zero, since the search may have missed their sentence.
SUPPORT_LEFT_BY_A_MISQUOTE = 0.2


def label_shares(shares: Floats, outputs: Task, task: Task) -> Floats:
    """Labels of one stance share its probability. A stance that the other side lacks counts as "not supported"."""
    if outputs.labels == task.labels:
        return shares
    said, meant = (np.array(list(map(side.stance, side.labels))) for side in (outputs, task))
    if REFUTES not in meant:
        said = np.where(said == REFUTES, NOT_ENOUGH_INFO, said)
    elif NOT_ENOUGH_INFO not in meant and REFUTES not in said:
        said = np.where(said == NOT_ENOUGH_INFO, REFUTES, said)
    matches = said[:, None] == meant
    shares = shares @ (matches / np.maximum(matches.sum(axis=1, keepdims=True), 1)) + 1e-12
    return shares / shares.sum(axis=1, keepdims=True)


def with_less_support(shares: Floats, task: Task, left: Floats) -> Floats:
    """With each row's support cut to the part `left`. The rest goes to NOT ENOUGH INFO, if a label means that."""
    supports, unknown = (
        np.array([task.stance(one) == stance for one in task.labels]) for stance in (SUPPORTS, NOT_ENOUGH_INFO)
    )
    taken = shares * np.outer(1 - left, supports) * unknown.any()
    return shares - taken + np.outer(taken.sum(axis=1), unknown / max(unknown.sum(), 1))


def stance_features(readings: Sequence[Reading]) -> Floats:
    """Per claim: the largest of each stance, the first sentence's stances, and a flag. Zeros without evidence."""
    features = np.zeros((len(readings), 2 * len(STANCES) + 1), np.float32)
    for row, reading in enumerate(readings):
        if reading.stances:
            features[row] = [*map(max, zip(*reading.stances, strict=True)), *reading.stances[0], 1]
    return features


def one_is_enough(ids: Sequence[str], readings: Sequence[Reading], task: Task) -> Scores:
    """One sentence is enough to support or refute; there is not enough information only as far as none does."""
    features = stance_features(readings)
    read = features[:, -1] > 0
    decisive = features[read, :2].astype(np.float64)
    opinion = np.column_stack([decisive, 1 - decisive.max(axis=1)])
    labels = task.labels if task.has_stances else STANCES
    if task.has_stances:
        meant = [VERIFICATION_LABELS.index(task.stance(label)) for label in labels]
        opinion = opinion[:, meant] / np.bincount(meant)[meant]
    return Scores.of(ids, labels, opinion / opinion.sum(axis=1, keepdims=True), read)
