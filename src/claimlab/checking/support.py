"""From the support of each statement to that of the whole answer."""

import math
from collections.abc import Sequence

# A logistic regression on `support_features`, which `python -m benchmarks.answers fit` finds on labelled answers.
INTERCEPT, WEIGHTS = 0.39, (1.2, 0.15)
SUREST = 0.999


def support_features(statements: Sequence[float]) -> tuple[float, float]:
    """The logit of the least supported statement, and the log of their number."""
    least = min(max(min(statements), 1 - SUREST), SUREST)
    return math.log(least / (1 - least)), math.log(len(statements))


def answer_support(statements: Sequence[float]) -> float:
    """The probability that every statement is supported. The product would condemn an answer for its length alone."""
    if not statements:
        return 1.0
    logit = INTERCEPT + sum(weight * one for weight, one in zip(WEIGHTS, support_features(statements), strict=True))
    return 1 / (1 + math.exp(-logit))
