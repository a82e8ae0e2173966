"""Claims from a user's file."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from claimlab.data.columns import Column, Row, Wanted
from claimlab.data.predictions import unguarded
from claimlab.data.tables import as_text, read_rows
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Evidence
from claimlab.settings import DataSettings
from claimlab.storage import digest

USUAL_NAMES = {
    "id": ("id", "claim_id", "sentence_id", "tweet_id", "uid", "unique_id", "idx"),
    "text": ("claim", "claim_text", "tweet_text", "text", "sentence", "statement", "tweet", "hypothesis"),
    "label": ("label", "class_label", "gold_label", "verdict", "class", "check_worthiness", "labels", "target"),
    "group": (),
    "evidence": ("evidence",),
}
LABEL_WORDS = ("label", "labels", "verdict", "class")
MAX_TEXT_CHARACTERS = 100_000
PICKED_BY, CHANCE, PRECEDING = "picked_by", "chance", "preceding"
GIVEN_PAGE = "(given)"
PASSAGE_KEYS = ("text", "content", "page_content")


@dataclass(frozen=True)
class ClaimFile:
    """A file's good rows, with the line of each, and the rows left out."""

    path: Path
    claims: Claims
    lines: list[int]
    skipped: list[Row]
    # What was assumed or left out in reading it.
    remarks: list[str]
    # The texts that `suggest` or an editor picked, by the file's own account.
    picked: frozenset[str] = frozenset()
    # Whether it wrote a label such as "unsupported", before that took the task's spelling.
    says_unsupported: bool = False
    # Whether its rows are the statements of whole answers.
    from_answers: bool = False


def clean_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def text_key(text: str) -> str:
    """What two texts share when they count as the same claim."""
    return clean_text(text).casefold()


def text_mark(text: str) -> str:
    """Stands for a claim where its text is not to be kept."""
    return digest(text_key(text))[:12]


def text_fault(text: str) -> str | None:
    if not text.strip():
        return "the text is blank. Fill it in or remove the row."
    if len(text) > MAX_TEXT_CHARACTERS:
        return f"the text has {len(text):,} characters, past the limit of {MAX_TEXT_CHARACTERS:,}. Split it."
    if re.search("[\ud800-\udfff]", text):
        return "the text holds half of a Unicode character. Remove it."
    return None


def _passage_text(passage: Any) -> str | None:
    """A passage is a string, or an object that has one, as {"text": ..., "source": ...}."""
    if isinstance(passage, Mapping):
        passage = next((passage[key] for key in PASSAGE_KEYS if key in passage), None)
    return passage if isinstance(passage, str) else None


def given_evidence(sentences: Any) -> tuple[Evidence, ...]:
    passages = list(map(_passage_text, [sentences] if isinstance(sentences, str | Mapping) else sentences))
    if None in passages:
        raise ClaimlabError('Evidence is a text, an object with a "text", or a list of those.')
    texts = filter(None, map(clean_text, map(str, passages)))
    return tuple(Evidence(GIVEN_PAGE, line, text) for line, text in enumerate(texts))


def claim_columns(data: DataSettings, labelled: bool | None) -> dict[str, Column]:
    columns = {}
    for role in USUAL_NAMES if labelled is not False else ("id", "text", "evidence"):
        named, trained = getattr(data.columns, role), getattr(data.trained_columns, role)
        # A column's number at training says nothing of another file.
        earlier = [trained] if trained and not trained.isdecimal() else []
        columns[role] = Column(
            (named,) if named else (*earlier, *USUAL_NAMES[role]),
            required=bool(named) or role == "text" or (role == "label" and bool(labelled)),
            cure=f"Name the right one with data.columns.{role}=NAME, or by its number where there is no header.",
            words=LABEL_WORDS if role == "label" and not named else (),
        )
    return columns | {name: Column((name,)) for name in (PICKED_BY, PRECEDING)}


def _holds_prose(sentences: list[Any]) -> bool:
    """Not FEVER's or SciFact's addresses, which a CSV holds as text too."""
    texts = filter(None, map(_passage_text, sentences))
    return any(re.match(r"(?!\[\[|\{).*[^\W\d]{3}", text.strip()[:200]) for text in texts)


