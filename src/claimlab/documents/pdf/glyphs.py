"""A page's glyphs as words, with how each is painted."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from claimlab.documents.pdf.direction import is_right_to_left
from claimlab.documents.pdf.drawing import colour_of, upright
from claimlab.documents.pdf.shapes import Text
from claimlab.documents.symbols import UNKNOWN, symbols

# In font sizes: the ink of a line above and below its baseline.
ASCENT, DESCENT = 0.7, 0.15
# Text within this many degrees of a page's edge runs along it, as in a crooked scan.
CROOKED = 8
_BOLD = re.compile(r"bold|black|heavy|demi|-medi\b|mediital|(cm|sf|ec)(ss)?bx|cmb10", re.IGNORECASE)
_SYMBOL_FONT = re.compile(rb"(?:[A-Z]{6}\+)?(Symbol|OpenSymbol|Wingdings)(?:MT|-Regular)?")
# PDFium reports a hyphen at a line's end as U+0002. Some fonts call their visible hyphen a soft one.
_HYPHENS = "\x02\xad\u2010\u2011"
# TeX sets an accent as a glyph of its own, over the letter that follows.
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
# TeX's bitmap fonts name no characters, but are ASCII apart from these.
_TEX_CODES = {11: "ff", 12: "fi", 13: "fl", 14: "ffi", 15: "ffl", 27: "ff", 28: "fi", 29: "fl", 30: "ffi", 31: "ffl"}


class Paint(NamedTuple):
    angle: int
    size: float
    bold: bool
    colour: tuple[int, int, int]
    is_inked: bool
    is_embedded: bool
    # A Type 3 font: it has no name, and may have no true size.
    is_drawn: bool
    # One of `_SYMBOL_FONT`'s names, or nothing.
    symbol_font: str


class Glyph(NamedTuple):
    text: str
    left: float
    right: float


@dataclass(slots=True)
class Word:
    glyphs: list[Glyph]
    baseline: float
    paint: Paint
    order: int
    after_space: bool
    # The address of its text object, by which its place among the drawn shapes is found.
    source: int
    is_detached: bool

    def placed(self) -> Text:
        size, baseline = self.paint.size, self.baseline
        left, right = self.glyphs[0].left, max(glyph.right for glyph in self.glyphs)
        text = "".join(glyph.text for glyph in self.glyphs)
        top, bottom = baseline - ASCENT * size, baseline + DESCENT * size
        marks = (self.paint.bold, self.order, self.after_space, self.is_detached)
        return Text(left, top, right, bottom, text, baseline, size, *marks)


def words_by_angle(page: pypdfium2.PdfPage) -> dict[int, list[Word]]:
    """Each angle's words are placed as `upright` turns them."""
    text_page = page.get_textpage()
    words = list(_words(text_page.raw, page.get_bbox()))
    text_page.close()
    _mend_drawn_fonts([word for word in words if word.paint.is_drawn])
    # TeX writes no spaces, and those in right-to-left text come out of order.
    has_spaces = 12 * sum(not word.is_detached for word in words) > len(words)
    has_spaces = has_spaces and not any(is_right_to_left(word.glyphs[0].text) for word in words)
    found = defaultdict(list)
    for word in words:
        word.is_detached &= has_spaces
        found[word.paint.angle].append(word)
    return found


def _words(text_page: Any, bounds: tuple[float, ...]) -> Iterator[Word]:
    box, x, y = pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    word: Word | None = None
    source, turns = None, {}
    after_space, is_parted, is_detached = False, False, True
    for index in range(pdfium.FPDFText_CountChars(text_page)):
        code = pdfium.FPDFText_GetUnicode(text_page, index)
        is_unmapped = pdfium.FPDFText_HasUnicodeMapError(text_page, index) == 1
        if code == 32 or (not is_unmapped and chr(min(code, 0x10FFFF)).isspace()):
            # PDFium's line breaks are guesses, which it also makes after raised text.
            after_space, is_parted = after_space or code not in (10, 13), True
            is_detached = is_detached and pdfium.FPDFText_IsGenerated(text_page, index) == 1
            continue
        if not (text_object := pdfium.FPDFText_GetTextObject(text_page, index)):
            continue
        if (address := ctypes.addressof(text_object.contents)) != source:
            source, paint = address, _paint(text_page, index, text_object)
            if paint.angle not in turns:
                turns[paint.angle] = upright(bounds, paint.angle)
            turn = turns[paint.angle]
            pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
            baseline = turn.on_point(x.value, y.value)[1]
        pdfium.FPDFText_GetLooseCharBox(text_page, index, box)
        one, other = turn.a * box.left + turn.c * box.bottom + turn.e, turn.a * box.right + turn.c * box.top + turn.e
        glyph = Glyph(_character(code, is_unmapped, paint), min(one, other), max(one, other))
        if word and not is_parted and word.paint == paint and _goes_on(word, glyph, baseline):
            _append(word.glyphs, glyph)
        else:
            yield from [word] if word else []
            word = Word([glyph], baseline, paint, index, after_space, address, is_detached)
        after_space, is_parted, is_detached = False, False, True
    yield from [word] if word else []


