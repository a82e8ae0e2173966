"""A finished model's probabilities as targets for a small encoder or verifier."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from claimlab.data.claims import text_key
from claimlab.decision.decide import Decision
from claimlab.evidence.retrieval import Retriever
from claimlab.experiments.fitting import Split
from claimlab.experiments.rows import GENERATED
from claimlab.experiments.run_folder import SEED_MARK, Run
from claimlab.model.built_in import is_published
from claimlab.model.loading import current_manifest, load_model
from claimlab.model.manifest import find_model
from claimlab.networks.runtime import Runtime
from claimlab.records import ClaimlabError, Claims, Floats, Task
from claimlab.scorers.protocol import Scorer
from claimlab.scorers.verifier import Verifier
from claimlab.settings import DecisionSettings, DistillSettings
from claimlab.storage import read_json, write_json


def with_soft_labels(split: Split, student: Scorer, task: Task, settings: DistillSettings, runtime: Runtime) -> Split:
    teacher, train = Path(str(settings.teacher)), split.train
    if not (isinstance(student, Verifier) and is_published(teacher)):
        _check_run(Run(teacher), split, task)
    if isinstance(student, Verifier):
        taught = _from_the_same_passages(teacher, student, train, task, runtime)
    else:
        taught = _from_the_claims_alone(teacher, train, runtime)
    # Where a label says only "not supported", the teacher says which way.
    labelled = task.allowed(train) * (taught + 1e-6)
    targets = settings.weight * taught + (1 - settings.weight) * labelled / labelled.sum(axis=1, keepdims=True)
    return replace(split, train=replace(train, soft_labels=targets.round(5).tolist()))


def _check_run(run: Run, split: Split, task: Task) -> None:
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


def _from_the_claims_alone(path: Path, train: Claims, runtime: Runtime) -> Floats:
    def ask(folder: Path) -> None:
        teacher = load_model(path, replace(runtime, keeps_outputs=False))
        # The claim-only blend: the student sees no evidence, and the rest of the decision was fitted on held-out rows.
        steps = [step for step in teacher.decision.settings.steps if not step.reads_evidence]
        decision = Decision(teacher.task, DecisionSettings(steps=steps))
        teacher = replace(teacher, decision=decision, retriever=Retriever())
        scores = decision.classify(teacher.consider(Claims(train.ids, train.texts)))
        write_json(folder / "teacher.json", scores.probabilities.round(5).tolist())

    key = ["teacher", current_manifest(find_model(path)), train.texts]
    return np.array(read_json(runtime.cache.entry("scores", key, ask) / "teacher.json"))


def _from_the_same_passages(path: Path, student: Verifier, train: Claims, task: Task, runtime: Runtime) -> Floats:
    """The teacher reads what the student will, so it never answers from a sentence that the student lacks.

    Generated pairs keep their labels, which are exact, and so do the rows that fit the student's temperatures.
    """
    teacher = next(iter(load_model(path, runtime).scorers.get("verifier", {}).values()), None)
    if not isinstance(teacher, Verifier):
        raise ClaimlabError(f"The teacher {path} has no verifier. Name a built-in model, a checker or a tuned run.")
    asked = np.flatnonzero(~np.isin(train.parts or [""] * len(train), [GENERATED, *student.calibrate_on]))
    reading = student.reading.model_copy(update={"finds_deciding": False})
    scores = replace(teacher.judge, reading=reading, task=task, description="teacher").scores(train.take(asked))
    taught = task.allowed(train) / task.allowed(train).sum(axis=1, keepdims=True)
    taught[asked[scores.scored]] = scores.probabilities[scores.scored]
    return taught
