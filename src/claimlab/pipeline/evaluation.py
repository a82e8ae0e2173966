"""A saved model scored on a labelled file."""

from pathlib import Path
from typing import Any

from claimlab.data.claims import read_claims
from claimlab.data.gold import read_gold
from claimlab.data.labels import with_task_labels
from claimlab.evaluation.retrieval import fever_figures
from claimlab.pipeline.figures import case_figures
from claimlab.pipeline.model import Model
from claimlab.records import ClaimlabError
from claimlab.settings import DataSettings


def evaluate(model: Model, path: Path, data: DataSettings, gold_file: Path | None = None) -> dict[str, Any]:
    """Gold evidence, from `gold_file` or the file's own addresses, adds evidence recall and the FEVER score."""
    claims = with_task_labels(read_claims(path, data, labelled=True), model.task)
    gold = read_gold(gold_file or path, data.encoding)
    if gold_file and gold.keys().isdisjoint(claims.ids):
        raise ClaimlabError(f"{gold_file} has gold evidence for none of the ids in {path}.")
    case = model.consider(claims)
    verdicts = model.decide(case)
    figures = case_figures(model.decision, case, verdicts)
    if gold:
        figures["fever"] = fever_figures(verdicts, claims.labels or (), [gold.get(key, []) for key in claims.ids])
    return figures
