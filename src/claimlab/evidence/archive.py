"""Pages from an archive: FEVER's CSV or JSON Lines, SciFact's corpus, a table of titled texts, or documents."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import Any

from claimlab.cache import Cache
from claimlab.data.columns import Column, MissingColumn, Row, Wanted
from claimlab.data.files import kind_of
from claimlab.data.tables import TABLES, WORKBOOKS, as_text, read_rows
from claimlab.documents.blocks import Block, Unreadable
from claimlab.documents.reading import DOCUMENTS, Document, read_document, read_spreadsheet
from claimlab.evidence.page import Page
from claimlab.evidence.sections import document_pages
from claimlab.evidence.titles import unescape
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.settings import FileLayout
from claimlab.storage import file_digest
from claimlab.text.sentences import split_sentences

# Raise this whenever the same files would give other pages or sentences.
READER_VERSION = 3
COLUMNS = {
    "id": Column(("id", "doc_id", "page_id", "page", "_id", "title", "name"), True, "Call it id or title."),
    "title": Column(("title", "name")),
    "lines": Column(("lines",)),
    "text": Column(("text", "abstract", "sentences", "body", "content", "contents", "lines"), True, "Call it text."),
}
_NUMBERED = re.compile(r"(\d+)(?:\t([^\t]*)|\s*$)")


def _is_read(path: Path) -> bool:
    return kind_of(path) in TABLES + DOCUMENTS


def _visible_files(folder: Path) -> list[Path]:
    # Office keeps a ~$ file beside each open document.
    hidden = (".", "~$")
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in paths if not any(part.startswith(hidden) for part in path.relative_to(folder).parts))


def archive_files(archive: Path) -> list[Path]:
    if not archive.exists():
        raise ClaimlabError(f"The archive {archive} is not there. Check evidence.archive.")
    if not archive.is_dir():
        return [archive]
    if files := list(filter(_is_read, _visible_files(archive))):
        return files
    unread = unread_files_remark(archive) or ""
    raise ClaimlabError(f"The folder {archive} holds no archive files ({', '.join(TABLES + DOCUMENTS)}). {unread}")


def unread_files_remark(archive: Path) -> str | None:
    files = _visible_files(archive) if archive.is_dir() else []
    if not (unread := [path.relative_to(archive).as_posix() for path in files if not _is_read(path)]):
        return None
    return (
        f"{len(unread):,} of the {len(files):,} files in {archive} are of a kind that is not read: {', '.join(unread)}."
    )


def archive_key(archive: Path, encoding: str | None) -> list[Any]:
    """Changes whenever the archive would give other pages. It also names the files that are passed over."""
    files = [[path.relative_to(archive).as_posix(), path.name, file_digest(path)] for path in archive_files(archive)]
    if unread := unread_files_remark(archive):
        log.warning("%s", unread)
    return [files, encoding, READER_VERSION]


def read_pages(
    archive: Path, encoding: str | None = None, cache: Cache | None = None, skipped: list[str] | None = None
) -> Iterator[Page]:
    """Every page, empty ones too. A folder's unreadable files are passed over, and told to `skipped`."""
    tables, skipped = _TableReader(), [] if skipped is None else skipped
    for file in archive_files(archive):
        name = file.relative_to(archive).as_posix() if archive.is_dir() else file.name
        try:
            if kind_of(file) in DOCUMENTS:
                document = _document(file, encoding, cache)
            elif (rows := _rows_of_texts(file, encoding, archive.is_dir())) is not None:
                yield from tables.pages(file, name, rows)
                continue
            else:
                document = _spreadsheet(file, encoding)
        except Unreadable as error:
            if not archive.is_dir():
                raise
            skipped.append(f"Skipped {str(error).replace(str(file), name)}")
            continue
        skipped += [f"{name}: {remark}" for remark in document.remarks]
        without_gz = name[:-3] if file.suffix.lower() == ".gz" else name
        stem = without_gz.rpartition(".")[0]
        page_id = stem if kind_of(file) in (".txt", ".md") else without_gz
        yield from document_pages(document.blocks, page_id, stem.rpartition("/")[2].replace("_", " "), name)


def _document(file: Path, encoding: str | None, cache: Cache | None) -> Document:
    if cache is None or kind_of(file) not in (".pdf", ".docx"):
        return read_document(file, encoding)
    # These are slow to parse, so a folder in which one file has changed does not parse the rest again.
    items = cache.items(["documents", READER_VERSION])
    [saved] = items.complete([file_digest(file)], lambda _: [[asdict(read_document(file, encoding))]])
    return Document([Block(**block) for block in saved["blocks"]], saved["remarks"])


def _rows_of_texts(file: Path, encoding: str | None, in_folder: bool) -> Iterator[Row] | None:
    """None for a spreadsheet in a folder that holds no titled texts."""
    rows = read_rows(file, Wanted(COLUMNS), FileLayout(encoding=encoding))
    try:
        return chain(list(islice(rows, 1)), rows)
    except ClaimlabError as error:
        if in_folder and isinstance(error, MissingColumn) and kind_of(file) in (".csv", ".tsv", *WORKBOOKS):
            return None
        raise Unreadable(str(error)) from None


def _spreadsheet(file: Path, encoding: str | None) -> Document:
    try:
        return read_spreadsheet(file, encoding)
    except ClaimlabError as error:
        raise Unreadable(str(error)) from None


class _TableReader:
    """Rows that share an id and a title are parts of one page, and their lines count on."""

    def __init__(self) -> None:
        self.next_line: Counter[str] = Counter()
        self.first_owner: dict[str, str] = {}

    def _page_id(self, cells: dict[str, Any], file_name: str) -> str:
        """Different pages get different ids, where their rows happen to share one."""
        given, title = as_text(cells["id"]).strip(), as_text(cells.get("title")).strip()
        # An id that is a name is the title. A bare number means something only within its file.
        is_row_number = given.isdecimal() and "title" not in cells and "lines" not in cells
        owner = title or (file_name if is_row_number else None)
        if not given or owner is None or self.first_owner.setdefault(given, owner) == owner:
            return given
        return f"{given} ({owner})"

    def pages(self, file: Path, file_name: str, rows: Iterator[Row]) -> Iterator[Page]:
        for row in rows:
            place, cells = f"{file}, line {row.line}", row.cells
            if row.fault:
                raise ClaimlabError(f"{place}: {row.fault}")
            page_id = self._page_id(cells, file_name)
            sentences = [
                (line, " ".join(unescape(text).split())) for line, text in _numbered(cells, self.next_line[page_id])
            ]
            sentences = [(line, text) for line, text in sentences if text]
            if sentences and not page_id:
                raise ClaimlabError(f"{place}: the page has text and no id or title. Give it one.")
            if sentences and sentences[0][0] < self.next_line[page_id]:
                raise ClaimlabError(f"{place}: the page {page_id!r} is in the archive twice. Remove one.")
            if sentences:
                self.next_line[page_id] = sentences[-1][0] + 1
            title = as_text(cells.get("title")).strip() or as_text(cells["id"]).replace("_", " ")
            yield Page(page_id, unescape(title).strip(), sentences)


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
        text = split_sentences(str(text))
    return list(enumerate(map(str, text), first_line))
