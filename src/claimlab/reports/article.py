"""An article's verdicts as HTML: whole for `claimlab check`, and piece by piece for the served page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from claimlab.checking.report import Report, Sentence
from claimlab.records import REFUTES, SUPPORTS, Task
from claimlab.reports.pages import templates, write_page


def kind(claim: Sentence) -> str:
    """What a verdict's colour and sign go by, however its label is spelled."""
    if not claim.basis:
        return "unverified" if claim.label else "waiting"
    return {SUPPORTS: "supports", REFUTES: "refutes"}.get(claim.stance or "", "other")


def _shown(sentence: Sentence) -> dict[str, Any]:
    return sentence.as_json() | {"kind": kind(sentence)}


def _parts() -> Any:
    return templates().get_template("verdicts.html").module


def results_html(report: Report, remarks: Sequence[str]) -> str:
    sentences, claims = list(map(_shown, report.sentences)), list(map(_shown, report.statements))
    return str(_parts().results(report.text, sentences, claims, remarks))


def claim_html(claim: Sentence, task: Task) -> dict[str, str]:
    """Its highlight in the text, and its card, on which an editor can correct it."""
    shown = _shown(claim)
    return {"kind": shown["kind"], "mark": str(_parts().mark(shown)), "card": str(_parts().card(shown, task.labels))}


def write_article(path: Path, title: str, report: Report, remarks: Sequence[str]) -> None:
    write_page(path, "article", title=title, results=results_html(report, remarks))
