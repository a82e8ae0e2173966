"""Verdicts written as CSV, JSON Lines or a shared task's submission."""

import csv
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, TextIO

from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Verdict

Format = Literal["auto", "csv", "tsv", "jsonl", "contest", "checkthat", "fever"]
_BY_EXTENSION: dict[str, Format] = {".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_REQUIRED_LABELS = {"checkthat": {"Yes", "No"}, "fever": set(VERIFICATION_LABELS)}
_FORMULA = re.compile(r"[=@\t\r]|[-+](?!\d+(\.\d+)?$)")


def spreadsheet_safe(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def choose_format(output: Path | None, wanted: Format, labels: Iterable[str]) -> Format:
    if wanted in _REQUIRED_LABELS and not set(labels) <= _REQUIRED_LABELS[wanted]:
        needed = ", ".join(sorted(_REQUIRED_LABELS[wanted]))
        raise ClaimlabError(f"format={wanted} takes the labels {needed}, and this model has {', '.join(labels)}.")
    if output and output.is_dir():
        raise ClaimlabError(f"output={output} is a folder. Name a file in it.")
    if wanted != "auto":
        return wanted
    if output and output.suffix.lower() not in _BY_EXTENSION:
        raise ClaimlabError(f"{output}: end the name in .csv, .tsv or .jsonl, or give format=.")
    return _BY_EXTENSION[output.suffix.lower()] if output else "csv"


def table_row(verdict: Verdict) -> dict[str, Any]:
    probabilities = {f"p_{label}": round(value, 6) for label, value in verdict.probabilities.items()}
    start = {"id": verdict.id, "label": verdict.label, "confidence": round(verdict.confidence, 6)}
    return start | probabilities | {"basis": verdict.basis, "text": verdict.text}


def _fever_row(verdict: Verdict) -> dict[str, Any]:
    return {
        "id": int(verdict.id) if re.fullmatch(r"0|[1-9][0-9]{0,30}", verdict.id) else verdict.id,
        "predicted_label": verdict.label,
        "predicted_evidence": [[found.page, found.line] for found in verdict.evidence],
    }


def write_table(file: TextIO, rows: Iterable[dict[str, Any]], separator: str = ",", guarded: bool = True) -> None:
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    for number, row in enumerate(rows):
        if not number:
            writer.writerow(row)
        writer.writerow(map(spreadsheet_safe, row.values()) if guarded else row.values())


def write_json_lines(file: TextIO, rows: Iterable[dict[str, Any]]) -> None:
    file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write_verdicts(
    file: TextIO, verdicts: Iterable[Verdict], form: Format, subtask: str = "1", run_id: str = "claimlab"
) -> None:
    # Submissions are read by a scoring program, which needs each id exactly as it came.
    if form == "contest":
        write_table(file, ({"id": v.id, "subtaskID": subtask, "label": v.label} for v in verdicts), guarded=False)
    elif form == "checkthat":
        write_table(file, ({"id": v.id, "class_label": v.label, "run_id": run_id} for v in verdicts), "\t", False)
    elif form in ("fever", "jsonl"):
        write_json_lines(file, map(_fever_row if form == "fever" else Verdict.as_json, verdicts))
    else:
        write_table(file, map(table_row, verdicts), "\t" if form == "tsv" else ",")
