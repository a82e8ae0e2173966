"""A chatbot's answers with their sources, from a table as ragas, deepeval or anyone else writes it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from claimlab.data.cells import listed, literal, split_at_bars
from claimlab.data.claims import USUAL_NAMES, describe
from claimlab.data.columns import Column, Row, Wanted
from claimlab.data.labels import label_key, stance_of, usual_stance
from claimlab.data.tables import as_text, read_rows
from claimlab.progress import log
from claimlab.records import NOT_ENOUGH_INFO, SUPPORTS, ClaimlabError
from claimlab.settings import Columns, FileLayout

ANSWER_NAMES = ("answer", "response", "actual_output")
# deepeval's column, in which "|" parts the sources.
JOINED = "retrieval_context"
_NAMES = {
    "id": USUAL_NAMES["id"],
    "answer": (*ANSWER_NAMES, "claim", "output", "summary", "text"),
    "question": ("question", "user_input", "input", "query"),
    "sources": ("contexts", "retrieved_contexts", "sources", "evidence", "documents", "passages"),
    "joined": (JOINED,),
    "context": ("context",),
}
_LABEL_NAMES = {"label": ("label",), "spans": ("spans",), "wrong": ("wrong",), "group": ("group",), "part": ("part",)}
_LABELS = dict.fromkeys(("faithful", "consistent", "grounded"), SUPPORTS) | dict.fromkeys(
    ("unfaithful", "inconsistent", "ungrounded", "hallucinated", "hallucination"), NOT_ENOUGH_INFO
)
_OPENS_A_LIST = re.compile(r"\s*\[['\"]")
_DEEPEVAL_SOURCE = re.compile(r"deepeval_source=(?P<name>.*?),deepeval_context=(?P<text>.*)", re.DOTALL)


class AnswerColumns(Columns):
    """`text` is another name for `answer`, and `evidence` and `contexts` for `sources`."""

    question: str | None = None
    answer: str | None = None
    sources: str | None = None
    contexts: str | None = None
    spans: str | None = None


@dataclass(frozen=True)
class Answer:
    id: str
    text: str = ""
    # None where the row has none, not even an empty list.
    sources: list[Any] | None = None
    question: str | None = None
    # Where the row is, for messages.
    place: str = ""
    # Why the row cannot be read. It then has only an id and a place.
    fault: str | None = None
    label: str | None = None
    # The characters that are not supported. None where nobody marked any.
    spans: tuple[tuple[int, int], ...] | None = None
    # Answers to one source share it. Where the file names none, it is the id.
    group: str = ""
    part: str = ""


def _wanted(columns: Columns, labelled: bool) -> Wanted:
    given = columns.model_dump()
    given["answer"] = given.get("answer") or columns.text
    sources = given.pop("sources", None) or given.get("contexts") or columns.evidence
    names = _NAMES | (_LABEL_NAMES if labelled else {})
    if sources:
        given["joined" if sources == JOINED else "sources"] = sources
        names = {
            role: some for role, some in names.items() if role not in ("sources", "joined", "context") or role in given
        }
    return Wanted(
        {
            role: Column(
                (named,) if (named := given.get(role)) else usual,
                required=bool(named) or role == "answer",
                cure=f"Name the right one with data.columns.{'sources' if role == 'joined' else role}=NAME.",
            )
            for role, usual in names.items()
        },
        keeps_line_ends=True,
    )


def _sources(cells: Mapping[str, Any]) -> list[Any] | None:
    given = [(role, cells[role]) for role in ("sources", "joined", "context") if cells.get(role) is not None]
    given = [(role, value) for role, value in given if value == value]  # NaN is how pandas writes a blank.
    if not given:
        return None
    role, value = next(((role, value) for role, value in given if value), given[0])
    value = listed(value) if isinstance(value, str) else value
    if isinstance(value, str) and _OPENS_A_LIST.match(value) and not (role == "joined" and "|" in value):
        raise ClaimlabError(
            "its sources start as a list, but are not a whole one. A spreadsheet may have cut the cell."
        )
    if isinstance(value, str) and role != "sources" and "joined" in cells:
        value = split_at_bars(value)
    sources = value if isinstance(value, list) else [value] if value else []
    return [
        named.groupdict() if isinstance(one, str) and (named := _DEEPEVAL_SOURCE.fullmatch(one)) else one
        for one in sources
    ]


def _list_in(cell: Any, role: str) -> list[Any] | None:
    value = literal(cell) if isinstance(cell, str) else cell
    if not isinstance(value, list) and as_text(value).strip():
        raise ClaimlabError(f"its {role} field is not a list.")
    return value if isinstance(value, list) else None


def _spans(cells: Mapping[str, Any], text: str, place: str) -> tuple[tuple[int, int], ...] | None:
    marked, words = _list_in(cells.get("spans"), "spans"), _list_in(cells.get("wrong"), "wrong")
    try:
        pairs = [(one["start"], one["end"]) if isinstance(one, dict) else one for one in marked or ()]
        spans = [(int(start), int(end)) for start, end in pairs]
    except (LookupError, TypeError, ValueError):
        raise ClaimlabError("give each span as [start, end].") from None
    if outside := [span for span in spans if not 0 <= span[0] <= span[1] <= len(text)]:
        raise ClaimlabError(f"the span {list(outside[0])} lies outside the answer's {len(text)} characters.")
    for word in map(str, words or ()):
        whole = re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", text)
        if not word or not (found := list(whole) or list(re.finditer(re.escape(word), text))):
            raise ClaimlabError(f"the wrong words {word!r} are not in the answer.")
        if len(found) > 1:
            log.warning("%s: %r is in the answer %d times, and each is taken as wrong.", place, word, len(found))
        spans += [one.span() for one in found]
    return None if marked is None and words is None else tuple(spans)


def _label(cell: Any, spans: tuple[tuple[int, int], ...] | None, label_map: Mapping[str, str]) -> str:
    if not (label := as_text(cell).strip()):
        if spans is None:
            raise ClaimlabError("it has no label. Give a label, spans, or a list of its wrong words.")
        return NOT_ENOUGH_INFO if spans else SUPPORTS
    if not (stance := stance_of(label, label_map) or usual_stance(label) or _LABELS.get(label_key(label))):
        raise ClaimlabError(
            f"the label {label!r} is unknown. Say what it means, as in task.label_map.{label}=SUPPORTS."
        )
    if stance == SUPPORTS and spans:
        raise ClaimlabError("it is labelled as supported, and has words marked as wrong.")
    return stance


def _answer(cells: Mapping[str, Any], row_id: str, place: str, label_map: Mapping[str, str] | None) -> Answer:
    for role in ("id", "answer", "question"):
        if isinstance(cells.get(role), list | dict):
            raise ClaimlabError(f"the {role} is a list or an object, where a text belongs.")
    if not (text := as_text(cells["answer"])).strip():
        raise ClaimlabError("the answer is blank.")
    spans = None if label_map is None else _spans(cells, text, place)
    return Answer(
        row_id,
        text,
        _sources(cells),
        as_text(cells.get("question")).strip() or None,
        place,
        label=None if label_map is None else _label(cells.get("label"), spans, label_map),
        spans=spans,
        group=as_text(cells.get("group")) or row_id,
        part=as_text(cells.get("part")),
    )


def read_answers(
    path: Path,
    layout: FileLayout,
    columns: Columns,
    labelled: bool = False,
    label_map: Mapping[str, str] | None = None,
) -> Iterator[Answer]:
    """One for each row, bad ones too, without holding the file. A row with no id has its number."""
    count = 0
    for count, row in enumerate(read_rows(path, _wanted(columns, labelled), layout), 1):
        given = row.cells.get("id")
        row_id = "" if isinstance(given, list | dict) else as_text(given).strip().encode(errors="replace").decode()
        row_id, place = row_id or str(count), f"{path}, line {row.line}"
        try:
            if row.fault:
                raise ClaimlabError(row.fault)
            yield _answer(row.cells, row_id, place, (label_map or {}) if labelled else None)
        except ClaimlabError as error:
            yield Answer(row_id, place=place, fault=describe(path, Row(row.line, fault=str(error))))
    if not count:
        raise ClaimlabError(f"{path} is empty: it has no rows of answers.")


def holds_answers(path: Path, layout: FileLayout, columns: Columns) -> bool:
    """Whether a labelled file has whole answers, and not claims: it has a column of answers, or of their faults."""
    given = columns.model_dump()
    if any(given.get(role) for role in ("answer", "sources", "contexts", "question", "spans")):
        return True
    names = {"answer": ANSWER_NAMES, "claim": USUAL_NAMES["text"], "marks": ("spans", "wrong")}
    names |= {"sources": (*_NAMES["sources"], JOINED, "context")}
    wanted = {role: Column(some) for role, some in names.items()}
    wanted["text"] = Column((columns.text,) if columns.text else _NAMES["answer"], required=True)
    found: set[str] = set()
    try:
        rows = read_rows(path, Wanted(wanted), layout)
        for row in islice(rows, 100):
            found |= row.cells.keys()
    except ClaimlabError:  # The reader of claims says what is wrong.
        return False
    is_answer = "answer" in found and "claim" not in found and not columns.text
    return is_answer or found >= {"marks", "sources"}
