"""Fit a scorer on one split, through the cache."""

import copy
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from claimlab.cache import SEAL
from claimlab.networks.memory import release_trained
from claimlab.networks.runtime import Runtime
from claimlab.progress import log
from claimlab.records import Claims, Reading, Scores, Task
from claimlab.scorers.protocol import CurvePoint, FitContext, Scorer, checked
from claimlab.storage import digest, link_file, link_folder, read_json, remove, write_json

READINGS = "readings.json"
CurveListener = Callable[[str, CurvePoint], None]
# Collecting garbage takes half a second, and a quick fit leaves little.
SECONDS_WORTH_COLLECTING = 30


@dataclass(frozen=True)
class Split:
    name: str
    train: Claims
    held_out: Claims | None


@dataclass
class CachedScorer(Scorer):
    """Stands in a model for a scorer that was fitted into the cache, and loads it only for rows not yet scored."""

    name: str
    split: str
    stands_for: Scorer
    entry: Path
    from_cache: bool
    task: Task
    runtime: Runtime

    def __post_init__(self) -> None:
        self.stacks_on = self.stands_for.stacks_on

    @property
    def facts(self) -> dict[str, Any]:
        return read_json(self.entry / "facts.json")

    def score(self, claims: Claims) -> Scores:
        def compute(folder: Path) -> None:
            scorer = type(self.stands_for).load(self.entry / "scorer", self.runtime)
            scores = checked(self.name, scorer.score(claims), claims, self.task)
            arrays = {"probabilities": np.ascontiguousarray(scores.probabilities), "scored": scores.scored}
            save_file(arrays, folder / "scores.safetensors")
            if scores.readings is not None:
                write_json(folder / READINGS, list(map(asdict, scores.readings)))

        # By the entry's content, so that a rebuilt scorer never inherits its predecessor's scores.
        key = [self.entry.name, read_json(self.entry / SEAL), self.stands_for.reads(claims)]
        folder = self.runtime.cache.entry("scores", key, compute)
        arrays, has_readings = load_file(folder / "scores.safetensors"), (folder / READINGS).is_file()
        readings = list(map(Reading.from_json, read_json(folder / READINGS))) if has_readings else None
        return Scores(claims.ids, self.task.labels, arrays["probabilities"], arrays["scored"], readings)

    def save(self, folder: Path) -> None:
        link_folder(self.entry / "scorer", folder)


@dataclass(frozen=True)
class Fitter:
    task: Task
    runtime: Runtime
    # Where the user's own callbacks and loggers write.
    outputs: Path
    listener: CurveListener | None = None

    def fit(
        self, name: str, scorer: Scorer, split: Split, stop_at: float = 1.0, further_key: Any = None
    ) -> CachedScorer:
        task, cache, description = self.task, self.runtime.cache, f"{name}, {split.name}"
        rows = [
            [scorer.reads(one), one.labels, one.weights, one.coarse] for one in (split.train, split.held_out) if one
        ]
        key = digest(name, scorer.identity(), further_key, asdict(task), rows, stop_at)
        work, built, heard = cache.unfinished(key), [], []

        def on_point(point: CurvePoint) -> None:
            heard.append(point)
            if self.listener:
                self.listener(f"{name}/{split.name}", point)

        def build(folder: Path) -> None:
            started = time.perf_counter()
            log.info("%s: training.", description)
            work.mkdir(parents=True, exist_ok=True)
            context = FitContext(work, description, on_point, stop_at, self.outputs / f"{name}-{split.name}")
            # A copy, so that nothing of one fold's fit reaches the next.
            fresh = copy.deepcopy(scorer)
            held_out = split.held_out
            if held_out and not scorer.watches_held_out:
                held_out = replace(held_out, labels=None)
            facts = fresh.fit(task, split.train, held_out, context)
            (folder / "scorer").mkdir()
            fresh.save(folder / "scorer")
            for checkpoint in work.glob("kept.ckpt"):
                link_file(checkpoint, folder / checkpoint.name)
            facts = facts if isinstance(facts, dict) else {}
            write_json(folder / "facts.json", facts | {"seconds": time.perf_counter() - started})
            built.append(folder)

        entry = cache.entry("scorers", key, build)
        fitted = CachedScorer(name, split.name, scorer, entry, not built, task, self.runtime)
        if built:
            remove(work)
            if fitted.facts["seconds"] > SECONDS_WORTH_COLLECTING:
                release_trained()
        else:
            log.info("%s: from the cache.", description)
        for point in fitted.facts.get("curve", []):
            if point not in heard:
                on_point(point)
        return fitted
