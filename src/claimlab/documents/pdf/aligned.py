"""Tables that are only aligned text, with horizontal rules or none."""

import re
from collections.abc import Sequence
from itertools import pairwise

from claimlab.documents.headers import is_amount, is_figure
from claimlab.documents.pdf.grids import cell_of
from claimlab.documents.pdf.lines import MARKER, reads_leftwards
from claimlab.documents.pdf.paragraphs import CAPTION, is_ended
from claimlab.documents.pdf.shapes import Box, Span, Table, Text, around, gap_between, spans
from claimlab.documents.tables import Cell

# In font sizes.
WIDEST_ROW_GAP, CLEAR_GUTTER = 2.6, 1.5
_NUMBERING = re.compile(rf"{MARKER}|[A-Z\d]\d?(\.\d+)+\.?")
Strip = list[Text]
Row = list[list[Text]]


def aligned_table(strips: Sequence[Strip], rules: Sequence[Box]) -> tuple[Table, int] | None:
    """The table that starts at the first strip, and how many strips it takes."""
    return _table(strips, rules) or _under_upper_header(strips, rules)


def _under_upper_header(strips: Sequence[Strip], rules: Sequence[Box]) -> tuple[Table, int] | None:
    """Excel sets names flush left and figures flush right, so the lower names say where the columns are."""
    if len(strips) < 3 or not 1 < len(strips[0]) < len(strips[1]) or not _is_next_row(strips[0], strips[1]):
        return None
    if not (below := _table(strips[1:], rules)):
        return None
    (table, count), head, columns = below, strips[0], spans(strips[1])
    if len(columns) != len(table.rows[0]) or not _is_upper_header(head, list(strips[1 : 1 + count]), columns, rules):
        return None
    upper = _spanning(head, columns)
    return Table(*around([*head, table]), [upper, *table.rows], table.columns), 1 + count


def _table(strips: Sequence[Strip], rules: Sequence[Box]) -> tuple[Table, int] | None:
    if len(strips) < 2 or not _is_next_row(strips[0], strips[1]):
        return None
    head = strips[0]
    body = _body(strips[1:], len(spans(head)), rules)
    columns = _columns(body)
    if len(spans(head)) > len(columns) or len(spans(head, columns)) == len(columns) == len(spans(head)):
        # The first row may fill columns that the others leave empty.
        body = _body(strips, len(spans(head)), rules)[1:]
        columns = _columns([head, *body])
    if not body or len(columns) < 2:
        return None
    is_upper_header = _is_upper_header(head, body, columns, rules)
    if not is_upper_header and not _is_first_row(head, columns):
        return None
    rest = body if is_upper_header else [head, *body]
    rows = _rows(rest, columns, rules)
    if not _is_table(rest, rows, columns, rules):
        return None
    cells = [[cell_of(phrases) for phrases in row] for row in rows]
    if is_upper_header:
        cells.insert(0, _spanning(head, columns))
        if not cells[0][0].text:
            cells[0][0] = cells[1][0]
    everything = [phrase for strip in (head, *body) for phrase in strip]
    step = -1 if reads_leftwards(everything) else 1
    return Table(*around(everything), [row[::step] for row in cells], columns), 1 + len(body)


def _is_first_row(head: Strip, columns: list[Span]) -> bool:
    """Names may be centred over short cells that are flush left or right, and so miss them."""
    if len(head) == len(columns):
        return all(left[0] < name.x for name, left in zip(head[1:], columns, strict=False)) and all(
            name.x < right[0] for name, right in zip(head, columns[1:], strict=False)
        )
    return len(spans(head)) > 1 and any(_overlap(name, column) > 0 for name in head for column in columns)


def _is_upper_header(head: Strip, body: list[Strip], columns: list[Span], rules: Sequence[Box]) -> bool:
    """Whether its names each stand over several columns. It could also be a caption, or the start of wrapped names."""
    names = [phrase for phrase in head if phrase.left > columns[0][1]]
    # The first column's name may stand halfway between the two rows.
    lower = body[len(body[0]) == 1 and len(body) > 1]
    if not 0 < len(names) < len(columns) - 1 <= len(lower) or lower is body[-1]:
        return False
    if any(is_amount(phrase.text) for phrase in head + lower) or CAPTION.match(head[0].text):
        return False
    are_short = all(name.text.count(" ") < 4 for name in names)
    if not are_short or sum(bool(cell.text) for cell in set(_spanning(head, columns))) < len(head):
        return False
    near = [rule for rule in rules if head[0].top - head[0].size < rule.top < lower[0].top]
    if len(head) == 1 and not near:
        return False
    is_wrapped = any(
        abs(name.right - below.right) < 1 or (name.left < below.x < name.right and not below.text[0].isupper())
        for name in names
        for below in lower
        if not is_figure(below.text)
    )
    return not is_wrapped or any(rule.top > head[0].baseline for rule in near)


