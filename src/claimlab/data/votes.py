"""Votes stored in a file, such as a CheckThat! submission."""

from collections.abc import Sequence
from pathlib import Path

from claimlab.data.claims import USUAL_NAMES, describe
from claimlab.data.columns import Column, Wanted
from claimlab.data.labels import match_label
from claimlab.data.tables import as_text, read_rows
from claimlab.records import ClaimlabError
from claimlab.settings import FileLayout

COLUMNS = {"id": Column(USUAL_NAMES["id"], required=True), "label": Column(USUAL_NAMES["label"], required=True)}


def read_votes(paths: Sequence[str], labels: Sequence[str], encoding: str | None = None) -> dict[str, str | None]:
    """Labels by id. A blank label is an abstention, and so is an id with two different labels."""
    votes: dict[str, str | None] = {}
    for path in map(Path, paths):
        for row in read_rows(path, Wanted(COLUMNS), FileLayout(encoding=encoding)):
            if row.fault:
                raise ClaimlabError(describe(path, row))
            row_id, said = (as_text(row.cells[key]).strip() for key in COLUMNS)
            label = match_label(said, labels)
            if said and label is None:
                raise ClaimlabError(f"{path}, line {row.line}: {said[:60]!r} is not one of {', '.join(labels)}.")
            votes[row_id] = label if votes.get(row_id, label) == label else None
    return votes
