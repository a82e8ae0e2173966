"""Claims from a user's file."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from claimlab.data.tables import Column, Row, read_rows
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Evidence
from claimlab.settings import DataSettings

USUAL_NAMES = {
    "id": ("id", "claim_id", "sentence_id", "tweet_id", "uid", "unique_id", "idx"),
    "text": ("claim", "claim_text", "tweet_text", "text", "sentence", "statement", "tweet", "hypothesis"),
    "label": ("label", "class_label", "gold_label", "verdict", "class", "check_worthiness", "labels", "target"),
    "group": (),
    "evidence": (),
}
MAX_TEXT_CHARACTERS = 100_000
GIVEN_PAGE = "(given)"


@dataclass(frozen=True)
class ClaimFile:
    """A file's good rows, with the line of each, and the rows left out."""

    path: Path
    claims: Claims
    lines: list[int]
    skipped: list[Row]


def clean_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def text_key(text: str) -> str:
    """What two texts share when they count as the same claim."""
    return clean_text(text).casefold()


def text_fault(text: str) -> str | None:
    if not text.strip():
        return "the text is blank. Fill it in or remove the row."
    if len(text) > MAX_TEXT_CHARACTERS:
        return f"the text has {len(text):,} characters, past the limit of {MAX_TEXT_CHARACTERS:,}. Split it."
    if re.search("[\ud800-\udfff]", text):
        return "the text holds half of a Unicode character. Remove it."
    return None


def given_evidence(sentences: str | list[str]) -> tuple[Evidence, ...]:
    texts = filter(None, map(clean_text, [sentences] if isinstance(sentences, str) else sentences))
    return tuple(Evidence(GIVEN_PAGE, line, text) for line, text in enumerate(texts))


def claim_columns(data: DataSettings, labelled: bool | None) -> dict[str, Column]:
    columns = {}
    for role in USUAL_NAMES if labelled is not False else ("id", "text", "evidence"):
        named, trained = getattr(data.columns, role), getattr(data.trained_columns, role)
        columns[role] = Column(
            (named,) if named else (*filter(None, [trained]), *USUAL_NAMES[role]),
            required=bool(named) or role == "text" or (role == "label" and bool(labelled)),
            cure=f"Name the right one with data.columns.{role}=NAME.",
        )
    return columns


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None or value != value else str(value)  # NaN is how pandas writes a blank.


def _checked_rows(path: Path, data: DataSettings, labelled: bool | None) -> Iterator[Row]:
    count = 0
    for count, row in enumerate(read_rows(path, claim_columns(data, labelled), data.encoding), 1):
        if row.fault:
            yield row
            continue
        given = row.cells.pop("evidence", None) or []
        sentences = given if isinstance(given, list) else [given]
        cells: dict[str, Any] = {role: _as_text(value).strip() for role, value in row.cells.items()}
        fault = text_fault(cells["text"])
        if any(isinstance(value, list | dict) for value in row.cells.values()):
            fault = "a field holds a list or an object where plain text belongs."
        elif labelled and not cells["label"]:
            fault = "the label is blank. Fill it in or remove the row."
        elif not all(isinstance(sentence, str) for sentence in sentences):
            fault = "the evidence column holds addresses, not text. Use evidence.archive= instead."
        if fault:
            yield Row(row.line, fault=fault)
            continue
        cells["text"] = clean_text(cells["text"])
        cells.setdefault("id", str(count))
        if data.columns.evidence:
            cells["evidence"] = given_evidence(sentences)
        yield Row(row.line, cells)
    if not count:
        raise ClaimlabError(f"{path} is empty: it has no rows of claims.")


def _collect(rows: list[Row]) -> Claims:
    def column(role: str) -> Any:
        whole = all(role in row.cells and (role != "label" or row.cells[role]) for row in rows)
        return [row.cells[role] for row in rows] if whole else None

    return Claims(column("id"), column("text"), column("label"), column("group"), column("evidence"))


def describe(path: Path, row: Row) -> str:
    return f"{path}, line {row.line}: {row.fault}"


def read_claims(
    path: Path | str, data: DataSettings, *, labelled: bool | None, max_skipped_share: float = 0
) -> ClaimFile:
    """Read a whole file, skipping and naming malformed rows up to a share of it.

    With `labelled=None`, labels are read if every row has one.
    """
    path = Path(path)
    rows = list(_checked_rows(path, data, labelled))
    good, skipped = [row for row in rows if not row.fault], [row for row in rows if row.fault]
    lost = sum(row.lines_spanned for row in skipped)
    if skipped and not max_skipped_share:
        raise ClaimlabError(describe(path, skipped[0]))
    if not good or lost > max_skipped_share * (len(good) + lost):
        raise ClaimlabError(
            f"{describe(path, skipped[0])} In all, {lost} of {len(good) + lost} rows are malformed, "
            f"past data.max_skipped_share={max_skipped_share}."
        )
    for row in skipped:
        log.warning("Skipped %s", describe(path, row))
    return ClaimFile(path, _collect(good), [row.line for row in good], skipped)


def stream_claims(path: Path, data: DataSettings, rows_per_chunk: int) -> Iterator[Claims]:
    """Unlabelled claims in chunks. Any malformed row is refused, since every row is owed an answer."""
    rows = _checked_rows(path, data, labelled=False)
    while chunk := list(islice(rows, rows_per_chunk)):
        if fault := next((row for row in chunk if row.fault), None):
            raise ClaimlabError(describe(path, fault))
        yield _collect(chunk)
