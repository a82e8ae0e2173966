"""Rows of a CSV or TSV file."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from claimlab.data.columns import LINES_SEARCHED_FOR_HEADER, Candidate, Row, Wanted
from claimlab.data.files import kind_of
from claimlab.records import ClaimlabError
from claimlab.settings import FileLayout

SEPARATORS = (",", "\t", ";", "|")
MAX_FIELD_CHARACTERS = 10_000_000


def delimited_rows(path: Path, file: TextIO, wanted: Wanted, layout: FileLayout) -> Iterator[Row]:
    csv.field_size_limit(MAX_FIELD_CHARACTERS)
    quoting: Any = csv.QUOTE_MINIMAL if layout.quotes else csv.QUOTE_NONE
    start = [line[:10_000] for line in islice(iter(file.readline, ""), LINES_SEARCHED_FOR_HEADER)]
    usual = "\t" if kind_of(path) == ".tsv" else ","
    separators = sorted(SEPARATORS, key=lambda mark: mark != usual)
    if usual == "\t" and all(usual in line for line in start if line.strip()):
        # Without a header to go by, the commas of a text could outnumber the tabs.
        separators = [usual]
    candidates = [
        Candidate(number, separator, next(csv.reader([line], delimiter=separator, quoting=quoting)))
        for number, line in enumerate(start, 1)
        if line.strip(" \t\r\n,;|")
        for separator in separators
    ]
    (first_line, separator, header), has_names = wanted.header(str(path), candidates, layout.header)
    found = wanted.match(str(path), header, has_names)
    lines_above = first_line if has_names else 0
    file.seek(0)
    reader = csv.reader(islice(file, lines_above, None), delimiter=separator, strict=True, quoting=quoting)
    while True:
        before = reader.line_num
        line = lines_above + before + 1
        fault: str | None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cells, fault = [], f"a quoted field is broken ({error})"
        else:
            if not any(cell.strip() for cell in cells):
                continue
            # Files joined end to end repeat their header.
            if has_names and [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
                continue
            fault = _shape_fault(cells, header, separator)
        if not fault:
            yield Row(line, {role: cells[index] if index < len(cells) else "" for role, index in found.items()})
            continue
        spanned = reader.line_num - before
        reach = f", running on to line {line + spanned - 1}" if spanned > 1 else ""
        cure = f'Keep one record to a line, quote a text that holds {separator!r} or ", and double each " inside it.'
        if spanned > 1 or not cells:
            cure += " If this file quotes nothing, give data.quotes=false."
        yield Row(line, fault=f"{fault}{reach}. {cure}", lines_spanned=spanned)


def delimited_grid(path: Path, file: TextIO) -> list[list[str]]:
    """With no column to look for, the separator is the one that splits most lines alike."""
    start = list(islice(iter(file.readline, ""), LINES_SEARCHED_FOR_HEADER))

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(len(cells) for cells in csv.reader(start, delimiter=separator) if len(cells) > 1)
        return max(((lines, width) for width, lines in widths.items()), default=(0, 0))

    file.seek(0)
    csv.field_size_limit(MAX_FIELD_CHARACTERS)
    is_for_excel = bool(start) and start[0].lower().startswith("sep=")
    try:
        return list(
            csv.reader(islice(file, is_for_excel, None), delimiter=max(SEPARATORS, key=regularity), strict=True)
        )
    except csv.Error as error:
        raise ClaimlabError(f"{path}: a quoted field is broken ({error}). Save the file again.") from None


def _shape_fault(cells: list[str], header: list[str], separator: str) -> str | None:
    named = max(index for index, name in enumerate(header) if name.strip()) + 1
    if len(cells) < named or any(cell.strip() for cell in cells[len(header) :]):
        return f"{len(cells)} fields where the header has {named}"
    # Two stray quotes make valid CSV of everything between them. It shows in that each line is a record by itself.
    lines = [line.split(separator) for line in separator.join(cells).split("\n") if line]
    if len(lines) > 1 and all(len(line) == len(header) > 1 for line in lines):
        numbered = any(all(cell.strip().isdigit() for cell in column) for column in zip(*lines, strict=True))
        if numbered or separator == "\t" or len(lines) > 3:
            return "a stray quote joins several records"
    return None
