"""From a recipe to a run folder: the fold loop, the cross-fitted decision and the saved model."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from claimlab.cache import SEAL, Cache
from claimlab.data.folds import units
from claimlab.data.predictions import table_row, write_json_lines, write_table, write_verdicts
from claimlab.decision.crossfit import CrossFitted, cross_fit
from claimlab.decision.decide import Ask, Case, Decision
from claimlab.decision.vote import is_yes_or_no
from claimlab.evidence.archive import unread_files_remark
from claimlab.pipeline.dataset import Dataset, local_files, read_dataset
from claimlab.pipeline.distill import with_soft_labels
from claimlab.pipeline.figures import case_figures, vote_figures
from claimlab.pipeline.fitting import CurveListener, Fitted, Split, fit_scorer, scorers_of
from claimlab.pipeline.model import frozen_scores, save_model
from claimlab.pipeline.research import Researcher
from claimlab.pipeline.run_folder import FORMAT_VERSION, HELD_OUT, METRICS, MODEL
from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims, Scores
from claimlab.scorers.llm.panel import Panel, stored_votes
from claimlab.scorers.llm.prompt import Prompt
from claimlab.scorers.runtime import Runtime
from claimlab.settings import Recipe
from claimlab.storage import atomic, atomic_text, digest, link_file, link_folder, write_json, write_text

ALL_ROWS = "all"


class Experiment:
    """Making one reads and checks every input, so that a mistake shows before any training."""

    def __init__(self, recipe: Recipe, cache: Cache) -> None:
        self.started = time.perf_counter()
        self.recipe, self.cache = recipe, cache
        self.runtime = Runtime.for_training(recipe.trainer, cache)
        self.data: Dataset = read_dataset(recipe.model_copy(update={"data": local_files(recipe.data, cache)}))
        self.task = self.data.task
        self.held_rows = np.concatenate(list(self.data.held_out.values()))
        if recipe.fusion.method == "weighted" and not self.task.has_stances:
            raise ClaimlabError(
                f"fusion=weighted needs the labels {', '.join(VERIFICATION_LABELS)}. "
                "Map yours to them with task.label_map, or use fusion=stacker."
            )
        if recipe.vote.rule in ("k_of_n", "inclusive") and not is_yes_or_no(self.task):
            raise ClaimlabError(f"vote.rule={recipe.vote.rule} needs two labels and task.positive. Use vote=majority.")
        self.scorers = scorers_of(recipe, self.runtime)
        for scorer in self.scorers.values():
            scorer.check()
        self.panel = self._panel()
        self.researcher = Researcher.build(recipe, self.runtime, cache)

    def _panel(self) -> Panel | None:
        recipe, claims = self.recipe, self.data.claims
        if not (recipe.uses_voters or recipe.knowledge.voter):
            return None
        never_held_out = claims.take(np.setdiff1d(np.arange(len(claims)), self.held_rows))
        files = {name: voter.file for name, voter in recipe.voters.items() if voter.file}
        known = Claims.join([self.data.test or Claims([], []), never_held_out, claims.take(self.held_rows)])
        stored = {
            name: stored_votes(paths, self.task.labels, known, recipe.voters[name].encoding or recipe.data.encoding)
            for name, paths in files.items()
        }
        for name, votes in stored.items():
            if votes.keys().isdisjoint(claims.take(self.held_rows).ids):
                raise ClaimlabError(
                    f"{files[name][0]} has a vote for none of the held-out rows. Votes are matched by id."
                )
        prompt = Prompt.build(recipe, self.task, never_held_out)
        return Panel(recipe, self.task, prompt, stored, self.runtime, self.cache)

    def run(self, folder: Path, listener: CurveListener | None = None, shared: Path | None = None) -> None:
        """`shared` is where a sweep keeps one copy of weights that cannot be linked from the cache."""
        recipe, data, researcher = self.recipe, self.data, self.researcher
        claims = researcher.retrieve(data.claims)
        if "stacked" in self.scorers:
            claims = researcher.read(claims)
        splits = [
            Split(name, claims.take(np.setdiff1d(np.arange(len(claims)), rows)), claims.take(rows))
            for name, rows in data.held_out.items()
        ]
        by_split = [self._fit(split, listener) for split in splits]
        scores = {
            name: Scores.join(
                [self._score(fitted[name], split.held_out) for fitted, split in zip(by_split, splits, strict=True)]
            )
            for name in self.scorers
        }
        case = self._case(claims.take(self.held_rows), scores).take(np.argsort(self.held_rows))
        ask = self.panel.ask if self.panel and recipe.uses_voters else None
        members = [self._fit(Split(ALL_ROWS, claims, None), listener, by_split)] if recipe.refit else by_split
        test = self._test_case(members)
        unfitted = Decision(self.task, recipe)
        result = cross_fit(unfitted, case, units(case.claims), self._counting(ask, unfitted, case, test))
        everything = [one for fitted in by_split + (members if recipe.refit else []) for one in fitted.values()]
        self._save(folder, result.decision, [one for fitted in members for one in fitted.values()], shared)
        self._write_held_out(folder, result)
        if test:
            with atomic_text(folder / "test_predictions.csv") as file:
                write_verdicts(file, result.decision.decide(test, ask), "csv", self.task)
        write_json(folder / METRICS, self._metrics(result, everything))

    def _test_case(self, members: Sequence[dict[str, Fitted]]) -> Case | None:
        if not self.data.test:
            return None
        test = self.researcher.read(self.researcher.retrieve(self.data.test))
        return self._case(
            test, {name: Scores.mean([self._score(one[name], test) for one in members]) for name in self.scorers}
        )

    def _counting(self, ask: Ask | None, unfitted: Decision, case: Case, test: Case | None) -> Ask | None:
        """In a dry run, which ends at the first question, that question takes in the test's unsure rows too."""
        if not (ask and test and self.recipe.ask.dry_run):
            return ask
        decision = unfitted.fit_classifier(case)
        unsure = test.claims.take(np.flatnonzero(decision.gate(decision.classify(test))))
        return lambda claims: ask(Claims.join([claims, unsure]))[: len(claims)]

    def _fit(
        self, split: Split, listener: CurveListener | None, folds: Sequence[dict[str, Fitted]] = ()
    ) -> dict[str, Fitted]:
        """A refit has no rows to stop early on, so it trains for as long as the `folds` found best."""
        fitted = {}
        for name, scorer in self.scorers.items():
            taught = name == "encoder" and self.recipe.distill.teacher
            rows = (
                with_soft_labels(split, self.task, self.recipe.distill, self.runtime, self.cache) if taught else split
            )
            stop_at = float(np.mean([fold[name].facts.get("kept_share", 1) for fold in folds])) if folds else 1.0
            fitted[name] = fit_scorer(name, scorer, self.task, rows, self.cache, listener, stop_at)
        return fitted

    def _score(self, fitted: Fitted, claims: Claims | None) -> Scores:
        assert claims is not None
        return fitted.score(claims, self.task, self.runtime, self.cache)

    def _case(self, claims: Claims, scores: dict[str, Scores]) -> Case:
        claims = self.researcher.read(claims)
        return Case(claims, scores | frozen_scores(claims, self.task, self.researcher, self.panel))

    def _save(self, folder: Path, decision: Decision, members: Sequence[Fitted], shared: Path | None) -> None:
        def near(entry: Path) -> Path:
            if shared is None or entry.stat().st_dev == folder.stat().st_dev:
                return entry
            key = (entry / SEAL).read_text()
            return Cache(shared).entry("scorers", key, lambda copy: link_folder(entry, copy / "entry")) / "entry"

        entries = [(one, near(one.entry)) for one in members]
        parts = {f"scorers/{one.name}/{one.split}": entry / "scorer" for one, entry in entries}
        parts |= {place: near(entry) for place, entry in self.researcher.folders().items()}
        splits = {name: [one.split for one in members if one.name == name] for name in self.scorers}
        reads_pairs = bool(self.researcher.networks) or "reader" in self.scorers
        precision = self.runtime.precision if reads_pairs else None
        save_model(folder / MODEL, decision, splits, parts, self.panel, precision)
        write_text(
            folder / "config.yaml", yaml.safe_dump(self.recipe.model_dump(), sort_keys=False, allow_unicode=True)
        )
        for one, entry in entries:
            for checkpoint in entry.glob("*.ckpt"):
                with atomic(folder / "checkpoints" / f"{one.name}-{one.split}.ckpt") as scratch:
                    link_file(checkpoint, scratch)

    def _write_held_out(self, folder: Path, result: CrossFitted) -> None:
        case = result.case
        truths = case.claims.labels or ()
        with atomic_text(folder / "held_out.csv") as file:
            write_table(
                file, (table_row(one) | {"truth": truth} for one, truth in zip(result.verdicts, truths, strict=True))
            )
        parts = {name: part for name, part in case.scores.items() if part.labels == self.task.labels}
        values = {name: part.probabilities.round(6).tolist() for name, part in parts.items()}
        rows = (
            verdict.as_json()
            | {"truth": truths[row], "scorers": {name: values[name][row] for name in parts if parts[name].scored[row]}}
            for row, verdict in enumerate(result.verdicts)
        )
        with atomic_text(folder / HELD_OUT) as file:
            write_json_lines(file, rows)

    def _metrics(self, result: CrossFitted, fitted: Sequence[Fitted]) -> dict[str, Any]:
        recipe, claims, notes = self.recipe, result.case.claims, list(self.data.notes)
        fits = {f"{one.name}/{one.split}": one.facts | {"from_cache": one.from_cache} for one in fitted}
        notes += [
            f"{name}: {facts['rows_cut']} rows were cut at the token limit."
            for name, facts in fits.items()
            if facts.get("rows_cut")
        ]
        if recipe.evidence.archive and (unread := unread_files_remark(Path(recipe.evidence.archive))):
            notes.append(unread)
        warnings = list(self.data.warnings)
        if recipe.checkpoint.looks_at_held_out:
            warnings.append("The checkpoint was picked on the rows that score it, so this score is optimistic.")
        if recipe.refit:
            notes.append("The saved model is refitted on all rows. The scores are those of the folds' models.")
        return {
            "format_version": FORMAT_VERSION,
            **case_figures(result.decision, result.case, result.verdicts),
            **({"votes": vote_figures(result)} if recipe.uses_voters else {}),
            "held_out_digest": digest(claims.texts, claims.labels),
            "seconds": time.perf_counter() - self.started,
            "training_seconds": sum(facts["seconds"] for facts in fits.values()),
            "fits": fits,
            "notes": notes + warnings,
            "warnings": warnings,
        }
