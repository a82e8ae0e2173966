"""Self-contained HTML pages for a run and for a sweep."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from claimlab.experiments.comparison import Leaderboard
from claimlab.experiments.run_folder import REPORT, Run
from claimlab.reports.charts import Series, chart
from claimlab.reports.leaderboard import board_metric, leaderboard_tables
from claimlab.reports.tables import Table, metric_name, result_tables, setting_text, systems
from claimlab.storage import write_text

WORST_ERRORS = 25
BINS = 10
SETTINGS_CHARTED = 9


@cache
def templates() -> Environment:
    loader = PackageLoader("claimlab.reports")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def render(template: str, **content: Any) -> str:
    return templates().get_template(f"{template}.html").render(**content)


def write_page(path: Path, template: str, **content: Any) -> None:
    write_text(path, render(template, **content))


def worst_errors(rows: list[dict[str, Any]], with_texts: bool = True, with_evidence: bool = True) -> Table:
    wrong = sorted((row for row in rows if row["label"] != row["truth"]), key=lambda row: -row["confidence"])
    cells = [
        [
            row["id"],
            row["text"] if with_texts else "",
            *(row["truth"], row["label"], f"{row['confidence']:.2f}", row["basis"]),
            " ".join((_citation(row) if with_evidence else []) + (_votes(row) if with_texts else [])),
        ]
        for row in wrong[:WORST_ERRORS]
    ]
    return Table("The surest errors", ["id", "text", "truth", "answer", "confidence", "basis", "grounds"], cells)


def _citation(row: dict[str, Any]) -> list[str]:
    return [f"[{found['page']}, line {found['line']}] {found['text']}" for found in row["evidence"][:1]]


def _votes(row: dict[str, Any]) -> list[str]:
    votes = row.get("votes", [])
    return [f"{vote['voter']}: {vote['label'] or vote['abstained']}. {vote['reasoning']}" for vote in votes]


def _confidence_charts(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    confidence = np.array([row["confidence"] for row in rows])
    right = np.array([row["label"] == row["truth"] for row in rows])
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    used = range(bins.min(), BINS)
    observed = [(confidence[bins == at].mean(), right[bins == at].mean()) for at in used if (bins == at).any()]
    perfect = Series("perfect", "guide", [(used[0] / BINS, used[0] / BINS), (1, 1)])
    counts = [
        Series(
            f"{name} (mean {confidence[side].mean():.2f})",
            "bars",
            [(at - used[0], (bins[side] == at).sum()) for at in used],
        )
        for name, side in (("right", right), ("wrong", ~right))
        if side.any()
    ]
    return [
        chart("Calibration", "confidence", "share right", [Series("observed", "line", observed), perfect]),
        chart(
            "Confidence of right and wrong answers",
            "confidence, from",
            "rows",
            counts,
            [f"{at / BINS:g}" for at in used],
        ),
    ]


def _curve_charts(metrics: dict[str, Any]) -> list[dict[str, Any]]:
    charts = []
    for name, keys in (("loss", ("train_loss", "val_loss")), ("held-out F1", ("val_f1",))):
        series = [
            Series(f"{fit} {key}", "line", points)
            for fit, facts in metrics["fits"].items()
            for key in keys
            if (points := [(point["step"], point[key]) for point in facts.get("curve", []) if key in point])
        ]
        charts += [chart(f"Learning curves: {name}", "optimiser step", name, series)] if series else []
    return charts


def _run_content(run: Run) -> dict[str, Any]:
    metrics, rows = run.metrics, run.held_out()
    name, scored = metric_name(metrics), systems(metrics)
    dots = Series("", "dots", [(at, one["score"], *one["interval"]) for at, one in enumerate(scored.values())])
    charts = [
        chart("Scores with 95% intervals", "", name, [dots], ["baseline", *list(scored)[1:]]),
        *_curve_charts(metrics),
    ]
    if curve := metrics.get("votes", {}).get("curve"):
        charts.append(
            chart("Score against the share sent to the voters", "share of rows", name, [Series("", "line", curve)])
        )
    return {
        "tables": result_tables(metrics, "Held out"),
        "charts": charts + _confidence_charts(rows),
        "labels": metrics["labels"],
        "confusion": metrics["confusion"],
        "errors": worst_errors(rows),
        "settings": Table("", ["key", "value"], [[key, setting_text(v)] for key, v in run.state["settings"].items()]),
    }


def write_run_report(run: Run) -> None:
    write_page(
        run.folder / REPORT, "results", title=f"Run {run.folder.name}", board=[], swept=[], run=_run_content(run)
    )


def _setting_chart(board: Leaderboard, key: str) -> dict[str, Any]:
    standings = [standing for standing in board.standings if standing.runs]
    values = [standing.settings[key] for standing in standings]
    categories, axis = [], key
    if not all(type(value) in (int, float) for value in values):
        names = [setting_text(value).rsplit("/", 1)[-1] for value in values]
        categories = sorted(set(names))
        values = [categories.index(name) for name in names]
    elif min(values) > 0 and (max(values) > 20 * min(values) or max(values) < 0.01):
        values, axis = [math.log10(value) for value in values], f"log10 of {key}"
    points = [(x, one.score.value, one.score.low, one.score.high) for x, one in zip(values, standings, strict=True)]
    return chart(f"Score against {key}", axis, board_metric(board), [Series("", "dots", points)], categories)


def write_sweep_report(path: Path, board: Leaderboard) -> None:
    leader = _run_content(board.standings[0].runs[0]) if board.standings and board.standings[0].runs else None
    swept = [_setting_chart(board, key) for key in board.keys[:SETTINGS_CHARTED]]
    write_page(
        path, "results", title=f"Sweep {path.parent.name}", board=leaderboard_tables(board), swept=swept, run=leader
    )
