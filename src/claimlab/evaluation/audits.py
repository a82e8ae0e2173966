"""Statistics that find shortcuts and faults in labelled data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from claimlab.records import Ints

MIN_ROWS = 5
# Thousands of phrases are tested at once, so a telling one must stand this many standard errors out.
MIN_STANDARD_ERRORS = 4.5


@dataclass(frozen=True)
class Giveaway:
    phrase: str
    label: int
    rows: int
    with_label: int
    example_row: int


def giveaways(texts: Sequence[str], truth: Ints, n_labels: int, per_label: int) -> list[Giveaway]:
    """For each label, the words and word pairs whose rows have it far more often than chance, strongest first."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(ngram_range=(1, 2), min_df=MIN_ROWS, binary=True, token_pattern=r"\w+(?:['’]\w+)?")
    try:
        present = counter.fit_transform(texts).tocsc()
    except ValueError:  # No phrase is in enough rows.
        return []
    phrases, counts = counter.get_feature_names_out(), present.T @ np.eye(n_labels)[truth]
    rows, prior = counts.sum(axis=1, keepdims=True), np.bincount(truth, minlength=n_labels) / len(truth)
    strength = (counts - rows * prior) / np.sqrt(np.maximum(rows * prior * (1 - prior), 1))
    found = []
    for label in range(n_labels):
        for column in np.argsort(-strength[:, label], kind="stable")[:per_label]:
            if strength[column, label] >= MIN_STANDARD_ERRORS:
                example = next(int(row) for row in present[:, column].indices if truth[row] == label)
                found.append(
                    Giveaway(phrases[column], label, int(rows[column, 0]), int(counts[column, label]), example)
                )
    return found


def balance_differs(first: Ints, second: Ints) -> bool:
    """Whether two sets of counts per label differ by more than chance, and by enough to matter."""
    from scipy.stats import chi2_contingency

    table = np.array([first, second])[:, first + second > 0]
    shares = table / table.sum(axis=1, keepdims=True)
    return bool(np.abs(shares[0] - shares[1]).max() >= 0.05 and chi2_contingency(table).pvalue < 0.01)


def likely_label_errors(
    rows: Sequence[dict[str, Any]], labels: Sequence[str], confidence: float
) -> list[dict[str, Any]]:
    """Held-out rows where every scorer confidently, and every voter, gives the same other label. Surest first."""
    found = []
    for row in rows:
        # A frozen NLI model says "neutral" of most rows. It is a feature, not a judge.
        opinions = [values for name, values in row["scorers"].items() if name != "nli"]
        votes = [vote["label"] for vote in row.get("votes", []) if vote["label"]]
        said = {labels[values.index(max(values))] for values in opinions}.union(votes)
        least_sure = min(map(max, opinions), default=1.0)
        if len(said) == 1 and row["truth"] not in said and least_sure >= confidence:
            start = {"id": row["id"], "text": row["text"], "label": row["truth"], "suggested": said.pop()}
            found.append(start | {"confidence": round(least_sure, 4), "sources": len(opinions) + len(votes)})
    return sorted(found, key=lambda row: -row["confidence"])
