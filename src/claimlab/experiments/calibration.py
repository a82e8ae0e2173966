"""From labelled rows that a model has not seen, to a model whose verdicts say whether they can be trusted."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from claimlab.cache import Cache
from claimlab.data.claims import ClaimFile, text_mark
from claimlab.data.folds import units
from claimlab.decision.trust import Trust, certainty, error_curve, fewest_rows, rows_needed, safe_threshold
from claimlab.experiments.seen_rows import TRAINED_ON, were_suggested
from claimlab.model.loading import current_manifest
from claimlab.model.manifest import find_model
from claimlab.model.model import Model
from claimlab.records import ClaimlabError, Claims

CALIBRATION = "calibration.json"


@dataclass(frozen=True)
class Calibration:
    trust: Trust
    rows: int
    # Rows that were passed over, since another of their claim or group counts.
    repeats: int
    # Of the verdicts, how many had something to go on and a label that some row has.
    trustable: int
    trusted_share: float
    error_of_trusted: float | None
    error_of_all: float
    # Where nothing is trusted: about how many rows it would take, or None if the model is too weak.
    rows_needed: int | None
    curve: list[tuple[float, float]]


def refuse_unfair_rows(file: ClaimFile, learnt: set[str], cache: Cache) -> None:
    texts = file.claims.texts
    if seen := [line for line, text in zip(file.lines, texts, strict=True) if text_mark(text) in learnt]:
        raise ClaimlabError(
            f"{file.path}, line {seen[0]}: the model was trained on this claim, and in all on {len(seen)} of these "
            f"{len(texts)}. It would look better on them than it is. Remove them, or label other claims."
        )
    marked = zip(file.lines, texts, were_suggested(cache, texts), strict=True)
    picked = [line for line, text, was_suggested in marked if was_suggested or text in file.picked]
    # A fair sample of the same pool has some of the picked rows by chance.
    if file.picked & set(texts) or 2 * len(picked) > len(texts):
        raise ClaimlabError(
            f"{file.path}, line {picked[0]}: this row was picked by `claimlab suggest` or by an editor, as were "
            f"{len(picked)} of these {len(texts)}. They are no random sample, so a promise made on them would not "
            "hold. Train on them, and draw rows to calibrate on with `claimlab suggest purpose=calibrate`."
        )


def independent_rows(claims: Claims) -> Claims:
    """One of each claim or group, since the tests count every row as a separate piece of luck."""
    order = np.random.default_rng(0).permutation(len(claims))
    return claims.take(np.sort(order[np.unique(units(claims)[order], return_index=True)[1]]))


def calibrate(model: Model, labelled: Claims, max_error: float) -> Calibration:
    claims = independent_rows(labelled)
    verdicts, labels = model.decide(model.consider(claims)), sorted(set(claims.labels or ()))
    certainties = np.array([certainty(one, labels) for one in verdicts])
    wrong = model.task.answers(claims, [one.label for one in verdicts]) != model.task.encode(claims.labels)
    trust = Trust(max_error, safe_threshold(certainties, wrong, max_error), labels)
    trusted = np.array([trust.covers(one) for one in verdicts])
    needed = None if trusted.any() else rows_needed(certainties, wrong, max_error)
    if needed is None and len(claims) < fewest_rows(max_error):
        needed = fewest_rows(max_error)
    return Calibration(
        trust=trust,
        rows=len(claims),
        repeats=len(labelled) - len(claims),
        trustable=int(np.count_nonzero(certainties)),
        trusted_share=float(trusted.mean()),
        error_of_trusted=float(wrong[trusted].mean()) if trusted.any() else None,
        error_of_all=float(wrong.mean()),
        rows_needed=needed,
        curve=error_curve(certainties, wrong),
    )


def save_calibrated(model: Model, trust: Trust, source: Path, learnt: set[str] | None, folder: Path) -> None:
    """With what the model at `source` records of its training."""
    manifest = current_manifest(find_model(source)) if source.is_dir() else {}
    record = {key: value for key, value in manifest.items() if key in ("config", "precision")}
    calibrated = replace(model, decision=replace(model.decision, trust=trust))
    calibrated.save(folder, record, {} if learnt is None else {TRAINED_ON: sorted(learnt)})
