"""Which of several settings differ, allowing for the choice of rows, for seeds, and for picking the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from claimlab.evaluation.bootstrap import LEVEL, RESAMPLES, Estimate, Labelled, PairedRows
from claimlab.records import Floats, Ints

# However few the seeds, their true standard deviation is not taken to be above this, or above twice the one seen.
LARGEST_SPREAD = 0.3
# Chosen by simulation, with the powers and degrees in `_seed_noise`, for about 5% of false alarms where one setting is
# unsteady and the other is not.
UNSEEN_SPREAD = 1.7


@dataclass(frozen=True)
class Ranking:
    leader: int
    scores: list[Estimate]
    # The standard deviation of each setting's seeds, where it has several.
    spreads: list[float | None]
    behind_leader: list[Estimate]
    # The mean score of the setting picked on half of the rows, measured on the other half.
    corrected: float


def rank(labelled: Labelled, settings: Sequence[Sequence[Ints]]) -> Ranking:
    """Compare settings, each with the answers of one or more seeds."""
    rows = PairedRows(labelled, [answers for seeds in settings for answers in seeds])
    edges = np.cumsum([len(seeds) for seeds in settings])[:-1]

    def pooled(by_run: Floats) -> Floats:
        return np.stack([seeds.mean(axis=-1) for seeds in np.split(by_run, edges, axis=-1)], axis=-1)

    run_scores, run_noise = rows.scores(rows.counts), rows.noise()
    by_setting, scores, row_noise = np.split(run_scores, edges), pooled(run_scores), pooled(run_noise)
    seed_noise, doubted = _seed_noise(by_setting, np.split(run_noise, edges, 1), rows.random)
    noise, steady = row_noise + doubted, row_noise + seed_noise
    leader = int(scores.argmax())
    margins = _simultaneous_factor(noise, steady) * (steady - steady[:, [leader]]).std(axis=0)
    gaps = scores - scores[leader]
    half = rows.random.binomial(rows.counts, 0.5, (RESAMPLES // 4, len(rows.counts)))
    picked = pooled(rows.scores(half)).argmax(axis=1)
    on_the_rest = pooled(rows.scores(rows.counts - half))
    flattery = (on_the_rest[:, leader] - on_the_rest[np.arange(len(picked)), picked]).mean()
    return Ranking(
        leader,
        [Estimate.from_resamples(score, score + moves) for score, moves in zip(scores, noise.T, strict=True)],
        [float(seeds.std(ddof=1)) if len(seeds) > 1 else None for seeds in by_setting],
        [Estimate(float(gap), float(gap - by), float(gap + by)) for gap, by in zip(gaps, margins, strict=True)],
        float(scores[leader] - max(flattery, 0)),
    )


def _seed_noise(scores: list[Floats], moves: list[Floats], random: np.random.Generator) -> tuple[Floats, Floats]:
    """Normal draws of each setting's luck in its seeds, and the same draws with the heavier tails of Student's t."""
    seeds = np.array([len(one) for one in scores])
    freedom = seeds - 1
    if not freedom.any():
        return np.zeros((RESAMPLES, len(seeds))), np.zeros((RESAMPLES, len(seeds)))
    spread = np.array([one.var(ddof=1) if len(one) > 1 else 0 for one in scores])
    # Resampling rows already shows part of the spread between seeds. Only the rest is added.
    shown = np.array([one.var(axis=1, ddof=1).mean() if one.shape[1] > 1 else 0 for one in moves])
    # A few seeds may agree by chance, so no setting is taken to be steadier than the mean of them all.
    variance = np.maximum(spread - shown, max(np.average(spread - shown, weights=freedom), 0))
    # Where one setting has most of the spread, the others' seeds say little about it (Satterthwaite).
    satterthwaite = spread.sum() ** 2 / max(np.sum(spread**2 / np.maximum(freedom, 1)), 1e-300)
    degrees = np.clip(satterthwaite + 0.5, 1, freedom.sum())
    doubt = np.sqrt(degrees / random.chisquare(degrees, (RESAMPLES, 1)))
    doubt = np.minimum(doubt, np.maximum(LARGEST_SPREAD / np.sqrt(variance + 1e-12), 2))
    # Two seeds of an unsteady setting often score alike, and no factor widens a spread of nothing. So some is added,
    # by how much the seeds' answers differ: none if they are the same, and less with each further seed.
    unseen = UNSEEN_SPREAD * shown / np.maximum(freedom, 1) ** 1.5
    draws = random.normal(size=(RESAMPLES, len(seeds)))
    return draws * np.sqrt((variance + unseen) / seeds), draws * np.sqrt((variance * doubt**2 + unseen) / seeds)


def _simultaneous_factor(noise: Floats, steady: Floats) -> float:
    """Standard errors of `steady` that cover every pair at once, since the leader is picked from all of them."""
    worst = np.zeros(len(noise))
    for column in range(noise.shape[1]):
        errors = np.maximum((steady - steady[:, [column]]).std(axis=0), 1e-12)
        worst = np.maximum(worst, (np.abs(noise - noise[:, [column]]) / errors).max(axis=1))
    return float(np.quantile(worst, LEVEL))
