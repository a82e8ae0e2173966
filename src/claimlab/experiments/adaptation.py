"""`experiment=adapt`: a model from a few labelled rows, and an honest estimate of what they gained."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from claimlab.cache import Cache
from claimlab.data.claims import text_mark
from claimlab.data.folds import units
from claimlab.decision.correction import Prior
from claimlab.decision.crossfit import CrossFitted
from claimlab.decision.decide import ScoredClaims
from claimlab.experiments.outputs import write_outputs
from claimlab.experiments.results import run_results
from claimlab.experiments.rows import read_rows, with_local_files
from claimlab.experiments.run_folder import METRICS, MODEL
from claimlab.experiments.seen_rows import TRAINED_ON
from claimlab.experiments.untuned import what_was_gained, with_starting_model
from claimlab.model.built_in import WORTHY_TASK, checkworthy_head, untrained_model
from claimlab.model.model import ALL_ROWS, Model
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Ints, Scores
from claimlab.scorers.few_labels import FewLabels
from claimlab.scorers.verifier import Verifier
from claimlab.settings import Recipe
from claimlab.settings.built_in import CHECKWORTHY
from claimlab.storage import remove, write_json

NAME = "adapted"
FEWEST_CLAIMS, MOST_ROWS = 4, 5000


class Adaptation:
    def __init__(self, recipe: Recipe, cache: Cache) -> None:
        self.started, runtime = time.perf_counter(), Runtime.for_training(recipe, cache)
        self.recipe, self.fit = recipe, FewLabels(recipe.data.n_folds, recipe.adapt.repeats)
        self.data, self.columns = read_rows(with_local_files(recipe, cache))
        self.task, self.claims = self.data.task, self.data.claims
        if len(self.claims) > MOST_ROWS:
            raise ClaimlabError(f"experiment=adapt takes up to {MOST_ROWS:,} rows. With more, use experiment=tune.")
        self.base: Model | None = None
        if recipe.evidence.archive or self.claims.evidence:
            evidence = recipe.evidence.model_copy(update={"archive": None} if self.columns.evidence else {})
            self.base = untrained_model(recipe.model_copy(update={"evidence": evidence}), self.task, runtime, NAME)
            self.claims = self.base.retriever.retrieve(self.claims)
            return
        if not recipe.linear.embedding:
            raise ClaimlabError("With no evidence, experiment=adapt needs a sentence encoder as linear.embedding.")
        if len(set(units(self.claims).tolist())) < FEWEST_CLAIMS:
            raise ClaimlabError(f"With no evidence, experiment=adapt needs {FEWEST_CLAIMS} different claims or groups.")
        if self.task.has_stances:
            self.data.notes.append("There is no evidence, so it guesses from wording. Give it evidence.archive=.")
            log.warning("%s", self.data.notes[-1])
        self.embedder = Network.frozen(recipe.linear.embedding, "embed", runtime)
        is_worthiness = recipe.task.name == CHECKWORTHY and self.task.labels == WORTHY_TASK.labels
        self.first_head = checkworthy_head(recipe.linear, self.embedder) if is_worthiness else None

    def _fitted(self, claims: Claims) -> tuple[Model, Prior]:
        if self.base:
            assert isinstance(start := self.base.scorers[NAME][ALL_ROWS], Verifier)
            verifier, prior = self.fit.corrected(start, claims)
            return replace(self.base, scorers={NAME: {ALL_ROWS: verifier}}, columns=self.columns), prior
        if not len(claims):
            raise ClaimlabError("These few claims all fall into one fold. Label more, or change data.split_seed.")
        head, prior = self.fit.head(self.task, self.recipe.linear, self.embedder, claims, self.first_head)
        return replace(Model.assemble(self.task, {NAME: head}), columns=self.columns), prior

    def _held_out_scores(self, rows: Ints) -> Scores:
        """How much to fit is chosen afresh without these rows, or the choice would flatter their score."""
        return self._fitted(self.claims.without(rows))[0].scorers[NAME][ALL_ROWS].score(self.claims.take(rows))

    def run(self, folder: Path) -> None:
        claims, parts = self.claims, list(self.data.held_out.values())
        held_rows = np.concatenate(parts)
        with threadpool_limits(1, "blas"):  # The matrices are too small to share.
            scores = Scores.join(list(map(self._held_out_scores, parts))).take(np.argsort(held_rows))
            model, prior = self._fitted(claims.without(held_rows) if self.recipe.data.validation else claims)
        case = ScoredClaims(claims.take(np.sort(held_rows)), {NAME: scores})
        result = CrossFitted(model.decision, case, model.decision.wording(case), scores, model.decide(case))
        remove(folder / MODEL)
        marks = sorted(set(map(text_mark, claims.texts)))
        model.save(folder / MODEL, {"config": self.recipe.model_dump()}, {TRAINED_ON: marks})
        test = model.decide(model.consider(self.data.test)) if self.data.test else None
        write_outputs(folder, self.recipe, result, test, [])
        metrics = run_results(result, {}, list(self.data.notes), self.data.warnings, time.perf_counter() - self.started)
        metrics["scorers"] = {}
        if self.base:
            before = self.base.decide(
                replace(case, scores={NAME: self.base.scorers[NAME][ALL_ROWS].score(case.claims)})
            )
            metrics = with_starting_model(metrics, result, before, str(self.recipe.adapt.base), prior.name, folder)
        else:
            label = metrics["baseline"]["label"]
            constant = self.task.encode([label] * len(case.claims))
            metrics["adaptation"] = what_was_gained(result, constant, f"always {label}", prior.name)
        write_json(folder / METRICS, metrics)
