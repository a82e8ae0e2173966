"""A grid of cells as rows that can each be read alone: "Caption: Port: Velm; Depth: 12 m." """

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from claimlab.documents.blocks import Block, Unreadable
from claimlab.documents.headers import Cell, Row, count_header_rows, filled, is_figure, shape, stands_out
from claimlab.text.sentences import is_ended

__all__ = ["Cell", "captioned", "check_size", "header_rows_of", "table_blocks"]

Grid = Sequence[Sequence[Cell | str | None]]
# A longer line across a table is a note, and no title.
LONGEST_CAPTION = 200
MAX_CELLS = 5_000_000
_NOTE = re.compile(r"(?:source|note)s?\b|[*†‡⁰¹²³⁴-⁹]", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |overall )?totals?\b|all\b|overall\b", re.IGNORECASE)


def table_blocks(
    grid: Grid,
    caption: str = "",
    page_number: int | None = None,
    header_rows: int | None = None,
    expects_header: bool = False,
) -> list[Block]:
    """`header_rows` is for a reader that knows how many rows at the top are headers. Otherwise the cells decide."""
    rows = _tidy(grid)
    if header_rows is not None:
        header_rows = sum(any(_text(cell) for cell in row) for row in grid[:header_rows])
    titles = _count_titles(rows)
    notes = [filled(row)[0].text for row in rows[:titles]]
    caption = _joined(caption, *(note for note in notes if len(note) <= LONGEST_CAPTION))
    blocks = [Block(note) for note in notes if len(note) > LONGEST_CAPTION]
    rows = _tidy(rows[titles:])
    if rows and len(rows[0]) > 1:
        known = max(header_rows - titles, 0) if header_rows is not None else None
        blocks += _rows(*_header_and_body(rows, known, expects_header), caption)
    else:
        blocks += _single_column(rows, caption, bool(header_rows))
    if caption and not any(block.lead_in for block in blocks):
        blocks.insert(0, Block(caption))
    return [replace(block, page_number=page_number) for block in blocks] if page_number else blocks


def header_rows_of(grid: Grid) -> list[Row]:
    """The rows that name its columns, for a table that goes on without them on the next page."""
    rows = _tidy(grid, keep_columns=True)
    rows = rows[_count_titles(rows) :]
    return list(rows[: count_header_rows(rows)])


def captioned(row: Block, caption: str) -> Block:
    caption = _joined(caption)
    return replace(row, text=f"{caption}: {row.text}", lead_in=_joined(caption, row.lead_in)) if caption else row


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise Unreadable(f"it has a table past the limit of {MAX_CELLS:,} cells")


def _text(cell: Cell | str | None) -> str:
    return " ".join((cell.text if isinstance(cell, Cell) else cell or "").split())


def _joined(*parts: str) -> str:
    return ", ".join(dict.fromkeys(filter(None, (" ".join(part.split()).rstrip(".:： ") for part in parts))))


def _tidy(grid: Grid, keep_columns: bool = False) -> list[Row]:
    """Rows of one width, without those rows and columns that are empty or only the rest of merged cells."""
    tidied: dict[Cell, Cell] = {}

    def tidy(cell: Cell | str | None) -> Cell:
        if isinstance(cell, Cell):
            return tidied.get(cell) or tidied.setdefault(cell, Cell(_text(cell), cell.stands_out))
        return Cell(_text(cell))

    rows = [row for row in ([tidy(cell) for cell in cells] for cells in grid) if any(cell.text for cell in row)]
    rows = [row for at, row in enumerate(rows) if not at or filled(row) != filled(rows[at - 1])]
    width = max(map(len, rows), default=0)
    check_size(width * len(rows))
    rows = [row + [Cell("")] * (width - len(row)) for row in rows]
    columns = [
        at
        for at in range(width)
        if keep_columns or any(row[at].text and (not at or row[at] is not row[at - 1]) for row in rows)
    ]
    return [[row[at] for at in columns] for row in rows]


def _count_titles(rows: Sequence[Row]) -> int:
    """Lines above the header that fill one cell, or all with the same text."""
    for count, row in enumerate(rows):
        texts = {cell.text for cell in row} - {""}
        # Over the later columns only, such a line is the upper part of the header.
        if len(texts) > 1 or not row[0].text:
            return count
    return 0


def _single_column(rows: Sequence[Row], caption: str, has_header: bool) -> list[Block]:
    """A list under its name, or else a frame around some text."""
    texts = [row[0].text for row in rows]
    if len(rows) > 1 and (has_header or (stands_out(rows[0]) and not stands_out(rows[1]))):
        caption, texts = _joined(caption, texts[0]), texts[1:]
    if not caption:
        return [Block(text) for text in texts]
    return [Block(f"{caption}:"), *(Block(text, "item", 1, lead_in=f"{caption}:") for text in texts)]


