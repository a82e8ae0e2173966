"""A comparison as tables of text, and as rows of numbers."""

from collections.abc import Iterator
from dataclasses import asdict, astuple
from pathlib import Path
from statistics import mean
from typing import Any

from claimlab.evaluation.summary import absent_labels
from claimlab.experiments.comparison import Leaderboard, Standing
from claimlab.reports.tables import Table, absent_label_notes, metric_name, setting_text, span
from claimlab.settings import Recipe, flattened

# A sweep's trials show all the keys that differ, up to this many. Past it, each shows its most telling ones.
KEYS_SHOWN = 4


def _pair(key: str, value: Any) -> str:
    text = setting_text(value)
    return f"{key}={text if len(text) < 30 else Path(text).name[-40:]}"


def settings_text(settings: dict[str, Any]) -> str:
    if settings.get("name"):
        return settings["name"]
    settings = {key: value for key, value in settings.items() if key != "name"}
    if len(settings) <= KEYS_SHOWN:
        return " ".join(_pair(key, value) for key, value in settings.items())
    defaults = flattened(Recipe().model_dump())
    changed = [key for key, value in settings.items() if value != defaults.get(key)]
    changed.sort(key=lambda key: not key.endswith((".model", "._target_", ".archive", ".file", ".method")))
    shown = " ".join(_pair(key, settings[key]) for key in changed[: KEYS_SHOWN - 1]) or "the defaults"
    return shown if len(changed) < KEYS_SHOWN else f"{shown} and {len(changed) - KEYS_SHOWN + 1} more"


def source_name(standing: Standing) -> str:
    return standing.file.name if standing.file else standing.runs[0].folder.absolute().name


def system_names(board: Leaderboard) -> list[str]:
    """One for each standing, and no two alike."""
    names = [
        source_name(one) if one.file else settings_text(one.settings) or source_name(one) for one in board.standings
    ]
    places = [one.file or one.runs[0].folder for one in board.standings]
    return [name if names.count(name) == 1 else f"{name} ({place})" for name, place in zip(names, places, strict=True)]


def board_metric(board: Leaderboard) -> str:
    assert board.rows
    return metric_name(asdict(board.rows.task))


def _seconds(standing: Standing, key: str, digits: int) -> str:
    return f"{mean(run.metrics[key] for run in standing.runs):.{digits}f}" if standing.runs else ""


def _cells(standing: Standing) -> list[str]:
    score, gap = standing.score, standing.behind_leader
    return [
        f"{score.value:.3f} {span(score.low, score.high)}",
        "" if standing.verdict == "leader" else f"{gap.value:+.3f} {span(gap.low, gap.high, '+')}",
        f"{standing.verdict}, with a warning" if standing.warnings else standing.verdict,
        str(len(standing.runs) or ""),
        "" if standing.spread is None else f"{standing.spread:.3f}",
    ]


def _warning_notes(board: Leaderboard) -> list[str]:
    warned: dict[str, list[str]] = {}
    for one in board.standings:
        for warning in one.warnings:
            warned.setdefault(warning, []).append(source_name(one))
    everyone = len(board.standings)
    return [
        f"Warning for {'every run' if len(names) == everyone else ', '.join(names)}: {warning}"
        for warning, names in warned.items()
    ]


def _absent_notes(board: Leaderboard, name: str) -> list[str]:
    assert board.rows
    return absent_label_notes({name: {"absent_labels": absent}}) if (absent := absent_labels(board.rows)) else []


def _notes(board: Leaderboard) -> list[str]:
    notes = _warning_notes(board) + _absent_notes(board, "All rows")
    if board.standings[0].warnings:
        notes.append("The leader's score is too high to expect on new rows. Do not choose it by this table.")
    elif board.corrected is not None:
        notes.append(
            f"Selection-corrected {board_metric(board)}: {board.corrected:.3f}. Expect that of the leader on new rows."
        )
    if len(board.standings) > 1:
        notes.append("Differences are paired, with 95% intervals that hold for all rows of the table at once.")
        if all(len(one.runs) < 2 for one in board.standings):
            notes.append("With one seed, an interval covers the choice of rows but not the luck of training.")
        elif any(len(one.runs) < 2 for one in board.standings):
            notes.append("A row with one seed is taken to vary between seeds as the others do.")
    return notes


def leaderboard_tables(board: Leaderboard, with_runs: bool = True) -> list[Table]:
    """`with_runs` adds each row's times and folder."""
    tables = []
    if board.rows:
        header = ["settings", board_metric(board), "from the leader", "", "seeds", "sd"]
        rows = [[name, *_cells(one)] for name, one in zip(system_names(board), board.standings, strict=True)]
        for row, one in zip(rows, board.standings, strict=True):
            row += (
                [_seconds(one, "training_seconds", 0), _seconds(one, "seconds", 1), source_name(one)]
                if with_runs
                else []
            )
        title = f"Leaderboard on {len(board.rows.truth)} held-out rows"
        tables.append(Table(title, header + (["train s", "run s", "run"] if with_runs else []), rows, _notes(board)))
        for name, part in board.slices.items():
            assert part.rows
            rows = [[system, *_cells(one)] for system, one in zip(system_names(part), part.standings, strict=True)]
            tables.append(Table(f"{name}: {len(part.rows.truth)} rows", header, rows, _absent_notes(part, name)))
        if len(board.slices) > 1:
            tables[-1].notes.append("Each slice is tested by itself, so expect one false alarm in twenty slices.")
    if board.failures:
        rows = [[settings_text(one.settings), one.error, one.run.folder.name] for one in board.failures]
        tables.append(Table("Failed or unfinished, and not ranked", ["settings", "cause", "run"], rows))
    return tables


def leaderboard_rows(board: Leaderboard) -> Iterator[dict[str, Any]]:
    """With a number in each cell, for a spreadsheet."""
    for name, part in {"all": board, **board.slices}.items():
        assert part.rows
        for system, one in zip(system_names(part), part.standings, strict=True):
            estimates = {"score": one.score, "difference": one.behind_leader}
            yield {
                "system": system,
                "slice": name,
                "rows": len(part.rows.truth),
                "metric": part.rows.task.metric,
                **{
                    f"{kind}{end}": round(value, 6)
                    for kind, estimate in estimates.items()
                    for end, value in zip(("", "_low", "_high"), astuple(estimate), strict=True)
                },
                "verdict": one.verdict,
                "seeds": len(one.runs) or None,
                "sd": one.spread and round(one.spread, 6),
                "warnings": " ".join(one.warnings),
                "source": str(one.file or one.runs[0].folder),
            }
