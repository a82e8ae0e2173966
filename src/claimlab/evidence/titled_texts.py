"""Pages from a table of titled texts, such as FEVER's CSV or JSON Lines and SciFact's corpus."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from claimlab.data.columns import Column, Row, Wanted
from claimlab.data.tables import as_text, read_rows
from claimlab.evidence.page import Page
from claimlab.evidence.titles import unescape
from claimlab.records import ClaimlabError
from claimlab.settings import FileLayout
from claimlab.text.sentences import split_sentences

COLUMNS = {
    "id": Column(("id", "doc_id", "page_id", "page", "_id", "title", "name"), True, "Call it id or title."),
    "title": Column(("title", "name")),
    "lines": Column(("lines",)),
    "text": Column(("text", "abstract", "sentences", "body", "content", "contents", "lines"), True, "Call it text."),
}
ROWS_SAMPLED = 50
_NUMBERED = re.compile(r"(\d+)(?:\t([^\t]*)|\s*$)")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class HoldsFigures(ClaimlabError):
    """A column has the name of a column of texts, but holds none."""


def rows_of_texts(file: Path, layout: FileLayout) -> Iterator[Row]:
    """Raises at once if the table is not one of titled texts."""
    rows = read_rows(file, Wanted(COLUMNS), layout)
    first = list(islice(rows, ROWS_SAMPLED))
    filled = [row.cells for row in first if as_text(row.cells.get("text")).strip()]
    if filled and not any(map(_holds_text, filled)):
        raise HoldsFigures(f"{file} has no column of texts.")
    return chain(first, rows)


def _is_numbered(lines: Any) -> bool:
    """As FEVER's `lines` are: a number, a tab and a sentence."""
    return isinstance(lines, str) and bool(re.match(r"\s*\d+\t", lines))


def _holds_text(cells: dict[str, Any]) -> bool:
    text = cells["text"]
    if isinstance(text, list) or _is_numbered(cells.get("lines")):
        return True
    # Any other column called "lines" counts or names something.
    return text != cells.get("lines") and any(map(str.isalpha, as_text(text)))


class TitledTexts:
    """One file's pages. Rows that share an id and a title are parts of one page, and their lines count on."""

    def __init__(self) -> None:
        # For each row that was left out: where it is, and why.
        self.faults: list[str] = []
        self._next_line: Counter[str] = Counter()
        self._first_owner: dict[str, str] = {}

    def pages(self, rows: Iterable[Row], sheet: str = "") -> Iterator[Page]:
        for row in rows:
            page = row.fault or self._page(row.cells, sheet)
            if isinstance(page, Page):
                yield page
            else:
                last = row.line + row.lines_spanned - 1
                lines = f"lines {row.line} to {last}" if last > row.line else f"line {row.line}"
                self.faults.append(f"sheet {sheet}, {lines}: {page}" if sheet else f"{lines}: {page}")

    def _page_id(self, cells: dict[str, Any], sheet: str) -> str:
        """Different pages get different ids, where their rows happen to share one."""
        given, title = as_text(cells["id"]).strip(), as_text(cells.get("title")).strip()
        owner = title or sheet
        if not given or not owner or self._first_owner.setdefault(given, owner) == owner:
            return given
        return f"{given} ({owner})"

    def _page(self, cells: dict[str, Any], sheet: str) -> Page | str:
        """The row's page, or its fault."""
        page_id = self._page_id(cells, sheet)
        title = as_text(cells.get("title")).strip() or as_text(cells["id"]).replace("_", " ")
        sentences = [(line, " ".join(unescape(text).split())) for line, text in _lines(cells, self._next_line[page_id])]
        sentences = [(line, text) for line, text in sentences if text]
        if any(map(_HALF_A_CHARACTER.search, (page_id, title, *(text for _, text in sentences)))):
            return "it holds half of a Unicode character. Remove that."
        if sentences and not page_id:
            return "the page has text and no id or title. Give it one."
        if sentences and sentences[0][0] < self._next_line[page_id]:
            return f"the page {page_id!r} is in the archive twice. Remove one."
        if sentences:
            self._next_line[page_id] = sentences[-1][0] + 1
        return Page(page_id, unescape(title).strip(), sentences)


def _lines(cells: dict[str, Any], first_line: int) -> list[tuple[int, str]]:
    if _is_numbered(cells.get("lines")):
        numbered: list[tuple[int, str]] = []
        for line in cells["lines"].lstrip().split("\n"):
            # Whatever follows a second tab is link anchors.
            if match := _NUMBERED.match(line):
                numbered.append((int(match[1]), match[2] or ""))
            else:
                numbered[-1] = (numbered[-1][0], numbered[-1][1] + " " + line.split("\t")[0])
        return numbered
    text = cells["text"] or ""
    return list(enumerate(map(str, text if isinstance(text, list) else split_sentences(str(text))), first_line))
