"""Pages from an archive: FEVER's CSV or JSON Lines, SciFact's corpus, or a table or folder of titled texts."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from claimlab.data.columns import Column, Wanted
from claimlab.data.files import kind_of, read_text
from claimlab.data.tables import TABLES, as_text, read_rows
from claimlab.evidence.titles import unescape
from claimlab.records import ClaimlabError
from claimlab.settings import FileLayout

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


def _is_read(path: Path) -> bool:
    return kind_of(path) in TABLES + TEXTS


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
    raise ClaimlabError(f"The folder {archive} holds no archive files ({', '.join(TABLES + TEXTS)}). {unread}")


def unread_files_remark(archive: Path) -> str | None:
    files = _visible_files(archive) if archive.is_dir() else []
    if not (unread := [path.relative_to(archive).as_posix() for path in files if not _is_read(path)]):
        return None
    return (
        f"{len(unread):,} of the {len(files):,} files in {archive} are of a kind that is not read: {', '.join(unread)}."
    )


class _PageNames:
    """Gives different pages different ids, where their rows happen to share one."""

    def __init__(self) -> None:
        self.first_owner: dict[str, str] = {}

    def unique(self, page_id: str, owner: str | None) -> str:
        if owner is None or self.first_owner.setdefault(page_id, owner) == owner:
            return page_id
        return f"{page_id} ({owner})"


def read_pages(archive: Path, encoding: str | None = None) -> Iterator[Page]:
    """Every page, empty ones too. Rows that share an id and a title are parts of one page, and their lines count on."""
    next_line: Counter[str] = Counter()
    names = _PageNames()
    for file in archive_files(archive):
        file_name = file.relative_to(archive).as_posix()
        for place, cells in _records(file, archive, encoding):
            given_id, title = as_text(cells["id"]).strip(), as_text(cells.get("title")).strip()
            # An id that is a name is the title. A bare number means something only within its file.
            owner = title or (
                file_name if given_id.isdecimal() and "title" not in cells and "lines" not in cells else None
            )
            page_id = names.unique(given_id, owner) if given_id else ""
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
            yield Page(page_id, unescape(title or given_id.replace("_", " ")).strip(), sentences)


def _records(file: Path, archive: Path, encoding: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    if kind_of(file) in TEXTS:
        stem = Path(file.stem).stem if file.suffix.lower() == ".gz" else file.stem
        name = (file.parent.relative_to(archive) / stem).as_posix() if archive.is_dir() else stem
        yield str(file), {"id": name, "title": stem.replace("_", " "), "text": read_text(file, encoding)}
        return
    for row in read_rows(file, Wanted(COLUMNS), FileLayout(encoding=encoding)):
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
