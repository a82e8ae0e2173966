"""Retrieval against gold evidence, and the FEVER score."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence

from claimlab.records import NOT_ENOUGH_INFO, Task, Verdict

Address = tuple[str, int]
# Any one set is enough, and a set counts only when whole.
GoldSets = list[set[Address]]
FEVER_SENTENCES, SCIFACT_SENTENCES = 5, 3
SCIFACT_MEASURES = (
    "abstract, label only",
    "abstract, label and rationale",
    "sentence, selection only",
    "sentence, selection and label",
)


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


def scifact_results(
    task: Task, verdicts: Sequence[Verdict], truth: Sequence[str], gold: Sequence[GoldSets]
) -> dict[str, dict[str, float]]:
    """SciFact's four measures, of the deciding sentences. A sentence counts only if its whole gold set is there."""
    right: Counter[str] = Counter()
    given: Counter[str] = Counter()
    wanted: Counter[str] = Counter()
    for verdict, label, sets in zip(verdicts, truth, gold, strict=True):
        pages = {page for one in sets for page, _ in one}
        wanted.update(abstract=len(pages), sentence=len(set().union(*sets)))
        asserted = verdict.deciding_lines() if task.stance(verdict.label) != NOT_ENOUGH_INFO else {}
        for page, lines in asserted.items():
            cited, agrees = [address(page, line) for line in lines], verdict.label == label and page in pages
            selected = len(set().union(*(one for one in sets if one <= set(cited))))
            given.update(abstract=1, sentence=len(lines))
            right["abstract, label only"] += agrees
            right["abstract, label and rationale"] += agrees and recalled(cited, sets, SCIFACT_SENTENCES)
            right["sentence, selection only"] += selected
            right["sentence, selection and label"] += agrees * selected
    results = {}
    for name in SCIFACT_MEASURES:
        predicted, true = given[name.partition(",")[0]], wanted[name.partition(",")[0]]
        shares = right[name] / max(predicted, 1), right[name] / max(true, 1), 2 * right[name] / max(predicted + true, 1)
        results[name] = dict(zip(("precision", "recall", "f1"), shares, strict=True))
    return results
