"""A text's search terms, in any script."""

import re
from collections import Counter
from functools import cache, lru_cache

import tantivy
from tantivy import Filter


@cache
def analyzer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in (Filter.lowercase(), Filter.ascii_fold(), Filter.stopword("english"), Filter.stemmer("english")):
        builder = builder.filter(step)
    return builder.build()


# Thai, Japanese, Chinese and Korean. Their words have no spaces between them, or take long endings.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_ARABIC_MARKS = re.compile("[\u064b-\u065f\u0640]")
_NUMBER_WORDS = """
    zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty seventy
    eighty ninety hundred thousand million billion once twice half first second third january february march april
    may june july august september october november december
    """
_NUMBER_TERMS = frozenset(analyzer().analyze(_NUMBER_WORDS))


def spaced(text: str) -> str:
    """With each unspaced run as its overlapping pairs of characters."""

    def pairs(run: re.Match[str]) -> str:
        return f" {' '.join(run[0][at : at + 2] for at in range(max(len(run[0]) - 1, 1)))} "

    return _UNSPACED.sub(pairs, _ARABIC_MARKS.sub("", text))


@lru_cache(50_000)
def terms(text: str) -> Counter[str]:
    return Counter(analyzer().analyze(spaced(text)))


def is_number(term: str) -> bool:
    """Or a part of a date."""
    return term[0].isdigit() or term in _NUMBER_TERMS
