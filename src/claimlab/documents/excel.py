"""Excel workbooks: .xlsx and .xlsm by openpyxl, and .xls by xlrd."""

import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl
import xlrd
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import get_column_letter, range_boundaries

from claimlab.documents.blocks import Unreadable
from claimlab.documents.displayed import displayed
from claimlab.documents.office import (
    OLD_OFFICE,
    Run,
    attributes_of,
    first_bytes,
    opened_package,
    related_parts,
    runs_text,
    xml_part,
)
from claimlab.documents.sheets import Sheet
from claimlab.documents.tables import Cell, check_size

_SCRIPTS = {"superscript": "sup", "subscript": "sub", 1: "sup", 2: "sub"}
_NOT_TEXT = {"image": "picture", "chart": "chart", "chartEx": "chart", "oleObject": "embedded object"}
_NOT_TEXT |= {"package": "embedded object", "diagramData": "diagram"}
_NOT_CELLS = re.compile(rb'<Relationship [^<>]*/(?:drawing|pivotTable|comments)"[^<>]*/>')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def excel_sheets(path: Path, left_out: Collection[str]) -> Iterator[Sheet]:
    """The visible ones. The format goes by the content, since exports are often named wrongly."""
    return (_xls_sheets if first_bytes(path) == OLD_OFFICE else _xlsx_sheets)(path, left_out)


def _xlsx_sheets(path: Path, left_out: Collection[str]) -> Iterator[Sheet]:
    with opened_package(path, "an Excel workbook") as package:
        main = next((name for _, kind, name in related_parts(package) if kind == "officeDocument"), "")
        workbook = xml_part(package, main)
        if workbook.find("{*}sheets") is None:
            raise Unreadable("it is not an Excel workbook, though it is named like one")
        targets = {link: name for link, _, name in related_parts(package, main)}
        listed = [attributes_of(sheet) for sheet in workbook.find("{*}sheets")]
        parts = {one["name"]: targets.get(one.get("id", ""), "") for one in listed}
        has_formulas = {name for name, part in parts.items() if _checked_for_formulas(package, part)}
        # Programs that write formulas without calculating them store a zero for each, and ask Excel to calculate.
        may_be_stubs = attributes_of(workbook.find("{*}calcPr")).get("fullCalcOnLoad") in ("1", "true")
        content = _cells_only(package)
        book = _load(content, data_only=True, rich_text=True)
        formulas = _formulas(content, has_formulas)
        results = (book[name].cell(*place).value for name, places in formulas.items() for place in places)
        are_stubs = may_be_stubs and not any(results)
        for name in (one["name"] for one in listed if one.get("state", "visible") == "visible"):
            if name in left_out:
                continue
            sheet = Sheet(name, unread=_drawn(package, parts[name]))
            if name in book and book[name] in book.worksheets:
                _read_layout(book[name], sheet)
                _read_cells(book[name], sheet, formulas.get(name, set()), are_stubs)
            yield sheet


