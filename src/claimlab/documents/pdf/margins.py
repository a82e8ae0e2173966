"""Running heads, running feet and page numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from claimlab.documents.pdf.aligned import WIDEST_ROW_GAP
from claimlab.documents.pdf.lines import as_one, lines_of
from claimlab.documents.pdf.paragraphs import LARGER, is_cut_short, is_ended
from claimlab.documents.pdf.shapes import Page, Text, gap_between, is_same_size, strips

# Lines from a page's edge, and pages before and after, that are compared.
MOST_LINES, NEARBY_PAGES = 4, 4
# Shares of a page's height: where a head may stand, and where little else does.
EDGE, MARGIN = 0.2, 0.1
_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*((?:page|seite|p\.) ?)?(\d{1,4}|[ivx]{1,6})( ?(?:of|von|/) ?\d+)?[-–—\]) ]*", re.I
)


_NUMBER_AT_AN_END = re.compile(r"^\W*(\d+|[ivx]+)\b|\b(\d+|[ivx]+)\W*$|[|·•–] ?\d+ ?[|·•–]")


@dataclass
class _Edge:
    """A line near the top or the bottom of a page."""

    page: Page
    phrases: list[Text]
    line: Text
    is_top: bool
    # The line that follows, further in, and the white space up to it in font sizes.
    inner: list[Text]
    gap: float

    @property
    def distance(self) -> float:
        return self.line.y if self.is_top else self.page.height - self.line.y


def clear_margins(pages: Sequence[Page], body_size: float) -> None:
    """Takes heads and feet out of each page's phrases. One that may say something is kept once, as an aside."""
    sides = [list(_edges(page, is_top)) for page in pages for is_top in (True, False)]
    by_page = defaultdict(list)
    for edge in (edge for side in sides for edge in side):
        by_page[edge.page.number, edge.is_top].append(edge)
    said: set[str] = set()
    for side in sides:
        for edge in side:
            number = edge.page.number
            others = [
                other
                for near in range(number - NEARBY_PAGES, number + NEARBY_PAGES + 1)
                for other in (by_page.get((near, edge.is_top), []) if near != number else [])
            ]
            if _is_table_row(edge):
                break
            text, is_first = edge.line.text, _pattern(edge.line.text) not in said
            if _is_running(edge, others, body_size):
                said.add(_pattern(text))
                if is_first and edge.is_top and edge.line.size > LARGER * body_size:
                    continue  # The title, where it first stands.
                edge.page.asides += [edge.phrases] if is_first and is_ended(text) and len(text.split()) > 3 else []
            elif not _is_page_number(edge):
                if len(pages) < 2 or not _stands_alone(edge, others, body_size):
                    break
                edge.page.asides.append(edge.phrases)
            edge.page.phrases = [phrase for phrase in edge.page.phrases if phrase not in edge.phrases]


def _edges(page: Page, is_top: bool) -> Iterator[_Edge]:
    bands = strips([*page.phrases, *page.tables])[:: 1 if is_top else -1]
    for at, strip in enumerate(bands[:MOST_LINES]):
        phrases = [item for item in strip if isinstance(item, Text)]
        if len(phrases) < len(strip) or len(lines := lines_of(phrases)) > 2:
            return
        line, inner = as_one([phrase for one in lines for phrase in one]), bands[at + 1] if at + 1 < len(bands) else []
        gap = max(gap_between(strip, inner), gap_between(inner, strip)) / line.size if inner else float("inf")
        edge = _Edge(page, phrases, line, is_top, [item for item in inner if isinstance(item, Text)], gap)
        if edge.distance > (EDGE if at or not _PAGE_NUMBER.fullmatch(line.text) else 2 * EDGE) * page.height:
            return
        yield edge


def _pattern(text: str) -> str:
    return re.sub(r"\d+|^[ivx]+\b|\b[ivx]+$", "0", text)


