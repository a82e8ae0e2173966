"""Paragraphs and tables as a document's blocks."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

from claimlab.documents.blocks import Block
from claimlab.documents.pdf.flow import LongTable, Part
from claimlab.documents.pdf.hyphens import Joiner
from claimlab.documents.pdf.paragraphs import CAPTION, LARGER, Paragraph, is_cut_short
from claimlab.documents.tables import table_blocks
from claimlab.text.sentences import sentence_spans

LONGEST_HEADING, DEEPEST_HEADING = 200, 6
_VERSION_OR_YEAR = re.compile(r"(?:\[?v?\d+(?:\.\d+)+|(?:19|20)\d\d)\]?(?:[-– (]+\d+[-/.]\d+[-/.]\d+\)?)?")


def blocks_of(flow: Sequence[Part], body_size: float) -> Iterator[Block]:
    paragraphs = [part for part in flow if isinstance(part, Paragraph)]
    joiner = Joiner(line.text for paragraph in paragraphs for line in paragraph.lines)
    headings = {paragraph for paragraph in paragraphs if _is_heading(paragraph, body_size)}
    # A bold line right above a table is its caption.
    headings -= {
        above
        for above, below in pairwise(flow)
        if isinstance(below, LongTable) and isinstance(above, Paragraph) and above.size < LARGER * body_size
    }
    sizes = sorted({round(heading.size) for heading in headings}, reverse=True)
    indents: list[float] = []
    for part in flow:
        if isinstance(part, LongTable):
            yield from _rows(part)
        elif part in headings:
            level = min(sizes.index(round(part.size)) + 1, DEEPEST_HEADING)
            yield Block(_text(part, joiner), "heading", level, part.pages[0])
        elif part.marker and not _is_note(part, body_size):
            indents = [*(indent for indent in indents if indent < part.indent - 0.6 * part.size), part.indent]
            part.lines[0].text = part.lines[0].text.removeprefix(part.marker).lstrip()
            yield Block(_text(part, joiner), "item", len(indents), part.pages[0])
            continue
        else:
            yield from _prose(part, joiner)
        if not (isinstance(part, Paragraph) and part.is_aside):
            indents = []


def _text(paragraph: Paragraph, joiner: Joiner) -> str:
    return joiner.joined(line.text for line in paragraph.lines)


def _is_note(item: Paragraph, body_size: float) -> bool:
    """A footnote keeps its number, which shows that the same number, raised, is a mark."""
    return item.marker[0] in "[0123456789" and item.size < 0.9 * body_size


def _is_heading(paragraph: Paragraph, body_size: float) -> bool:
    text = paragraph.text
    if paragraph.is_aside or len(text) > LONGEST_HEADING or " … " in text or CAPTION.match(text):
        return False
    is_named = sum(map(str.isalpha, text)) > 1 or (
        paragraph.size > LARGER * body_size and _VERSION_OR_YEAR.fullmatch(text)
    )
    if text.endswith((".", ":", "。")) or is_cut_short(text) or not is_named:
        return False
    # A table of contents has a page's number after each title.
    is_entry = len(paragraph.phrases) > 1 and paragraph.phrases[-1].text.isdecimal()
    if is_entry or (paragraph.marker and not paragraph.marker[0].isalnum()):
        return False
    is_bold = all(line.bold for line in paragraph.lines) and len(paragraph.lines) < 3
    return paragraph.size > LARGER * body_size or (is_bold and paragraph.size > 0.9 * body_size)


def _prose(paragraph: Paragraph, joiner: Joiner) -> Iterator[Block]:
    """A sentence belongs to the page on which it starts."""
    if paragraph.pages[0] == paragraph.pages[-1]:
        yield Block(_text(paragraph, joiner), page_number=paragraph.pages[0])
        return
    texts = [line.text for line in paragraph.lines]
    pieces = [*map(joiner.before, texts, texts[1:]), texts[-1]]
    text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    for page, group in groupby(sentence_spans(text), lambda span: paragraph.pages[bisect_right(ends, span[0])]):
        spans = list(group)
        yield Block(text[spans[0][0] : spans[-1][1]], page_number=page)


def _rows(table: LongTable) -> Iterator[Block]:
    """The table is read whole, and each row then finds its page by its values."""
    pages: dict[frozenset[str], deque[int]] = defaultdict(deque)
    for row, page in zip(table.rows, table.pages, strict=True):
        pages[frozenset(cell.text for cell in row) - {""}].append(page)
    page = table.pages[0]
    for block in table_blocks(table.rows):
        if waiting := pages.get(frozenset(value for _, value in block.cells) - {""}):
            page = waiting.popleft()
        yield replace(block, page_number=page)
