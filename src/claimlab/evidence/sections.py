"""A document as an archive's pages: one for each section, titled by the headings above it."""

from collections.abc import Iterator, Sequence
from itertools import count

from claimlab.documents.blocks import BOLD_LINE, Block
from claimlab.documents.reading import SPREADSHEETS
from claimlab.evidence.page import Page
from claimlab.text.sentences import denies, is_ended, split_sentences
from claimlab.text.subjects import points_back

# A heading this long states something, and is cited as a sentence too.
HEADLINE_WORDS = 5
LONGEST_TITLE, LONGEST_LEAD_IN = 150, 300
# A longer item is split into sentences, each of which is given what the item stands under.
LONGEST_WHOLE_ITEM = 300
# An answer of no more words means little without its question.
SHORT_ANSWER_WORDS = 6


def _sections(blocks: list[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    headings: list[Block] = []
    body: list[Block] = []
    for block in blocks:
        if block.kind != "heading":
            body.append(block)
            continue
        if body or (headings and headings[-1].level >= block.level):
            yield headings, body or headings[-1:]
        headings = [*(above for above in headings if above.level < block.level), block]
        body = [block] if len(block.text.split()) >= HEADLINE_WORDS or block.level == BOLD_LINE else []
    yield headings, body or headings[-1:]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _under(above: Sequence[str], text: str) -> str:
    """As "Version 4.1: Added: Dark mode." """
    # The start of a long line names its subject, and the end leads on.
    half = LONGEST_LEAD_IN // 2
    lines = (line if len(line) <= LONGEST_LEAD_IN else f"{line[:half]}… {line[-half:]}" for line in above if line)
    short = dict.fromkeys(map(_one_line, lines))
    opening = [line if is_ended(line) or line.endswith((":", "：")) else f"{line}:" for line in short]
    text = text.rstrip(",;")
    return " ".join([*opening, text if is_ended(text) or text.endswith(":") else f"{text}."])


def _with_their_subjects(sentences: Sequence[str]) -> list[str]:
    """Within an item, a sentence that opens with "It" stays with the one before it."""
    joined: list[str] = []
    for text in sentences:
        stays = joined and len(joined[-1]) <= LONGEST_WHOLE_ITEM and points_back(text)
        joined.append(f"{joined.pop()} {text}" if stays else text)
    return joined


def _is_carried(line: str, block: Block, following: Block | None) -> bool:
    """Whether a line only leads into what follows, which repeats it. Alone, it would seem to support any item."""
    if following is None or len(line) > LONGEST_LEAD_IN:
        return False
    if block.kind == "prose" and following.kind == "item":
        return line == following.lead_in
    is_parent = block.kind == following.kind == "item" and following.level > block.level
    is_caption = following.kind == "row" and line[:-1].strip() in following.lead_in
    return line.endswith((":", "：")) and (is_parent or is_caption)


def _needs(line: str, following: str) -> bool:
    """Whether the next sentence would be misread without this one: a denial that leads into it, or its question."""
    if line.endswith("?"):
        return len(following.split()) <= SHORT_ANSWER_WORDS and not following.endswith("?")
    return line.endswith(":") and denies(line)


def _sentences(headings: Sequence[str], has_title: bool, body: Sequence[Block]) -> Iterator[tuple[str, int | None]]:
    """Each reads alone, and comes with its page's number. With `has_title`, the first heading is the whole file's."""
    parents: list[Block] = []
    for block, following in zip(body, [*body[1:], None], strict=False):
        is_whole = block.kind != "prose" and (block.kind != "item" or len(block.text) <= LONGEST_WHOLE_ITEM)
        texts = [_one_line(text) for text in ([block.text] if is_whole else split_sentences(block.text))]
        if texts and _is_carried(texts[-1], block, following):
            texts.pop()
        if block.kind == "item":
            parents = [parent for parent in parents if parent.level < block.level]
            # The document's own title is needed only where the list stands under nothing else.
            nearest = headings[has_title:][-2:] or ([] if block.lead_in else headings)
            above = [*nearest, block.lead_in, *(parent.text for parent in parents[-3:])]
            texts = [_under(above, text) for text in _with_their_subjects(texts)]
            parents.append(block)
        elif block.kind == "prose":
            parents = []
        yield from ((text, block.page_number) for text in texts)


def _with_what_they_need(texts: Iterator[tuple[str, int | None]]) -> list[tuple[str, int | None]]:
    joined: list[tuple[str, int | None]] = []
    for text, number in texts:
        if joined and len(joined[-1][0]) <= LONGEST_LEAD_IN and _needs(joined[-1][0], text):
            line, number = joined.pop()
            text = text if line in text else f"{line} {text}"
        joined.append((text, number))
    return joined


def document_pages(blocks: list[Block], page_id: str, name: str, file: str) -> Iterator[Page]:
    """`name` is the title of whatever stands under no heading. Sentences are numbered through the whole file."""
    lines = count()
    # A sheet's name, or a line in bold, does not say what the whole file is about.
    is_workbook = file.lower().endswith(SPREADSHEETS)
    levels = [block.level for block in blocks if block.kind == "heading"]
    has_title = bool(levels) and all(level > levels[0] for level in levels[1:])
    for above, body in _sections(blocks):
        headings = [heading.text[:LONGEST_TITLE] for heading in above]
        texts = _with_what_they_need(_sentences(headings, has_title, body))
        # The document's own title and the nearest headings say most.
        named = [name] if is_workbook or not above or above[0].level == BOLD_LINE else []
        title = ", ".join(dict.fromkeys(filter(None, [*named, *headings[:1], *headings[1:][-2:]])))
        numbers = [number for _, number in texts if number]
        yield Page(page_id, title, [(next(lines), text) for text, _ in texts], file, numbers)
