"""Any document, by its extension."""

import threading
import zipfile
from collections.abc import Collection
from pathlib import Path

from claimlab.data.files import kind_of, read_text, require_file
from claimlab.data.tables import WORKBOOKS, read_grids
from claimlab.documents.blocks import Block, Document, Unreadable
from claimlab.documents.tables import table_blocks
from claimlab.records import ClaimlabError

PLAIN, MARKDOWN, HTML = (".txt",), (".md", ".markdown"), (".html", ".htm", ".xhtml")
DOCUMENTS = (*PLAIN, *MARKDOWN, *HTML, ".pdf", ".docx")
SPREADSHEETS = (".csv", ".tsv", *WORKBOOKS)
MAX_BYTES = 500_000_000
# PDFium cannot be called from two threads.
_ONE_PDF_AT_A_TIME = threading.Lock()
# A Word file that is encrypted, or older than 2007, starts so.
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read_document(path: Path, encoding: str | None = None, without_sheets: Collection[str] = ()) -> Document:
    """A file of no known kind is taken for plain text. `without_sheets` names sheets of a workbook to leave out."""
    require_file(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Unreadable(f"it is past the limit of {MAX_BYTES // 10**6} MB")
        if kind_of(path) in SPREADSHEETS:
            return read_spreadsheet(path, encoding, without_sheets)
        return _read(path, encoding)
    except Unreadable as error:
        raise Unreadable(f"{path} cannot be read: {error}.") from None
    except ClaimlabError as error:
        raise Unreadable(str(error)) from None
    except Exception as error:  # The parsers raise many kinds.
        raise Unreadable(f"{path} cannot be read: it is damaged or locked ({type(error).__name__}).") from error


def _read(path: Path, encoding: str | None) -> Document:
    kind = kind_of(path)
    if kind == ".pdf":
        from claimlab.documents.pdf import pdf_blocks

        with _ONE_PDF_AT_A_TIME:
            blocks, scanned = pdf_blocks(path)
        pages = ", ".join(map(str, scanned[:20]))
        return Document(
            blocks, [f"{len(scanned)} of its pages are pictures with no text ({pages})."] if scanned else []
        )
    if kind == ".docx":
        from claimlab.documents.word import word_blocks

        _check_word_file(path)
        return Document(list(word_blocks(path)))
    if kind in HTML + MARKDOWN:
        from claimlab.documents.markdown import markdown_blocks
        from claimlab.documents.markup import html_blocks

        if kind in MARKDOWN:
            return Document(markdown_blocks(read_text(path, encoding)))
        # A page names its own encoding.
        return Document(html_blocks(read_text(path, encoding) if path.suffix.lower() == ".gz" else path.read_bytes()))
    return Document([Block(read_text(path, encoding))])


def _check_word_file(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(4) == _OLD_OFFICE:
            raise Unreadable("it needs a password, or is in Word's old format")
    with zipfile.ZipFile(path) as package:
        if sum(part.file_size for part in package.infolist()) > MAX_BYTES:
            raise Unreadable(f"unpacked, it is past the limit of {MAX_BYTES // 10**6} MB")


def read_spreadsheet(path: Path, encoding: str | None = None, without_sheets: Collection[str] = ()) -> Document:
    """A table of figures rather than of texts: each row is a sentence."""
    grids, blocks = read_grids(path, encoding), []
    for name, rows in grids.items():
        if name in without_sheets:
            continue
        blocks += [Block(name, "heading", 1)] if len(grids) > 1 else []
        blocks += table_blocks(rows, expects_header=True)
    return Document(blocks)
