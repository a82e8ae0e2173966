"""`shift=true`: a run's model, suited to the label shares of the claims that it is about to answer."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from claimlab.decision.decide import ScoredClaims
from claimlab.decision.shift import shifted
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
    decision, shares = shifted(model.decision, held_out, truth, scores.log()[scores.scored])
    log.info(
        "Estimated shares: %s.", ", ".join(f"{label} {share:.0%}" for label, share in zip(labels, shares, strict=True))
    )
    return replace(model, decision=decision)
