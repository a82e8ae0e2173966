"""Joins what a page's or a column's end has parted: sentences, and tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from claimlab.documents.headers import is_amount, is_figure, stands_out
from claimlab.documents.pdf.grids import cell_of
from claimlab.documents.pdf.hyphens import Joiner
from claimlab.documents.pdf.paragraphs import CAPTION, LARGER, Paragraph, is_ended, must_go_on
from claimlab.documents.pdf.shapes import Span, Table, is_same_size
from claimlab.documents.tables import Cell, header_rows_of

# How many footnotes, captions and labels of figures may stand between two parts.
MOST_BETWEEN = 60
_CONTINUED = re.compile(r"\bcont(inued|'?d|\.)\W*$|^\W*continued\b|\bFortsetzung\b", re.IGNORECASE)


@dataclass(eq=False)
class LongTable:
    rows: list[list[Cell]]
    # The page of each row.
    pages: list[int]
    # The part of it that was read last.
    last: Table


Part = Paragraph | LongTable


def joined(parts: Iterable[Part], body_size: float) -> list[Part]:
    flow: list[Part] = []
    for part in parts:
        earlier = [one for one in flow[: -MOST_BETWEEN - 1 : -1] if one.pages[-1] >= part.pages[0] - 1]
        table, between = _table_before(earlier, body_size)
        if table and (more := _more_rows(table, part)):
            _extend(table, more, part.pages[0])
            if isinstance(part, LongTable):
                table.last = part.last
            notices = [one for one in between if _CONTINUED.search(one.text)]
            flow[-MOST_BETWEEN:] = [one for one in flow[-MOST_BETWEEN:] if one not in notices]
        elif isinstance(part, Paragraph) and (start := _start_of(part, earlier, body_size)):
            start.lines += part.lines
            start.pages += part.pages
        elif isinstance(part, LongTable) and earlier and (header := _header_left_behind(earlier[0], part)):
            flow[-1] = table = LongTable([header], earlier[0].pages, part.last)
            _extend(table, part.rows, part.pages[0])
        else:
            flow.append(part)
    return flow


def _start_of(rest: Paragraph, earlier: list[Part], body_size: float) -> Paragraph | None:
    """The paragraph that `rest` goes on from. `earlier` has the nearest first."""
    if rest.is_aside or CAPTION.match(rest.text):
        return None
    has_float = has_small_print = False
    for part in earlier:
        if isinstance(part, LongTable) or CAPTION.match(part.text):
            has_float = True
        elif part.is_aside:
            continue
        elif part.size < 0.94 * rest.size:
            has_small_print = True
        elif not is_same_size(part.size, rest.size):
            # A title may head each page.
            if part.size < LARGER * body_size or part.pages[0] < rest.pages[0] or not rest.text[0].islower():
                return None
        else:
            is_new_column = rest.pages[0] > part.pages[-1] or rest.lines[0].top < part.lines[-1].top
            # Within a column, small print is code or a quotation, and is read where it stands.
            is_parted = is_new_column or has_float or (rest.is_first and not has_small_print)
            is_body = rest.size < LARGER * body_size
            return part if is_parted and _goes_on(part, rest, is_new_column and is_body, has_float) else None
    return None


def _goes_on(start: Paragraph, rest: Paragraph, is_new_column: bool, has_float: bool) -> bool:
    last, first = start.lines[-1], rest.lines[0]
    if rest.marker:
        # The year or the number that ends a sentence looks like an item's.
        is_number = rest.marker[0].isdigit() and not start.marker
        return is_number and is_new_column and must_go_on(last.text, first.text)
    if must_go_on(last.text, first.text):
        return True
    if not is_new_column or last.bold != first.bold or last.text.endswith(":") or " … " in last.text:
        return False
    is_full = len(start.lines) > 1 and last.width > 0.85 * max(line.width for line in start.lines)
    if has_float and not is_full:
        return False
    if start.marker:
        return not is_ended(last.text) and (is_full or first.left > start.lines[0].left + 0.5 * first.size)
    # Two lines without full stops are more likely two titles, or two entries of a list.
    is_sentence = is_ended(rest.text) or ". " in rest.text or (is_full and not is_ended(last.text))
    return (is_sentence or first.text.isdecimal()) and len(start.text) > 10


def _table_before(earlier: list[Part], body_size: float) -> tuple[LongTable | None, list[Paragraph]]:
    """The last table, if only notes have followed it, and those notes."""
    between: list[Paragraph] = []
    for part in earlier:
        if isinstance(part, LongTable):
            return part, between
        is_note = part.is_aside or (part.size < 0.94 * body_size and not CAPTION.match(part.text))
        if not (is_note or (_CONTINUED.search(part.text) and len(part.lines) < 3)):
            break
        between.append(part)
    return None, []


def _more_rows(table: LongTable, part: Part) -> list[list[Cell]]:
    """The rows of `part`, if it is the rest of the table."""
    columns = table.last.columns
    if isinstance(part, Paragraph):
        return [_lone_row(part)] if part.pages[0] > table.pages[-1] and _is_row(part, columns) else []
    is_new_column = part.pages[0] > table.pages[-1] or part.last.top < table.last.top
    if not is_new_column or len(part.last.columns) != len(columns):
        return []
    first, head = part.rows[0], header_rows_of(table.rows[:60])
    if _texts(first) in map(_texts, table.rows[: max(len(head), 1) + 1]):
        return part.rows
    shift = part.last.left - table.last.left
    is_aligned = all(
        left - shift < other_right and other_left < right - shift
        for (left, right), (other_left, other_right) in zip(part.last.columns, columns, strict=True)
    )
    return part.rows if is_aligned and part.pages[0] > table.pages[-1] and not _has_own_header(table, part) else []


def _header_left_behind(above: Part, table: LongTable) -> list[Cell]:
    """An unruled row that is alone at the end of the page before was read as a line of text."""
    if isinstance(above, LongTable) or above.pages[-1] == table.pages[0] or not _is_row(above, table.last.columns):
        return []
    return _lone_row(above)


def _is_row(line: Paragraph, columns: list[Span]) -> bool:
    phrases = sorted(line.phrases, key=lambda phrase: phrase.left)
    return (len(line.lines), len(phrases)) == (1, len(columns)) and all(
        phrase.left < right + phrase.size and left - phrase.size < phrase.right
        for phrase, (left, right) in zip(phrases, columns, strict=True)
    )


def _lone_row(line: Paragraph) -> list[Cell]:
    return [cell_of([phrase]) for phrase in line.phrases]


def _has_own_header(table: LongTable, part: LongTable) -> bool:
    first = part.rows[0]
    if any(is_amount(cell.text) for cell in first) or not first[0].text:
        return False
    over_figures = any(
        cell.text and not is_figure(cell.text) and is_figure(below.text)
        for row in part.rows[1:2]
        for cell, below in zip(first, row, strict=True)
    )
    is_bold = stands_out(first) and not stands_out(table.rows[-1])
    return is_bold or (over_figures and bool(header_rows_of(part.rows[:60])))


def _texts(row: list[Cell]) -> list[str]:
    return [cell.text for cell in row]


def _extend(table: LongTable, rows: list[list[Cell]], page: int) -> None:
    repeated = 0
    while repeated < min(len(rows), len(table.rows)) and _texts(rows[repeated]) == _texts(table.rows[repeated]):
        repeated += 1
    rows = rows[repeated:]
    if rows and not rows[0][0].text and not any(is_figure(cell.text) for cell in rows[0]):
        # The page ended in the middle of a row.
        table.rows[-1] = [
            Cell(Joiner().joined([upper.text, lower.text]), upper.stands_out) if lower.text else upper
            for upper, lower in zip(table.rows[-1], rows[0], strict=True)
        ]
        rows = rows[1:]
    table.rows += rows
    table.pages += [page] * len(rows)
