"""The sheets of a workbook that hold titled texts, as a person sees them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from claimlab.data.columns import LINES_SEARCHED_FOR_HEADER, Candidate, Row, Wanted
from claimlab.data.files import kind_of
from claimlab.evidence.titled_texts import COLUMNS, rows_of_texts
from claimlab.records import ClaimlabError
from claimlab.settings import FileLayout

if TYPE_CHECKING:
    from claimlab.documents.sheets import Sheet


def sheets_of_texts(workbook: Path) -> tuple[dict[str, Iterator[Row]], bool]:
    """Their rows by sheet, and whether there is more to read. Hidden rows and struck words are left out."""
    from claimlab.documents.excel import excel_sheets
    from claimlab.documents.opendocument import ods_sheets

    try:
        # The documents' readers see what is shown, but are many times slower, so they read only these sheets here.
        holds_texts = _which_hold_texts(workbook)
        others = [name for name, does in holds_texts.items() if not does]
        read = ods_sheets if kind_of(workbook) == ".ods" else excel_sheets
        sheets = list(read(workbook, others)) if any(holds_texts.values()) else []
    except Exception:  # The parsers raise many kinds. `read_document` meets the same fault, and names it.
        return {}, True
    tables = {}
    for sheet in sheets:
        with suppress(ClaimlabError):
            tables[sheet.name] = _shown_rows(sheet, first_row=int(kind_of(workbook) in (".xlsx", ".xlsm")))
    return tables, bool(others) or not tables or len(tables) < len(sheets)


def _which_hold_texts(workbook: Path) -> dict[str, bool]:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(workbook) as book:
        holds_texts = dict.fromkeys(book.sheet_names, False)
    for name in holds_texts:
        with suppress(ClaimlabError):
            rows_of_texts(workbook, FileLayout(sheet=name))
            holds_texts[name] = True
    return holds_texts


def _shown_rows(sheet: "Sheet", first_row: int) -> Iterator[Row]:
    """Raises at once if the columns of titled texts are not among those shown. Its reader counts from `first_row`."""
    rows = sorted({row for row, _ in sheet.cells} - sheet.hidden_rows)
    columns = sorted({column for _, column in sheet.cells} - sheet.hidden_columns)

    def text(row: int, column: int) -> str:
        return cell.text if (cell := sheet.cells.get((row, column))) else ""

    wanted, first_rows = Wanted(COLUMNS), rows[:LINES_SEARCHED_FOR_HEADER]
    candidates = [Candidate(row, "", [text(row, column) for column in columns]) for row in first_rows]
    header, _ = wanted.header(sheet.name, candidates, None)
    found = {role: columns[at] for role, at in wanted.match(sheet.name, header.cells).items()}
    below = (row for row in rows if row > header.line)
    return (Row(row - first_row + 1, {role: text(row, at) for role, at in found.items()}) for row in below)
