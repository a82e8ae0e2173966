"""A claim's best sentences in an index, by the words that they share."""

import math
from collections import Counter
from functools import lru_cache

from claimlab.evidence.index import Index
from claimlab.evidence.page import Page
from claimlab.evidence.titles import title_key, words
from claimlab.records import Evidence
from claimlab.settings import RankingConstants
from claimlab.text.terms import analyzer, is_number


@lru_cache(200_000)
def _terms(text: str) -> Counter[str]:
    return Counter(analyzer().analyze(text))


def subject_sentences(index: Index, claim: str, top_k: int) -> list[Evidence]:
    """The published method: the subject page's top sentences by TF-IDF cosine, and its first sentence."""

    def unit_vector(text: str) -> dict[str, float]:
        weights = {term: (1 + math.log(count)) * index.idf(term) for term, count in _terms(text).items()}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}

    wanted, sentences = unit_vector(claim), []
    for _, page in index.subject_pages(claim):
        for position, (_, text) in enumerate(page.sentences):
            cosine = sum(weight * wanted.get(term, 0) for term, weight in unit_vector(text).items())
            sentences.append(page.evidence(position, cosine))
    best = sorted(sentences, key=lambda sentence: -sentence.relevance)[:top_k]
    return best + [first for first in sentences[:1] if first not in best]


def bm25_sentences(index: Index, claim: str, min_overlap: float, constants: RankingConstants) -> list[Evidence]:
    """Sentences of the subject's pages and of the best pages by full text, ranked by BM25 over title and sentence."""
    idf = {term: index.idf(term) for term in _terms(claim)}
    total, spoken = sum(idf.values()), f" {' '.join(words(claim))} "
    subjects = index.subject_pages(claim)
    hits = [(score, page, True) for score, page in subjects]
    hits += [
        (score, page, False)
        for score, page in index.search(claim, constants.pages_searched)
        if (score, page) not in subjects
    ]

    # A false claim's number is the very thing that its evidence lacks.
    needed = {term: weight for term, weight in idf.items() if constants.overlap_counts_numbers or not is_number(term)}

    def is_relevant(page: Page) -> bool:
        present = set(_terms(page.title)).union(*(idf.keys() & _terms(text).keys() for _, text in page.sentences))
        overlap = sum(weight for term, weight in needed.items() if term in present)
        return f" {title_key(page.title)} " in spoken or (
            bool(needed) and overlap >= min_overlap * sum(needed.values())
        )

    if not total or not (subjects or any(is_relevant(page) for _, page, _ in hits)):
        return []
    k1, b = constants.k1, constants.b
    ranked, seen = [], set()
    for page_score, page, is_subject in hits:
        title = _terms(page.title)
        for position, (line, text) in enumerate(page.sentences):
            if (page.id, page.file, line) in seen:
                continue
            seen.add((page.id, page.file, line))
            counts = _terms(text)
            damping = k1 * (1 - b + b * counts.total() / constants.typical_sentence_terms)
            # A title's word counts once, whether the sentence repeats it or says "he".
            bm25 = sum(
                weight if term in title else weight * counts[term] * (k1 + 1) / (counts[term] + damping)
                for term, weight in idf.items()
                if term in title or term in counts
            )
            bonus = constants.subject_bonus * is_subject + constants.first_sentence_bonus * (position == 0)
            ranked.append(((bm25 + constants.page_share * page_score) / total + bonus, page, position))
    ranked.sort(key=lambda entry: -entry[0])
    return [page.evidence(position, score) for score, page, position in ranked]