def _in_columns(phrases: Sequence[Text], columns: Sequence[Span]) -> Row:
    row: Row = [[] for _ in columns]
    is_complete = len(phrases) == len(spans(phrases)) == len(columns)
    for at, phrase in enumerate(sorted(phrases, key=lambda phrase: phrase.left)):
        row[at if is_complete else max(range(len(columns)), key=lambda at: _overlap(phrase, columns[at]))].append(
            phrase
        )
    return row


def _overlap(box: Box, column: Span) -> float:
    return min(box.right, column[1]) - max(box.left, column[0])


def _columns(strips: Sequence[Strip]) -> list[Span]:
    return spans(phrase for strip in strips for phrase in strip)


def _is_next_row(upper: Strip, lower: Strip) -> bool:
    size = max(phrase.size for phrase in lower)
    is_alike = 0.75 < max(phrase.size for phrase in upper) / size < 1.35
    return is_alike and gap_between(upper, lower) < WIDEST_ROW_GAP * size


def _is_ruled_between(upper: Strip, lower: Strip, rules: Sequence[Box]) -> bool:
    """An underline is no rule."""
    left, top, right, _ = around(upper + lower)
    start, end = max(phrase.baseline for phrase in upper), min(phrase.top for phrase in lower)
    between = [rule for rule in rules if start < rule.top < end + 1 and rule.left < right and left < rule.right]
    return sum(rule.width for rule in between) > 0.7 * (right - left)


def _body(strips: Sequence[Strip], named: int, rules: Sequence[Box]) -> list[Strip]:
    """Strips, for as long as they keep to the same columns. `named` is how many the header has."""
    body, columns, widest = [strips[0]], spans(strips[0]), 0.0
    for upper, strip in pairwise(strips):
        merged, gap, size = spans(strip, columns), gap_between(upper, strip), strip[0].size
        is_started = sum(len(one) > 1 for one in body) > 1
        if len(merged) < max(len(columns), len(spans(strip))):
            break
        is_whole_row = 1 < len(strip) == len(merged) == len(columns)
        # A row of figures opens no new table, so it may follow a blank or a struck row.
        has_figures = is_whole_row and all(is_amount(one[-1].text) for one in (upper, strip))
        is_further = len(body) > 1 and gap > widest + 0.9 * size and not _is_ruled_between(upper, strip, rules)
        is_near = gap < 2 * WIDEST_ROW_GAP * size if has_figures else _is_next_row(upper, strip) and not is_further
        is_elsewhere = len(merged) == len(columns) + len(spans(strip)) and len(columns) > 1 and len(strip) > 1
        has_new_column = len(merged) > max(len(columns), named) and is_started
        is_new_header = is_started and len(strip) > 1 and _is_bold_text(strip) and not any(one.bold for one in upper)
        if not is_near or is_elsewhere or has_new_column or is_new_header or _is_sentence(strip, columns):
            break
        body.append(strip)
        columns, widest = merged, max(widest, gap)
    # A last line with one phrase is text below the table, unless it is the rest of a cell.
    while body and len(spans(body[-1])) == 1:
        last = body[-1][0]
        is_rest = last.left > columns[0][1] or last.text[0].islower()
        if len(body) > 1 and is_rest and gap_between(body[-2], body[-1]) < 0.6 * last.size:
            break
        body.pop()
    return body


def _is_sentence(strip: Strip, columns: list[Span]) -> bool:
    """A short one, or a caption, that happens to fit the first column."""
    text = strip[0].text
    is_alone = len(strip) == 1 and strip[0].left <= columns[0][1]
    return is_alone and not text[0].islower() and bool(is_ended(text) or CAPTION.match(text))


def _is_bold_text(strip: Strip) -> bool:
    return all(phrase.bold and not is_amount(phrase.text) for phrase in strip)