def _checked_row(row: Row, count: int, data: DataSettings) -> Row:
    given = row.cells.pop("evidence", None) or []
    sentences = (given if isinstance(given, list) else [given]) if data.columns.evidence else []
    # Annotation tools export a label as a list, empty where none was given.
    if isinstance(label := row.cells.get("label"), list) and len(label) < 2:
        row.cells["label"] = label[0] if label else None
    cells: dict[str, Any] = {role: as_text(value).strip() for role, value in row.cells.items()}
    if PICKED_BY in cells:  # claimlab wrote this file, for a spreadsheet.
        cells, sentences = {role: unguarded(cell) for role, cell in cells.items()}, list(map(unguarded, sentences))
    fault = text_fault(cells["text"])
    if any(isinstance(value, list | dict) for value in row.cells.values()):
        fault = "a field holds a list or an object where one value belongs."
    elif None in map(_passage_text, sentences):
        fault = "the evidence column holds addresses, not text. Use evidence.archive= instead."
    if fault:
        return Row(row.line, fault=fault)
    cells["text"] = clean_text(cells["text"])
    cells.setdefault("id", str(count))
    if data.columns.evidence:
        cells["evidence"] = given_evidence(sentences)
    return Row(row.line, cells)


def _checked_rows(path: Path, data: DataSettings, wanted: Wanted) -> Iterator[Row]:
    count = 0
    for count, row in enumerate(read_rows(path, wanted, data), 1):
        given = row.cells.get("evidence")
        if given and not data.columns.evidence and _holds_prose(given if isinstance(given, list) else [given]):
            wanted.assume("Its evidence column is not read. To use that text, give data.columns.evidence=evidence.")
        yield row if row.fault else _checked_row(row, count, data)
    if not count:
        raise ClaimlabError(f"{path} is empty: it has no rows of claims.")


def with_evidence_column(path: Path | str, data: DataSettings) -> DataSettings:
    """The settings that also read the file's `evidence` column, if it has one with text in it."""
    rows = islice(read_rows(Path(path), Wanted(claim_columns(data, labelled=False)), data), 100)
    cells = (row.cells.get("evidence") for row in rows)
    if data.columns.evidence or not any(_holds_prose(one if isinstance(one, list) else [one]) for one in cells):
        return data
    log.info("%s: reading its evidence column.", path)
    return data.model_copy(update={"columns": data.columns.model_copy(update={"evidence": "evidence"})})


def _remarks(path: Path, wanted: Wanted) -> list[str]:
    remarks = [f"{path}: {assumption}" for assumption in wanted.assumptions]
    for remark in remarks:
        log.warning("%s", remark)
    return remarks


def _collect(rows: list[Row]) -> Claims:
    def column(role: str) -> Any:
        return [row.cells.get(role, "") for row in rows] if any(role in row.cells for row in rows) else None

    claims = Claims(column("id"), column("text"), column("label"), column("group"), column("evidence"))
    return replace(claims, preceding=column(PRECEDING))


def describe(path: Path, row: Row) -> str:
    return f"{path}, line {row.line}: {row.fault}"


def read_claims(
    path: Path | str, data: DataSettings, *, labelled: bool | None, max_skipped_share: float = 0
) -> ClaimFile:
    """Read a whole file, skipping and naming malformed rows up to a share of it.

    With `labelled=None`, labels are read if the file has them. A row without one has the label "".
    """
    path, wanted = Path(path), Wanted(claim_columns(data, labelled))
    rows = list(_checked_rows(path, data, wanted))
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
    picked = frozenset(row.cells["text"] for row in good if row.cells.get(PICKED_BY, "").lower() not in ("", CHANCE))
    return ClaimFile(path, _collect(good), [row.line for row in good], skipped, _remarks(path, wanted), picked)


def _answerable_rows(path: Path, data: DataSettings, wanted: Wanted) -> Iterator[Row]:
    """Any malformed row is refused, since every row is owed an answer."""
    for row in _checked_rows(path, data, wanted):
        if row.fault:
            raise ClaimlabError(describe(path, row))
        yield row


def count_claims(path: Path, data: DataSettings) -> int:
    """Check a whole file of unlabelled claims, without holding it."""
    wanted = Wanted(claim_columns(data, labelled=False))
    count = sum(1 for _ in _answerable_rows(path, data, wanted))
    _remarks(path, wanted)
    return count


def stream_claims(path: Path, data: DataSettings, rows_per_chunk: int) -> Iterator[Claims]:
    rows = _answerable_rows(path, data, Wanted(claim_columns(data, labelled=False)))
    while chunk := list(islice(rows, rows_per_chunk)):
        yield _collect(chunk)
