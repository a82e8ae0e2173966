"""Retrieval against gold evidence, and the FEVER score."""

import math
import unicodedata
from collections.abc import Sequence

from claimlab.records import NOT_ENOUGH_INFO, Task, Verdict

Address = tuple[str, int]
# Any one set is enough, and a set counts only when whole.
GoldSets = list[set[Address]]
FEVER_SENTENCES = 5


def address(page: str, line: int) -> Address:
    return unicodedata.normalize("NFC", page), line


def recalled(cited: Sequence[Address], gold: GoldSets, k: int) -> bool:
    return any(needed <= set(cited[:k]) for needed in gold)


def ndcg(ranked: Sequence[str], relevant: set[str], k: int) -> float:
    gained = sum(1 / math.log2(rank + 2) for rank, page in enumerate(ranked[:k]) if page in relevant)
    return gained / sum(1 / math.log2(rank + 2) for rank in range(min(k, len(relevant))))


def fever_figures(
    task: Task, verdicts: Sequence[Verdict], truth: Sequence[str], gold: Sequence[GoldSets]
) -> dict[str, float]:
    """A verdict earns FEVER score if its label is right and, unless that is NEI, it cites a whole gold set."""
    cited = [[address(found.page, found.line) for found in verdict.evidence] for verdict in verdicts]
    right = [verdict.label == label for verdict, label in zip(verdicts, truth, strict=True)]
    backed = [recalled(found, sets, FEVER_SENTENCES) for found, sets in zip(cited, gold, strict=True)]
    earned = [
        ok and (task.stance(label) == NOT_ENOUGH_INFO or hit)
        for ok, label, hit in zip(right, truth, backed, strict=True)
    ]
    return {
        "label_accuracy": sum(right) / len(right),
        "evidence_recall": sum(backed) / max(sum(map(bool, gold)), 1),
        "fever_score": sum(earned) / len(earned),
    }
