"""Whether `claimlab calibrate` keeps its promise: in simulation, and on halves of FEVER Symmetric."""

import numpy as np

from benchmarks.common import row
from benchmarks.domains import general
from benchmarks.sets import as_claims, reported, spare
from claimlab.data.folds import units
from claimlab.decision.trust import safe_threshold
from claimlab.experiments.calibration import calibrate

MAX_ERROR, TRIALS, HALVINGS = 0.1, 2000, 20
GRID = np.linspace(0, 1, 10_001)
# The chance that a verdict is wrong, by its confidence.
MODELS = {
    "Errors grow as confidence falls": lambda sure: 0.5 * (1 - sure) ** 2,
    "Always a little too weak": lambda sure: 0.105 + 0 * sure,
    "Wrong when surest": lambda sure: np.where(sure > 0.8, 0.2, 0.07),
    "Good throughout": lambda sure: 0.03 + 0 * sure,
}


def simulate():
    draw = np.random.default_rng(0)
    row("promise broken, and share trusted", "50 rows", "200 rows", "1,000 rows")
    for name, error in MODELS.items():
        cells = []
        for rows in (50, 200, 1000):
            samples = draw.random((TRIALS, 2, rows))
            found = [safe_threshold(sure, luck < error(sure), MAX_ERROR) for sure, luck in samples]
            broken = np.mean([one is not None and error(GRID[one < GRID]).mean() > MAX_ERROR for one in found])
            cells.append(f"{broken:.1%}, {np.mean([0 if one is None else 1 - one for one in found]):.0%}")
        row(name, *cells)


def symmetric():
    """Calibrated on half of the claims, and scored on the other half."""
    claims, model = (
        as_claims(reported("symmetric") + spare("symmetric")),
        general("symmetric"),
    )
    verdicts, unit, shares, errors = model.decide(model.consider(claims)), units(claims), [], []
    for seed in range(HALVINGS):
        first = np.random.default_rng(seed).permutation(unit.max() + 1)[unit] % 2 == 0
        trust = calibrate(model, claims.take(np.flatnonzero(first)), MAX_ERROR).trust
        trusted = [at for at in np.flatnonzero(~first) if trust.covers(verdicts[at])]
        shares.append(len(trusted) / np.sum(~first))
        errors += [np.mean([verdicts[at].label != claims.labels[at] for at in trusted])] if trusted else []
    row("Symmetric", "mean", "least", "most")
    for name, values in (("share trusted", shares), ("wrong among those", errors)):
        row(name, np.mean(values), min(values), max(values))


if __name__ == "__main__":
    simulate()
    symmetric()
