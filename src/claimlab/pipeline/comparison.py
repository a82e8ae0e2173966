"""Finished runs side by side, with seeds pooled and differences tested."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from claimlab.evaluation.bootstrap import Estimate, rank
from claimlab.pipeline.run_folder import STATE, Run
from claimlab.records import ClaimlabError


@dataclass(frozen=True)
class Standing:
    runs: list[Run]
    # Only the settings that differ within the comparison.
    settings: dict[str, Any]
    score: Estimate
    behind_leader: Estimate
    verdict: str
    training_seconds: float
    seconds: float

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
    failures: list[Failure]
    corrected: float | None = None

    @property
    def metrics(self) -> dict[str, Any]:
        return self.standings[0].runs[0].metrics

    @property
    def keys(self) -> list[str]:
        return list(self.standings[0].settings) if self.standings else []


def find_runs(paths: Sequence[Path]) -> list[Run]:
    folders: dict[Path, Path] = {}
    for path in paths:
        found = [path] if (path / STATE).is_file() else [state.parent for state in sorted(path.glob(f"*/{STATE}"))]
        if not found:
            raise ClaimlabError(f"{path} is neither a run's folder nor a sweep's. Give the folder named by out=.")
        folders |= {folder.resolve(): folder for folder in found}
    return [Run(folder) for folder in folders.values()]


def _differing(tables: list[dict[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for table in tables for key in table)
    return [key for key in keys if len({json.dumps(table.get(key)) for table in tables}) > 1]


def compare(paths: Sequence[Path]) -> Leaderboard:
    runs = find_runs(paths)
    damaged = [Failure(run, {}, "its files are damaged: rerun its command") for run in runs if run.is_unreadable()]
    states = {run: run.state for run in runs if run not in [failure.run for failure in damaged]}
    finished = [run for run, state in states.items() if state["status"] == "finished"]
    keys = _differing([state["settings"] for state in states.values()])
    failures = damaged + [
        Failure(run, {key: state["settings"].get(key) for key in keys}, state.get("error") or "did not finish")
        for run, state in states.items()
        if run not in finished
    ]
    if not finished:
        return Leaderboard([], failures)
    first = finished[0]
    for run in finished:
        if any(run.metrics[key] != first.metrics[key] for key in ("held_out_digest", "labels", "metric", "positive")):
            raise ClaimlabError(
                f"{first.folder} and {run.folder} were scored on different rows or by different metrics, so they "
                "cannot be compared. Use the same task, data, folds and data.split_seed."
            )
    seeds: dict[str, dict[int, Run]] = {}
    for run in finished:
        setting = dict(states[run]["fingerprint"])
        seed = setting.pop("seed")
        seeds.setdefault(json.dumps(setting, sort_keys=True), {}).setdefault(seed, run)
    groups = [list(by_seed.values()) for by_seed in seeds.values()]
    ranking = rank(first.task, first.answers()[0], [[run.answers()[1] for run in group] for group in groups])
    shown = [key for key in _differing([states[group[0]]["fingerprint"] for group in groups]) if key != "seed"]
    standings = [
        Standing(
            runs=group,
            settings={key: states[group[0]]["settings"].get(key) for key in shown},
            score=score,
            behind_leader=gap,
            verdict="leader" if index == ranking.leader else "worse" if gap.high < 0 else "tie",
            training_seconds=mean(run.metrics["training_seconds"] for run in group),
            seconds=mean(run.metrics["seconds"] for run in group),
        )
        for index, (group, score, gap) in enumerate(zip(groups, ranking.scores, ranking.behind_leader, strict=True))
    ]
    standings.sort(key=lambda standing: -standing.score.value)
    return Leaderboard(standings, failures, ranking.corrected if len(groups) > 1 else None)
