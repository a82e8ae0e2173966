"""Checked answers as a page, and their scores as tables."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from claimlab.checking.logs import Line, Summary
from claimlab.checking.scoring import FEWEST_DIFFERENCES
from claimlab.data.answer_logs import Answer
from claimlab.records import REFUTES, SUPPORTS
from claimlab.reports.pages import write_page
from claimlab.reports.tables import Table, span
from claimlab.statements.layout import layout
from claimlab.statements.traced import Traced

ANSWERS_SHOWN = 1000


def _kind(label: str | None) -> str:
    return {None: "nothing", SUPPORTS: "supports", REFUTES: "refutes"}.get(label, "other")


def _pieces(text: Traced, spans: Sequence[dict[str, Any]]) -> Iterator[tuple[str, str | None]]:
    """Its runs of text, each with the kind of its mark, if it has one."""
    done = 0
    for one in spans:
        if (place := text.find(one["start"], one["end"])) and place[1] > done:
            start = max(place[0], done)
            yield text.text[done:start], None
            yield text.text[start : place[1]], _kind(one["label"])
            done = place[1]
    yield text.text[done:], None


def _shown(answer: Answer, line: Line) -> dict[str, Any]:
    blocks = layout(answer.text)[1]
    tables = groupby(blocks, key=lambda one: [name for name, _ in one.block.cells])
    notes = [one for one in line["sentences"] if one["spans"] or one["miscited"]]
    return {
        "line": line,
        "kind": _kind(line["label"]),
        "question": answer.question,
        "parts": [(header, list(some)) for header, some in tables],
        "notes": [one | {"kind": _kind(one["spans"][0]["label"] if one["spans"] else None)} for one in notes],
    }


def write_answers(path: Path, title: str, checked: Iterable[tuple[Answer, Line]], summary: Summary) -> None:
    """The worst first. `summary` is read once `checked` is used up."""
    errors: list[str] = []

    def good() -> Iterator[tuple[Answer, Line]]:
        for answer, line in checked:
            if "error" not in line:
                yield answer, line
            elif len(errors) < ANSWERS_SHOWN:
                errors.append(line["error"])

    def order(row: tuple[Answer, Line]) -> tuple[bool, bool, float]:
        return row[1]["label"] is None, row[1]["label"] == SUPPORTS, row[1]["support"]

    worst = [_shown(*row) for row in heapq.nsmallest(ANSWERS_SHOWN, good(), key=order)]
    left_out = sum(summary.labels.values()) - len(worst)
    write_page(
        path,
        "answers",
        title=title,
        summary=str(summary),
        answers=worst,
        errors=errors,
        left_out=left_out,
        pieces=_pieces,
    )


def _estimate(estimate: dict[str, float] | None, sign: str = "") -> str:
    return f"{estimate['value']:{sign}.3f} {span(estimate['low'], estimate['high'], sign)}" if estimate else "-"


def score_table(figures: dict[str, Any], title: str) -> Table:
    names = ("balanced_accuracy", "balanced_accuracy_of_support", "span_f1")
    rows = [
        [part, str(one["rows"]), str(one["supported"]), *(_estimate(one[name]) for name in names)]
        for part, one in [("all", figures), *figures["parts"].items()]
    ]
    header = ["part", "answers", "supported", "balanced accuracy", "by support >= 0.5", "F1 of marked characters"]
    notes = [f"95% intervals, from resampling {figures['groups']} groups."]
    notes += ["Balanced accuracy needs both supported and unsupported answers."] if not figures[names[0]] else []
    notes += ["F1 needs marked words: a spans or a wrong column."] if not figures["span_f1"] else []
    return Table(title, header, rows, notes)


def comparison_table(figures: dict[str, Any]) -> Table:
    first, second = figures["names"]
    rows = [
        [name, *(f"{mean:.3f}" for mean in figures[key]["means"]), _estimate(figures[key]["difference"], "+")]
        for name, key in (("mean faithfulness", "faithfulness"), ("wholly supported", "wholly_supported"))
    ]
    counts = (("answers", "answers"), ("stating nothing", "stating_nothing"), ("not checked", "failed"))
    rows += [[name, *map(str, figures[key]), ""] for name, key in counts if any(figures[key])]
    if figures["second_is"]:
        finding = f"{second} is {figures['second_is']} than {first}."
    elif figures["differing"] < FEWEST_DIFFERENCES:
        finding = f"No clear difference: {figures['differing']} of the answers differ, which is too few to tell."
    else:
        finding = "No clear difference: the interval includes 0."
    notes = [finding, f"The shares are of the {figures['paired']} questions on which both versions state something."]
    return Table("Two versions' answers", ["", first, second, "difference, 95% interval"], rows, notes)
