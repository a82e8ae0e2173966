"""What a scorer offers the fold loop and the saved model. `claimlab.check_scorer` tests one against it."""

import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from claimlab.finetune.context import CurvePoint, FitContext
from claimlab.networks.runtime import Runtime
from claimlab.records import ClaimlabError, Claims, Scores, Task
from claimlab.settings import Recipe

__all__ = ["CurvePoint", "FitContext", "Scorer"]


class Scorer:
    """Gives claims a probability for each label. Write `fit`, `score`, `save` and `load`; the rest have defaults."""

    # Whether its answers depend on a claim's sentences of evidence. It then counts only for claims that have some.
    reads_evidence: bool = False
    # How many of them, or 0 for all. A verdict marks those as its grounds.
    sentences: int = 0
    # If not, `fit` is called once and never cached, with all known rows but not their labels.
    trains: bool = True
    # Whether `fit` gets the held-out labels, for a curve. If they steer it, it must report a `kept_share`.
    watches_held_out: bool = False
    # The verifier whose readings it gets as `claims.readings`, in training too.
    stacks_on: str | None = None
    # How it joins the blend. See `Step`.
    join: Literal["mean", "product", "feature"] = "mean"

    @classmethod
    def from_settings(cls, name: str, settings: Mapping[str, Any], recipe: Recipe, runtime: Runtime) -> Self:
        """`settings` are its own keys under `scorers.NAME`."""
        return cls(**settings)

    def check(self) -> None:
        """Raise ClaimlabError for whatever would stop `fit` and can be seen cheaply."""

    def identity(self) -> Any:
        """As JSON, everything but the data that decides the fitted scorer. Part of its cache key."""
        kept = (getattr(self, name, None) for name in inspect.signature(type(self)).parameters)
        return [value for value in kept if isinstance(value, str | int | float | list | tuple | dict | None)]

    def reads(self, claims: Claims) -> Any:
        """As JSON, all that the scorer looks at in these claims. Part of its cache key."""
        evidence = [[[one.page, one.title, one.text] for one in found] for found in claims.found]
        return [claims.texts, evidence if self.reads_evidence else None]

    def fit(self, task: Task, train: Claims, held_out: Claims | None, context: FitContext) -> dict[str, Any] | None:
        """Fit, and return any facts for the report."""
        raise NotImplementedError

    def score(self, claims: Claims) -> Scores:
        """It changes nothing on the scorer, since several threads may call it."""
        raise NotImplementedError

    @classmethod
    def score_together(cls, members: Sequence[Self], claims: Claims) -> Scores:
        """The answer of several folds' scorers."""
        return Scores.mean([member.score(claims) for member in members])

    def save(self, folder: Path) -> None:
        """Into an empty folder, in formats that run no code when they are read."""
        raise NotImplementedError

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self:
        raise NotImplementedError


def checked(name: str, scores: Any, claims: Claims, task: Task, any_labels: bool = False) -> Scores:
    """The scores, if they are probabilities of the task's labels for these claims."""
    if not isinstance(scores, Scores):
        fault = "a claimlab.Scores, as from Scores.of(claims.ids, labels, probabilities)"
    elif not any_labels and tuple(scores.labels) != task.labels:
        fault = f"the task's labels in their order: {', '.join(task.labels)}"
    elif np.shape(scores.probabilities) != (len(claims), len(scores.labels)) or len(scores.scored) != len(claims):
        fault = "one row for each claim, and one column for each label"
    elif not (np.all(scores.probabilities >= 0) and np.allclose(scores.probabilities.sum(axis=1), 1, atol=1e-3)):
        fault = "probabilities that add up to 1"
    else:
        return scores
    raise ClaimlabError(f"The scorer {name} must answer with {fault}.")
