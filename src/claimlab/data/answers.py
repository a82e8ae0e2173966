"""Other systems' answers in a file: votes, predictions or probabilities."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from claimlab.data.claims import USUAL_NAMES, describe
from claimlab.data.columns import Column, Wanted
from claimlab.data.labels import label_key, match_label
from claimlab.data.tables import as_text, read_rows
from claimlab.records import NOT_ENOUGH_INFO, ClaimlabError
from claimlab.settings import FileLayout

# A file that has answers beside the true labels calls the answers one of these.
PREDICTED = ("predicted_label", "prediction", "predicted", "pred", "pred_label", "y_pred")
# Rounded probabilities may miss 1 by this much.
ROUNDING = 0.021


class Answer(NamedTuple):
    line: int
    id: str
    # None where the row abstains.
    label: str | None
    probabilities: list[float] | None


def _columns(labels: Sequence[str]) -> dict[str, Column]:
    columns = {"id": Column(USUAL_NAMES["id"], required=True), "label": Column((*PREDICTED, *USUAL_NAMES["label"]))}
    for number, label in enumerate(labels):
        spellings = [label, "NEI"] if label_key(label) == label_key(NOT_ENOUGH_INFO) else [label]
        forms = ("p_{}", "prob_{}", "proba_{}", "probability_{}", "{}_prob", "{}_probability", "score_{}", "{}")
        columns[f"p{number}"] = Column([form.format(name) for name in spellings for form in forms])
    return columns | {"probabilities": Column(("probabilities",))}


def _probabilities(cells: dict[str, Any], labels: Sequence[str]) -> list[float] | None:
    given = [cells.get(f"p{number}") for number in range(len(labels))]
    if isinstance(by_name := cells.get("probabilities"), dict):
        by_label = {match_label(name, labels): value for name, value in by_name.items()}
        given = [by_label.get(label) for label in labels]
    texts = [as_text(value).strip() for value in given]
    if not any(texts):
        return None
    values = [float(text.replace(",", ".")) if text else math.nan for text in texts]
    if len(labels) == 2 and "" in texts:
        values[texts.index("")] = 1 - values[1 - texts.index("")]
    if not (abs(sum(values) - 1) <= ROUNDING and min(values) >= 0):
        raise ValueError("not a distribution")
    return [value / sum(values) for value in values]


def read_answers(
    path: Path, labels: Sequence[str], encoding: str | None = None, votes: bool = False
) -> Iterator[Answer]:
    columns = _columns(labels)
    if votes:
        columns = {"id": columns["id"], "label": Column((*USUAL_NAMES["label"], *PREDICTED), required=True)}
    for row in read_rows(path, Wanted(columns), FileLayout(encoding=encoding)):
        if row.fault:
            raise ClaimlabError(describe(path, row))
        if len(row.cells) == 1:
            raise ClaimlabError(f"{path} has no label column, and no column of probabilities such as p_{labels[0]}.")
        said = as_text(row.cells.get("label")).strip()
        if (label := match_label(said, labels)) is None and said:
            raise ClaimlabError(f"{path}, line {row.line}: {said[:60]!r} is not one of {', '.join(labels)}.")
        try:
            probabilities = _probabilities(row.cells, labels)
        except ValueError:
            raise ClaimlabError(
                f"{path}, line {row.line}: give a probability for each of {', '.join(labels)}, adding up to 1."
            ) from None
        if probabilities and "label" not in row.cells:
            label = labels[probabilities.index(max(probabilities))]
        # claimlab's own tables guard an id that looks like a formula.
        row_id = re.sub(r"^'(?=[-+=@])", "", as_text(row.cells["id"]).strip())
        yield Answer(row.line, row_id, label, probabilities)


def read_predictions(path: Path, labels: Sequence[str]) -> list[Answer]:
    """A plain `label` column beside probabilities may hold the true labels, which must not be scored as answers."""
    answers = [answer for answer in read_answers(path, labels) if answer.label]
    # claimlab's own files are known by their `confidence`.
    wanted = Wanted(_columns(labels) | {"sure": Column((*PREDICTED, "confidence"))})
    if any("sure" in row.cells for row in islice(read_rows(path, wanted, FileLayout()), 1)):
        return answers
    for answer in answers:
        if answer.probabilities and answer.probabilities[labels.index(answer.label)] < max(answer.probabilities):
            raise ClaimlabError(
                f"{path}, line {answer.line}: the label is not the likeliest one, so that column may hold the true "
                "labels. Call the answers' column `prediction`, or remove the label column."
            )
    return answers


def read_votes(paths: Sequence[str], labels: Sequence[str], encoding: str | None = None) -> dict[str, str | None]:
    """Labels by id. A blank label is an abstention, and so is an id with two different labels."""
    votes: dict[str, str | None] = {}
    for path in paths:
        for answer in read_answers(Path(path), labels, encoding, votes=True):
            votes[answer.id] = answer.label if votes.get(answer.id, answer.label) == answer.label else None
    return votes


def read_probabilities(
    paths: Sequence[str], labels: Sequence[str], encoding: str | None = None
) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {}
    for path in paths:
        answers = [answer for answer in read_answers(Path(path), labels, encoding) if answer.probabilities]
        if not answers:
            raise ClaimlabError(
                f"{path} has no probabilities. Give it the columns {', '.join(f'p_{label}' for label in labels)}, "
                "or use its labels as votes, with voters.NAME.file=."
            )
        for answer in answers:
            if found.setdefault(answer.id, answer.probabilities or []) != answer.probabilities:
                raise ClaimlabError(f"{path}, line {answer.line}: the id {answer.id!r} came before, with other values.")
    return found
