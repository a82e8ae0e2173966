"""Fit a scorer on one split, through the cache."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file, save_file

from claimlab.cache import Cache
from claimlab.progress import log
from claimlab.records import Claims, Scores, Task
from claimlab.scorers.encoder import EncoderScorer
from claimlab.scorers.linear import LinearScorer
from claimlab.scorers.protocol import CurvePoint, Scorer, Workshop
from claimlab.scorers.runtime import Runtime
from claimlab.settings import EncoderSettings, Recipe
from claimlab.storage import digest, link_file, read_json, remove, write_json

SCORER_TYPES: dict[str, type[Scorer]] = {
    "linear": LinearScorer,
    "stacked": LinearScorer,
    "encoder": EncoderScorer,
    "reader": EncoderScorer,
}
CurveListener = Callable[[str, CurvePoint], None]


def scorers_of(recipe: Recipe, runtime: Runtime) -> dict[str, Scorer]:
    scorers: dict[str, Scorer] = {}
    reader, checkpoint, seed = recipe.reader, recipe.checkpoint, recipe.seed
    if recipe.linear.enabled:
        scorers["linear"] = LinearScorer(recipe.linear, False, runtime)
    if recipe.fusion.method == "stacked":
        scorers["stacked"] = LinearScorer(recipe.linear, True, runtime)
    if recipe.encoder.model:
        scorers["encoder"] = EncoderScorer(
            recipe.encoder, recipe.optimizer, recipe.trainer, checkpoint, 0, seed, runtime
        )
    if reader.model:
        encoder = EncoderSettings(**reader.model_dump(include=set(EncoderSettings.model_fields)))
        trainer = recipe.trainer.model_copy(update={"max_epochs": reader.max_epochs})
        scorers["reader"] = EncoderScorer(
            encoder, reader.optimizer, trainer, checkpoint, reader.sentences, seed, runtime
        )
    return scorers


@dataclass(frozen=True)
class Split:
    name: str
    train: Claims
    held_out: Claims | None


@dataclass(frozen=True)
class Fitted:
    """A scorer's cache entry for one split."""

    name: str
    split: str
    scorer: Scorer
    entry: Path
    from_cache: bool

    @property
    def facts(self) -> dict[str, Any]:
        return read_json(self.entry / "facts.json")

    def score(self, claims: Claims, task: Task, runtime: Runtime, cache: Cache) -> Scores:
        def compute(folder: Path) -> None:
            scores = type(self.scorer).load(self.entry / "scorer", runtime).score(claims)
            save_file({"probabilities": scores.probabilities, "scored": scores.scored}, folder / "scores.safetensors")

        # The facts hold the time taken, so a rebuilt scorer never inherits its predecessor's scores.
        key = [self.entry.name, self.facts["seconds"], self.scorer.reads(claims)]
        arrays = load_file(cache.entry("scores", key, compute) / "scores.safetensors")
        return Scores(claims.ids, task.labels, arrays["probabilities"], arrays["scored"])


def fit_scorer(
    name: str,
    scorer: Scorer,
    task: Task,
    split: Split,
    cache: Cache,
    listener: CurveListener | None = None,
    stop_at: float = 1.0,
) -> Fitted:
    parts = [[scorer.reads(claims), claims.labels] for claims in (split.train, split.held_out) if claims]
    learnt = {"labels": task.labels, "metric": task.metric, "positive": task.positive}
    key = digest(name, scorer.identity(), learnt, parts if stop_at == 1 else [parts, stop_at])
    description, work, built, heard = f"{name}, {split.name}", cache.unfinished(key), [], []

    def on_point(point: CurvePoint) -> None:
        heard.append(point)
        if listener:
            listener(f"{name}/{split.name}", point)

    def build(folder: Path) -> None:
        started = time.perf_counter()
        log.info("%s: training.", description)
        facts = scorer.fit(task, split.train, split.held_out, Workshop(work, description, on_point, stop_at))
        scorer.save(folder / "scorer")
        for checkpoint in work.glob("kept.ckpt"):
            link_file(checkpoint, folder / checkpoint.name)
        write_json(folder / "facts.json", facts | {"seconds": time.perf_counter() - started})
        built.append(folder)

    fitted = Fitted(name, split.name, scorer, cache.entry("scorers", key, build), from_cache=not built)
    if built:
        remove(work)
    else:
        log.info("%s: from the cache.", description)
    for point in fitted.facts.get("curve", []):
        if point not in heard:
            on_point(point)
    return fitted
