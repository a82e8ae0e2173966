"""The sources that came with a text, as sentences that can be cited."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from claimlab.documents.blocks import Block
from claimlab.documents.sources import source_blocks
from claimlab.evidence.sections import document_pages
from claimlab.records import ClaimlabError, Evidence

MAX_SOURCES, MAX_SOURCE_CHARACTERS = 1000, 2_000_000


class BadSources(ClaimlabError):
    """A fault of the sources, and not of the text."""


@dataclass(frozen=True)
class ReadSource:
    """A source that is in blocks already, such as a file that was read."""

    name: str
    blocks: Sequence[Block]


def _refuse_past_limit(characters: int) -> None:
    if characters > MAX_SOURCE_CHARACTERS:
        raise BadSources(
            f"The sources have more than {MAX_SOURCE_CHARACTERS:,} characters. Give so much text as an archive."
        )


def source_sentences(sources: Any) -> list[tuple[Evidence, ...]]:
    """Each source's sentences. One source may be given alone. One with no name is "source 1", "source 2" and so on."""
    # pandas hands a list over as an array.
    sources = list(sources) if isinstance(sources, list | tuple | np.ndarray | Iterator) else [sources]
    if len(sources) > MAX_SOURCES:
        raise BadSources(f"There are {len(sources):,} sources, past the limit of {MAX_SOURCES:,}.")
    _refuse_past_limit(sum(len(source) for source in sources if isinstance(source, str)))
    every, characters = [], 0
    # Chunks of one file share its name, so their sentences are numbered through.
    lines: Counter[str] = Counter()
    for number, source in enumerate(sources, 1):
        try:
            title, blocks = (
                (source.name, source.blocks) if isinstance(source, ReadSource) else source_blocks(source or "")
            )
            "".join([title, *(block.text for block in blocks)]).encode()
        except UnicodeEncodeError:
            raise BadSources(f"Source {number} holds half of a Unicode character. Remove it.") from None
        except ClaimlabError as error:
            raise BadSources(f"Source {number}: {error}") from None
        _refuse_past_limit(characters := characters + sum(len(block.text) for block in blocks))
        name = title or f"source {number}"
        pages = document_pages(list(blocks), name, title, name)
        found = [page.evidence(at, math.nan) for page in pages for at in range(len(page.sentences))]
        every.append(tuple(replace(one, line=one.line + lines[name]) for one in found))
        lines[name] += found[-1].line + 1 if found else 0
    return every


def source_evidence(sources: Any) -> tuple[Evidence, ...]:
    """The sentences of all the sources, as `Claims.evidence` takes them."""
    return tuple(sentence for source in source_sentences(sources) for sentence in source)