def _paint(text_page: Any, index: int, text_object: Any) -> Paint:
    matrix, name = pdfium.FS_MATRIX(), ctypes.create_string_buffer(256)
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    size = pdfium.FPDFText_GetFontSize(text_page, index)
    angle = math.degrees(math.atan2(matrix.b, matrix.a)) + (180 if size < 0 else 0)
    nearest = 90 * round(angle / 90)
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    font, mode = pdfium.FPDFTextObj_GetFont(text_object), pdfium.FPDFTextObj_GetTextRenderMode(text_object)
    pdfium.FPDFFont_GetBaseFontName(font, name, len(name))
    is_outline = mode in (pdfium.FPDF_TEXTRENDERMODE_STROKE, pdfium.FPDF_TEXTRENDERMODE_STROKE_CLIP)
    colour, alpha = colour_of(text_object, is_outline)
    return Paint(
        angle=(nearest if abs(angle - nearest) <= CROOKED else round(angle)) % 360,
        size=max(round(abs(size) * scale, 2), 0.01),
        bold=bool(_BOLD.search(name.value.decode("latin-1"))) or mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE,
        colour=colour,
        is_inked=alpha > 0 and mode != pdfium.FPDF_TEXTRENDERMODE_INVISIBLE,
        is_embedded=pdfium.FPDFFont_GetIsEmbedded(font) == 1,
        is_drawn=not name.value,
        symbol_font=found[1].decode().lower() if (found := _SYMBOL_FONT.fullmatch(name.value)) else "",
    )


def _character(code: int, is_unmapped: bool, paint: Paint) -> str:
    if is_unmapped:
        # `code` is then the font's own number for the glyph. `_mend_drawn_fonts` decides whether to believe it.
        is_plausible = paint.is_drawn and (code in _TEX_CODES or 32 < code < 127)
        return UNKNOWN + _TEX_CODES.get(code, chr(code)) if is_plausible else UNKNOWN
    character = chr(min(code, 0x10FFFF))
    if paint.symbol_font and (character.isascii() or "\uf000" < character <= "\uf0ff"):
        return _symbol(character, paint.symbol_font)
    if character in _HYPHENS:
        return "-"
    if character in "\u200b\ufeff":
        return ""
    return UNKNOWN if unicodedata.category(character) in ("Cc", "Co") else character


def _symbol(character: str, font: str) -> str:
    """Word and LibreOffice name such a font's glyph by its code, and not by the sign that it shows."""
    if character.isascii() and not character.isalpha():
        return "-" if character in _HYPHENS else character
    # OpenSymbol also stands in for Wingdings, whose bullets have these codes.
    if font == "opensymbol" and character in "\uf06c\uf06e\uf071\uf075\uf076":
        return "•"
    return symbols(character, font.removeprefix("open"))


def _goes_on(word: Word, glyph: Glyph, baseline: float) -> bool:
    last, size = word.glyphs[-1], word.paint.size
    if word.paint.is_drawn:
        size = max(size, last.right - last.left, glyph.right - glyph.left)
    if abs(baseline - word.baseline) > 0.1 * size:
        return False
    if is_right_to_left(glyph.text) or is_right_to_left(last.text):
        # PDFium's order for these is unreliable, so each glyph is placed by itself. A ligature's letters share a box.
        return glyph[1:] == last[1:]
    return last.left <= (glyph.left + glyph.right) / 2 and glyph.left <= last.right + 0.6 * size


def _append(glyphs: list[Glyph], glyph: Glyph) -> None:
    last = glyphs[-1]
    if last.text in _ACCENTS and glyph.left < (last.left + last.right) / 2:
        glyphs[-1] = glyph._replace(text=glyph.text.replace("ı", "i") + _ACCENTS[last.text])
    elif "\ud800" <= last.text <= "\udbff" and "\udc00" <= glyph.text <= "\udfff":
        glyphs[-1] = glyph._replace(text=(last.text + glyph.text).encode("utf-16", "surrogatepass").decode("utf-16"))
    elif glyph.text == "ل" and last.text in "اأإآ":
        # Lam and alef are one glyph, whose letters PDFium may turn round.
        glyphs.insert(-1, glyph)
    else:
        glyphs.append(glyph)


def _mend_drawn_fonts(words: list[Word]) -> None:
    """Takes the size from the glyphs' widths, and their numbers for ASCII if they then read like text."""
    if not words:
        return
    guesses = [glyph.text[1:] for word in words for glyph in word.glyphs if glyph.text.startswith(UNKNOWN)]
    is_ascii = sum(guess in ("a", "e", "i", "o", "u", "n", "t", "s", "r") for guess in guesses) > 0.4 * len(guesses)
    width = median(glyph.right - glyph.left for word in words for glyph in word.glyphs)
    for word in words:
        if word.paint.size < 0.5 * width:
            word.paint = word.paint._replace(size=round(2 * width))
        word.glyphs = [
            glyph._replace(text=(is_ascii and glyph.text[1:]) or UNKNOWN) if glyph.text.startswith(UNKNOWN) else glyph
            for glyph in word.glyphs
        ]
