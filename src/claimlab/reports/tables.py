"""Results as rows of text, shared by the terminal and the HTML pages."""

from dataclasses import dataclass, field
from typing import Any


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


def absent_label_notes(summaries: dict[str, dict[str, Any]]) -> list[str]:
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
    notes = metrics.get("notes", []) + absent_label_notes({"All rows": metrics, **subsets})
    tables = [Table(f"{title}: {metrics['rows']} rows", header, rows, notes)]
    if ranking := metrics.get("ranking"):
        header = ["area under the ROC curve", "95% interval", f"{name} against always {metrics['positive']}"]
        row = [f"{ranking['auc']:.3f}", span(*ranking["auc_interval"]), difference(ranking)]
        tables.append(Table("Ranking and threshold", header, [row]))
    if files := metrics.get("files"):
        rows = [
            [file, str(one["rows"]), f"{one['score']:.3f}", span(*one["interval"])]
            + ([f"{one['untuned']:.3f}"] if "untuned" in one else [])
            for file, one in files.items()
        ]
        tables.append(Table("By file", ["file", "rows", name, "95% interval", "untuned"][: len(rows[0])], rows))
    if evidence := metrics.get("evidence"):
        rows = [
            [subset, str(one["rows"]), f"{one['score']:.3f}", span(*one["interval"]), difference(one)]
            for subset, one in evidence["against_claim_only"].items()
        ]
        header = ["claims", "rows", name, "95% interval", "against claim-only"]
        notes = absent_label_notes(evidence["against_claim_only"])
        tables.append(Table(f"Evidence was found for {evidence['coverage']:.1%} of the claims", header, rows, notes))
    if adaptation := metrics.get("adaptation"):
        tables.append(_adaptation_table(adaptation, name))
    if votes := metrics.get("votes"):
        tables.append(_vote_table(votes, name))
    if fever := metrics.get("fever"):
        header = ["label accuracy", "evidence recall@5", "FEVER score"]
        tables.append(Table("Against gold evidence", header, [[f"{value:.3f}" for value in fever.values()]]))
    if scifact := metrics.get("scifact"):
        rows = [[measure, *(f"{value:.3f}" for value in values.values())] for measure, values in scifact.items()]
        tables.append(Table("SciFact's measures", ["", "precision", "recall", "F1"], rows))
    return tables


def _adaptation_table(result: dict[str, Any], name: str) -> Table:
    base, more = result["against"], result["labels_to_settle"]
    if more is None:
        outcome = f"That is {'better' if result['difference'] > 0 else 'worse'} than {base}, by more than luck."
    elif result["difference_interval"] == [0, 0]:
        wanted = max(more, result["rows"])
        outcome = f"That is a tie: no answer changed. About {wanted:,} more labels would settle it, or move the fit."
    elif more:
        outcome = f"That is a tie. About {more:,} more labels would settle it."
    else:
        outcome = "That is a tie, and so close that only a larger fit, on several times as many labels, could differ."
    row = [result["fitted"], difference(result)]
    return Table("What the labels gained", ["fitted", f"{name} against {base}"], [row], [outcome])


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
    notes = [f"Rule: {votes['rule']}.", *absent_label_notes(votes["voters"])]
    if "against_classifier" in votes:
        notes.append(f"Against the classifier alone: {difference(votes['against_classifier'])}.")
    title = f"{votes['share_sent']:.1%} of the rows went to the voters"
    return Table(title, ["voter", "answered", f"{name} on those", "abstained"], rows, notes)


def setting_text(value: Any) -> str:
    if isinstance(value, list) and len(value) == 1:
        return setting_text(value[0])
    return f"{value:.4g}" if isinstance(value, float) else "null" if value is None else str(value)
