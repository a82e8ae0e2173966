"""Lines to paragraphs, headings and the items of lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from claimlab.documents.pdf.lines import BULLETS, MARKER, as_one, lines_of, reads_leftwards
from claimlab.documents.pdf.shapes import Text, is_same_size
from claimlab.text import sentences
from claimlab.text.abbreviations import NEVER_LAST, SENTENCE_OPENERS

# A line this near the paragraph's width, once the next word is added, was full.
FULL_LINE = 0.8
# In font sizes, from one baseline to the next.
WIDEST_SPACING = 3.2
# Text that is this many times the body's size stands out as a heading does.
LARGER = 1.12
_ITEM = re.compile(rf"(?:{MARKER}) (?=\S)|[{BULLETS}](?=\w)")
_NOTE = re.compile(r"[⁰¹²³⁴-⁹]+ ")
CAPTION = re.compile(
    r"(?:Table|Tab\.|Figure|Fig\.|Listing|Chart|Exhibit|Tabelle|Abbildung|Tableau|Tabla) ?"
    r"[A-Z]?[\dIVX][\d.-]*+(?:(?<=\.)|:| [-–—(A-Z]|$)"
)


@dataclass(eq=False)
class Paragraph:
    lines: list[Text]
    # The page of each line.
    pages: list[int]
    # Its bullet or number, if it is an item.
    marker: str = ""
    # From its column's edge.
    indent: float = 0
    # Whether it opens a stretch of text, as below a table, so that it may finish an earlier sentence.
    is_first: bool = False
    # A footnote, or text in a margin.
    is_aside: bool = False
    # Of its last line, should that be a table's row that is alone on its page.
    phrases: list[Text] = field(default_factory=list)

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def text(self) -> str:
        """Roughly: hyphens are not settled."""
        return " ".join(line.text for line in self.lines)


def is_ended(text: str) -> bool:
    """Footnote marks and German closing quotes aside."""
    return sentences.is_ended(text.rstrip("⁰¹²³⁴⁵⁶⁷⁸⁹«“"))


def is_cut_short(text: str) -> bool:
    """Whether no sentence, heading or item can end so."""
    return text.endswith(",") or bool(re.search(r"\w-$", text[-2:])) or text.rsplit(maxsplit=1)[-1] in NEVER_LAST


def must_go_on(text: str, following: str) -> bool:
    is_open = not is_ended(text) and not text.endswith(":")
    return is_cut_short(text) or (is_open and following[0].islower() and not _ITEM.match(following))


def paragraphs_of(phrases: list[Text], page: int) -> list[Paragraph]:
    """`phrases` are of one column."""
    rows = lines_of(phrases)
    lines = [as_one(row) for row in rows]
    if reads_leftwards(lines):
        # Mirrored, so that lines start on the left.
        for line in lines:
            line.left, line.right = -line.right, -line.left
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    row_of, found = dict(zip(lines, rows, strict=True)), list[Paragraph]()
    for group in _evenly_spaced(lines):
        end = max(line.right for line in group)
        is_prose = any(is_ended(line.text) or line.text[0].islower() or ". " in line.text[4:] for line in group)
        is_wrapped = is_prose and end - left > 0.5 * (right - left)
        for at, line in enumerate(group):
            if not at or not _continues(found[-1], line, end if is_wrapped else None):
                item = _ITEM.match(line.text)
                found.append(Paragraph([], [], item[0].strip() if item else "", line.left - left))
                found[-1].is_aside = bool(_NOTE.match(line.text))
            found[-1].lines.append(line)
            found[-1].pages.append(page)
            found[-1].phrases = row_of[line]
    found[0].is_first = True
    return found


def _evenly_spaced(lines: list[Text]) -> Iterator[list[Text]]:
    """Parts the lines where their size changes, or where there is more space than usual."""
    steps = sorted((lower.baseline - upper.baseline) / lower.size for upper, lower in pairwise(lines))
    usual = min(max(steps[len(steps) // 4], 1.15), 2.4) if steps else 0
    group = lines[:1]
    for upper, lower in pairwise(lines):
        step = (lower.baseline - upper.baseline) / lower.size
        is_close = step < 1.2 * usual or (step < WIDEST_SPACING and must_go_on(upper.text, lower.text))
        # A line that is mostly code or capitals may be set a little smaller.
        is_alike = is_same_size(upper.size, lower.size) or (
            0.8 < upper.size / lower.size < 1.25 and step < 1.6 and _runs_on(upper, lower)
        )
        if not (is_close and is_alike):
            yield group
            group = []
        group.append(lower)
    yield group


def _runs_on(upper: Text, lower: Text) -> bool:
    is_long = upper.width > 25 * upper.size and not upper.bold and upper.size < 1.15 * lower.size
    return must_go_on(upper.text, lower.text) or (is_long and not is_ended(upper.text) and upper.text[-1] != ":")


def _continues(paragraph: Paragraph, line: Text, end: float | None) -> bool:
    """`end` is where lines wrap, unless they look like one statement a line."""
    first, last = paragraph.lines[0], paragraph.lines[-1]
    # A word in a script without spaces is taken as a few characters.
    next_word = line.width * min(len(line.text.split()[0]) + 1, 20) / len(line.text)
    is_full = end is not None and last.width + next_word > FULL_LINE * (end - last.left)
    is_open = not is_ended(last.text) and not last.text.endswith(":")
    if _NOTE.match(line.text) or " … " in last.text:
        return False
    if item := _ITEM.match(line.text):
        # A number or a dash may also be the next word of a sentence.
        is_word = is_open and (is_full or is_cut_short(last.text)) and abs(line.left - last.left) < 0.5 * line.size
        is_next_item = paragraph.marker and line.left < first.left + 0.5 * line.size
        return is_word and not is_next_item and item[0][0] not in BULLETS and not last.bold
    if must_go_on(last.text, line.text):
        return not (last.bold and not line.bold and not is_full and not is_cut_short(last.text))
    if last.bold != line.bold and not (is_full and is_open and len(paragraph.lines) > 1):
        return False
    if paragraph.marker:
        return line.left > first.left + 0.5 * line.size or (is_full and is_open)
    if is_ended(last.text):
        # The full stop may be an abbreviation's, which is for the splitter to decide.
        is_near = line.baseline - last.baseline < 1.6 * line.size or last.width > 15 * line.size
        return is_near and line.left - last.left < (3 if is_full else 0.5) * line.size and not CAPTION.match(line.text)
    if is_full or not is_open:
        return is_full
    # A short line that ends in no mark is a label, unless the next one reads like the rest of its sentence.
    opens_sentence = line.text.split()[0].rstrip(",") in SENTENCE_OPENERS or re.match(r"[^.]{1,25}:", line.text)
    is_rest = last.text.count(" ") > 2 and not opens_sentence and (is_ended(line.text) or ". " in line.text)
    return bool(is_rest or re.match(r"[\d.,%]+[.,]", line.text) or ". " in last.text[8:])
