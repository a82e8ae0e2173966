"""The promises that every scorer makes, as one function to run on your own."""

import copy
import inspect
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from claimlab.data.claims import read_claims
from claimlab.networks.runtime import Runtime
from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims, Evidence, Scores, Task
from claimlab.scorers.protocol import FitContext, Scorer, checked
from claimlab.scorers.registry import with_defaults
from claimlab.settings import DataSettings
from claimlab.storage import remove

DEMO = Path(__file__).resolve().parents[1] / "demo"
PICKLES = (".pkl", ".pickle", ".joblib")


def check_scorer(
    scorer: Any, variants: Sequence[Any] = (), claims: Claims | None = None, task: Task | None = None
) -> None:
    """Raise AssertionError, with the broken promise, unless this unfitted scorer or scorer class keeps them all.

    Its arguments are changed one at a time, to see that `identity` notices each that matters. `variants` are
    further scorers of the class with other settings. `claims` and `task` replace the demo's.
    """
    scorer = _as_scorer(scorer() if inspect.isclass(scorer) else scorer)
    claims = claims or _demo_claims()
    task = task or Task(tuple(sorted(set(claims.labels or ()), key=_label_order)))
    train, held = claims.take(range(len(claims) * 3 // 4)), claims.take(range(len(claims) * 3 // 4, len(claims)))
    with tempfile.TemporaryDirectory(prefix="claimlab-") as scratch:
        trial = _Trial(task, train, replace(held, labels=None), Path(scratch))
        trial.check_keys_are_json(scorer)
        fitted = trial.fit(scorer)
        scores = trial.score(fitted)
        _require(_same(scores, trial.score(fitted)), "score changes the scorer: a second call gave other answers")
        _require(_same(scores, trial.score(trial.fit(scorer))), "two fits on the same rows differ. Fix the random seed")
        trial.check_rows_stand_alone(fitted, scores)
        trial.check_reads(fitted, scores)
        for setting, other in [*_changed_copies(scorer), *(("a variant's", _as_scorer(one)) for one in variants)]:
            if _shares_key(other, scorer) and not trial.gives(scores, other):
                raise AssertionError(f"identity() misses {setting} setting, so the cache would give another's scores.")
        trial.check_saving(fitted, scores)


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(f"The scorer breaks its contract: {fault}.")


def _same(first: Scores, second: Scores) -> bool:
    return np.array_equal(first.scored, second.scored) and np.allclose(
        first.probabilities, second.probabilities, atol=1e-5
    )


def _shares_key(other: Scorer, scorer: Scorer) -> bool:
    try:
        return other.identity() == scorer.identity()
    except (ClaimlabError, OSError):
        return False  # It looked for the changed model or file.


def _label_order(label: str) -> tuple[int, str]:
    return VERIFICATION_LABELS.index(label) if label in VERIFICATION_LABELS else 0, label


def _as_scorer(scorer: Any) -> Scorer:
    scorer = copy.copy(scorer)
    scorer.__class__ = with_defaults(scorer.__class__)
    return scorer


def _demo_claims() -> Claims:
    """Most with another claim as their evidence."""
    claims = read_claims(DEMO / "claims.csv", DataSettings(), labelled=True).claims
    evidence = [
        (Evidence("page", row, claims.texts[row - row % 2], "", 1.0),) if row % 5 else () for row in range(len(claims))
    ]
    return replace(claims, evidence=evidence)


def _other_values(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, bool):
        yield "", not value
    elif isinstance(value, int | float):
        yield from (
            ("", type(value)(other)) for other in (value / 2, value + 1, value * 10) if type(value)(other) != value
        )
    elif isinstance(value, str):
        yield "", f"{value}x"
    elif isinstance(value, list | tuple) and value:
        yield "", value[:-1]
    elif isinstance(value, BaseModel):
        for name, part in value:
            for place, other in _other_values(part):
                with suppress(ValueError):
                    yield f".{name}{place}", type(value).model_validate(dict(value) | {name: other})


def _changed_copies(scorer: Scorer) -> Iterator[tuple[str, Scorer]]:
    """Made anew, with one argument changed. An argument is read from the attribute of its name, or else its default."""
    parameters = inspect.signature(type(scorer)).parameters.values()
    given = {
        one.name: getattr(scorer, one.name, one.default)
        for one in parameters
        if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
    }
    if unknown := [name for name, value in given.items() if value is inspect.Parameter.empty]:
        raise AssertionError(f"Keep the argument {unknown[0]} as an attribute of that name, so that it can be varied.")
    for name, value in given.items():
        for place, other in _other_values(value):
            with suppress(ValueError, LookupError, OSError, ClaimlabError):
                yield f"the `{name}{place}`", type(scorer)(**given | {name: other})


class _Trial:
    def __init__(self, task: Task, train: Claims, held: Claims, folder: Path) -> None:
        self.task, self.train, self.held, self.folder = task, train, held, folder

    def fit(self, unfitted: Scorer) -> Scorer:
        scorer = copy.deepcopy(unfitted)
        scorer.check()
        (self.folder / "work").mkdir(exist_ok=True)
        work = Path(tempfile.mkdtemp(dir=self.folder / "work"))
        scorer.fit(self.task, self.train if scorer.trains else replace(self.train, labels=None), None, FitContext(work))
        return scorer

    def score(self, scorer: Scorer, claims: Claims | None = None) -> Scores:
        claims = claims or self.held
        try:
            scores = scorer.score(claims)
            return checked(type(scorer).__name__, scores, claims, self.task, scorer.join == "feature")
        except ClaimlabError as error:
            raise AssertionError(str(error)) from error

    def gives(self, scores: Scores, other: Scorer) -> bool:
        try:
            return _same(scores, self.score(self.fit(other)))
        except Exception:
            return False  # A setting that can make it fail is one that matters.

    def check_keys_are_json(self, scorer: Scorer) -> None:
        try:
            json.dumps([scorer.identity(), scorer.reads(self.held)])
        except TypeError as error:
            raise AssertionError(f"identity() and reads() must give what JSON can hold ({error}).") from None

    def check_rows_stand_alone(self, fitted: Scorer, scores: Scores) -> None:
        for rows in (np.arange(len(self.held))[::-1], np.array([0]), np.array([1, 2])):
            _require(
                _same(scores.take(rows), self.score(fitted, self.held.take(rows))),
                "a row's answer depends on the others",
            )

    def check_reads(self, fitted: Scorer, scores: Scores) -> None:
        for column in ("texts", "evidence", "ids"):
            if (values := getattr(self.held, column)) is None:
                continue
            changed = replace(self.held, **{column: [*values[1:], values[0]]})
            if not _same(scores, self.score(fitted, changed)):
                _require(
                    fitted.reads(changed) != fitted.reads(self.held),
                    f"it uses the {column}, and reads() leaves them out",
                )
                _require(column != "evidence" or fitted.reads_evidence, "it uses evidence, and reads_evidence is false")

    def check_saving(self, fitted: Scorer, scores: Scores) -> None:
        (self.folder / "saved").mkdir()
        fitted.save(self.folder / "saved")
        moved = (self.folder / "saved").rename(self.folder / "moved")
        remove(self.folder / "work")
        _require(
            not [path for path in moved.rglob("*") if path.suffix in PICKLES],
            "it saves a pickle, which runs code when read",
        )
        loaded = type(fitted).load(moved, getattr(fitted, "runtime", None) or Runtime())
        _require(_same(scores, self.score(loaded)), "saved, moved and loaded, it gives other answers")
