"""`shift=true`: a run's model, suited to the label shares of the claims that it is about to answer."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from claimlab.decision.decide import ScoredClaims
from claimlab.decision.shift import Rows, shifted
from claimlab.experiments.run_folder import HELD_OUT, Run
from claimlab.model.model import Model
from claimlab.progress import log
from claimlab.records import SMALLEST_PROBABILITY, ClaimlabError

FEWEST_CLAIMS = 100


def held_out_run(path: Path, model: Model) -> Run:
    folder = next((one for one in (path, path.parent) if path.is_dir() and (one / HELD_OUT).is_file()), None)
    if folder is None or model.panel or model.decision.trust:
        raise ClaimlabError("shift=true needs a training run's folder as ckpt=, with no voters and no calibration.")
    return Run(folder)


def with_shifted_shares(model: Model, run: Run, case: ScoredClaims) -> Model:
    scores, labels = model.decision.classify(case), model.labels
    if scores.scored.sum() < FEWEST_CLAIMS:
        raise ClaimlabError(f"shift=true needs a file of at least {FEWEST_CLAIMS} claims to estimate their shares.")
    rows = [row for row in run.held_out() if row["basis"] != "nothing"]
    held_out = np.log(
        np.maximum([[row["probabilities"][label] for label in labels] for row in rows], SMALLEST_PROBABILITY)
    )
    truth = model.task.encode([row["truth"] for row in rows])
    new = Rows(case.claims.texts, scores.log()).take(np.flatnonzero(scores.scored))
    shift = shifted(model.decision, Rows([row["text"] for row in rows], held_out), truth, new)
    if shift.doubt:
        log.warning("shift=true changed nothing: %s.", shift.doubt)
        return model
    shares = zip(labels, shift.shares, strict=True)
    log.info("Estimated shares: %s.", ", ".join(f"{label} {share:.0%}" for label, share in shares))
    return replace(model, decision=shift.decision)
