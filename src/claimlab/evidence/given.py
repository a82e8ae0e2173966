"""Evidence that came with its claim."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from claimlab.data.claims import GIVEN_PAGE
from claimlab.evidence.matching import local_idf, word_scores
from claimlab.evidence.page import Page
from claimlab.evidence.passages import LONGEST_READ, Passage, passages
from claimlab.records import Evidence
from claimlab.settings import RankingConstants
from claimlab.text.sentences import split_sentences

# What the trained recipes read of a claim's evidence.
PARTS_READ, CHARACTERS_READ = 2, 450


def given_passages(given: Sequence[Evidence], longest: int = LONGEST_READ) -> list[Passage]:
    """A long part is split. Its sentences keep its number, unless it is the only part. Repeats are dropped."""
    sentences = [
        (part.line, text)
        for part in given
        for text in (split_sentences(part.text) if len(part.text) > longest else [part.text])
    ]
    if len(given) == 1:
        sentences = list(enumerate(text for _, text in sentences))
    first_lines: dict[str, int] = {}
    for line, text in sentences:
        first_lines.setdefault(text, line)
    return (
        list(passages(Page(GIVEN_PAGE, "", [(line, text) for text, line in first_lines.items()]), in_order=True))
        if given
        else []
    )


def by_shared_words(
    claim: str, given: tuple[Evidence, ...], constants: RankingConstants, count: int
) -> tuple[Evidence, ...]:
    """As it came if all of it will be read, and otherwise its best sentences."""
    if len(given) <= PARTS_READ and sum(len(part.text) for part in given) <= CHARACTERS_READ:
        return given
    found = given_passages(given, CHARACTERS_READ // PARTS_READ)
    idf = local_idf(claim, [replace(one, sentences=[row], contexts=[""]) for one in found for row in one.sentences])
    scores = np.concatenate([word_scores(idf, one, constants)[:, 0] for one in found])
    sentences = [one.evidence(position, math.nan) for one in found for position in range(len(one.sentences))]
    return tuple(sentences[at] for at in np.argsort(-scores, kind="stable")[:count])
