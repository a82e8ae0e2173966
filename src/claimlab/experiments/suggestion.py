"""Which unlabelled claims to label next."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from claimlab.data.claims import PICKED_BY, text_mark
from claimlab.evidence.given import is_given
from claimlab.records import Claims, Floats, Verdict

# A workbook's cell holds 32,767 characters.
LONGEST_CELL = 32_000


def unseen_rows(pool: Claims, labelled: set[str], seed: int) -> list[int]:
    """One row for each claim that has no label yet, in random order."""
    rows: dict[str, int] = {}
    for row in np.random.default_rng(seed).permutation(len(pool)).tolist():
        rows.setdefault(text_mark(pool.texts[row]), row)
    return [row for mark, row in rows.items() if mark not in labelled]


def doubt(verdicts: Sequence[Verdict]) -> Floats:
    """By how close the two likeliest labels are, as a rank from 0 to 1, since a model's confidence has no scale."""
    margins = [np.diff(sorted(one.probabilities.values())[-2:])[0] for one in verdicts]
    return 1 - np.argsort(np.argsort(margins, kind="stable")) / len(verdicts)


def uncertain_and_varied(verdicts: Sequence[Verdict], labelled: Sequence[str], count: int) -> list[int]:
    """Each pick is the most doubtful claim, less its likeness to any that is picked or labelled."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [one.text for one in verdicts]
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4)).fit_transform([*texts, *labelled])
    pool, worth = vectors[: len(texts)], doubt(verdicts)
    picks: list[int] = []
    likeness = (pool @ vectors[len(texts) :].T).max(axis=1).toarray().ravel() if labelled else np.zeros(len(texts))
    for _ in range(min(count, len(texts))):
        picks.append(pick := int(np.argmax(np.where(np.isin(range(len(texts)), picks), -1, worth * (1 - likeness)))))
        likeness = np.maximum(likeness, (pool @ pool[pick].T).toarray().ravel())
    return picks


def rows_to_label(
    claims: Claims, verdicts: Sequence[Verdict], picked_by: str, group: str | None
) -> list[dict[str, Any]]:
    """The model's verdict is left out, since people tend to agree with one that they are shown."""
    rows = []
    for row, verdict in enumerate(verdicts):
        found = [one.text if is_given(one) else f"{one.text} [{one.place}]" for one in verdict.evidence]
        cells = {"id": verdict.id, "claim": verdict.text, "label": "", "sentences_found": "\n".join(found)}
        if claims.evidence is not None:
            given = "\n".join(one.text for one in claims.evidence[row])
            cells["evidence"] = given if len(given) <= LONGEST_CELL else "\n".join(found)
        if group and claims.groups:
            cells[group] = claims.groups[row]
        rows.append(cells | {PICKED_BY: picked_by})
    return rows
