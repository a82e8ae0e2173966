"""A second search, for claims that join two facts: "The director of Sea Light was born in Oslo." """

import re
from collections.abc import Sequence

from claimlab.evidence.library import Library
from claimlab.evidence.matching import word_scores
from claimlab.records import Evidence
from claimlab.settings import RankingConstants
from claimlab.text.premises import premise
from claimlab.text.terms import terms

_NAME = re.compile(r"(?<=[^.:] )[A-ZÀ-Þ][\w'-]+(?: (?:of |de |van )?[A-ZÀ-Þ][\w'-]+)*")
PASSAGES_SEARCHED, NAMES_FOLLOWED = 5, 4


def second_hop(library: Library, claim: str, found: Sequence[Evidence], constants: RankingConstants) -> Evidence | None:
    """A sentence about a name in the best one, with words of the claim that the best one lacks."""
    first = found[0]
    lacking = {
        term: library.idf(term) for term in terms(claim).keys() - terms(premise([first])).keys() if library.knows(term)
    }
    names = [name for name in _NAME.findall(first.text) if terms(name).keys() - terms(claim).keys()]
    best, best_score = None, 0.0
    for name in names[:NAMES_FOLLOWED] if lacking else ():
        wanted = terms(name).keys()
        for passage in map(
            library.passage,
            library.by_words(f"{name} {claim}", PASSAGES_SEARCHED) + library.by_words(name, PASSAGES_SEARCHED),
        ):
            if passage.id == first.page and not first.file:
                continue  # A table's page is about one thing.
            is_titled = wanted >= terms(passage.title).keys() >= wanted
            for position, score in enumerate(word_scores(lacking, passage, constants)[:, 0]):
                opens_with_name = passage.texts[position].removeprefix("The ").startswith(name)
                is_first = (passage.id, passage.sentences[position][0]) == (first.page, first.line)
                if score > best_score and (is_titled or opens_with_name) and not is_first:
                    best, best_score = passage.evidence(position, first.relevance), score
    return best
