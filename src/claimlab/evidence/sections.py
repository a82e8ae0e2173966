"""A document as an archive's pages: one for each section, titled by the headings above it."""

from collections.abc import Iterator
from itertools import count

from claimlab.documents.blocks import Block
from claimlab.evidence.page import Page
from claimlab.text.sentences import split_sentences

# A heading this long states something, and is cited as a sentence too.
HEADLINE_WORDS = 5
LONGEST_TITLE = 150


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
        body = [block] if len(block.text.split()) >= HEADLINE_WORDS else []
    yield headings, body or headings[-1:]


def document_pages(blocks: list[Block], page_id: str, name: str, file: str) -> Iterator[Page]:
    """`name` is the title of whatever stands under no heading. Sentences are numbered through the whole file."""
    lines = count()
    for headings, body in _sections(blocks):
        texts = [
            (" ".join(text.split()), block.page_number)
            for block in body
            for text in (split_sentences(block.text) if block.kind == "prose" else [block.text])
        ]
        # The document's own title and the nearest heading say most.
        title = (
            ", ".join(dict.fromkeys(heading.text[:LONGEST_TITLE] for heading in headings[:1] + headings[-1:])) or name
        )
        numbers = [number for _, number in texts if number]
        yield Page(page_id, title, [(next(lines), text) for text, _ in texts], file, numbers)