def _rows(strips: list[Strip], columns: list[Span], rules: Sequence[Box]) -> list[Row]:
    """A row takes several strips where its cells wrap."""
    gaps = [gap_between(upper, lower) for upper, lower in pairwise(strips)]
    ruled = [_is_ruled_between(upper, lower, rules) for upper, lower in pairwise(strips)]
    tight = min(min(gaps, default=0) + 0.12 * strips[0][0].size, 0.9 * strips[0][0].size)
    parted = [is_ruled or gap > tight for is_ruled, gap in zip(ruled, gaps, strict=True)]
    rows = [_in_columns(strips[0], columns)]
    for strip, is_parted in zip(strips[1:], parted, strict=True):
        row = _in_columns(strip, columns)
        if not is_parted and _is_rest_of(row, rows[-1], sum(parted) > max(1, len(parted) / 4)):
            rows[-1] = [above + below for above, below in zip(rows[-1], row, strict=True)]
        else:
            rows.append(row)
    return rows


def _is_rest_of(row: Row, above: Row, are_rows_parted: bool) -> bool:
    pairs = [(upper[-1].text, lower[0].text) for upper, lower in zip(above, row, strict=True) if upper and lower]
    if any(is_figure(upper) and is_figure(lower) for upper, lower in pairs):
        return False
    if are_rows_parted:
        return not all(row) or any(lower[0].islower() for _, lower in pairs)
    if not pairs and not above[0]:
        return True
    if not row[0]:
        return not any(is_amount(lower) for _, lower in pairs) or sum(map(bool, row)) == 1
    return not all(row) and row[0][0].text[0].islower() and not (above[0] and above[0][0].text[0].islower())


def _is_table(strips: list[Strip], rows: list[Row], columns: list[Span], rules: Sequence[Box]) -> bool:
    """Wide spaces in justified lines can also fall below each other, and so do a list's numbers."""
    full = [row for row in rows if sum(map(bool, row)) > 1]
    if len(full) < 2 or 2 * len(full) < len(rows) or any("…" in phrase.text for strip in strips for phrase in strip):
        return False
    if not all(any(row[at] for row in rows[1:]) for at in range(len(columns))) and not all(rows[0]):
        return False
    if 2 * sum(bool(cell) for row in rows for cell in row) < len(rows) * len(columns):
        return False
    firsts = [row[0][0].text for row in rows if row[0]]
    is_counted = firsts == [str(number) for number in range(1, len(firsts) + 1)]
    if len(columns) == 2 and (is_counted or all(_NUMBERING.fullmatch(first) for first in firsts)):
        return False
    if _is_ruled_between(strips[0], strips[1], rules) or all(_is_flush(full, at) for at in range(1, len(columns))):
        return True
    if len(full) < 5 and all(map(_is_justified, (strip for strip in strips if len(strip) > 1))):
        return False
    gutter = min(right[0] - left[1] for left, right in pairwise(columns)) / strips[0][0].size
    has_figures = any(all(row[at] and is_figure(row[at][0].text) for row in full[1:]) for at in range(1, len(columns)))
    return len(full) > 2 or (all(map(all, full)) and (has_figures or gutter > CLEAR_GUTTER))


def _is_flush(rows: list[Row], column: int) -> bool:
    """Whether the cells start at one tab stop, whatever comes before them."""
    starts = [row[column][0].left for row in rows if row[column]]
    ends = {round(row[column - 1][0].right) for row in rows if row[column - 1]}
    return len(starts) > 1 and max(starts) - min(starts) < 0.2 and len(ends) > 1


def _is_justified(strip: Strip) -> bool:
    """Words that are spread evenly, or that read like a sentence."""
    gaps = [right.left - left.right for left, right in pairwise(strip)]
    is_even = len(gaps) > 1 and max(gaps) - min(gaps) < 0.6 and all(" " not in phrase.text for phrase in strip)
    has_words = 2 * sum(phrase.text[0].isalpha() for phrase in strip) > len(strip)
    is_running = 2 * sum(phrase.text[0].islower() for phrase in strip) >= len(strip) and max(gaps) < 2 * strip[0].size
    return (is_even and has_words) or is_running


def _spanning(head: Strip, columns: list[Span]) -> list[Cell]:
    """The upper row of a header, in which a name stands over several columns."""
    cells = {phrase: cell_of([phrase]) for phrase in head}
    corner = head[0] if head[0].left < columns[0][1] else None
    names = [phrase for phrase in head if phrase is not corner] or head
    is_flush_left = all(any(abs(name.left - left) < 1 for left, _ in columns) for name in names)

    def over(column: Span) -> Text:
        before = [name for name in names if name.left < column[1]]
        return before[-1] if is_flush_left and before else min(names, key=lambda name: abs(name.x - sum(column) / 2))

    return [cells[corner] if corner else Cell(""), *(cells[over(column)] for column in columns[1:])]
