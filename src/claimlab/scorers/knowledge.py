"""What a language model knows of each claim, as label probabilities from one forward pass."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np

from claimlab.networks.runtime import Runtime
from claimlab.progress import log
from claimlab.records import Claims, Scores, Task
from claimlab.scorers.protocol import FitContext, Scorer
from claimlab.settings import Recipe, VoterSettings, validated
from claimlab.storage import read_json, write_json


class KnowledgeScorer(Scorer):
    trains = False

    def __init__(self, voter: VoterSettings, runtime: Runtime) -> None:
        from claimlab.voters.asking import Asker

        self.voter, self.asker = voter, Asker(runtime)

    @classmethod
    def from_settings(cls, name: str, settings: Mapping[str, Any], recipe: Recipe, runtime: Runtime) -> Self:
        return cls(validated(VoterSettings, settings, f"scorers.{name}"), runtime)

    def fit(self, task: Task, train: Claims, held_out: Claims | None, context: FitContext) -> None:
        self.task = task
        self.asker.permission.remember(self.voter)

    def score(self, claims: Claims) -> Scores:
        rows = self.asker.label_shares("knowledge", self.voter, claims.texts, self.task)
        scored = np.array([bool(row) for row in rows], dtype=bool)
        if rows and not scored.any():
            log.warning("The knowledge voter abstained on all %d rows.", len(rows))
        return Scores.of(claims.ids, self.task.labels, np.array(list(filter(None, rows))), scored)

    def save(self, folder: Path) -> None:
        write_json(folder / "scorer.json", {"voter": self.voter.model_dump(), "task": asdict(self.task)})

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self:
        state = read_json(folder / "scorer.json")
        scorer = cls(VoterSettings(**state["voter"]), runtime)
        scorer.task = Task.from_json(state["task"])
        return scorer


SCORER = KnowledgeScorer
