"""From the support of each statement to that of the whole answer."""

import math
from collections.abc import Sequence

# A logistic regression on the least supported statement's logit and the log of the number of statements.
INTERCEPT, LEAST_LOGIT, LOG_COUNT = 0.0, 1.0, -0.25
SUREST = 0.999


def answer_support(statements: Sequence[float]) -> float:
    """The probability that every statement is supported. The product would condemn an answer for its length alone."""
    if not statements:
        return 1.0
    least = min(max(min(statements), 1 - SUREST), SUREST)
    logit = INTERCEPT + LEAST_LOGIT * math.log(least / (1 - least)) + LOG_COUNT * math.log(len(statements))
    return 1 / (1 + math.exp(-logit))
