"""A saved model scored on a labelled file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from claimlab.data.claims import read_claims
from claimlab.data.gold import read_gold
from claimlab.data.labels import labelled_rows
from claimlab.data.training_files import as_scored
from claimlab.evaluation.retrieval import fever_figures, scifact_results
from claimlab.experiments.results import verdict_results
from claimlab.experiments.run_folder import Run
from claimlab.experiments.shifting import with_shifted_shares
from claimlab.model.model import Model
from claimlab.records import ClaimlabError
from claimlab.settings import DataSettings


def evaluate(
    model: Model,
    path: Path,
    data: DataSettings,
    gold_file: Path | None = None,
    label_map: Mapping[str, str] | None = None,
    shift_from: Run | None = None,
) -> dict[str, Any]:
    """Gold evidence, from `gold_file` or the file's own addresses, adds evidence recall and the FEVER score."""
    file = labelled_rows(read_claims(path, data, labelled=True), model.task, label_map)
    claims, gold = as_scored(file, model.task), read_gold(gold_file) if gold_file else read_gold(path, data)
    if gold_file and gold.keys().isdisjoint(claims.ids):
        raise ClaimlabError(f"{gold_file} has gold evidence for none of the ids in {path}.")
    case = model.consider(claims)
    model = with_shifted_shares(model, shift_from, case) if shift_from else model
    verdicts = model.decide(case)
    figures = verdict_results(model.decision, case, verdicts, model.decision.wording(case)) | {"notes": file.remarks}
    if gold:
        sets = [gold.get(key, []) for key in claims.ids]
        figures["fever"] = fever_figures(model.task, verdicts, claims.labels or (), sets)
        # SciFact numbers its abstracts, where FEVER names its pages.
        if all(page.isdecimal() for some in sets for one in some for page, _ in one):
            figures["scifact"] = scifact_results(model.task, verdicts, claims.labels or (), sets)
    return figures