def _cells_only(package: zipfile.ZipFile) -> bytes:
    """The workbook without its drawings and pivot tables. openpyxl fails on faults in those that Excel overlooks."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for name in package.namelist():
            if name.endswith(".rels"):
                copy.writestr(name, _NOT_CELLS.sub(b"", package.read(name)))
            elif name.endswith(".xml"):
                copy.writestr(name, package.read(name))
    return content.getvalue()


def _load(content: bytes, **options: bool) -> Any:
    # It warns of the features that it would lose in saving.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        return openpyxl.load_workbook(io.BytesIO(content), keep_links=False, **options)


def _checked_for_formulas(package: zipfile.ZipFile, part: str) -> bool:
    """Also refuses a sheet too large for openpyxl, which makes an object for each cell, merged ones too."""
    xml = package.read(part) if part in package.namelist() else b""
    areas = (range_boundaries(area.decode()) for area in _MERGED.findall(xml))
    check_size(xml.count(b"<c ") + sum((right - left + 1) * (low - top + 1) for left, top, right, low in areas))
    return bool(_FORMULA.search(xml))


def _formulas(content: bytes, names: Collection[str]) -> dict[str, set[tuple[int, int]]]:
    if not names:
        return {}
    with closing(_load(content, read_only=True)) as book, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        sheets = [sheet for sheet in book.worksheets if sheet.title in names]
        for sheet in sheets:
            sheet.reset_dimensions()
        return {
            sheet.title: {(cell.row, cell.column) for row in sheet.rows for cell in row if cell.data_type == "f"}
            for sheet in sheets
        }


def _drawn(package: zipfile.ZipFile, part: str) -> Counter[str]:
    """What lies on a sheet besides its cells."""
    related = related_parts(package, part)
    drawings = [name for _, kind, name in related if kind == "drawing"]
    related += [link for drawing in drawings for link in related_parts(package, drawing)]
    unread = Counter(_NOT_TEXT[kind] for _, kind, _ in related if kind in _NOT_TEXT)
    shapes = (shape for drawing in drawings for shape in xml_part(package, drawing).iter("{*}txBody"))
    unread["drawn note"] += sum(shape.find(".//{*}t") is not None for shape in shapes)
    return unread


def _read_layout(source: Any, sheet: Sheet) -> None:
    sheet.merged = [(area.min_row, area.min_col, area.max_row, area.max_col) for area in source.merged_cells.ranges]
    sheet.hidden_rows = {number for number, row in source.row_dimensions.items() if row.hidden or row.ht == 0}
    for columns in source.column_dimensions.values():
        if (columns.hidden or columns.width == 0) and columns.min:
            sheet.hidden_columns.update(range(columns.min, (columns.max or columns.min) + 1))


def _read_cells(source: Any, sheet: Sheet, formulas: Collection[tuple[int, int]], are_stubs: bool) -> None:
    declared = [range_boundaries(table.ref) for table in source.tables.values() if table.headerRowCount != 0]
    headers = {(top, column) for left, top, right, _ in declared for column in range(left, right + 1)}
    # A table's style, or a rule, may give white text a dark ground.
    on_white = not source.tables and not source.conditional_formatting
    looks: dict[int, tuple[Any, str, bool]] = {}
    # The public iterators make a cell for each blank place, and a stray cell far out makes billions of those.
    for place, cell in source._cells.items():
        is_shown = place[0] not in sheet.hidden_rows and place[1] not in sheet.hidden_columns
        if place in formulas and (are_stubs or (cell.value is None and cell.data_type == "n")):
            sheet.not_calculated += [f"{get_column_letter(place[1])}{place[0]}"] if is_shown else []
        elif cell.data_type == "e":
            sheet.unread["formula error"] += is_shown
        elif cell.value is not None:
            if cell.style_id not in looks:
                looks[cell.style_id] = cell.font, cell.number_format, on_white and _is_white_on_white(cell)
            font, number_format, is_unseen = looks[cell.style_id]
            text = "" if is_unseen else _text(cell.value, font, number_format)
            if text.strip():
                sheet.cells[place] = Cell(text, bool(font.b) or place in headers)


def _is_white_on_white(cell: Any) -> bool:
    colour = cell.font.color
    is_white = (
        colour is not None
        and not colour.tint
        and (colour.value == 0 if colour.type == "theme" else str(colour.value)[2:] == "FFFFFF")
    )
    return is_white and cell.fill.fill_type is None


def _text(value: Any, font: Any, number_format: str) -> str:
    if not isinstance(value, CellRichText):
        return "" if font.strike else displayed(value, number_format)
    parts = [(part, font) if isinstance(part, str) else (part.text, part.font) for part in value]
    return runs_text(Run(text, script=_SCRIPTS.get(own.vertAlign, "")) for text, own in parts if not own.strike)


def _xls_sheets(path: Path, left_out: Collection[str]) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(path, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        is_encrypted = "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
        raise Unreadable("it needs a password" if is_encrypted else "it is damaged, or is no Excel workbook") from None
    for source in book.sheets():
        if source.visibility or source.name in left_out:
            continue
        sheet = Sheet(source.name)
        sheet.merged = [(top, left, bottom - 1, right - 1) for top, bottom, left, right in source.merged_cells]
        sheet.hidden_rows = {number for number, row in source.rowinfo_map.items() if row.hidden}
        sheet.hidden_columns = {number for number, column in source.colinfo_map.items() if column.hidden}
        for row in range(source.nrows):
            for column, cell in enumerate(source.row(row)):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    sheet.unread["formula error"] += 1
                elif cell.value != "":
                    shown = _xls_cell(book, cell, source.rich_text_runlist_map.get((row, column), []))
                    sheet.cells |= {(row, column): shown} if shown.text.strip() else {}
        yield sheet


def _xls_cell(book: Any, cell: Any, runs: list[tuple[int, int]]) -> Cell:
    """`runs` holds the offset and the font at which each differently written part of its text starts."""
    style, value = book.xf_list[cell.xf_index], cell.value
    font, number_format = book.font_list[style.font_index], book.format_map[style.format_key].format_str
    if runs:
        starts, fonts = [0, *(start for start, _ in runs), None], [font, *(book.font_list[at] for _, at in runs)]
        parts = [(value[starts[at] : starts[at + 1]], own) for at, own in enumerate(fonts) if not own.struck_out]
        return Cell(runs_text(Run(text, script=_SCRIPTS.get(own.escapement, "")) for text, own in parts), font.bold)
    if cell.ctype == xlrd.XL_CELL_DATE and value >= 1 and "[h" not in (number_format or "").lower():
        value = xlrd.xldate_as_datetime(value, book.datemode)
    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    return Cell("" if font.struck_out else displayed(value, number_format or "General"), bool(font.bold))
