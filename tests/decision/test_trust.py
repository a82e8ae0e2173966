import numpy as np
import pytest

from claimlab.decision.trust import Trust, fewest_rows, rows_needed, safe_threshold
from claimlab.records import Verdict


def sample(draw, rows, slope, floor=0.0):
    """Above a threshold t, the true share of errors is floor + slope * (1 - t) / 2."""
    certainties = draw.random(rows)
    return certainties, draw.random(rows) < floor + slope * (1 - certainties)


@pytest.mark.parametrize("rows", [50, 200, 1000])
@pytest.mark.parametrize(("slope", "floor"), [(0.5, 0), (0, 0.105)])
def test_the_promise_is_broken_at_most_one_time_in_ten(rows, slope, floor):
    draw = np.random.default_rng(rows)
    thresholds = [safe_threshold(*sample(draw, rows, slope, floor), 0.1) for _ in range(300)]
    assert np.mean([one is not None and floor + slope * (1 - one) / 2 > 0.1 for one in thresholds]) <= 0.13
    if slope and rows == 1000:
        assert np.mean([1 - (1 if one is None else one) for one in thresholds]) > 0.15


def test_22_right_answers_are_the_fewest_that_promise_one_in_ten():
    assert fewest_rows(0.1) == 22
    assert safe_threshold(np.linspace(0.5, 1, 21), np.zeros(21, bool), 0.1) is None
    assert safe_threshold(np.linspace(0.5, 1, 22), np.zeros(22, bool), 0.1) == 0


def test_equally_sure_verdicts_stand_or_fall_together():
    assert safe_threshold(np.full(200, 0.9), np.arange(200) >= 150, 0.1) is None


def test_a_weak_model_needs_no_more_rows_and_a_promising_one_does():
    certainties = np.linspace(1, 0.5, 40)
    assert rows_needed(certainties, np.arange(40) % 3 == 0, 0.1) is None
    assert 40 < rows_needed(certainties, np.arange(40) % 20 == 12, 0.1) < 1000


def test_an_answer_with_nothing_to_go_on_is_never_trusted():
    trust = Trust(0.1, 0.0, ["A"])
    said = [("A", "evidence"), ("A", "nothing"), ("B", "evidence")]
    assert [trust.covers(Verdict("1", "x", label, 1.0, {}, basis)) for label, basis in said] == [True, False, False]


def test_ties_that_are_all_right_are_trusted():
    assert safe_threshold(np.ones(500), np.zeros(500, bool), 0.1) == 0


def test_only_verdicts_that_could_be_trusted_count_towards_the_rows_needed():
    assert rows_needed(np.zeros(200), np.zeros(200, bool), 0.1) is None
    assert rows_needed((np.arange(200) < 15) * 0.9, np.zeros(200, bool), 0.1) > 380
