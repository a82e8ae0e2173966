import random

import pytest

from claimlab.decision.citing import fewest_deciding, run_searches
from claimlab.records import Evidence


@pytest.mark.parametrize("seed", range(200))
def test_the_marked_sentences_bear_out_the_verdict_and_none_is_spare(seed):
    draw = random.Random(seed)
    places, words = tuple(range(draw.randint(1, 5))), ["port", "ferry", "bridge", "tower", "mill"]
    found = [Evidence("page", at, " ".join(draw.sample(words, 2)) + f" {at}") for at in places]
    # A network need not be monotonic, so any subsets at all may bear the verdict out.
    holds = {places: True, (): False}

    def bears_out(some):
        return holds.setdefault(some, draw.random() < 0.4)

    search = fewest_deciding(" ".join(words[:3]), found, places)
    [marked] = run_searches({0: search}, lambda trials: list(map(bears_out, trials.values()))).values()
    assert holds[marked]
    assert not any(holds[tuple(at for at in marked if at != spare)] for spare in marked)


def test_the_sentence_that_says_who_is_meant_is_marked_too():
    found = [
        Evidence("page", 1, "It opened in 1950.", context="Velm has a port."),
        Evidence("page", 0, "Velm has a port."),
    ]
    search = fewest_deciding("The port opened in 1950.", found, (0, 1))
    assert run_searches({0: search}, lambda trials: [0 in some for some in trials.values()]) == {0: (0, 1)}
