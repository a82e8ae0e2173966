"""A built-in model's two temperatures: python -m benchmarks.temperatures [MODEL [SET ...]]

They are fitted on rows that are neither reported nor learnt from. Each set is also scored with the temperatures that
the other sets give.
"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.common import row
from benchmarks.domains import SURE, general
from benchmarks.sets import NEVER_FITTED, REPORTED_ROWS, TASK, as_claims, as_scored, spare_sample
from claimlab.decision.calibrate import Calibration
from claimlab.records import Scores

ROWS = 110


def uncalibrated(name, model):
    """The probabilities of the rows that have evidence, and for each the labels that are right."""
    loaded = general(name, model=model)
    [verifier] = loaded.scorers["verifier"].values()
    claims = loaded.retriever.retrieve(as_claims(spare_sample(name, ROWS)))
    scores = replace(verifier.judge, calibration=Calibration()).scores(claims)
    allowed = as_scored(name, np.eye(3)).T[TASK.encode(claims.labels)].astype(bool)
    return scores.probabilities[scores.scored], allowed[scores.scored]


def fitted(sets):
    shares, allowed = map(np.vstack, zip(*sets, strict=True))
    return Calibration.fitted(TASK, Scores.of(list(map(str, range(len(shares)))), TASK.labels, shares), allowed)


def main(model="general", *names):
    sets = {name: uncalibrated(name, model) for name in names or REPORTED_ROWS if name not in NEVER_FITTED}
    row("left out", "temperature", "nei_temperature", "rows", "at 0.9 or more", "wrong among those")
    for name, (shares, allowed) in sets.items():
        calibration = fitted(one for other, one in sets.items() if other != name)
        calibrated = calibration.apply(shares, TASK.labels)
        is_sure, is_right = calibrated.max(axis=1) >= SURE, allowed[np.arange(len(shares)), calibrated.argmax(axis=1)]
        row(name, *calibration.temperatures.values(), len(shares), is_sure.sum(), np.sum(is_sure & ~is_right))
    row("none", *fitted(sets.values()).temperatures.values(), "", "", "")


if __name__ == "__main__":
    main(*sys.argv[1:])
