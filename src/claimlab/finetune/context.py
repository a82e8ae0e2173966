"""What a fit is given beside its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CurvePoint = dict[str, float]


@dataclass(frozen=True)
class FitContext:
    # For work in progress. It outlives a killed fit, and goes once the scorer is saved.
    folder: Path
    description: str = "training"
    on_point: Callable[[CurvePoint], None] | None = None
    # The share of the planned steps after which to stop: for a refit, the mean of the folds' `kept_share`.
    stop_at: float = 1.0
    # For files that the user is to keep, such as those of their callbacks.
    outputs: Path | None = None
