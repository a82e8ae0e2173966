"""What fine-tuning gained: the model that it started from, on the same held-out rows."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from claimlab.data.folds import units
from claimlab.data.predictions import write_verdicts
from claimlab.decision.crossfit import CrossFitted
from claimlab.evaluation.bootstrap import Labelled
from claimlab.evaluation.summary import gain, system_summary
from claimlab.experiments.results import by_file
from claimlab.experiments.run_folder import UNTUNED
from claimlab.model.model import Model
from claimlab.records import Claims, Ints, Verdict
from claimlab.scorers.verifier import Verifier
from claimlab.storage import atomic_text

# A tie counts as settled once a difference of this size could be told from none.
SMALLEST_GAIN = 0.03


def labels_to_settle(difference: float, low: float, high: float, rows: int) -> int | None:
    """For a tie, about how many more rows would shrink its interval enough. None where it is no tie."""
    if low > 0 or high < 0:
        return None
    if low == high:
        # Two systems that agree on every row may still differ on 3 in that many.
        return max(round(3 / SMALLEST_GAIN) - rows, 0)
    shrinking = max(high - difference, difference - low) / max(abs(difference), SMALLEST_GAIN)
    return math.ceil(rows * max(shrinking**2 - 1, 0) / 10) * 10


def what_was_gained(result: CrossFitted, before: Ints, against: str, fitted: str) -> dict[str, Any]:
    task, claims = result.decision.task.scoring(result.case.claims), result.case.claims
    rows, after = Labelled(task, task.encode(claims.labels), units(claims)), [one.label for one in result.verdicts]
    change = gain(rows, task.answers(claims, after), before, np.ones(len(claims), bool))
    low, high = change["difference_interval"]
    more = labels_to_settle(change["difference"], low, high, len(claims))
    return change | {"against": against, "fitted": fitted, "labels_to_settle": more}


def with_starting_model(
    metrics: dict[str, Any], result: CrossFitted, verdicts: list[Verdict], name: str, fitted: str, folder: Path
) -> dict[str, Any]:
    """The metrics with that model beside the run's. Its `verdicts` are left in the folder, for the leaderboard."""
    task, claims = result.decision.task.scoring(result.case.claims), result.case.claims
    with atomic_text(folder / UNTUNED) as file:
        write_verdicts(file, verdicts, "csv", task)
    before = task.answers(claims, [one.label for one in verdicts])
    scorers = metrics["scorers"] | {
        name: system_summary(Labelled(task, task.encode(claims.labels), units(claims)), before)
    }
    files = {
        file: metrics["files"][file] | {"untuned": one["score"]} for file, one in by_file(task, claims, before).items()
    }
    gained = {"scorers": scorers, "adaptation": what_was_gained(result, before, name, fitted)}
    return metrics | gained | ({"files": files} if files else {})


def beside_the_untuned(
    metrics: dict[str, Any], result: CrossFitted, verifier: Verifier, init: str | None, folder: Path
) -> dict[str, Any]:
    task, settings = result.decision.task, verifier.encoder
    verifier = replace(verifier, reading=verifier.reading.model_copy(update={"finds_deciding": False}))
    verifier.fit(task, Claims([], []), None, None)
    # The held-out claims already have their evidence, so this model does not search.
    model, claims = Model.assemble(task, {"verifier": verifier}), result.case.claims
    verdicts = model.decide(replace(result.case, scores={"verifier": verifier.score(claims)}))
    fitted = "the head" if settings.head_only else "LoRA adapters" if settings.lora_rank else "all weights"
    fitted += f" above layer {settings.freeze_layers}" if settings.freeze_layers and not settings.head_only else ""
    name = f"untuned {Path(init or str(settings.model)).name.partition('@')[0]}"
    return with_starting_model(metrics, result, verdicts, name, fitted, folder)
