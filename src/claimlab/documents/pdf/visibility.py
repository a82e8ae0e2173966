"""Which words a person sees, and which of those are struck out."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby
from statistics import median

import numpy as np
from pypdfium2 import PdfMatrix, PdfPage

from claimlab.documents.pdf.drawing import Drawing, Shape, upright
from claimlab.documents.pdf.glyphs import Glyph, Word
from claimlab.documents.pdf.shapes import Box, Text, spans

# Shades, of 255, that are too close to tell apart.
FAINT = 12
MOST_PIXELS = 4_000_000
SMALLEST_TEXT = 1.5
# In font sizes above the baseline. An underline is lower, and a rule above the line is higher.
STRIKE_HEIGHTS = (0.12, 0.55)


class Rendering:
    """The page as a viewer shows it. Blank places reveal text that is clipped, covered, or the colour of its ground."""

    def __init__(self, page: PdfPage) -> None:
        self._page = page
        self._turn = upright(page.get_bbox(), page.get_rotation())
        width, height = page.get_size()
        self._scale = min(1.0, (MOST_PIXELS / max(width * height, 1)) ** 0.5)

    @cached_property
    def _pixels(self) -> np.ndarray:
        bitmap = self._page.render(scale=self._scale, rev_byteorder=True, may_draw_forms=False)
        return bitmap.to_numpy()[:, :, :3].copy()

    def to_pixels(self, turn: PdfMatrix) -> PdfMatrix:
        """From the places that `turn` gives. It is a reflection, and so undoes itself but for its shift."""
        back = PdfMatrix().translate(-turn.e, -turn.f).multiply(PdfMatrix(turn.a, turn.b, turn.c, turn.d))
        return back.multiply(self._turn).scale(self._scale, self._scale)

    def shows(self, word: Text, colour: tuple[int, int, int], to_pixels: PdfMatrix) -> bool:
        def patch(top: float, bottom: float) -> np.ndarray:
            inset = min(word.width / 4, 1.5)
            x0, y0, x1, y1 = to_pixels.on_rect(word.left + inset, top, word.right - inset, bottom)
            return self._pixels[max(int(y0), 0) : int(y1) + 1, max(int(x0), 0) : int(x1) + 1].reshape(-1, 3)

        if len(ink := patch(word.top + 0.1 * word.size, word.baseline)) < 4:
            return True
        if (ink.max(axis=0) - ink.min(axis=0)).max() <= FAINT:
            return False
        if not _is_white(colour):
            return True
        # The ink may be that of other text, so white text needs a darker ground just above or below it.
        grounds = [patch(y, y) for y in (word.top - 0.12 * word.size, word.bottom)]
        return any(len(ground) and (ground.min(axis=1) < 255 - FAINT).mean() > 0.75 for ground in grounds)


def _is_white(colour: tuple[int, int, int]) -> bool:
    return min(colour) >= 255 - FAINT


def seen_words(words: list[Word], sheet: Box, drawing: Drawing, rendering: Rendering, turn: PdfMatrix) -> list[Word]:
    to_pixels = rendering.to_pixels(turn)
    boxes = [(word, box) for word in words if sheet.holds(box := word.placed())]
    inked = [
        (word, box)
        for word, box in boxes
        if word.paint.is_inked
        and word.paint.size >= SMALLEST_TEXT
        and (not _can_be_looked_for(word, box.text) or rendering.shows(box, word.paint.colour, to_pixels))
    ]
    uninked = [(word, box) for word, box in boxes if not word.paint.is_inked]
    return _not_overwritten(inked, drawing) + _recognised(uninked, len(inked), sheet, drawing)


def _can_be_looked_for(word: Word, text: str) -> bool:
    """A font that the file lacks may be missing here too. A lone sign may have no ink where letters have theirs."""
    if not word.paint.is_embedded and any(character > "\u024f" and character.isalpha() for character in text):
        return False
    return _is_white(word.paint.colour) or any(map(str.isalnum, text))


def _not_overwritten(words: list[tuple[Word, Text]], drawing: Drawing) -> list[Word]:
    """Without those that were painted over, to put other words in their place."""
    gone = set()
    first = min((drawing.depths.get(word.source, 0) for word, _ in words), default=0)
    for fill in (fill for fill in drawing.fills if fill.depth > first):
        inside = [(drawing.depths.get(word.source, fill.depth), box) for word, box in words if fill.holds(box)]
        newer = [box for depth, box in inside if depth > fill.depth]
        gone |= {box for depth, box in inside if depth < fill.depth and any(box.meets(new, -1) for new in newer)}
    return [word for word, box in words if box not in gone]


def _recognised(uninked: list[tuple[Word, Text]], inked: int, sheet: Box, drawing: Drawing) -> list[Word]:
    """OCR lays text without ink over a scan."""
    area = sum(picture.width * picture.height for picture in drawing.pictures)
    words = [word for word, box in uninked if any(picture.holds(box) for picture in drawing.pictures)]
    is_scan = area > 0.5 * sheet.width * sheet.height or not inked
    if not words or not (is_scan or (area > 0.2 * sheet.width * sheet.height and len(words) > 3 * inked)):
        return []
    if len(words) < inked / 10:
        return []
    # OCR guesses each line's size anew.
    usual = median(word.paint.size for word in words)
    return [
        replace(word, paint=word.paint._replace(size=usual)) if 0.75 < word.paint.size / usual < 1.3 else word
        for word in words
    ]


def without_struck(words: list[Word], drawing: Drawing, marked: list[Box]) -> Iterator[Text]:
    """A struck word keeps its place, so that it leaves no gap that looks like a column's edge, and loses its text."""
    lines = _strikes(words, drawing)
    for word in words:
        box = word.placed()
        through = [area for area in marked if area.top <= box.y <= area.bottom] + lines.get(word.order, [])
        if not through:
            yield box
            continue
        runs = groupby(word.glyphs, partial(_is_under, through))
        for at, (is_struck, glyphs) in enumerate(runs):
            part = replace(word, glyphs=list(glyphs), after_space=word.after_space and not at).placed()
            yield replace(part, text="") if is_struck else part


