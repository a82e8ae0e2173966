"""The files that a run leaves beside its model."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from claimlab.data.predictions import table_row, write_json_lines, write_table, write_verdicts
from claimlab.decision.crossfit import CrossFitted
from claimlab.experiments.fitting import CachedScorer
from claimlab.experiments.run_folder import CONFIG, HELD_OUT
from claimlab.records import Verdict
from claimlab.settings import Recipe
from claimlab.storage import atomic, atomic_text, link_file, write_text


def write_outputs(
    folder: Path, recipe: Recipe, result: CrossFitted, test: Sequence[Verdict] | None, members: Sequence[CachedScorer]
) -> None:
    write_text(folder / CONFIG, yaml.safe_dump(recipe.model_dump(), sort_keys=False, allow_unicode=True))
    for member in members:
        for checkpoint in member.entry.glob("*.ckpt"):
            with atomic(folder / "checkpoints" / f"{member.name}-{member.split}.ckpt") as scratch:
                link_file(checkpoint, scratch)
    _write_held_out(folder, result)
    if test:
        with atomic_text(folder / "test_predictions.csv") as file:
            write_verdicts(file, test, "csv", result.decision.task)


def _write_held_out(folder: Path, result: CrossFitted) -> None:
    claims, truths = result.case.claims, result.case.claims.labels or ()
    with atomic_text(folder / "held_out.csv") as file:
        pairs = zip(result.verdicts, truths, strict=True)
        write_table(file, (table_row(one, truth=truth) for one, truth in pairs))
    parts = {name: part for name, part in result.case.scores.items() if part.labels == result.decision.task.labels}
    values = {name: part.probabilities.round(6).tolist() for name, part in parts.items()}
    rows = (
        verdict.as_json()
        | {"truth": truths[row], "scorers": {name: values[name][row] for name in parts if parts[name].scored[row]}}
        | ({"group": claims.groups[row]} if claims.groups else {})
        | ({"coarse": claims.coarse[row]} if claims.coarse else {})
        for row, verdict in enumerate(result.verdicts)
    )
    with atomic_text(folder / HELD_OUT) as file:
        write_json_lines(file, rows)
