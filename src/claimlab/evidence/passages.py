"""Pages cut into passages of a dozen sentences, so that a book is searched as quickly as a page."""

from collections.abc import Iterator
from dataclasses import dataclass

from claimlab.evidence.page import Page
from claimlab.text.subjects import SENTENCES_BACK, points_back

SENTENCES_PER_PASSAGE = 12
# A longer sentence is searched in overlapping windows, so that no part of it lies past what a model reads.
LONGEST_READ, WINDOW, OVERLAP = 700, 500, 120


@dataclass(frozen=True)
class Passage(Page):
    """A part of a page. Each sentence has its entry in `contexts`."""

    @property
    def texts(self) -> list[str]:
        """The sentences as they are searched."""
        return [f"{context} {text}".lstrip() for context, (_, text) in zip(self.contexts, self.sentences, strict=True)]


def windows(text: str) -> list[str]:
    if len(text) <= LONGEST_READ:
        return [text]

    def at_a_space(place: int) -> int:
        space = text.find(" ", place, place + 30)
        return place if space < 0 or not place else space

    starts = range(0, len(text) - OVERLAP, WINDOW - OVERLAP)
    return [text[at_a_space(start) : at_a_space(start + WINDOW)].strip() for start in starts]


def passages(page: Page, in_order: bool) -> Iterator[Passage]:
    """Only sentences known to be `in_order` infer a context. A table's pages rely on their titles."""
    rows: list[tuple[int, str, str, int]] = []
    context, distance = "", 0
    for position, (line, text) in enumerate(page.sentences):
        leans, distance = in_order and points_back(text), distance + 1
        number = page.page_numbers[position] if page.page_numbers else 0
        stated = page.contexts[position] if page.contexts else ""
        inferred = context if leans and distance <= SENTENCES_BACK else ""
        rows += [(line, window, stated or inferred, number) for window in windows(text)]
        if not leans:
            context, distance = text if len(text) <= WINDOW else "", 0
    count = max(1, round(len(rows) / SENTENCES_PER_PASSAGE))
    for part in range(count):
        some = rows[-(-part * len(rows) // count) : -(-(part + 1) * len(rows) // count)]
        numbers = [row[3] for row in some] if page.page_numbers else []
        yield Passage(page.id, page.title, [row[:2] for row in some], page.file, numbers, [row[2] for row in some])
