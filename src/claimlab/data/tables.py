"""Rows of a CSV, TSV, JSON Lines or Parquet file, streamed, each with the line that it came from."""

import csv
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from claimlab.records import ClaimlabError

SEPARATORS = (",", "\t", ";", "|")
JSON_LINES = (".jsonl", ".ndjson", ".json")
UNREADABLE = (".xlsx", ".xls", ".ods", ".zip", ".gz", ".pdf", ".docx")
LINES_SEARCHED_FOR_HEADER = 50
MAX_FIELD_CHARACTERS = 10_000_000


@dataclass(frozen=True)
class Column:
    """A column to find, by the first of `names` that the file has. `cure` says how to name another."""

    names: Sequence[str]
    required: bool = False
    cure: str = ""


@dataclass(frozen=True)
class Row:
    """`cells` has a key for each wanted column that was found. A row with a `fault` has no cells."""

    line: int
    cells: dict[str, Any] = field(default_factory=dict)
    fault: str | None = None
    lines_spanned: int = 1


def read_rows(path: Path, wanted: Mapping[str, Column], encoding: str | None = None) -> Iterator[Row]:
    if path.suffix.lower() == ".parquet" and path.is_file():
        yield from _parquet_rows(path, wanted)
        return
    with _opened(path, encoding) as file:
        yield from (_json_rows if path.suffix.lower() in JSON_LINES else _delimited_rows)(path, file, wanted)


def read_text(path: Path, encoding: str | None = None) -> str:
    with _opened(path, encoding) as file:
        return file.read()


@contextmanager
def _opened(path: Path, encoding: str | None) -> Iterator[TextIO]:
    if not path.is_file():
        raise ClaimlabError(f"{path} is {'a folder, not a file' if path.is_dir() else 'not there'}. Check the path.")
    if path.suffix.lower() in UNREADABLE:
        raise ClaimlabError(f"{path}: {path.suffix} files are not read. Save it as CSV or plain text.")
    with path.open("rb") as raw:
        encoding = encoding or json.detect_encoding(raw.read(4))
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError:
        with path.open(encoding=encoding, errors="replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        raise ClaimlabError(
            f"{path}, line {line}: the text is not {encoding.upper()}. Save the file as UTF-8 (in Excel, 'CSV UTF-8'), "
            "or name its encoding, as in data.encoding=cp1252 (for an archive, evidence.encoding)."
        ) from None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _find(header: Sequence[str], wanted: Mapping[str, Column]) -> dict[str, int]:
    plain = [_plain(name) for name in header]
    found = {}
    for role, column in wanted.items():
        if (name := next((name for name in map(_plain, column.names) if name in plain), None)) is not None:
            found[role] = plain.index(name)
    return found


def _match(place: str, header: Sequence[str], wanted: Mapping[str, Column]) -> dict[str, int]:
    found, plain = _find(header, wanted), [_plain(name) for name in header]
    for role, column in wanted.items():
        if column.required and role not in found:
            has = ", ".join(repr(name[:30]) for name in header[:12])
            raise ClaimlabError(
                f"{place} has no {role} column: none of {has} is {' or '.join(map(repr, column.names[:4]))}. "
                f"{column.cure or 'Add a header row that names it.'}"
            )
        if role in found and plain.count(plain[found[role]]) > 1:
            raise ClaimlabError(f"{place} has two columns called {header[found[role]]!r}. Rename or remove one.")
    return found


def _delimited_rows(path: Path, file: TextIO, wanted: Mapping[str, Column]) -> Iterator[Row]:
    csv.field_size_limit(MAX_FIELD_CHARACTERS)
    start = [line[:10_000] for line in islice(iter(file.readline, ""), LINES_SEARCHED_FOR_HEADER)]
    separators = sorted(SEPARATORS, key=lambda mark: mark != ("\t" if path.suffix.lower() == ".tsv" else ","))
    candidates = [
        (number, separator, next(csv.reader([line], delimiter=separator)))
        for number, line in enumerate(start, 1)
        if line.strip()
        for separator in separators
    ]
    if not candidates:
        raise ClaimlabError(f"{path} is empty. It needs a header row and at least one row below it.")

    def likeness(candidate: tuple[int, str, list[str]]) -> tuple[int, int, int]:
        number, _, cells = candidate
        return len(_find(cells, wanted)), -number, len(cells)

    header_line, separator, header = max(candidates, key=likeness)
    found = _match(str(path), header, wanted)
    above = [
        number
        for number, mark, cells in candidates
        if number < header_line and mark == separator and 1 < len(header) == sum(bool(cell.strip()) for cell in cells)
    ]
    if len(above) > 1 or (above and len(found) == 1):
        cure = " ".join(column.cure for column in wanted.values() if column.required)
        raise ClaimlabError(
            f"{path}, line {header_line}: this looks like the header, but so does line {above[0]}. "
            f"Remove the lines above the header. {cure}"
        )
    file.seek(0)
    reader = csv.reader(islice(file, header_line, None), delimiter=separator, strict=True)
    while True:
        before = reader.line_num
        line = header_line + before + 1
        fault: str | None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cells, fault = [], f"a quoted field is broken ({error})"
        else:
            # Files joined end to end repeat their header.
            if not any(cell.strip() for cell in cells) or [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
                continue
            fault = _shape_fault(cells, header, separator)
        if not fault:
            yield Row(line, {role: cells[index] for role, index in found.items()})
            continue
        spanned = reader.line_num - before
        reach = f", running on to line {line + spanned - 1}" if spanned > 1 else ""
        cure = f'Keep one record to a line, quote a text that holds {separator!r} or ", and double each " inside it.'
        yield Row(line, fault=f"{fault}{reach}. {cure}", lines_spanned=spanned)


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


def _json_rows(path: Path, file: TextIO, wanted: Mapping[str, Column]) -> Iterator[Row]:
    matches: dict[tuple[str, ...], dict[str, int]] = {}
    for number, line in enumerate(file, 1):
        if not line.strip():
            continue
        try:
            # Numbers stay as written, so that a long id is not rounded.
            record = json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            yield Row(number, fault="not a JSON object. JSON Lines has one whole object on each line.")
            continue
        keys, values = tuple(record), list(record.values())
        try:
            if keys not in matches:
                matches[keys] = _match("this record" if matches else f"{path}, line {number}", keys, wanted)
        except ClaimlabError as error:
            if not matches:
                raise
            yield Row(number, fault=str(error))
        else:
            yield Row(number, {role: values[index] for role, index in matches[keys].items()})


def _parquet_rows(path: Path, wanted: Mapping[str, Column]) -> Iterator[Row]:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(path)
        header = file.schema_arrow.names
        names = {role: header[index] for role, index in _match(str(path), header, wanted).items()}
        batches = file.iter_batches(8192, columns=sorted(set(names.values())))
        for number, record in enumerate((record for batch in batches for record in batch.to_pylist()), 1):
            yield Row(number, {role: record[name] for role, name in names.items()})
    except ArrowException as error:
        raise ClaimlabError(f"{path} is not a whole Parquet file ({error}). Export it again.") from None
