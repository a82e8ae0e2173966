"""A scorer: how the labels fall among claims with and without a word such as "not"."""

import json
import re
from pathlib import Path
from typing import Any, Self

import numpy as np

import claimlab

CUES = re.compile(r"\b(not|never|only|no)\b", re.IGNORECASE)


class CueWords(claimlab.Scorer):
    def __init__(self, smoothing: float = 1.0) -> None:
        self.smoothing = smoothing

    def _has_cue(self, claims: claimlab.Claims) -> list[int]:
        return [int(bool(CUES.search(text))) for text in claims.texts]

    def fit(self, task: claimlab.Task, train: claimlab.Claims, held_out: claimlab.Claims | None, context: Any) -> None:
        counts = np.full((2, len(task.labels)), float(self.smoothing))
        np.add.at(counts, (self._has_cue(train), task.encode(train.labels)), 1)
        self.labels, self.shares = task.labels, counts / counts.sum(axis=1, keepdims=True)

    def score(self, claims: claimlab.Claims) -> claimlab.Scores:
        return claimlab.Scores.of(claims.ids, self.labels, self.shares[self._has_cue(claims)])

    def save(self, folder: Path) -> None:
        (folder / "cues.json").write_text(json.dumps({"labels": self.labels, "shares": self.shares.tolist()}))

    @classmethod
    def load(cls, folder: Path, runtime: Any) -> Self:
        scorer, state = cls(), json.loads((folder / "cues.json").read_text())
        scorer.labels, scorer.shares = tuple(state["labels"]), np.array(state["shares"])
        return scorer


if __name__ == "__main__":
    claimlab.check_scorer(CueWords)
    print("CueWords keeps the contract.")