def _header_and_body(rows: list[Row], known: int | None, expected: bool) -> tuple[list[Row], list[Row]]:
    if all(map(_is_line_across, rows[1:])):
        return [], rows
    if known is not None:
        return (rows[:known], rows[known:]) if known < len(rows) else ([], rows)
    columns: list[Row] = [list(column) for column in zip(*rows, strict=True)]
    if len(columns) > 2 and [*map(_are_labels, columns)] == [True, False] * (len(columns) // 2):
        # A form, with several names and their values on each line.
        return [], [row[at : at + 2] for row in rows for at in range(0, len(row), 2) if filled(row[at : at + 2])]
    has_side = len(columns) > 2 and len(rows) > 1 and stands_out(columns[0]) and not stands_out(rows[0])
    # With headers down the side, the values along a row are of one kind, and those down a column are not.
    if has_side and _kinds([row[1:] for row in rows[1:]]) < _kinds([column[1:] for column in columns[1:]]):
        return columns[:1], columns[1:]
    count = count_header_rows(rows, expected)
    return rows[:count], rows[count:]


def _are_labels(column: Row) -> bool:
    return stands_out(column) or all(cell.text.endswith(":") for cell in filled(column))


def _kinds(lines: Sequence[Row]) -> float:
    """How many kinds of value a line has, on average."""
    kinds = [{is_figure(cell.text) and shape(cell.text) for cell in filled(line)} for line in lines]
    return sum(map(len, kinds)) / len(lines)


def _names(header: Sequence[Row], width: int) -> list[str]:
    """Each column's name, from the top down, as "Animals, Lions"."""
    levels = [["" if cell.text in ("-", "–", "—") else cell.text for cell in row] for row in header]
    for upper, lower in zip(levels, levels[1:], strict=False):
        # A file without merged cells has a name over the first of its columns only.
        for at in range(2, width):
            if not upper[at] and lower[at] and lower[at - 1]:
                upper[at] = upper[at - 1]
    return [", ".join(dict.fromkeys(level[at].rstrip(":") for level in levels if level[at])) for at in range(width)]


def _is_note(text: str) -> bool:
    return bool(_NOTE.match(text)) or (is_ended(text) and len(text.split()) > 4)


def _is_line_across(row: Row) -> bool:
    first = row[0]
    return filled(row) == [first] and (
        row[1] is first or first.stands_out or first.text[-1] == ":" or _is_note(first.text)
    )


def _rows(header: list[Row], body: list[Row], caption: str) -> Iterator[Block]:
    names, group, totals = _names(header, len(body[0])), "", 0
    repeated = [[cell.text for cell in row] for row in header]
    for at, row in enumerate(body):
        following = body[at + 1] if at + 1 < len(body) else None
        if [cell.text for cell in row] in repeated:
            continue
        if _is_line_across(row) and (header or row[1] is row[0] or _is_note(row[0].text)):
            # It names the rows below it, as "North" does, or it is a note.
            if (
                following
                and not _is_line_across(following)
                and len(row[0].text) <= LONGEST_CAPTION
                and not _is_note(row[0].text)
            ):
                group = row[0].text
            else:
                yield Block(row[0].text)
            continue
        if header and following and _is_new_header(row, body[at + 1 : at + 9]):
            names = _names([row], len(row))
            continue
        if _TOTAL.match(row[0].text):
            # One total at the end is of the whole table. Where each group has had its own, so has the last.
            is_last = not following or (_is_line_across(following) and at + 2 == len(body))
            is_whole = is_last and (not totals or _TOTAL.match(body[at - 1][0].text))
            group, totals = "" if is_whole else group, totals + 1
        yield captioned(_row(names, row), _joined(caption, group))


def _is_new_header(row: Row, below: Sequence[Row]) -> bool:
    """Of a second table that follows the first with no gap. A bold total has figures, and is none."""
    if not stands_out(row) or stands_out(below[0]) or any(is_figure(cell.text) for cell in row):
        return False
    return len(filled(row)) == len(row) and any(is_figure(cell.text) for cell in below[0])


def _row(names: Sequence[str], row: Row) -> Block:
    said: dict[Cell, list[str]] = {}
    for name, cell in zip(names, row, strict=True):
        if cell.text:
            said.setdefault(cell, []).append(name)
    parts: list[str] = []
    last_name = last_text = ""
    for cell, over in said.items():
        # A label across the first columns, such as "Total", is no value of theirs.
        name = "" if cell is row[0] is row[1] else " and ".join(dict.fromkeys(filter(None, over)))
        # Accounts give an amount's signs cells of their own, to align its digits: $ | (1,204 | ).
        if parts and name == last_name and (last_text in ("$", "€", "£", "¥") or cell.text in (")", "%", ")%", "%)")):
            parts[-1] += cell.text
        else:
            parts.append(f"{name}: {cell.text}" if name else cell.text)
        last_name, last_text = name, cell.text
    if not any(names) and len(parts) > 1 and (len(row) == 2 or row[0].stands_out or parts[0].endswith(":")):
        parts[:2] = [f"{parts[0].rstrip(':')}{'' if parts[0].endswith('?') else ':'} {parts[1]}"]
    text = "; ".join(parts)
    cells = tuple((name, cell.text) for name, cell in zip(names, row, strict=True))
    return Block(text if text.endswith((".", "!", "?", "。")) else f"{text}.", "row", cells=cells)
