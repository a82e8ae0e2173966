"""Any document, by its extension."""

import gzip
import io
import json
import re
import threading
from collections.abc import Collection
from pathlib import Path

from claimlab.data.delimited import delimited_grid
from claimlab.data.files import kind_of, require_file
from claimlab.data.tables import WORKBOOKS
from claimlab.documents.blocks import MAX_BYTES, Document, Unreadable
from claimlab.documents.structure import structured, typed_lists
from claimlab.records import ClaimlabError

PLAIN, MARKDOWN, HTML = (".txt",), (".md", ".markdown"), (".html", ".htm", ".xhtml")
WORD = (".docx", ".docm")
DOCUMENTS = (*PLAIN, *MARKDOWN, *HTML, ".pdf", *WORD, ".odt")
SPREADSHEETS = (".csv", ".tsv", *WORKBOOKS)
# PDFium cannot be called from two threads.
_ONE_PDF_AT_A_TIME = threading.Lock()
_NOT_TEXT = {b"%PDF-": "a PDF", b"PK\x03\x04": "a zip file, such as a Word document", b"{\\rtf": "rich text (RTF)"}
# To an HTML parser, XHTML's <script/> is an open tag that swallows the page.
_SELF_CLOSED = re.compile(r"<(?!br\b)(\w++)([^<>]*)/>")
_BROKEN_WORD = re.compile(r"(?<![\w-])(\w[\w-]*+)(?<=\w-)\n[ \f]*+(?=(\w+))")
_CONTROL_CHARACTERS = re.compile("[\0-\x08\x0e-\x19\x1c-\x1f]")


def read_document(path: Path, encoding: str | None = None, without_sheets: Collection[str] = ()) -> Document:
    """A file of no known kind is taken for plain text. `without_sheets` names sheets of a workbook to leave out."""
    require_file(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Unreadable(f"it is past the limit of {MAX_BYTES // 10**6} MB")
        document = _read(path, encoding, without_sheets)
        return Document(structured(document.blocks), document.remarks)
    except Unreadable as error:
        raise Unreadable(f"{path} cannot be read: {error}.") from None
    except ClaimlabError as error:
        raise Unreadable(str(error)) from None
    except PermissionError:
        raise Unreadable(f"{path} cannot be read: there is no permission to open it.") from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # The parsers raise many kinds.
        raise Unreadable(f"{path} cannot be read: it is damaged. Open it and save it again.") from error


def _read(path: Path, encoding: str | None, without_sheets: Collection[str]) -> Document:
    kind = kind_of(path)
    if path.suffix.lower() == ".gz" and kind in (".pdf", *WORD, ".odt", *WORKBOOKS):
        raise Unreadable("it is packed with gzip. Unpack it")
    if kind == ".pdf":
        from claimlab.documents.pdf.reading import pdf_document

        with _ONE_PDF_AT_A_TIME:
            return pdf_document(path)
    if kind in WORD:
        from claimlab.documents.word import word_document

        return word_document(path)
    if kind == ".odt":
        from claimlab.documents.opendocument import odt_document

        return odt_document(path)
    if kind in WORKBOOKS:
        return _workbook(path, without_sheets)
    return _text_file(path, encoding)


def _workbook(path: Path, left_out: Collection[str]) -> Document:
    from claimlab.documents.excel import excel_sheets
    from claimlab.documents.opendocument import ods_sheets
    from claimlab.documents.sheets import workbook_document

    return workbook_document((ods_sheets if kind_of(path) == ".ods" else excel_sheets)(path, left_out))


def _text_file(path: Path, encoding: str | None) -> Document:
    kind, content = kind_of(path), _text_bytes(path, encoding)
    if kind in HTML:
        from w3lib.encoding import html_to_unicode

        from claimlab.documents.markup import html_document

        page = _decoded(content, encoding) if encoding else html_to_unicode(None, content)[1]
        return html_document(_SELF_CLOSED.sub(r"<\1\2></\1>", page) if kind == ".xhtml" else page, path.parent)
    text = re.sub("\r\n?", "\n", _decoded(content, encoding))
    if kind in MARKDOWN:
        from claimlab.documents.markdown import markdown_document

        return markdown_document(text)
    if rows := delimited_grid(path, io.StringIO(text)) if kind in SPREADSHEETS else _tabbed_rows(text):
        from claimlab.documents.sheets import sheet_blocks, text_grid

        return Document(list(sheet_blocks(text_grid(rows))))
    return Document(typed_lists(_without_broken_words(text)))


def _tabbed_rows(text: str) -> list[list[str]]:
    """Of a sheet that Excel saved as .txt. Indented prose and typed lists have tabs too, but fewer."""
    rows = [line.split("\t") for line in text.strip("\n").split("\n")] if "\t" in text else []
    is_table = len(rows) > 1 and all(len(row) == len(rows[0]) for row in rows) and sum(map(bool, rows[1])) > 2
    return rows if is_table else []


def _without_broken_words(text: str) -> str:
    if not _BROKEN_WORD.search(text):
        return text
    from claimlab.documents.pdf.hyphens import Joiner

    joiner = Joiner([text])
    return _BROKEN_WORD.sub(lambda word: joiner.before(word[1], word[2]), text)


def _text_bytes(path: Path, encoding: str | None) -> bytes:
    """Refuses what is not text, whatever it is named."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise Unreadable(f"unpacked, it is past the limit of {MAX_BYTES // 10**6} MB")
    if found := next((name for start, name in _NOT_TEXT.items() if content.startswith(start)), None):
        raise Unreadable(f"it is {found}, and not plain text")
    is_wide = (
        (used := encoding or json.detect_encoding(content)).lower().replace("_", "-").startswith(("utf-16", "utf-32"))
    )
    start = content[:100_000].decode(used if is_wide else "latin-1", errors="replace")
    if len(_CONTROL_CHARACTERS.findall(start)) + start.count("\ufffd") > max(1, len(start) // 50):
        raise Unreadable("it holds data that is not text")
    return content


def _decoded(content: bytes, encoding: str | None) -> str:
    try:
        return content.decode(encoding or json.detect_encoding(content)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Unreadable(
            f"line {line} is not {error.encoding.upper()} text. Save the file as UTF-8. "
            "Or name its encoding, as in data.encoding=cp1252 (for an archive, evidence.encoding)"
        ) from None
    except LookupError:
        raise Unreadable(f"there is no encoding named {encoding}") from None
