"""Verdicts written as CSV, JSON Lines or a shared task's submission."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, TextIO

from claimlab.records import REFUTES, SUPPORTS, VERIFICATION_LABELS, ClaimlabError, Task, Verdict

Format = Literal["auto", "csv", "tsv", "jsonl", "contest", "checkthat", "fever", "scifact"]
_BY_EXTENSION: dict[str, Format] = {".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_FORMULA = re.compile(r"[=@\t\r]|[-+](?!\d+(\.\d+)?$)")


def spreadsheet_safe(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and _FORMULA.match(cell[1:]) else cell


def choose_format(output: Path | None, wanted: Format, task: Task) -> Format:
    labels = ", ".join(task.labels)
    if wanted == "checkthat" and not set(task.labels) <= {"Yes", "No"}:
        raise ClaimlabError(f"format=checkthat takes the labels No, Yes, and this model has {labels}.")
    if wanted in ("fever", "scifact") and not task.has_stances:
        raise ClaimlabError(
            f"format={wanted} takes the labels {', '.join(VERIFICATION_LABELS)}, and this model has {labels}. "
            "Train it with task.label_map."
        )
    if output and output.is_dir():
        raise ClaimlabError(f"output={output} is a folder. Name a file in it.")
    if wanted != "auto":
        return wanted
    if output and output.suffix.lower() not in _BY_EXTENSION:
        raise ClaimlabError(f"{output}: end the name in .csv, .tsv or .jsonl, or give format=.")
    return _BY_EXTENSION[output.suffix.lower()] if output else "csv"


def table_row(verdict: Verdict, **further: str) -> dict[str, Any]:
    probabilities = {f"p_{label}": round(value, 6) for label, value in verdict.probabilities.items()}
    trusted = {True: "true", False: "false", None: ""}[verdict.trusted]
    start = {"id": verdict.id, "label": verdict.label, "confidence": round(verdict.confidence, 6)}
    return start | probabilities | {"basis": verdict.basis, "text": verdict.text, **further, "trusted": trusted}


def _as_number(row_id: str) -> int | str:
    return int(row_id) if re.fullmatch(r"0|[1-9][0-9]{0,30}", row_id) else row_id


def _scifact_row(verdict: Verdict, task: Task) -> dict[str, Any]:
    label = {SUPPORTS: "SUPPORT", REFUTES: "CONTRADICT"}.get(task.stance(verdict.label) or "")
    abstracts = {page: {"label": label, "sentences": lines} for page, lines in verdict.deciding_lines().items()}
    return {"id": _as_number(verdict.id), "evidence": abstracts if label else {}}


def _fever_row(verdict: Verdict, task: Task) -> dict[str, Any]:
    return {
        "id": _as_number(verdict.id),
        "predicted_label": task.stance(verdict.label),
        # FEVER's scorer compares page names exactly, and its gold names are in NFD.
        "predicted_evidence": [[unicodedata.normalize("NFD", found.page), found.line] for found in verdict.evidence],
    }


def write_table(file: TextIO, rows: Iterable[dict[str, Any]], separator: str = ",", guarded: bool = True) -> None:
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    for number, row in enumerate(rows):
        if not number:
            writer.writerow(row)
        writer.writerow(map(spreadsheet_safe, row.values()) if guarded else row.values())


def write_json_lines(file: TextIO, rows: Iterable[dict[str, Any]]) -> None:
    for row in rows:
        file.write(json.dumps(row, ensure_ascii=False) + "\n")


def write_verdicts(
    file: TextIO, verdicts: Iterable[Verdict], form: Format, task: Task, subtask: str = "1", run_id: str = "claimlab"
) -> None:
    # Submissions are read by a scoring program, which needs each id exactly as it came.
    if form == "contest":
        write_table(file, ({"id": v.id, "subtaskID": subtask, "label": v.label} for v in verdicts), guarded=False)
    elif form == "checkthat":
        write_table(file, ({"id": v.id, "class_label": v.label, "run_id": run_id} for v in verdicts), "\t", False)
    elif form == "fever":
        write_json_lines(file, (_fever_row(verdict, task) for verdict in verdicts))
    elif form == "scifact":
        write_json_lines(file, (_scifact_row(verdict, task) for verdict in verdicts))
    elif form == "jsonl":
        write_json_lines(file, map(Verdict.as_json, verdicts))
    else:
        write_table(file, map(table_row, verdicts), "\t" if form == "tsv" else ",")
