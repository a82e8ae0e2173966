"""Whether a network can read a claim, and how well some sentences match it, by rule."""

import re
from collections.abc import Sequence

import numpy as np

from claimlab.evidence.given import is_given
from claimlab.records import Evidence
from claimlab.settings import ReadingSettings
from claimlab.text.premises import premise
from claimlab.text.subjects import names_subject, points_back
from claimlab.text.terms import is_number, terms


def is_latin(text: str) -> bool:
    letters = re.findall(r"[^\W\d_]", text)
    return 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)


def is_about(claim: str, sentence: Evidence, settings: ReadingSettings) -> bool:
    """The `same_topic` test."""
    passage, came_with_it = premise([sentence]), is_given(sentence)
    if (settings.trusts_given and came_with_it) or sentence.similarity >= (settings.same_topic or 0):
        return True
    # Evidence that came with the claim was picked for it, so less will do: a subject left unsaid, or shared words.
    shared = [term for term in terms(claim).keys() & terms(passage).keys() if not is_number(term)]
    is_near = points_back(passage) or len(shared) > 1 or (bool(shared) and len(terms(claim)) > 4)
    return names_subject(passage, claim) or (came_with_it and is_near)


def match_measures(claim: str, sentences: Sequence[Evidence]) -> list[float]:
    """The best similarity and relevance, and the share of the claim's words in all the sentences and in the first."""
    words, best = terms(claim).keys(), np.nan_to_num([[one.similarity, one.relevance] for one in sentences]).max(axis=0)
    shares = [len(words & terms(premise(some)).keys()) / max(len(words), 1) for some in (sentences, sentences[:1])]
    return [*best, *shares]
