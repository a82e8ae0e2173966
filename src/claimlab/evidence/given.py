"""Evidence that came with its claim, prepared once for all the claims that share it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from claimlab.data.claims import GIVEN_PAGE
from claimlab.evidence.matching import idf_of, word_scores
from claimlab.evidence.page import Page
from claimlab.evidence.passages import LONGEST_READ, Passage, passages
from claimlab.records import Evidence
from claimlab.settings import RankingConstants
from claimlab.text.sentences import split_sentences
from claimlab.text.terms import terms

# What the trained recipes read of a claim's evidence.
PARTS_READ, CHARACTERS_READ = 2, 450
SOURCES_REMEMBERED = 32

Given = tuple[Evidence, ...]


@dataclass(frozen=True)
class Source:
    """All that came with a claim, as passages. No passage spans two pages."""

    passages: list[Passage]

    @cached_property
    def sentences(self) -> list[Evidence]:
        return [one.evidence(position, math.nan) for one in self.passages for position in range(len(one.sentences))]

    @cached_property
    def _sentences_with_term(self) -> Counter[str]:
        counts = Counter(term for one in self.sentences for term in terms(f"{one.title} {one.text}"))
        # A term that stands only in contexts, as a list's lead-in may, counts once.
        return counts | Counter({term: 1 for one in self.sentences for term in terms(one.context)})

    @cached_property
    def _passages_with_term(self) -> Counter[str]:
        return Counter(term for one in self.passages for term in set().union(*map(terms, one.texts)))

    def idf(self, claim: str, by_sentence: bool = True) -> dict[str, float]:
        """How rare each of the claim's terms is here, for those that are here at all."""
        counts = self._sentences_with_term if by_sentence else self._passages_with_term
        total = len(self.sentences if by_sentence else self.passages)
        return {term: idf_of(counts[term], total) for term in terms(claim) if term in counts}

    def by_words(self, claim: str, constants: RankingConstants) -> Given:
        """Every sentence, those that share most with the claim first."""
        idf = self.idf(claim)
        scores = [score for one in self.passages for score in word_scores(idf, one, constants)[:, 0]]
        return tuple(self.sentences[at] for at in np.argsort(np.negative(scores), kind="stable"))


def is_given(sentence: Evidence) -> bool:
    """Whether it came with the claim as bare text, and so has no source to name."""
    return sentence.page.startswith(GIVEN_PAGE)


@lru_cache(SOURCES_REMEMBERED)
def prepared(given: Given, constants: RankingConstants, longest: int = LONGEST_READ) -> Source:
    """A sentence in a list is split again only if it has more than `longest` characters."""
    bare = [part for part in given if part.page == GIVEN_PAGE]
    named = [part for part in given if part.page != GIVEN_PAGE]
    pages = [*_bare_pages(bare, constants.splits_given, longest), *map(_named_page, _adjoining(named))]
    return Source([passage for page in pages if page.sentences for passage in passages(page, in_order=True)])


def _bare_pages(parts: Sequence[Evidence], splits: bool, longest: int) -> Iterator[Page]:
    """A list of passages gives a page each, "(given) 1" and so on. A text, or a list of sentences, gives one page."""
    split = [split_sentences(part.text) if splits or len(part.text) > longest else [part.text] for part in parts]
    in_passages = sum(len(part.text) for part, texts in zip(parts, split, strict=True) if len(texts) > 1)
    if len(parts) == 1:
        yield _without_repeats(GIVEN_PAGE, list(enumerate(split[0])))
    elif splits and 2 * in_passages > sum(len(part.text) for part in parts):
        for part, texts in zip(parts, split, strict=True):
            yield _without_repeats(f"{GIVEN_PAGE} {part.line + 1}", list(enumerate(texts)))
    else:
        kept = [texts if len(part.text) > longest else [part.text] for part, texts in zip(parts, split, strict=True)]
        rows = [(part.line, text) for part, texts in zip(parts, kept, strict=True) for text in texts]
        yield _without_repeats(GIVEN_PAGE, rows)


def _without_repeats(page_id: str, sentences: list[tuple[int, str]]) -> Page:
    first_lines: dict[str, int] = {}
    for line, text in sentences:
        first_lines.setdefault(text, line)
    return Page(page_id, "", [(line, text) for text, line in first_lines.items()])


def _adjoining(parts: Sequence[Evidence]) -> list[list[Evidence]]:
    """Runs of sentences that follow one another on one page, under one title."""
    runs: list[list[Evidence]] = []
    for part in parts:
        last = runs[-1][-1] if runs else None
        same_page = last and (last.page, last.file, last.title) == (part.page, part.file, part.title)
        if last and same_page and part.line - last.line in (0, 1):
            runs[-1].append(part)
        else:
            runs.append([part])
    return runs


def _named_page(run: Sequence[Evidence]) -> Page:
    sentences, contexts = [(one.line, one.text) for one in run], [one.context for one in run]
    return Page(run[0].page, run[0].title, sentences, run[0].file, [one.page_number or 0 for one in run], contexts)


def by_shared_words(claim: str, given: Given, constants: RankingConstants, count: int) -> Given:
    """As it came if all of it will be read, and otherwise its best sentences."""
    if len(given) <= PARTS_READ and sum(len(part.text) for part in given) <= CHARACTERS_READ:
        return given
    return prepared(given, constants, CHARACTERS_READ // PARTS_READ).by_words(claim, constants)[:count]
