"""Runs and prediction files side by side, with seeds pooled and differences tested."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from claimlab.data.folds import units
from claimlab.evaluation.bootstrap import Estimate, Labelled
from claimlab.evaluation.ranking import rank
from claimlab.experiments.entrants import column_values, file_answers, find_runs
from claimlab.experiments.fingerprint import CODE, completed
from claimlab.experiments.run_folder import UNTUNED, Run
from claimlab.records import ClaimlabError, Claims, Ints, Task
from claimlab.settings import DataSettings
from claimlab.storage import file_digest

MAX_SLICES = 100


@dataclass(frozen=True)
class Entrant:
    """One setting with its seeds' runs, or one file."""

    answers: list[Ints]
    runs: list[Run] = field(default_factory=list)
    file: Path | None = None
    # Only the settings that differ within the comparison.
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Standing:
    runs: list[Run]
    file: Path | None
    settings: dict[str, Any]
    score: Estimate
    spread: float | None
    behind_leader: Estimate
    verdict: str

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(warning for run in self.runs for warning in run.warnings))


@dataclass(frozen=True)
class Failure:
    run: Run
    settings: dict[str, Any]
    error: str


@dataclass(frozen=True)
class Leaderboard:
    standings: list[Standing]
    rows: Labelled | None = None
    corrected: float | None = None
    failures: list[Failure] = field(default_factory=list)
    # The same for each value of a column, under "column=value".
    slices: dict[str, "Leaderboard"] = field(default_factory=dict)

    @property
    def keys(self) -> list[str]:
        return next((list(one.settings) for one in self.standings if one.runs), [])


@dataclass(frozen=True)
class Reference:
    """A labelled file of the user's, with its task."""

    path: Path
    data: DataSettings
    task: Task | None = None
    rows: Claims | None = None


def _differing(tables: list[dict[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for table in tables for key in table)
    return [key for key in keys if len({json.dumps(table.get(key)) for table in tables}) > 1]


def _pooling_used(run: Run) -> dict[str, str]:
    """What `auto` came to. Format 1 does not say, and always took the mean."""
    used = {fit.partition("/")[0]: facts.get("pooling", "mean") for fit, facts in run.metrics["fits"].items()}
    return {f"{name}.pooling": used.get(name, "mean") for name in ("encoder", "reader")}


def _pooled(runs: list[Run]) -> list[Entrant]:
    for run in runs:
        if any(run.metrics[key] != runs[0].metrics[key] for key in ("held_out_digest", "labels", "metric", "positive")):
            raise ClaimlabError(
                f"{runs[0].folder} and {run.folder} were scored on different rows or by different metrics, so they "
                "cannot be compared. Use the same task, data, folds and data.split_seed."
            )
    fingerprints = {run: completed(run.state["fingerprint"], {}) | _pooling_used(run) for run in runs}
    seeds: dict[str, dict[Any, Run]] = {}
    for run, fingerprint in fingerprints.items():
        seeds.setdefault(json.dumps(fingerprint | {"seed": None}, sort_keys=True), {}).setdefault(
            fingerprint["seed"], run
        )
    groups = [list(by_seed.values()) for by_seed in seeds.values()]
    shown = [key for key in _differing([fingerprints[group[0]] for group in groups]) if key != "seed"]
    # The code is worth a mention only where the same target was edited between runs.
    shown = [key for key in shown if not (key.endswith(CODE) and key.replace(CODE, "._target_") in shown)]
    entrants = []
    for group in groups:
        values = fingerprints[group[0]] | group[0].state["settings"] | _pooling_used(group[0])
        entrants.append(
            Entrant([run.answers()[1] for run in group], group, None, {key: values.get(key) for key in shown})
        )
    return entrants


def _ranked(rows: Labelled, entrants: Sequence[Entrant]) -> Leaderboard:
    ranking = rank(rows, [entrant.answers for entrant in entrants])
    standings = []
    for index, (one, gap) in enumerate(zip(entrants, ranking.behind_leader, strict=True)):
        verdict = "leader" if index == ranking.leader else "worse" if gap.high < 0 else "tie"
        standings.append(
            Standing(one.runs, one.file, one.settings, ranking.scores[index], ranking.spreads[index], gap, verdict)
        )
    standings.sort(key=lambda standing: -standing.score.value)
    return Leaderboard(standings, rows, ranking.corrected if len(entrants) > 1 else None)


def _sliced(rows: Labelled, entrants: Sequence[Entrant], by: str, values: Sequence[str]) -> dict[str, Leaderboard]:
    if len(set(values)) > MAX_SLICES:
        raise ClaimlabError(f"by={by} has {len(set(values))} different values, past the limit of {MAX_SLICES}.")
    slices = {}
    for value in sorted(set(values)):
        inside = np.array([one == value for one in values])
        parts = [replace(entrant, answers=[answers[inside] for answers in entrant.answers]) for entrant in entrants]
        slices[f"{by}={value}"] = _ranked(rows.take(inside), parts)
    return slices


def compare(paths: Sequence[Path], by: str | None = None, reference: Reference | None = None) -> Leaderboard:
    """The rows are those that the runs held out or, where only files are compared, the reference's."""
    files, runs = [path for path in paths if path.is_file()], find_runs([path for path in paths if not path.is_file()])
    failures = [Failure(run, {}, "its files are damaged: rerun its command") for run in runs if run.is_unreadable()]
    states = {run: run.state for run in runs if run not in [failure.run for failure in failures]}
    keys = _differing([state["settings"] for state in states.values()])
    finished = [run for run, state in states.items() if state["status"] == "finished"]
    failures += [
        Failure(run, {key: state["settings"].get(key) for key in keys}, state.get("error") or "did not finish")
        for run, state in states.items()
        if run not in finished
    ]
    if finished:
        task, claims = finished[0].task, finished[0].held_out_claims()
    elif reference and reference.task and reference.rows:
        task, claims = reference.task, reference.rows
    else:
        return Leaderboard([], failures=failures)
    # Runs that started from one model have the same file of its answers.
    files += {file_digest(file): file for run in finished if (file := run.folder / UNTUNED).is_file()}.values()
    entrants = _pooled(finished) + [Entrant([file_answers(file, task, claims)], file=file) for file in files]
    rows = Labelled(task, task.encode(claims.labels), units(claims))
    board = replace(_ranked(rows, entrants), failures=failures)
    if by is None:
        return board
    sources = [(reference.path, reference.data)] if reference else finished[0].sources()
    return replace(board, slices=_sliced(rows, entrants, by, column_values(by, claims, sources)))
