"""A finished run's probabilities as targets for a small encoder."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from claimlab.data.claims import text_key
from claimlab.decision.decide import Decision
from claimlab.evidence.retrieval import Retriever
from claimlab.experiments.fitting import Split
from claimlab.experiments.run_folder import SEED_MARK, Run
from claimlab.model.loading import current_manifest, load_model
from claimlab.model.manifest import find_model
from claimlab.networks.runtime import Runtime
from claimlab.records import ClaimlabError, Claims, Task
from claimlab.settings import DecisionSettings, DistillSettings
from claimlab.storage import read_json, write_json


def with_soft_labels(split: Split, task: Task, settings: DistillSettings, runtime: Runtime) -> Split:
    run, texts = Run(Path(str(settings.teacher))), split.train.texts
    manifest = current_manifest(find_model(run.folder))
    if run.task.labels != task.labels:
        raise ClaimlabError(f"The teacher {run.folder} has the labels {run.task.labels}, not {task.labels}.")
    if split.held_out:
        unseen = {text_key(row["text"]) for row in run.held_out()}
        one_fold = all(fit.partition("/")[2].partition(SEED_MARK)[0] == split.name for fit in run.metrics["fits"])
        picked = any("optimistic" in warning or "init=" in warning for warning in run.warnings)
        if picked or not (one_fold and unseen.issuperset(map(text_key, split.held_out.texts))):
            raise ClaimlabError(
                f"The teacher {run.folder} trained on rows that would score its student. "
                "Train it with refit=false and checkpoint.keep=last, on the same file and the same single fold."
            )

    def ask_teacher(folder: Path) -> None:
        teacher = load_model(run.folder, replace(runtime, keeps_outputs=False))
        # The claim-only blend: the student sees no evidence, and the rest of the decision was fitted on held-out rows.
        steps = [step for step in teacher.decision.settings.steps if not step.reads_evidence]
        decision = Decision(teacher.task, DecisionSettings(steps=steps))
        teacher = replace(teacher, decision=decision, retriever=Retriever())
        scores = decision.classify(teacher.consider(Claims(split.train.ids, texts)))
        write_json(folder / "teacher.json", scores.probabilities.round(5).tolist())

    key = ["teacher", manifest, texts]
    taught = np.array(read_json(runtime.cache.entry("scores", key, ask_teacher) / "teacher.json"))
    targets = (
        settings.weight * taught + (1 - settings.weight) * np.eye(len(task.labels))[task.encode(split.train.labels)]
    )
    return replace(split, train=replace(split.train, soft_labels=targets.tolist()))
