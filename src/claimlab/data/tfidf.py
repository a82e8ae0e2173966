"""TF-IDF that scikit-learn fits and NumPy applies.

Importing scikit-learn takes as long as the rest of a cold prediction, and a saved vocabulary must outlast its versions.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from claimlab.records import Floats


def word_grams(text: str) -> list[str]:
    words = re.findall(r"\b\w\w+\b", text.lower())
    return words + [f"{first} {second}" for first, second in pairwise(words)]


def character_grams(text: str) -> list[str]:
    words = [f" {word} " for word in text.lower().split()]
    return [word[at : at + size] for word in words for size in range(2, 6) for at in range(len(word) - size + 1)]


GRAMS = {"words": word_grams, "characters": character_grams}


@dataclass
class Tfidf:
    kind: str
    terms: list[str]
    idf: Floats

    @classmethod
    def fit(cls, kind: str, texts: Sequence[str]) -> tuple[Self, Any]:
        from scipy.sparse import csr_matrix
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(analyzer=GRAMS[kind], sublinear_tf=True, min_df=2)
        try:
            matrix = vectorizer.fit_transform(texts)
        except ValueError:  # No term is in two texts.
            return cls(kind, [], np.empty(0)), csr_matrix((len(texts), 0))
        return cls(kind, vectorizer.get_feature_names_out().tolist(), vectorizer.idf_), matrix

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def project(self, texts: Sequence[str], weights: Floats) -> Floats:
        """The texts' TF-IDF matrix times `weights`."""
        known, grams = self._columns, GRAMS[self.kind]
        cells = [
            (row, known[term], count)
            for row, text in enumerate(texts)
            for term, count in Counter(grams(text)).items()
            if term in known
        ]
        rows, columns, counts = np.array(cells, dtype=np.int64).reshape(-1, 3).T
        values = (1 + np.log(counts)) * self.idf[columns]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return np.column_stack([np.bincount(rows, values * label, len(texts)) for label in weights[columns].T])
