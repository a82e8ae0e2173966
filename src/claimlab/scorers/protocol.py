"""What every trained scorer offers the fold loop and the saved model."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from claimlab.records import Claims, Scores, Task
from claimlab.scorers.runtime import Runtime

CurvePoint = dict[str, float]


@dataclass(frozen=True)
class Workshop:
    """A folder that outlives a killed fit, and a listener for the learning curve."""

    folder: Path
    description: str = "training"
    on_point: Callable[[CurvePoint], None] | None = None
    # The share of the planned steps after which to stop: for a refit, the mean of the folds' `kept_share`.
    stop_at: float = 1.0


class Scorer(Protocol):
    def check(self) -> None:
        """Raise ClaimlabError for whatever would stop `fit` and can be seen cheaply."""

    def identity(self) -> Any:
        """As JSON, everything but the data that decides the fitted scorer. Part of its cache key."""

    def reads(self, claims: Claims) -> Any:
        """As JSON, all that the scorer looks at in these claims. Part of its cache key."""

    def fit(self, task: Task, train: Claims, held_out: Claims | None, workshop: Workshop) -> dict[str, Any]:
        """Fit, and return facts for the report. `held_out` is only for curves and for picking a checkpoint."""

    def score(self, claims: Claims) -> Scores: ...

    def save(self, folder: Path) -> None: ...

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self: ...
