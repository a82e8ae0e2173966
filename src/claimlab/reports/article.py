"""An article's verdicts as HTML: whole for `claimlab check`, and piece by piece for the served page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from claimlab.data.labels import usual_stance
from claimlab.model.article import Sentence, to_check
from claimlab.records import REFUTES, SUPPORTS, Task
from claimlab.reports.pages import templates, write_page


def kind(claim: Sentence, task: Task) -> str:
    """What a verdict's colour and sign go by, however its label is spelled."""
    if not claim["basis"]:
        return "unverified" if claim["label"] else "waiting"
    stance = task.stance(claim["label"]) or usual_stance(claim["label"])
    return {SUPPORTS: "supports", REFUTES: "refutes"}.get(stance or "", "other")


def _with_kinds(sentences: Sequence[Sentence], task: Task) -> list[Sentence]:
    return [one | {"kind": kind(one, task)} for one in sentences]


def _parts() -> Any:
    return templates().get_template("verdicts.html").module


def results_html(text: str, sentences: Sequence[Sentence], remarks: Sequence[str], task: Task) -> str:
    shown = _with_kinds(sentences, task)
    return str(_parts().results(text, shown, to_check(shown), remarks))


def claim_html(claim: Sentence, task: Task) -> dict[str, str]:
    """Its highlight in the text, and its card, on which an editor can correct it."""
    [shown] = _with_kinds([claim], task)
    return {"kind": shown["kind"], "mark": str(_parts().mark(shown)), "card": str(_parts().card(shown, task.labels))}


def write_article(
    path: Path, title: str, text: str, sentences: Sequence[Sentence], remarks: Sequence[str], task: Task
) -> None:
    write_page(path, "article", title=title, results=results_html(text, sentences, remarks, task))