def _repeats(one: str, other: str, pages_apart: int) -> bool:
    """The same words, in which one number may differ as the pages' numbers do."""
    numbers = zip(re.findall(r"\d{1,9}", one), re.findall(r"\d{1,9}", other), strict=False)
    steps = [int(a) - int(b) for a, b in numbers if a != b]
    return _pattern(one) == _pattern(other) and steps in ([], [pages_apart])


def _is_table_row(edge: _Edge) -> bool:
    """A table's header also repeats at the top of each page."""
    if not 1 < len(edge.phrases) == len(edge.inner) or edge.gap > WIDEST_ROW_GAP:
        return False
    pairs = list(zip(edge.phrases, edge.inner, strict=True))
    is_aligned = all(one.left < other.right + one.size and other.left < one.right + one.size for one, other in pairs)
    is_like_it = 0.85 < edge.line.size / edge.inner[0].size < 1.3
    return (
        is_aligned
        and is_like_it
        and not any(_PAGE_NUMBER.fullmatch(one.text) and "age" in one.text for one, _ in pairs)
    )


def _is_running(edge: _Edge, others: list[_Edge], body_size: float) -> bool:
    text, size = edge.line.text, edge.line.size
    is_distinct = edge.gap > 1 or not is_same_size(size, body_size)
    is_small = size < LARGER * body_size
    for other in others:
        if abs(other.distance - edge.distance) > 0.5 * size or not is_same_size(other.line.size, size):
            continue
        apart = edge.page.number - other.page.number
        if text == other.line.text:
            return is_distinct or not (is_cut_short(text) or text[0].islower())
        if _repeats(text, other.line.text, apart):
            # Sentences and titles may be alike too, but for a number.
            is_label = is_distinct and is_small and not is_ended(text) and bool(_NUMBER_AT_AN_END.search(text))
            if is_label or re.search(r"(?i)\bpage \d", text):
                return True
        # A chapter's name changes, while the page's number beside it counts on.
        if edge.gap > 1 and is_small and {number - apart for number in _numbers(edge)} & _numbers(other):
            return True
    return False


def _numbers(edge: _Edge) -> set[int]:
    return {int(phrase.text) for phrase in edge.phrases if phrase.text.isdecimal() and len(phrase.text) < 5}


def _is_page_number(edge: _Edge) -> bool:
    if not (found := _PAGE_NUMBER.fullmatch(edge.line.text)):
        return False
    label, number, total = found.groups()
    is_own = not number.isdecimal() or int(number) == edge.page.number or found[0] != number
    is_indented = not edge.inner or abs(edge.line.left - edge.inner[0].left) > 3 * edge.line.size
    return bool(label and edge.gap > 0.6) or (bool(total or is_own) and (edge.gap > 1.2 or is_indented))


def _stands_alone(edge: _Edge, others: list[_Edge], body_size: float) -> bool:
    """A head that no other page repeats. It is further out than their text, and no part of a sentence."""
    line = edge.line
    if edge.distance > MARGIN * edge.page.height or edge.gap < 1.2 or not edge.inner or line.size > LARGER * body_size:
        return False
    if is_cut_short(line.text) or line.text[0].islower() or line.text.isdecimal():
        return False
    inner = edge.inner[0]
    is_further_out = all(other.distance > edge.distance + line.size or other.gap > 1.2 for other in others)
    if is_ended(line.text):
        # The text starts below it: where it does on the other pages, or within a sentence.
        is_level = any(abs(other.line.baseline - inner.baseline) < 1 for other in others)
        is_high = is_level and edge.distance < 0.6 * MARGIN * edge.page.height
        return edge.is_top and is_further_out and (is_high or inner.text[0].islower())
    if edge.is_top:
        return inner.text[0].islower() or (is_further_out and not (line.bold and edge.gap < 2))
    # A paragraph's first line, or a table's, can also be a page's last.
    is_in_sentence = not is_ended(edge.inner[-1].text) and not inner.bold and is_same_size(inner.size, line.size)
    return is_further_out and len(edge.phrases) < 3 and (is_in_sentence or line.left - inner.left > 5 * line.size)
