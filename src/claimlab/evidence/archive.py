"""An archive's files as pages."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from claimlab.data.columns import MissingColumn, Row
from claimlab.data.files import kind_of
from claimlab.data.tables import WORKBOOKS
from claimlab.documents.blocks import Document, Unreadable
from claimlab.documents.reading import DOCUMENTS, SPREADSHEETS, read_document
from claimlab.evidence.listing import KINDS_READ, list_archive, why_not_opened
from claimlab.evidence.page import Page
from claimlab.evidence.sections import document_pages
from claimlab.evidence.status import ArchiveStatus, FileStatus
from claimlab.evidence.titled_texts import HoldsFigures, TitledTexts, rows_of_texts
from claimlab.evidence.workbooks import sheets_of_texts
from claimlab.records import ClaimlabError
from claimlab.settings import FileLayout

# Raise this whenever the same files would give other pages or sentences.
READER_VERSION = 5
BAD_ROWS_NAMED = 20
_SKIPPED = "Skipped "

# As `read_document`: a file, its encoding, and the sheets to leave out.
DocumentReader = Callable[[Path, str | None, Collection[str]], Document]


def require_archive(archive: Path) -> None:
    if not archive.exists():
        raise ClaimlabError(f"The archive {archive} is not there. Check evidence.archive.")


def archive_files(archive: Path) -> list[Path]:
    require_archive(archive)
    return [Path(file.path) for file in list_archive(archive).files.values()]


def require_text(archive: Path, status: ArchiveStatus) -> None:
    """A folder can do without a bad file or row. An archive of one file must be whole."""
    require_archive(archive)
    for remark in status.files[0].remarks if archive.is_file() else ():
        if remark.startswith(_SKIPPED):
            raise ClaimlabError(f"{archive}, {remark.removeprefix(_SKIPPED)}")
    if status.sentences:
        return
    notes = " ".join(status.notes[:10])
    if archive.is_dir() and not any(kind_of(Path(one.name)) in KINDS_READ for one in status.files):
        raise ClaimlabError(f"The folder {archive} holds no archive files ({', '.join(KINDS_READ)}). {notes}")
    if archive.is_file() and status.skipped:
        raise Unreadable(f"{archive} cannot be read: {status.skipped[0].skipped}")
    raise ClaimlabError(f"The archive {archive} has no page with any text. {notes}")


@dataclass
class FileReader:
    """Reads one file, whatever else the archive holds. Once `pages` is spent, `status` says how it went."""

    file: Path
    name: str
    encoding: str | None = None
    read: DocumentReader = read_document
    status: FileStatus = field(init=False)

    def pages(self) -> Iterator[Page]:
        """Empty ones too. If the file turns out to be unreadable, the caller is to drop those that came before."""
        sentences, remarks, texts = 0, list[str](), TitledTexts()
        try:
            for page in self._pages(texts, remarks):
                sentences += len(page.sentences)
                yield page
        except ClaimlabError as error:
            self.status = FileStatus(self.name, skipped=self._reason(str(error)))
        except OSError as error:
            self.status = FileStatus(self.name, skipped=why_not_opened(error))
        else:
            remarks += [_SKIPPED + fault for fault in texts.faults[:BAD_ROWS_NAMED]]
            if (more := len(texts.faults) - BAD_ROWS_NAMED) > 0:
                remarks.append(f"Skipped {more:,} more malformed rows.")
            self.status = FileStatus(self.name, sentences, remarks=remarks)

    def _reason(self, message: str) -> str:
        """A reader's message, less the file's name."""
        rest = message.removeprefix(str(self.file)).replace(str(self.file), self.name)
        return re.sub("^ ", "it ", re.sub("^( cannot be read)?[:,] ", "", rest))

    def _pages(self, texts: TitledTexts, remarks: list[str]) -> Iterator[Page]:
        tables, has_more = self._tables_of_texts()
        for sheet, rows in tables.items():
            yield from texts.pages(rows, sheet if len(tables) > 1 else "")
        if has_more:
            document = self.read(self.file, self.encoding, list(tables))
            remarks += document.remarks
            without_gz = self.name[:-3] if self.name.lower().endswith(".gz") else self.name
            stem = without_gz.rpartition(".")[0]
            page_id = stem if kind_of(self.file) in (".txt", ".md") else without_gz
            yield from document_pages(document.blocks, page_id, stem.rpartition("/")[2].replace("_", " "), self.name)

    def _tables_of_texts(self) -> tuple[dict[str, Iterator[Row]], bool]:
        """Their rows by sheet, and whether there is more to read, as a document."""
        kind = kind_of(self.file)
        if kind in DOCUMENTS:
            return {}, True
        if kind in WORKBOOKS:
            return sheets_of_texts(self.file)
        try:
            return {"": rows_of_texts(self.file, FileLayout(encoding=self.encoding))}, False
        except (MissingColumn, HoldsFigures):
            if kind not in SPREADSHEETS:
                raise
            return {}, True


def read_pages(archive: Path, encoding: str | None = None, skipped: list[str] | None = None) -> Iterator[Page]:
    """Every page, empty ones too, with no index. What cannot be read is passed over, and told to `skipped`."""
    listing = list_archive(archive)
    files = [FileStatus(name, skipped=reason) for name, reason in listing.passed_over.items()]
    for name, file in listing.files.items():
        reader = FileReader(Path(file.path), name, encoding)
        yield from reader.pages()
        files.append(reader.status)
    status = ArchiveStatus(files, sum(one.sentences for one in files))
    require_text(archive, status)
    if skipped is not None:
        skipped += status.notes
