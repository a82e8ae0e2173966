"""From a network's logit for each token to runs of whole words."""

import re

import numpy as np

from claimlab.records import Floats, Ints

_WORD = re.compile(r"[$€£]?\w+(?:[.,:'’/-]\w+)*%?")
# A word is marked from this probability up. Where none is that likely, those near the likeliest are.
MARKED, NEAR_THE_LIKELIEST = 0.45, 0.7


def marked_words(text: str, offsets: Ints, logits: Floats) -> list[tuple[int, int, float]]:
    """Each run's start, end and mean probability. `offsets` has each token's start and end in the text."""
    words, shares = [], 1 / (1 + np.exp(-logits.astype(np.float64)))
    for word in _WORD.finditer(text):
        inside = (offsets[:, 0] < word.end()) & (offsets[:, 1] > word.start())
        words.append((*word.span(), float(shares[inside].max(initial=0))))
    least = min(MARKED, NEAR_THE_LIKELIEST * max((share for _, _, share in words), default=0))
    runs: list[list[tuple[int, int, float]]] = [[]]
    for word_and_share in words:
        if word_and_share[2] >= least > 0:
            runs[-1].append(word_and_share)
        else:
            runs.append([])
    return [(run[0][0], run[-1][1], float(np.mean([share for _, _, share in run]))) for run in runs if run]
