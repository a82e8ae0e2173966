"""A PDF file as a document. Pages are read one at a time, and only their text is kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pypdfium2
import pypdfium2.raw as pdfium

from claimlab.documents.blocks import Document, Unreadable
from claimlab.documents.pdf.blocks import blocks_of
from claimlab.documents.pdf.drawing import Drawing, read_drawing, shown_annotations, struck_areas, upright
from claimlab.documents.pdf.flow import LongTable, Part, joined
from claimlab.documents.pdf.glyphs import words_by_angle
from claimlab.documents.pdf.grids import ruled_tables, whole_rules
from claimlab.documents.pdf.layout import in_reading_order
from claimlab.documents.pdf.lines import phrases_of
from claimlab.documents.pdf.margins import clear_margins
from claimlab.documents.pdf.paragraphs import is_ended, paragraphs_of
from claimlab.documents.pdf.shapes import Box, Page, Table, Text
from claimlab.documents.pdf.visibility import Rendering, seen_words, without_struck
from claimlab.documents.symbols import UNKNOWN

PICTURES = "are pictures whose text, if any, cannot be read"
UNNAMED = "have characters whose font does not say what they are"
DAMAGED = "are damaged"
MOST_PAGES_NAMED = 20
# A page with no text and this many drawn segments may hold letters that were turned into outlines.
OUTLINED_TEXT = 200
# Text in more directions than this is set on a curve, letter by letter.
MOST_DIRECTIONS = 8
# Annotations that show text, or that may strike it.
_WRITTEN_ON = (pdfium.FPDF_ANNOT_WIDGET, pdfium.FPDF_ANNOT_FREETEXT, pdfium.FPDF_ANNOT_LINE, pdfium.FPDF_ANNOT_INK)


def pdf_document(path: Path) -> Document:
    try:
        file = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        raise Unreadable("it needs a password" if "password" in str(error).lower() else "it is damaged") from None
    pages: list[Page] = []
    unread: dict[str, list[int]] = defaultdict(list)
    with closing(file):
        # This draws the fields of a form that has stored only their values.
        file.init_forms()
        for number in range(1, len(file) + 1):
            try:
                with closing(_opened(file, number)) as page:
                    read, problems = _read_page(page, number)
            except pypdfium2.PdfiumError:
                read, problems = [], [DAMAGED]
            pages += read
            for problem in problems:
                unread[problem].append(number)
    body_size = _body_size(pages)
    clear_margins(pages, body_size)
    blocks = list(blocks_of(joined((part for page in pages for part in _parts(page)), body_size), body_size))
    if not blocks and UNNAMED in unread:
        raise Unreadable("its fonts do not say what their characters are. Run OCR on it")
    if not blocks:
        raise Unreadable("it is damaged" if DAMAGED in unread else "it has no text, as in a scan. Run OCR on it")
    return Document(blocks, [_remark(problem, numbers) for problem, numbers in unread.items()])


def _remark(problem: str, numbers: list[int]) -> str:
    named = ", ".join(map(str, numbers[:MOST_PAGES_NAMED])) + (", …" if len(numbers) > MOST_PAGES_NAMED else "")
    return f"{len(numbers)} of its pages {problem} ({named})."


def _opened(file: pypdfium2.PdfDocument, number: int) -> pypdfium2.PdfPage:
    """With what was typed into its form or written on it as part of the page. The file is not changed."""
    page = file[number - 1]
    if not list(shown_annotations(page, *_WRITTEN_ON)):
        return page
    # Flattening would also remove the annotations that strike text out.
    is_struck = list(shown_annotations(page, pdfium.FPDF_ANNOT_STRIKEOUT))
    if is_struck or pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY) != pdfium.FLATTEN_SUCCESS:
        return page
    page.close()
    return file[number - 1]


def _read_page(page: pypdfium2.PdfPage, number: int) -> tuple[list[Page], list[str]]:
    """Its text in each direction, and what of it cannot be read."""
    bounds, rendering = page.get_bbox(), Rendering(page)
    by_angle = words_by_angle(page) or {0: []}
    angles = sorted(by_angle, key=lambda angle: -sum(len(word.glyphs) for word in by_angle[angle]))
    read, problems, seen = list[Page](), [], list[Text]()
    for angle in angles[:MOST_DIRECTIONS]:
        turn = upright(bounds, angle)
        sheet, drawing = Box(*turn.on_rect(*bounds)), read_drawing(page, turn)
        visible = seen_words(by_angle[angle], sheet, drawing, rendering, turn)
        words = list(without_struck(visible, drawing, struck_areas(page, turn)))
        seen += words
        if not read and all(word.paint.is_inked for word in visible) and _is_picture(words, sheet, drawing):
            problems.append(PICTURES)
        tables, words = ruled_tables(words, drawing)
        phrases = phrases_of(words, drawing.dots)
        is_main = angle % 90 == 0 and not any(one.is_main for one in read)
        read.append(Page(number, sheet.height, is_main, phrases, tables, whole_rules(drawing.across)))
    # A lone one at the start of a phrase has been taken for a bullet.
    unnamed = sum(word.text.count(UNKNOWN) for word in seen)
    bullets = sum(phrase.text.startswith("•") for one in read for phrase in one.phrases)
    return read, problems + [UNNAMED] * (unnamed > bullets)


def _is_picture(words: list[Text], sheet: Box, drawing: Drawing) -> bool:
    """A scan may bear a little text, such as a stamp or a page number."""
    if not words:
        return bool(drawing.pictures) or drawing.segments > OUTLINED_TEXT
    page = sheet.width * sheet.height
    pictures = min(sum(picture.width * picture.height for picture in drawing.pictures), page)
    return pictures > 0.05 * page and sum(word.width * word.size for word in words) < 0.03 * pictures


def _body_size(pages: Sequence[Page]) -> float:
    """The largest size in which many sentences end. Small print may well fill more of the pages."""
    sentences: Counter[float] = Counter()
    everything: Counter[float] = Counter()
    for phrase in (phrase for page in pages for phrase in page.phrases):
        everything[round(phrase.size, 1)] += len(phrase.text)
        sentences[round(phrase.size, 1)] += len(phrase.text) * (is_ended(phrase.text) or ". " in phrase.text[8:])
    if not (weights := +sentences or everything):
        return 10.0
    return max(size for size, weight in weights.items() if weight >= 0.3 * max(weights.values()))


def _parts(page: Page) -> Iterator[Part]:
    for phrases in page.asides:
        yield from (replace(paragraph, is_aside=True) for paragraph in paragraphs_of(phrases, page.number))
    for stretch in in_reading_order([*page.phrases, *page.tables], page.rules):
        if isinstance(stretch, Table):
            yield LongTable(stretch.rows, [page.number] * len(stretch.rows), stretch)
            continue
        for paragraph in paragraphs_of(stretch, page.number):
            paragraph.is_aside |= not page.is_main
            yield paragraph