def _is_under(strikes: list[Box], glyph: Glyph) -> bool:
    return any(strike.left <= (glyph.left + glyph.right) / 2 <= strike.right for strike in strikes)


def _strikes(words: list[Word], drawing: Drawing) -> dict[int, list[Box]]:
    """The lines through each word, by its order."""
    if not drawing.across or not words:
        return {}
    words = sorted(words, key=lambda word: word.baseline)
    baselines, largest = [word.baseline for word in words], max(word.paint.size for word in words)
    found: dict[int, list[Box]] = {}
    for line in drawing.across:
        near = words[bisect_left(baselines, line.y) : bisect_right(baselines, line.y + STRIKE_HEIGHTS[1] * largest)]
        crossed = [word.placed() for word in near if _crosses(line, word)]
        if crossed and not _is_grid_line(line, crossed, drawing):
            for box in crossed:
                found.setdefault(box.order, []).append(line)
    return found


def _is_grid_line(line: Shape, crossed: list[Text], drawing: Drawing) -> bool:
    """A line of a chart or a table may pass behind one label. It is much longer, and is not alone."""
    labels = spans(crossed, slack=crossed[0].size)
    if len(labels) > 1 or labels[0][1] - labels[0][0] > 0.6 * line.width:
        return False
    twins = sum(abs(other.left - line.left) + abs(other.right - line.right) < 1 for other in drawing.across)
    return twins > 2 or any(line.meets(other, 1) for other in drawing.down)


def _crosses(line: Shape, word: Word) -> bool:
    return (
        line.left < word.glyphs[-1].right
        and word.glyphs[0].left < line.right
        and STRIKE_HEIGHTS[0] < (word.baseline - line.y) / word.paint.size < STRIKE_HEIGHTS[1]
        and line.height < 0.35 * word.paint.size
        and _is_white(line.colour) <= _is_white(word.paint.colour)
    )
