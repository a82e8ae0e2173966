"""Results as rows of text, shared by the terminal and the HTML pages."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from claimlab.pipeline.comparison import Leaderboard


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)


def metric_name(metrics: dict[str, Any]) -> str:
    return {"macro_f1": "macro-F1", "f1": f"F1 of {metrics['positive']}", "accuracy": "accuracy"}[metrics["metric"]]


def span(low: float, high: float, sign: str = "") -> str:
    return f"[{low:{sign}.3f}, {high:{sign}.3f}]"


def difference(summary: dict[str, Any]) -> str:
    low, high = summary["difference_interval"]
    return f"{summary['difference']:+.3f} {span(low, high, '+')}"


def systems(metrics: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {f"always {metrics['baseline']['label']}": metrics["baseline"], **metrics["scorers"], "final": metrics}


def _absent_label_notes(summaries: dict[str, dict[str, Any]]) -> list[str]:
    return [
        f"{name}: no row is {' or '.join(one['absent_labels'])}. An absent label's F1 counts as 0, so even all "
        "answers right would not score 1."
        for name, one in summaries.items()
        if "absent_labels" in one
    ]


def result_tables(metrics: dict[str, Any], title: str) -> list[Table]:
    name, has_points = metric_name(metrics), "points" in metrics
    labels = metrics["labels"] if len(metrics["labels"]) <= 6 else []
    rows = [
        [
            system if one["rows"] == metrics["rows"] else f"{system} ({one['rows']} rows)",
            f"{one['score']:.3f}",
            span(*one["interval"]),
            *(f"{one['f1'][label]:.3f}" for label in labels),
            f"{one['accuracy']:.3f}",
            *[str(one.get("points"))] * has_points,
        ]
        for system, one in systems(metrics).items()
    ]
    header = ["", name, "95% interval", *(f"F1 {label}" for label in labels), "accuracy", *["points"] * has_points]
    subsets = {system: one for system, one in metrics["scorers"].items() if one["rows"] < metrics["rows"]}
    notes = metrics.get("notes", []) + _absent_label_notes({"All rows": metrics, **subsets})
    tables = [Table(f"{title}: {metrics['rows']} rows", header, rows, notes)]
    if evidence := metrics.get("evidence"):
        rows = [
            [subset, str(one["rows"]), f"{one['score']:.3f}", span(*one["interval"]), difference(one)]
            for subset, one in evidence["against_claim_only"].items()
        ]
        header = ["claims", "rows", name, "95% interval", "against claim-only"]
        notes = _absent_label_notes(evidence["against_claim_only"])
        tables.append(Table(f"Evidence was found for {evidence['coverage']:.1%} of the claims", header, rows, notes))
    if votes := metrics.get("votes"):
        tables.append(_vote_table(votes, name))
    if fever := metrics.get("fever"):
        header = ["label accuracy", "evidence recall@5", "FEVER score"]
        tables.append(Table("Against gold evidence", header, [[f"{value:.3f}" for value in fever.values()]]))
    return tables


def _vote_table(votes: dict[str, Any], name: str) -> Table:
    rows = [
        [
            voter,
            str(one["rows"]),
            f"{one['score']:.3f} {span(*one['interval'])}" if one["rows"] else "",
            ", ".join(f"{count} {cause}" for cause, count in one["abstained"].items()) or "0",
        ]
        for voter, one in votes["voters"].items()
    ]
    notes = [f"Rule: {votes['rule']}.", *_absent_label_notes(votes["voters"])]
    if "against_classifier" in votes:
        notes.append(f"Against the classifier alone: {difference(votes['against_classifier'])}.")
    title = f"{votes['share_sent']:.1%} of the rows went to the voters"
    return Table(title, ["voter", "answered", f"{name} on those", "abstained"], rows, notes)


def setting_text(value: Any) -> str:
    if isinstance(value, list) and len(value) == 1:
        return setting_text(value[0])
    return f"{value:.4g}" if isinstance(value, float) else "null" if value is None else str(value)


def _settings_text(settings: dict[str, Any]) -> str:
    return settings.get("name") or " ".join(f"{key}={setting_text(value)}" for key, value in settings.items())


def _warning_notes(board: "Leaderboard") -> list[str]:
    warned: dict[str, list[str]] = {}
    for one in board.standings:
        for warning in one.warnings:
            warned.setdefault(warning, []).append(one.runs[0].folder.name)
    everyone = len(board.standings)
    return [
        f"Warning for {'every run' if len(names) == everyone else ', '.join(names)}: {warning}"
        for warning, names in warned.items()
    ]


def leaderboard_tables(board: "Leaderboard") -> list[Table]:
    tables = []
    if board.standings:
        rows = [
            [
                _settings_text(one.settings),
                f"{one.score.value:.3f} {span(one.score.low, one.score.high)}",
                "" if one.verdict == "leader" else f"{gap.value:+.3f} {span(gap.low, gap.high, '+')}",
                f"{one.verdict}, with a warning" if one.warnings else one.verdict,
                str(len(one.runs)),
                f"{one.training_seconds:.0f}",
                f"{one.seconds:.1f}",
                one.runs[0].folder.name,
            ]
            for one in board.standings
            for gap in [one.behind_leader]
        ]
        name = metric_name(board.metrics)
        header = ["settings", name, "from the leader", "", "seeds", "train s", "run s", "run"]
        notes = _warning_notes(board) + _absent_label_notes({"All rows": board.metrics})
        if board.standings[0].warnings:
            notes.append("The leader's score is too high to expect on new rows. Do not choose it by this table.")
        elif board.corrected is not None:
            notes.append(f"Selection-corrected {name}: {board.corrected:.3f}. Expect that of the leader on new rows.")
        if len(board.standings) > 1:
            notes.append("Differences are paired, with 95% intervals that hold for all rows of the table at once.")
        if any(len(one.runs) == 1 for one in board.standings) and len(board.standings) > 1:
            notes.append("With one seed, an interval covers the choice of rows but not the luck of training.")
        tables.append(Table(f"Leaderboard on {board.metrics['rows']} held-out rows", header, rows, notes))
    if board.failures:
        rows = [[_settings_text(one.settings), one.error, one.run.folder.name] for one in board.failures]
        tables.append(Table("Failed or unfinished, and not ranked", ["settings", "cause", "run"], rows))
    return tables
