"""A finished run's probabilities as targets for a small encoder."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from claimlab.cache import Cache
from claimlab.data.claims import text_key
from claimlab.pipeline.fitting import Split
from claimlab.pipeline.manifest import find_model, read_manifest
from claimlab.pipeline.model import Model
from claimlab.pipeline.research import Researcher
from claimlab.pipeline.run_folder import Run
from claimlab.records import ClaimlabError, Claims, Task
from claimlab.scorers.runtime import Runtime
from claimlab.settings import CheckpointSettings, DistillSettings, Recipe
from claimlab.storage import read_json, write_json


def with_soft_labels(split: Split, task: Task, settings: DistillSettings, runtime: Runtime, cache: Cache) -> Split:
    run, texts = Run(Path(str(settings.teacher))), split.train.texts
    manifest = read_manifest(find_model(run.folder))
    if run.task.labels != task.labels:
        raise ClaimlabError(f"The teacher {run.folder} has the labels {run.task.labels}, not {task.labels}.")
    if split.held_out:
        unseen = {text_key(row["text"]) for row in run.held_out()}
        one_fold = all(splits == [split.name] for splits in manifest["scorers"].values())
        picked = CheckpointSettings(**manifest["config"]["checkpoint"]).looks_at_held_out
        if picked or not (one_fold and unseen.issuperset(map(text_key, split.held_out.texts))):
            raise ClaimlabError(
                f"The teacher {run.folder} trained on rows that would score its student. "
                "Train it with refit=false and checkpoint.keep=last, on the same file and the same single fold."
            )

    def ask_teacher(folder: Path) -> None:
        teacher = Model.load(run.folder, replace(runtime, cache=None), cache)
        # The claim-only blend: the student sees no evidence, and the rest of the decision was fitted on held-out rows.
        teacher.researcher = Researcher(Recipe(), runtime)
        scores = teacher.decision.wording(teacher.consider(Claims(split.train.ids, texts)))
        write_json(folder / "teacher.json", scores.probabilities.round(5).tolist())

    key = ["teacher", manifest, texts]
    taught = np.array(read_json(cache.entry("scores", key, ask_teacher) / "teacher.json"))
    targets = (
        settings.weight * taught + (1 - settings.weight) * np.eye(len(task.labels))[task.encode(split.train.labels)]
    )
    return replace(split, train=replace(split.train, soft_labels=targets.tolist()))
