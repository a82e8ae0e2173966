"""Pages from an archive: FEVER's CSV or JSON Lines, SciFact's corpus, or a table or folder of titled texts."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from claimlab.data.tables import Column, read_rows, read_text
from claimlab.evidence.titles import unescape
from claimlab.records import ClaimlabError

TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet")
TEXTS = (".txt", ".md")
COLUMNS = {
    "id": Column(("id", "doc_id", "page_id", "page", "_id", "title", "name"), True, "Call it id or title."),
    "title": Column(("title", "name")),
    "lines": Column(("lines",)),
    "text": Column(("text", "abstract", "sentences", "body", "content", "contents", "lines"), True, "Call it text."),
}
_NUMBERED = re.compile(r"(\d+)(?:\t([^\t]*)|\s*$)")


@dataclass(frozen=True)
class Page:
    id: str
    title: str
    # Each sentence with the archive's own line number.
    sentences: list[tuple[int, str]]


def archive_files(archive: Path) -> list[Path]:
    if not archive.exists():
        raise ClaimlabError(f"The archive {archive} is not there. Check evidence.archive.")
    if not archive.is_dir():
        return [archive]
    visible = (
        path for path in archive.rglob("*") if not any(p.startswith(".") for p in path.relative_to(archive).parts)
    )
    if files := sorted(path for path in visible if path.is_file() and path.suffix.lower() in TABLES + TEXTS):
        return files
    raise ClaimlabError(f"The folder {archive} holds no archive files ({', '.join(TABLES + TEXTS)}).")


def read_pages(archive: Path, encoding: str | None = None) -> Iterator[Page]:
    """Every page, empty ones too. Rows that share an id are parts of one page, and their lines count on."""
    next_line: Counter[str] = Counter()
    for file in archive_files(archive):
        for place, cells in _records(file, archive, encoding):
            page_id = "" if cells["id"] is None else str(cells["id"]).strip()
            sentences = [
                (line, " ".join(unescape(text).split())) for line, text in _numbered(cells, next_line[page_id])
            ]
            sentences = [(line, text) for line, text in sentences if text]
            if sentences and not page_id:
                raise ClaimlabError(f"{place}: the page has text and no id or title. Give it one.")
            if sentences and sentences[0][0] < next_line[page_id]:
                raise ClaimlabError(f"{place}: the page {page_id!r} is in the archive twice. Remove one.")
            if sentences:
                next_line[page_id] = sentences[-1][0] + 1
            yield Page(page_id, unescape(str(cells.get("title") or page_id.replace("_", " "))).strip(), sentences)


def _records(file: Path, archive: Path, encoding: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    if file.suffix.lower() in TEXTS:
        name = file.relative_to(archive).with_suffix("").as_posix() if archive.is_dir() else file.stem
        yield str(file), {"id": name, "title": file.stem.replace("_", " "), "text": read_text(file, encoding)}
        return
    for row in read_rows(file, COLUMNS, encoding):
        if row.fault:
            raise ClaimlabError(f"{file}, line {row.line}: {row.fault}")
        yield f"{file}, line {row.line}", row.cells


def _numbered(cells: dict[str, Any], first_line: int) -> list[tuple[int, str]]:
    lines, text = cells.get("lines"), cells["text"] or ""
    if isinstance(lines, str) and _NUMBERED.match(lines.lstrip()):
        numbered: list[tuple[int, str]] = []
        for line in lines.lstrip().split("\n"):
            # Whatever follows a second tab is link anchors.
            if match := _NUMBERED.match(line):
                numbered.append((int(match[1]), match[2] or ""))
            else:
                numbered[-1] = (numbered[-1][0], numbered[-1][1] + " " + line.split("\t")[0])
        return numbered
    if not isinstance(text, list):
        from claimlab.evidence.sentences import split_sentences

        text = split_sentences(str(text))
    return list(enumerate(map(str, text), first_line))
