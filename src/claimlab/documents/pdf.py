"""PDF files: text by PDFium, which is quick, and pages with ruled tables by pdfplumber, which finds them."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pdfplumber
import pypdfium2
from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE, FPDF_PAGEOBJ_PATH

from claimlab.documents.blocks import Block, Unreadable
from claimlab.documents.tables import table_blocks
from claimlab.text.sentences import sentence_spans

# Fewer drawn lines than this make no table, and more are a chart or a map.
TABLE_LINES = range(4, 5000)
_PAGE_NUMBER = re.compile(r"\A\s*(page )?\d{1,4}\s*\n|\n\s*(page )?\d{1,4}( (of|/) \d{1,4})?\s*\Z", re.IGNORECASE)


def pdf_blocks(path: Path) -> tuple[list[Block], list[int]]:
    """Its blocks, and the pages that are only pictures."""
    try:
        document = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        raise Unreadable("it needs a password" if "password" in str(error).lower() else "it is damaged") from None
    blocks, scanned = [], []
    with closing(document):
        for number, page in enumerate(document, 1):
            text, drawn = page.get_textpage().get_text_range(), [one.type for one in page.get_objects()]
            if not text.strip():
                scanned += [number] if FPDF_PAGEOBJ_IMAGE in drawn else []
                continue
            with_tables = list(_around_tables(path, number)) if drawn.count(FPDF_PAGEOBJ_PATH) in TABLE_LINES else []
            blocks += with_tables or [_prose(text, number)]
    if not blocks:
        raise Unreadable("it has no text, as in a scan. Run OCR on it")
    return _with_whole_sentences([block for block in blocks if block.text]), scanned


def _prose(text: str, number: int) -> Block:
    # PDFium marks the hyphen of a word that was broken over two lines.
    return Block(_PAGE_NUMBER.sub("", re.sub("[\r\x02\ufffe]", "", text)).strip(), page_number=number)


def _around_tables(path: Path, number: int) -> Iterator[Block]:
    """Nothing, if the page has no table."""
    with pdfplumber.open(path, pages=[number]) as document:
        page: Any = document.pages[0]
        tables = [table for table in page.find_tables() if len(table.rows) > 1 and len(table.columns) > 1]
        for table in tables:
            page = page.outside_bbox(table.bbox, strict=False)
        if tables:
            yield _prose(page.extract_text(use_text_flow=True, x_tolerance_ratio=0.15), number)
        for table in tables:
            yield from table_blocks(table.extract(x_tolerance_ratio=0.15), page_number=number)


def _with_whole_sentences(blocks: list[Block]) -> list[Block]:
    """A sentence that runs over to the next page goes to the page on which it starts."""
    for at in range(1, len(blocks)):
        before, after = blocks[at - 1], blocks[at]
        if before.kind == after.kind == "prose" and after.text[0].islower() and before.text:
            end = sentence_spans(after.text)[0][1]
            blocks[at - 1] = replace(before, text=f"{before.text} {after.text[:end]}")
            blocks[at] = replace(after, text=after.text[end:].strip())
    return [block for block in blocks if block.text]
