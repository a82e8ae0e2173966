"""A workbook's sheet, whatever its format, as the tables that a person sees on it."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, product

from claimlab.documents.blocks import Block, Document, unread_remarks
from claimlab.documents.headers import ROWS_COMPARED, Cell, count_header_rows, filled, is_figure, stands_out
from claimlab.documents.structure import typed_lists
from claimlab.documents.tables import LONGEST_CAPTION, check_size, table_blocks
from claimlab.text.sentences import is_ended

Rows = list[list[Cell]]
BLANK = Cell("")
TITLE_LINES = 3
_DEFAULT_NAME = re.compile(
    r"(sheet|tabelle|feuil|feuille|blad|hoja|foglio|ark|planilha|лист|工作表) ?\d*", re.IGNORECASE
)


@dataclass
class Sheet:
    name: str
    # By row and column. Only those that show something.
    cells: dict[tuple[int, int], Cell] = field(default_factory=dict)
    # Each as its first row, first column, last row and last column.
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    # How many there are of each kind of thing that is not read.
    unread: Counter[str] = field(default_factory=Counter)
    # The addresses of formulas whose result the file does not hold.
    not_calculated: list[str] = field(default_factory=list)


def workbook_document(sheets: Iterable[Sheet]) -> Document:
    blocks, remarks, unread = [], [], Counter[str]()
    read = [(sheet, list(sheet_blocks(_grid(sheet)))) for sheet in sheets]
    for sheet, own in read:
        if own and (sum(bool(some) for _, some in read) > 1 or not _DEFAULT_NAME.fullmatch(sheet.name)):
            blocks.append(Block(sheet.name, "heading", 1))
        blocks += own
        unread += sheet.unread
        if cells := sheet.not_calculated:
            named = ", ".join(cells[:5]) + (f" and {len(cells) - 5:,} more" if len(cells) > 5 else "")
            remarks.append(
                f"Not read: formulas with no stored result, on the sheet {sheet.name} ({named}). "
                "Open the workbook and save it again."
            )
    return Document(blocks, unread_remarks(unread) + remarks)


def _shown(used: set[int], hidden: set[int]) -> list[int]:
    """The rows or columns that are in use and visible, with a blank one for each visible gap between them."""
    shown: list[int] = []
    for number in sorted(used - hidden):
        gap = (one for one in range(shown[-1] + 1 if shown else number, number) if one not in hidden)
        shown += [number] if (blank := next(gap, None)) is None else [blank, number]
    return shown


def _grid(sheet: Sheet) -> Rows:
    rows = _shown({row for row, _ in sheet.cells}, sheet.hidden_rows)
    columns = _shown({column for _, column in sheet.cells}, sheet.hidden_columns)
    check_size(len(rows) * len(columns))
    grid = [[sheet.cells.get((row, column), BLANK) for column in columns] for row in rows]
    for top, left, bottom, right in sheet.merged:
        down = range(bisect_left(rows, top), bisect_right(rows, bottom))
        for row, column in product(down, range(bisect_left(columns, left), bisect_right(columns, right))):
            grid[row][column] = sheet.cells.get((top, left), BLANK)
    return grid


def text_grid(rows: Sequence[Sequence[str]]) -> Rows:
    """Of a CSV file."""
    width = max(map(len, rows), default=0)
    check_size(len(rows) * width)
    return [
        [Cell(text.strip()) if text.strip() else BLANK for text in row] + [BLANK] * (width - len(row)) for row in rows
    ]


def sheet_blocks(grid: Rows) -> Iterator[Block]:
    """Blank rows and columns part two tables only where what lies beyond them is a table of its own."""
    for side in _side_by_side(grid):
        for above, rows in _top_to_bottom(side):
            blocks = [block for band in above for block in _lone_lines(band)]
            # The nearest lines above a table are its title, unless they are sentences.
            title: list[str] = []
            while rows and blocks and len(title) < TITLE_LINES and _is_title(blocks[-1]):
                title.insert(0, blocks.pop().text.rstrip(":"))
            yield from blocks
            for table in _side_by_side(rows):
                yield from table_blocks(table, ", ".join(title), expects_header=True)


def _is_title(block: Block) -> bool:
    return block.kind == "prose" and len(block.text) <= LONGEST_CAPTION and not is_ended(block.text)


def _lone_lines(band: Rows) -> list[Block]:
    """Rows of one cell each: a list, if the first leads into the others or names them."""
    blocks = [block for row in band for block in typed_lists(filled(row)[0].text)]
    is_named = stands_out(band[0]) and len(band) > TITLE_LINES and not any(map(stands_out, band[1:]))
    if blocks and (is_named or blocks[0].text.endswith(":")):
        return [blocks[0], *(replace(block, kind="item", level=1) for block in blocks[1:])]
    return blocks


def _used_columns(rows: Rows) -> set[int]:
    return {at for row in rows for at, cell in enumerate(row) if cell.text}


def _has_figures(rows: Rows, column: int) -> bool | None:
    texts = [row[column].text for row in rows[:ROWS_COMPARED] if row[column].text]
    return sum(map(is_figure, texts)) > len(texts) / 2 if texts else None


def _side_by_side(rows: Rows) -> list[Rows]:
    """Blank columns also space the figures of one table. Another table has names in its first column."""
    used = _used_columns(rows)
    tables: list[list[int]] = []
    for is_used, some in groupby(range(max(used, default=-1) + 1), used.__contains__):
        columns = list(some)
        if not is_used:
            continue
        if tables and (len(tables[-1]) < 2 or len(columns) < 2 or _goes_on_at(rows, tables[-1], columns)):
            tables[-1] += columns
        else:
            tables.append(columns)
    return [[[row[at] for at in columns] for row in rows] for columns in tables]


def _goes_on_at(rows: Rows, left: list[int], right: list[int]) -> bool:
    in_left, in_right = (
        {at for at, row in enumerate(rows) if any(row[one].text for one in side)} for side in (left, right)
    )
    return bool(_has_figures(rows, right[0])) and in_right <= in_left and len(in_right) > 0.6 * len(in_left)


def _top_to_bottom(grid: Rows) -> Iterator[tuple[list[Rows], Rows]]:
    """Each table, with the runs of lone lines above it. Those below the last come with no table."""
    above: list[Rows] = []
    table: Rows = []
    between: list[Rows] = []
    for has_text, some in groupby(grid, lambda row: any(cell.text for cell in row)):
        band = list(some) if has_text else []
        lone = next((at for at, row in enumerate(band) if len(filled(row)) > 1), len(band))
        # A name over the later columns only is the upper part of a header.
        if 0 < lone < len(band) and _is_upper_header(band[lone - 1], band[lone]):
            lone -= 1
        between += [band[:lone]] if lone else []
        if not (rows := band[lone:]):
            continue
        if table and _continues(table, rows, bool(between)):
            table += [*chain.from_iterable(between), *rows]
        else:
            yield from [(above, table)] if table else []
            start = _header_start(rows)
            yield from [(between, rows[:start])] if start else []
            above, table = [] if start else between, rows[start:]
        between = []
    yield from [(above, table)] if table else []
    yield between, []


def _header_start(rows: Rows) -> int:
    """How many short rows, such as "Made by: | Ek", stand directly above the header."""
    widths = [sum(bool(cell.text) for cell in row) for row in rows[:ROWS_COMPARED]]
    first_full, used = widths.index(max(widths)), sorted(_used_columns(rows[:ROWS_COMPARED]))
    top = [[row[at] for at in used] for row in rows[:ROWS_COMPARED]]
    if stands_out(top[first_full]) or any(_has_figures(top[first_full + 1 :], at) for at in range(len(used))):
        for start in range(first_full + 1):
            if start + count_header_rows(top[start:]) > first_full:
                return start if stands_out(top[start]) or not any(is_figure(one.text) for one in top[start]) else 0
    return 0


def _is_upper_header(line: list[Cell], below: list[Cell]) -> bool:
    start, first = (next(at for at, cell in enumerate(row) if cell.text) for row in (line, below))
    return start > first


def _continues(table: Rows, rows: Rows, has_title: bool) -> bool:
    """Whether the rows below a gap belong to the table above it."""
    used, own = _used_columns(table[:ROWS_COMPARED]), _used_columns(rows)
    top = [[row[at] for at in sorted(own)] for row in rows[:ROWS_COMPARED]]
    has_figures = any(_has_figures(rows[1:ROWS_COMPARED], at) for at in own)
    # A header that stands alone may have a blank corner.
    if not own <= (used | {0} if len(table) == 1 else used) or (
        (has_title or has_figures or stands_out(rows[0])) and count_header_rows(top, has_title)
    ):
        return False
    kinds = [(_has_figures(table[1:ROWS_COMPARED], at), _has_figures(rows, at)) for at in own]
    return len(rows) == 1 or all(None in pair or pair[0] == pair[1] for pair in kinds)
