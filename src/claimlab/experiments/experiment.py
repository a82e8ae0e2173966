"""From a recipe to a model: fit the parts on each split, and ask a model made of them about the rows held out."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from claimlab import plugins
from claimlab.cache import Cache
from claimlab.data.claims import text_mark
from claimlab.data.folds import units
from claimlab.decision.crossfit import CrossFitted, cross_fit
from claimlab.decision.decide import Ask, Decision, ScoredClaims
from claimlab.decision.vote import is_yes_or_no
from claimlab.evidence.hybrid import retriever_class
from claimlab.experiments.distill import with_soft_labels
from claimlab.experiments.fitting import CachedScorer, CurveListener, Fitter, Split
from claimlab.experiments.outputs import write_outputs
from claimlab.experiments.results import run_results
from claimlab.experiments.rows import read_rows, with_local_files, with_own_evidence
from claimlab.experiments.run_folder import METRICS, MODEL, SEED_MARK
from claimlab.experiments.seen_rows import DECIDED_ON, TRAINED_ON
from claimlab.experiments.untuned import beside_the_untuned
from claimlab.experiments.warm_start import EarlierModel
from claimlab.model.model import ALL_ROWS, Model
from claimlab.networks.runtime import Runtime
from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims
from claimlab.scorers import registry
from claimlab.scorers.finetuned import FineTuned
from claimlab.scorers.lineup import decision_settings, scorers_of
from claimlab.scorers.protocol import FitContext, Scorer
from claimlab.scorers.verifier import Verifier
from claimlab.settings import Recipe
from claimlab.storage import remove, write_json
from claimlab.voters.panel import Panel

# The scorers that were fitted on one split, by name. One that is averaged over seeds has several.
Members = Mapping[str, Sequence[CachedScorer]]


def _every(splits: Sequence[Members]) -> list[CachedScorer]:
    return [one for members in splits for seeds in members.values() for one in seeds]


class Experiment:
    """Making one reads and checks every input, so that a mistake shows before any training."""

    def __init__(self, recipe: Recipe, cache: Cache) -> None:
        self.started = time.perf_counter()
        self.recipe, self.runtime = recipe, Runtime.for_training(recipe, cache)
        self.data, columns = read_rows(with_local_files(recipe, cache))
        self.task, self.held_rows = self.data.task, np.concatenate(list(self.data.held_out.values()))
        self._check_task()
        self.scorers = scorers_of(recipe, self.runtime)
        self.earlier = EarlierModel(recipe.init) if recipe.init else None
        if self.earlier:
            self.scorers = self.earlier.continued(self.scorers)
        for scorer in self.scorers.values():
            scorer.check()
        train, held_out = self.data.claims.without(self.held_rows), self.data.claims.take(self.held_rows)
        panel = (
            Panel.build(recipe, self.task, train, held_out, self.data.test, self.runtime)
            if recipe.uses_voters
            else None
        )
        evidence = recipe.evidence.model_copy(update={"archive": None}) if columns.evidence else recipe.evidence
        retriever = retriever_class(evidence.method).build(evidence, self.runtime)
        self.data = with_own_evidence(self.data, recipe, retriever)
        frozen = {name: scorer for name, scorer in self.scorers.items() if not scorer.trains}
        unlabelled = Claims.join([self.data.test or Claims([], []), replace(train, labels=None)])
        for name, scorer in frozen.items():
            with tempfile.TemporaryDirectory(prefix="claimlab-") as scratch:
                scorer.fit(
                    self.task,
                    unlabelled,
                    replace(held_out, labels=None),
                    FitContext(Path(scratch), name),
                )
        decision = Decision(self.task, decision_settings(recipe, self.task, self.scorers))
        members = {name: {ALL_ROWS: scorer} for name, scorer in frozen.items()}
        # All of the model that needs no training.
        self.frame = Model(decision, members, retriever, panel, columns)

    def _check_task(self) -> None:
        recipe = self.recipe
        if recipe.fusion.method in ("weighted", "evidence") and not self.task.has_stances:
            raise ClaimlabError(
                f"fusion={recipe.fusion.method} needs the labels {', '.join(VERIFICATION_LABELS)}. "
                "Map yours to them with task.label_map, or use fusion=stacker."
            )
        if recipe.vote.rule in ("k_of_n", "inclusive") and not is_yes_or_no(self.task):
            raise ClaimlabError(f"vote.rule={recipe.vote.rule} needs two labels and task.positive. Use vote=majority.")

    def run(self, folder: Path, listener: CurveListener | None = None) -> None:
        fitter = Fitter(self.task, self.runtime, folder / "lightning", listener)
        claims = self.data.claims
        if any(scorer.trains and scorer.reads_evidence for scorer in self.scorers.values()):
            claims = self.frame.retriever.retrieve(claims)
        for name in {scorer.stacks_on for scorer in self.scorers.values() if scorer.stacks_on}:
            claims = self.frame.with_readings(claims, name)
        splits = [Split(name, claims.without(rows), claims.take(rows)) for name, rows in self.data.held_out.items()]
        folds = [self._fit(fitter, split) for split in splits]
        heard = [
            self._model([fold]).consider(self.data.claims.take(rows))
            for fold, rows in zip(folds, self.data.held_out.values(), strict=True)
        ]
        held_out = ScoredClaims.join(heard).take(np.argsort(self.held_rows))
        refit = [self._fit(fitter, Split(ALL_ROWS, claims, None), folds)] if self.recipe.refit else []
        model = self._model(refit or folds)
        test = model.consider(self.data.test) if self.data.test else None
        result = cross_fit(model.decision, held_out, units(held_out.claims), self._asking(held_out, test))
        model = replace(model, decision=result.decision)
        self._save(folder, model, [claims] if refit else [split.train for split in splits])
        write_outputs(folder, self.recipe, result, model.decide(test) if test else None, _every(refit or folds))
        metrics = self._metrics(result, _every(folds + refit))
        if isinstance(verifier := self.scorers.get("verifier"), Verifier) and (untuned := verifier.untuned()):
            metrics = beside_the_untuned(metrics, result, untuned, self.recipe.init, folder)
        write_json(folder / METRICS, metrics)

    def _fit(self, fitter: Fitter, split: Split, folds: Sequence[Members] = ()) -> Members:
        """A refit has no rows to stop early on, so it trains for as long as the `folds` found best."""
        fitted = {}
        for name, scorer in self.scorers.items():
            if not scorer.trains:
                continue
            is_taught = name == self.recipe.student
            rows = with_soft_labels(split, scorer, self.task, self.recipe.distill, self.runtime) if is_taught else split
            kept_shares = [one.facts.get("kept_share", 1) for fold in folds for one in fold[name]]
            stop_at = float(np.mean(kept_shares)) if folds else 1.0
            fitted[name] = [
                fitter.fit(name, one, replace(rows, name=member), stop_at, self._own_code(name))
                for member, one in self._seeded(scorer, split.name).items()
            ]
        return fitted

    def _seeded(self, scorer: Scorer, split: str) -> dict[str, Scorer]:
        """By member. Runs with different `seed` share none, and seed 0's are those of the plain runs 0, 1, 2..."""
        if (count := self.recipe.blend.seeds) == 1 or not isinstance(scorer, FineTuned):
            return {split: scorer}
        seeds = range(scorer.seed * count, (scorer.seed + 1) * count)
        return {f"{split}{SEED_MARK}{seed}": replace(scorer, seed=seed) for seed in seeds}

    def _own_code(self, name: str) -> Any:
        """For a user's scorer, its settings and its code, which its own `identity` may well leave out."""
        kind, entry = type(self.scorers[name]), self.recipe.scorers.get(name)
        if entry is None or kind.__module__.startswith("claimlab."):
            return None
        return [entry.own, plugins.code_digest(kind), plugins.code_digests(entry.own)]

    def _model(self, splits: Sequence[Members]) -> Model:
        trained = {name: {one.split: one for members in splits for one in members[name]} for name in splits[0]}
        return replace(self.frame, scorers={**trained, **self.frame.scorers})

    def _asking(self, held_out: ScoredClaims, test: ScoredClaims | None) -> Ask | None:
        """In a dry run, which ends at the first question, that question takes in the test's unsure rows too."""
        if (panel := self.frame.panel) is None or not (test and self.recipe.ask.dry_run):
            return panel.ask if panel else None
        decision = self.frame.decision.fit_classifier(held_out)
        unsure = test.claims.take(np.flatnonzero(decision.gate(decision.classify(test))))
        return lambda claims: panel.ask(Claims.join([claims, unsure]))[: len(claims)]

    def _save(self, folder: Path, model: Model, trained_on: Sequence[Claims]) -> None:
        # Settling it imports torch, so it is left open for a model that reads no pairs, where it changes nothing.
        settled = self.runtime.precision if model.reads_evidence or model.retriever.reranker else None
        record = {"config": self.recipe.model_dump(), "precision": [str(self.recipe.trainer.precision), settled]}
        marks = {text_mark(text) for claims in trained_on for text in claims.texts}
        inherited = self.earlier.trained_on if self.earlier else set()
        remove(folder / MODEL)
        seen = {DECIDED_ON: sorted({text_mark(text) for text in self.data.claims.texts} - marks)}
        model.save(folder / MODEL, record, {} if inherited is None else {TRAINED_ON: sorted(marks | inherited), **seen})

    def _metrics(self, result: CrossFitted, fitted: Sequence[CachedScorer]) -> dict[str, Any]:
        recipe, notes, warnings = self.recipe, list(self.data.notes), list(self.data.warnings)
        fits = {f"{one.name}/{one.split}": one.facts | {"from_cache": one.from_cache} for one in fitted}
        notes += [
            f"{name}: {facts['rows_cut']} rows were cut at the token limit."
            for name, facts in fits.items()
            if facts.get("rows_cut")
        ]
        notes += self.frame.retriever.archive_notes
        notes += [
            f"{name}: the files in calibrate_on give temperature={facts['temperature']:.2f} "
            f"and nei_temperature={facts['nei_temperature']:.2f}."
            for name, facts in fits.items()
            if "temperature" in facts
        ]
        if recipe.refit:
            notes.append("The saved model is refitted on all rows. The scores are those of the folds' models.")
        notes += [
            f"No {registry.GROUP} entry point names the scorer {name}, so predict with scorers.{name}._target_=."
            for name, scorer in self.scorers.items()
            if not registry.name_of(type(scorer))
        ]
        if any("kept_share" in facts for facts in fits.values()):
            warnings.append("The checkpoint was picked on the rows that score it, so this score is optimistic.")
        warnings += self.earlier.warnings(result.case.claims) if self.earlier else []
        return run_results(result, fits, notes, warnings, time.perf_counter() - self.started)
