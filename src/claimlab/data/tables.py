"""Rows of a table in any format that claimlab reads, each with the line that it came from."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from claimlab.data.columns import LINES_SEARCHED_FOR_HEADER, Candidate, Row, Wanted
from claimlab.data.delimited import delimited_rows
from claimlab.data.files import kind_of, opened, require_file
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, ClaimlabError
from claimlab.settings import FileLayout

JSON = (".jsonl", ".ndjson", ".json")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".parquet", *JSON, *WORKBOOKS)
# An array is parsed whole. JSON Lines is streamed, and has no limit.
MAX_ARRAY_CHARACTERS = 500_000_000
_SCIFACT_LABELS = {"SUPPORT": SUPPORTS, "CONTRADICT": REFUTES}


def read_rows(path: Path, wanted: Wanted, layout: FileLayout) -> Iterator[Row]:
    require_file(path)
    if path.suffix.lower() == ".parquet":
        yield from _parquet_rows(path, wanted)
    elif path.suffix.lower() in WORKBOOKS:
        yield from _workbook_rows(path, wanted, layout)
    else:
        with opened(path, layout.encoding, "" if wanted.keeps_line_ends else None) as file:
            is_json = kind_of(path) in JSON
            yield from _json_rows(path, file, wanted) if is_json else delimited_rows(path, file, wanted, layout)


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None or value != value else str(value)  # NaN is how pandas writes a blank.


def _parsed(text: str) -> Any:
    # Numbers stay as written, so that a long id is not rounded.
    return json.loads(text, parse_int=str, parse_float=str)


def _json_records(path: Path, file: TextIO) -> Iterator[tuple[int, Any]]:
    """Each line's value, or each element of one array, with its number."""
    is_array = file.read(4096).lstrip().startswith("[")
    file.seek(0)
    if is_array:
        if len(text := file.read(MAX_ARRAY_CHARACTERS + 1)) > MAX_ARRAY_CHARACTERS:
            raise ClaimlabError(f"{path} is past {MAX_ARRAY_CHARACTERS:,} characters. Save it as JSON Lines.")
        try:
            yield from enumerate(_parsed(text), 1)
        except (ValueError, RecursionError) as error:
            raise ClaimlabError(f"{path} is not one whole JSON array of objects ({error}). Export it again.") from None
        return
    for number, line in enumerate(file, 1):
        if line.strip():
            try:
                yield number, _parsed(line)
            except (ValueError, RecursionError):
                yield number, None


def _with_scifact_label(record: dict[str, Any]) -> dict[str, Any]:
    """SciFact labels each abstract that bears on a claim. With none, there is not enough information."""
    evidence = record.get("evidence")
    if "cited_doc_ids" not in record or "label" in record or not isinstance(evidence, dict):
        return record
    try:
        labels = {_SCIFACT_LABELS[one["label"]] for rationales in evidence.values() for one in rationales}
    except (LookupError, TypeError):
        return record
    return record | {"label": sorted(labels) or NOT_ENOUGH_INFO}


def _json_rows(path: Path, file: TextIO, wanted: Wanted) -> Iterator[Row]:
    matches: dict[tuple[str, ...], dict[str, int]] = {}
    # Until one record has the wanted fields, it is not known whether a row is at fault or the file.
    held: list[Row] = []
    first_error = None
    for number, record in _json_records(path, file):
        if first_error and not matches and len(held) >= LINES_SEARCHED_FOR_HEADER:
            break
        if not isinstance(record, dict):
            held.append(
                Row(number, fault="not a JSON object. Give one whole object on each line, or one array of objects.")
            )
            continue
        record = _with_scifact_label(record)
        keys, values = tuple(record), list(record.values())
        try:
            if keys not in matches:
                matches[keys] = wanted.match("this record", keys)
        except ClaimlabError as error:
            first_error = first_error or type(error)(str(error).replace("this record", f"{path}, line {number}", 1))
            held.append(Row(number, fault=str(error)))
        else:
            yield from held
            held = []
            yield Row(number, {role: values[index] for role, index in matches[keys].items()})
    if first_error and not matches:
        raise first_error
    yield from held


def _class_names(metadata: dict[bytes, bytes] | None) -> dict[str, dict[int, str]]:
    """Hugging Face's datasets stores a label as a number, and its names beside the schema."""
    features = json.loads((metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features") or {}
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("names")
    }


def _parquet_rows(path: Path, wanted: Wanted) -> Iterator[Row]:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(path)
        header, classes = file.schema_arrow.names, _class_names(file.schema_arrow.metadata)
        names = {role: header[index] for role, index in wanted.match(str(path), header).items()}
        batches = file.iter_batches(8192, columns=sorted(set(names.values())))
        for number, record in enumerate((record for batch in batches for record in batch.to_pylist()), 1):
            for name in classes.keys() & record.keys():
                record[name] = None if record[name] == -1 else classes[name].get(record[name], record[name])
            yield Row(number, {role: record[name] for role, name in names.items()})
    except (ArrowException, json.JSONDecodeError) as error:
        raise ClaimlabError(f"{path} is not a whole Parquet file ({error}). Export it again.") from None


def _sheets(path: Path, only: str | None) -> dict[str, list[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            if only and only not in book.sheet_names:
                raise ClaimlabError(f"{path} has no sheet {only!r}. Its sheets are {', '.join(book.sheet_names)}.")
            names = [only] if only else book.sheet_names
            sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except CalamineError as error:
        raise ClaimlabError(f"{path} is damaged or has a password ({error}). Save it again, without one.") from None
    return {name: [list(map(as_text, cells)) for cells in rows] for name, rows in sheets.items() if rows}


def _workbook_rows(path: Path, wanted: Wanted, layout: FileLayout) -> Iterator[Row]:
    """The one sheet that has the wanted columns."""
    tables, faults = {}, []
    for name, rows in _sheets(path, layout.sheet).items():
        start = enumerate(rows[:LINES_SEARCHED_FOR_HEADER], 1)
        candidates = [Candidate(number, "", cells) for number, cells in start if "".join(cells).strip()]
        try:
            first, has_names = wanted.header(f"{path}, sheet {name}", candidates, layout.header)
            found = wanted.match(f"{path}, sheet {name}", first.cells, has_names)
            tables[name] = rows, first.line if has_names else 0, found
        except ClaimlabError as error:
            faults.append(error)
    if not tables:
        raise faults[0] if faults else ClaimlabError(f"{path} is empty.")
    if len(tables) > 1:
        raise ClaimlabError(f"{path} has such a table on the sheets {', '.join(tables)}. Name one with data.sheet=.")
    [(rows, lines_above, found)] = tables.values()
    for number, cells in enumerate(rows[lines_above:], lines_above + 1):
        if "".join(cells).strip():
            yield Row(number, {role: cells[index] for role, index in found.items()})
