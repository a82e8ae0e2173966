"""`experiment=adapt`: a model from a few labelled rows, and an honest estimate of what they gained."""

import math
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from claimlab.cache import Cache
from claimlab.data.claims import text_mark, with_evidence_column
from claimlab.data.dataset import local_files, read_dataset
from claimlab.data.folds import units
from claimlab.decision.correction import Freedom
from claimlab.decision.crossfit import CrossFitted
from claimlab.decision.decide import ScoredClaims
from claimlab.evaluation.bootstrap import Labelled
from claimlab.evaluation.summary import gain, system_summary
from claimlab.evidence.hybrid import HybridRetriever
from claimlab.experiments.outputs import write_outputs
from claimlab.experiments.results import run_results
from claimlab.experiments.run_folder import METRICS, MODEL
from claimlab.experiments.seen_rows import TRAINED_ON
from claimlab.model.built_in import CHECKWORTHY, WORTHY_TASK, checkworthy_head, reading_parts
from claimlab.model.model import ALL_ROWS, Model
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.progress import log
from claimlab.records import NOT_ENOUGH_INFO, ClaimlabError, Claims, Ints, Scores, Task
from claimlab.scorers.adapted import AdaptedScorer
from claimlab.scorers.few_labels import FewLabels
from claimlab.settings import EvidenceSettings, Recipe
from claimlab.storage import remove, write_json

NAME = "adapted"
FEWEST_CLAIMS, MOST_ROWS = 4, 5000
# So many rows with no NOT ENOUGH INFO among them show that the task has none.
ROWS_TO_RULE_OUT = 24
# A tie counts as settled once a difference of this size could be told from none.
SMALLEST_GAIN = 0.03


def starting_model(base: str, task: Task, evidence: EvidenceSettings, runtime: Runtime) -> Model:
    """A built-in model that answers with the task's labels."""
    reading, evidence = reading_parts(base, evidence)
    scorer = AdaptedScorer(reading, runtime)
    scorer.fit(task, Claims([], []), None, None)
    return replace(Model.assemble(task, {NAME: scorer}), retriever=HybridRetriever.build(evidence, runtime))


def reader_of(model: Model) -> AdaptedScorer:
    assert isinstance(scorer := model.scorers[NAME][ALL_ROWS], AdaptedScorer)
    return scorer


def suited_to(model: Model, claims: Claims) -> Model:
    """Where evidence comes with each claim and always settles it, none is set aside as unrelated."""
    task, reader = model.task, reader_of(model)
    labels = set(claims.labels or ()) if len(claims) >= ROWS_TO_RULE_OUT else task.labels
    if claims.evidence is None or NOT_ENOUGH_INFO in map(task.stance, labels):
        return model
    trusting = AdaptedScorer(reader.settings.model_copy(update={"trusts_given": True}), reader.runtime)
    trusting.task, trusting.network = task, reader.network
    retriever = replace(model.retriever, settings=model.retriever.settings.model_copy(update={"filter_given": False}))
    retriever = replace(retriever, constants=retriever.constants.model_copy(update={"reranks_given": True}))
    return replace(model, scorers={NAME: {ALL_ROWS: trusting}}, retriever=retriever)


