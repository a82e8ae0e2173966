"""Another system's probabilities, read from a file and matched by id."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from claimlab.data.answers import read_probabilities
from claimlab.networks.runtime import Runtime
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Scores, Task
from claimlab.scorers.protocol import FitContext, Scorer
from claimlab.settings import Recipe, StoredSettings, validated
from claimlab.storage import digest, read_json, write_json


@dataclass
class StoredScorer(Scorer):
    settings: StoredSettings
    name: str = "stored"
    task: Task = field(init=False)
    probabilities: dict[str, list[float]] = field(init=False)
    # The digest of the text that each id had in training. Another file may use the same ids for other claims.
    texts: dict[str, str] = field(init=False, default_factory=dict)

    trains = False

    @classmethod
    def from_settings(cls, name: str, settings: Mapping[str, Any], recipe: Recipe, runtime: Runtime) -> Self:
        return cls(validated(StoredSettings, {"encoding": recipe.data.encoding, **settings}, f"scorers.{name}"), name)

    def identity(self) -> Any:
        return self.settings.model_dump()

    def reads(self, claims: Claims) -> Any:
        return [claims.ids, claims.texts]

    def fit(self, task: Task, train: Claims, held_out: Claims | None, context: FitContext) -> None:
        self.task, self.probabilities = (
            task,
            read_probabilities(self.settings.file, task.labels, self.settings.encoding),
        )
        known = Claims.join([train, held_out]) if held_out else train
        self.texts = {
            key: digest(text) for key, text in zip(known.ids, known.texts, strict=True) if key in self.probabilities
        }
        if held_out and self.probabilities.keys().isdisjoint(held_out.ids):
            raise ClaimlabError(f"{self.settings.file[0]} has none of the held-out rows. Rows are matched by id.")

    def with_file(self, settings: StoredSettings) -> Self:
        """For new claims, which take whatever the new file has under their ids."""
        scorer = type(self)(settings, self.name)
        scorer.task, scorer.probabilities = (
            self.task,
            read_probabilities(settings.file, self.task.labels, settings.encoding),
        )
        return scorer

    def score(self, claims: Claims) -> Scores:
        rows = [
            self.probabilities.get(key) if self.texts.get(key, mark) == mark else None
            for key, mark in zip(claims.ids, map(digest, claims.texts), strict=True)
        ]
        if missing := rows.count(None):
            said = "scorers.%s.file has no probabilities for %d of %d claims, so the other scorers answer those."
            log.warning(said, self.name, missing, len(rows))
        scored = np.array([row is not None for row in rows], dtype=bool)
        return Scores.of(claims.ids, self.task.labels, np.array(list(filter(None, rows))), scored)

    def save(self, folder: Path) -> None:
        state = {"name": self.name, "file": self.settings.file, "task": asdict(self.task)}
        write_json(folder / "scorer.json", state | {"probabilities": self.probabilities, "texts": self.texts})

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self:
        state = read_json(folder / "scorer.json")
        scorer = cls(StoredSettings(file=state["file"]), state["name"])
        scorer.task, scorer.probabilities, scorer.texts = (
            Task.from_json(state["task"]),
            state["probabilities"],
            state["texts"],
        )
        return scorer


SCORER = StoredScorer
