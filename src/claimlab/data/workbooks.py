"""A workbook for a person to fill in."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xlsxwriter

from claimlab.records import ClaimlabError
from claimlab.storage import atomic

WIDTHS = {"claim": 50, "label": 20, "sentences_found": 90, "evidence": 40}


def write_workbook(path: Path, rows: Sequence[dict[str, Any]], labels: Sequence[str]) -> None:
    """Every cell is text, so none can be a formula. The label column offers the labels in a list."""
    header = list(rows[0])
    with atomic(path) as scratch, xlsxwriter.Workbook(scratch) as book:
        sheet, text = book.add_worksheet(), book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        sheet.write_row(0, 0, header, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(header):
            sheet.set_column(column, column, WIDTHS.get(name, 12), text)
            for number, row in enumerate(rows, 1):
                if row[name] and sheet.write_string(number, column, row[name], text):
                    raise ClaimlabError(f"The {name} of {row['id']} is too long for a workbook. Write a .csv instead.")
        place = header.index("label")
        sheet.data_validation(
            1, place, len(rows), place, {"validate": "list", "source": list(labels), "show_error": False}
        )
