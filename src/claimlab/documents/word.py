"""Word documents."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.table import Table

from claimlab.documents.blocks import Block
from claimlab.documents.tables import table_blocks


def _text(element: Any) -> str:
    """With tracked changes accepted. python-docx's own `text` leaves insertions out."""
    return "".join(run.text for run in element.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"))


def word_blocks(path: Path) -> Iterator[Block]:
    document = docx.Document(str(path))
    # Content controls wrap ordinary paragraphs.
    for control in document.element.body.xpath("./w:sdt"):
        for inner in control.xpath("./*[local-name()='sdtContent']/*"):
            control.addprevious(inner)
    styles = {style.style_id: style.name or "" for style in document.styles}
    for part in document.iter_inner_content():
        if isinstance(part, Table):
            yield from table_blocks(
                [[" ".join(map(_text, cell._tc.xpath(".//w:p"))) for cell in row.cells] for row in part.rows]
            )
        elif text := _text(part._p).strip():
            heading = re.fullmatch(r"Title|Heading (\d)", styles.get(part._p.style, ""))
            yield Block(text, "heading", int(heading[1] or 0) + 1) if heading else Block(text)
