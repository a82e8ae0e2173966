"""Labelled answers as labelled statements, each exactly as a check would read it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from claimlab.data.answer_logs import Answer, read_answers
from claimlab.evidence.sources import source_evidence
from claimlab.records import NOT_ENOUGH_INFO, SUPPORTS, ClaimlabError, Claims
from claimlab.settings import DataSettings
from claimlab.statements.layout import layout
from claimlab.statements.split import Statement, as_claims, split_statements
from claimlab.statements.traced import Traced


def statements_of(
    path: Path | str, data: DataSettings | None = None, label_map: Mapping[str, str] | None = None
) -> Claims:
    """One row for each statement of a file of labelled answers. Its id is the answer's, with "#1", "#2" and so on."""
    data = data or DataSettings()
    answers = list(read_answers(Path(path), data, data.columns, True, label_map))
    if fault := next((answer.fault for answer in answers if answer.fault), None):
        raise ClaimlabError(fault)
    return labelled_statements(answers)


def labelled_statements(answers: Iterable[Answer]) -> Claims:
    parts, prepared = [], {}
    for answer in answers:
        if (key := repr(answer.sources)) not in prepared:
            prepared[key] = source_evidence(answer.sources)
        statements, labels, spans = _labelled(answer)
        count = len(statements)
        parts.append(
            replace(
                as_claims(statements, prepared[key]),
                ids=[f"{answer.id}#{number}" for number in range(1, count + 1)],
                labels=labels,
                spans=spans,
                groups=[answer.group] * count,
                parts=[answer.part] * count,
            )
        )
    return Claims.join(parts)


def _marked(claim: Traced, spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """A mark that only touches a space or a full stop of the statement is none of its own."""
    places = (claim.find(start, end) for start, end in spans)
    return [place for place in places if place and any(map(str.isalnum, claim.text[slice(*place)]))]


def _labelled(answer: Answer) -> tuple[list[Statement], list[str], list[list[tuple[int, int]] | None]]:
    statements = [one for one in split_statements(layout(answer.text)[1], answer.question) if not one.reason]
    if answer.label == SUPPORTS or not statements:
        return statements, [SUPPORTS] * len(statements), [[] for _ in statements]
    if answer.spans:
        spans = [_marked(one.claim, answer.spans) for one in statements]
        return statements, [NOT_ENOUGH_INFO if marked else SUPPORTS for marked in spans], list(spans)
    # Nobody said which statement is at fault, so they stay together.
    whole = Traced.join(part for one in statements for part in (" ", one.claim)).strip()
    return [replace(statements[0], claim=whole)], [str(answer.label)], [None]
