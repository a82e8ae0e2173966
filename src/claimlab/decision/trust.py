"""Which verdicts can be trusted: Learn then Test (Angelopoulos et al., 2021), with exact binomial tests.

Verdicts are ranked by confidence. "More than max_error of the surest k are wrong" is tested for a rising sequence of k,
which stops at the first that cannot be rejected. Such a sequence errs no more often than one test does.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from claimlab.records import Floats, Ints, Mask, Verdict

CONFIDENCE = 0.9
# A sequence that starts early has few rows to go by, and one that starts late misses a model that is rarely sure.
# So there are two, which start at these shares of the rows and split the chance of a false promise.
STARTS = (0.1, 0.4)
MOST_ROWS_ADVISED = 100_000


@dataclass(frozen=True)
class Trust:
    max_error: float
    # A verdict is trusted if its confidence is above this, and it has one of these labels. With None, none is.
    threshold: float | None
    labels: list[str]

    def covers(self, verdict: Verdict) -> bool:
        return self.threshold is not None and certainty(verdict, self.labels) > self.threshold


def certainty(verdict: Verdict, labels: Sequence[str]) -> float:
    """Zero for what is never trusted: an answer with nothing to go on, or a label that no checked row had."""
    return verdict.confidence if verdict.basis != "nothing" and verdict.label in labels else 0.0


def _chance(errors: Ints | int, rows: Ints | int, max_error: float) -> Floats:
    """Of so few errors, if the true share were max_error."""
    from scipy.special import bdtr

    return bdtr(errors, rows, max_error)


def fewest_rows(max_error: float, risk: float = 1 - CONFIDENCE) -> int:
    """That can bear out the promise, if none of them is wrong."""
    return int(np.ceil(np.log(risk) / np.log1p(-max_error)))


def _sequence(total: int, start: int, max_error: float, risk: float) -> list[int]:
    """From `start`, only the counts at which one more error is allowed. Those between would add chances to fail."""
    from scipy.stats import binom

    counts = np.arange(start, total + 1)
    allowed = binom.ppf(risk, counts, max_error)
    return sorted({start, *counts[1:][np.diff(allowed) > 0].tolist(), total})


def safe_threshold(certainties: Floats, wrong: Mask, max_error: float) -> float | None:
    order = np.argsort(-certainties, kind="stable")
    ranked, errors, total = np.append(certainties[order], 0.0), np.append(0, wrong[order].cumsum()), len(order)
    risk = (1 - CONFIDENCE) / len(STARTS)
    starts = {max(round(share * total), fewest_rows(max_error, risk)) for share in STARTS}
    if len(starts) == 1:
        risk = 1 - CONFIDENCE
        starts = {max(round(STARTS[-1] * total), fewest_rows(max_error, risk))}
    passed = []
    for start in (start for start in starts if start <= total):
        for count in _sequence(total, start, max_error, risk):
            # The threshold is the next row's certainty, so the rows above it are a fair sample of all that lie above.
            above = int(np.searchsorted(-ranked, -ranked[count]))
            if above < fewest_rows(max_error, risk):
                continue  # Ties leave too few to pass, whatever their errors.
            if _chance(int(errors[above]), above, max_error) > risk:
                break
            passed.append(float(ranked[count]))
    return min(passed, default=None)


def error_curve(certainties: Floats, wrong: Mask) -> list[tuple[float, float]]:
    """For the surest share of the rows, the share of those that is wrong."""
    ranked = wrong[np.argsort(-certainties, kind="stable")]
    counts = np.unique(np.linspace(0, len(ranked), 41).round().clip(min=1).astype(int))
    return [(count / len(ranked), float(ranked[:count].mean())) for count in counts.tolist()]


def rows_needed(certainties: Floats, wrong: Mask, max_error: float) -> int | None:
    """Roughly how many rows like these would bear out the promise. None where no number would."""
    ranked, total = wrong[np.argsort(-certainties, kind="stable")], len(wrong)
    needed, trustable = [], int(np.count_nonzero(certainties))
    for start in STARTS if trustable else ():
        surest = ranked[: min(max(round(start * total), 10), trustable)]
        share = min(start, trustable / total)
        if (rate := surest.mean()) < max_error:
            counts = np.unique(np.geomspace(1, MOST_ROWS_ADVISED * share, 200).astype(int))
            # With half an error to spare, since a small sample may have been lucky.
            expected = np.round(counts * min(rate + 0.5 / len(surest), (rate + max_error) / 2)).astype(int)
            enough = counts[_chance(expected, counts, max_error) <= (1 - CONFIDENCE) / len(STARTS)]
            needed += [int(count / share) for count in enough if count / share > total][:1]
    return min(needed, default=None)