class Adaptation:
    def __init__(self, recipe: Recipe, cache: Cache) -> None:
        self.started, runtime = time.perf_counter(), Runtime.for_training(recipe, cache)
        data = local_files(recipe.data, cache)
        if data.train and not recipe.has_evidence and recipe.task.name == "verification":
            columns = with_evidence_column(data.train[0], data.for_file("train")).columns
            data = data.model_copy(update={"columns": columns})
        self.recipe, self.fit = recipe, FewLabels(recipe.data.n_folds, recipe.adapt.repeats)
        self.data, self.columns = read_dataset(recipe.model_copy(update={"data": data})), data.columns
        self.task, claims = self.data.task, self.data.claims
        if len(claims) > MOST_ROWS:
            raise ClaimlabError(
                f"experiment=adapt takes up to {MOST_ROWS:,} rows. With more, leave it out and fine-tune."
            )
        self.base: Model | None = None
        if recipe.evidence.archive or data.columns.evidence:
            evidence = recipe.evidence.model_copy(update={"archive": None} if data.columns.evidence else {})
            self.base = starting_model(str(recipe.adapt.base), self.task, evidence, runtime)
            self.start = suited_to(self.base, claims)
            return
        if not recipe.linear.embedding:
            raise ClaimlabError("With no evidence, experiment=adapt needs a sentence encoder as linear.embedding.")
        if len(set(units(claims).tolist())) < FEWEST_CLAIMS:
            raise ClaimlabError(f"With no evidence, experiment=adapt needs {FEWEST_CLAIMS} different claims or groups.")
        if self.task.has_stances:
            self.data.notes.append("There is no evidence, so it guesses from wording. Give it evidence.archive=.")
            log.warning("%s", self.data.notes[-1])
        self.embedder = Network.frozen(recipe.linear.embedding, "embed", runtime)
        is_worthiness = recipe.task.name == CHECKWORTHY and self.task.labels == WORTHY_TASK.labels
        self.first_head = checkworthy_head(recipe.linear, self.embedder) if is_worthiness else None

    def _fitted(self, claims: Claims) -> tuple[Model, Freedom]:
        if self.base:
            reader, freedom = self.fit.reader(reader_of(self.start), claims)
            return replace(self.start, scorers={NAME: {ALL_ROWS: reader}}, columns=self.columns), freedom
        if not len(claims):
            raise ClaimlabError("These few claims all fall into one fold. Label more, or change data.split_seed.")
        head, freedom = self.fit.head(self.task, self.recipe.linear, self.embedder, claims, self.first_head)
        return replace(Model.assemble(self.task, {NAME: head}), columns=self.columns), freedom

    def _held_out_scores(self, claims: Claims, rows: Ints) -> Scores:
        """How much to fit is chosen afresh without these rows, or the choice would flatter their score."""
        return self._fitted(claims.without(rows))[0].scorers[NAME][ALL_ROWS].score(claims.take(rows))

    def run(self, folder: Path) -> None:
        claims = self.start.consider(self.data.claims).claims if self.base else self.data.claims
        parts = list(self.data.held_out.values())
        held_rows = np.concatenate(parts)
        with threadpool_limits(1, "blas"):  # The matrices are too small to share.
            scores = Scores.join([self._held_out_scores(claims, rows) for rows in parts]).take(np.argsort(held_rows))
            model, freedom = self._fitted(claims.without(held_rows) if self.recipe.data.validation else claims)
        case = ScoredClaims(claims.take(np.sort(held_rows)), {NAME: scores})
        result = CrossFitted(model.decision, case, model.decision.wording(case), scores, model.decide(case))
        remove(folder / MODEL)
        marks = sorted(set(map(text_mark, claims.texts)))
        model.save(folder / MODEL, {"config": self.recipe.model_dump()}, {TRAINED_ON: marks})
        test = model.decide(model.consider(self.data.test)) if self.data.test else None
        write_outputs(folder, self.recipe, result, test, [])
        metrics = run_results(result, {}, list(self.data.notes), self.data.warnings, time.perf_counter() - self.started)
        metrics |= self._comparison(self.data.claims.take(np.sort(held_rows)), result, freedom, metrics["baseline"])
        write_json(folder / METRICS, metrics)

    def _comparison(self, claims: Claims, result: CrossFitted, freedom: Freedom, constant: Any) -> dict[str, Any]:
        """With the base model or, where there is none, with the best constant answer."""
        task = self.task
        if self.base:
            verdicts = self.base.decide(self.base.consider(claims))
            name, before = str(self.recipe.adapt.base), task.encode([one.label for one in verdicts])
        else:
            name, before = f"always {constant['label']}", task.encode([constant["label"]] * len(claims))
        rows = Labelled(task, task.encode(claims.labels), units(claims))
        change = gain(rows, task.encode([one.label for one in result.verdicts]), before, np.ones(len(claims), bool))
        low, high = change["difference_interval"]
        more = labels_to_settle(change["difference"], low, high, len(claims))
        summary = {"against": name, "fitted": freedom.name, "labels_to_settle": more}
        return {"adaptation": change | summary, "scorers": {name: system_summary(rows, before)} if self.base else {}}


def labels_to_settle(difference: float, low: float, high: float, rows: int) -> int | None:
    """For a tie, about how many more rows would shrink its interval enough. None where it is no tie."""
    if low > 0 or high < 0:
        return None
    if low == high:
        # Two systems that agree on every row may still differ on 3 in that many.
        return max(round(3 / SMALLEST_GAIN) - rows, 0)
    shrinking = max(high - difference, difference - low) / max(abs(difference), SMALLEST_GAIN)
    return math.ceil(rows * max(shrinking**2 - 1, 0) / 10) * 10
