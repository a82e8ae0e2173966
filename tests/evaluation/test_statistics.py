import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from claimlab.evaluation.audits import giveaways, likely_label_errors
from claimlab.evaluation.bootstrap import Labelled, area_under_curve, paired_difference, score_with_interval
from claimlab.evaluation.metrics import contest_points, metric
from claimlab.evaluation.ranking import rank
from claimlab.evaluation.retrieval import fever_figures
from claimlab.records import VERIFICATION_LABELS, Evidence, Task, Verdict

TASK = Task(("a", "b", "c"))


def answers(random, truth, accuracy=0.7):
    return np.where(random.random(len(truth)) < accuracy, truth, (truth + random.integers(1, 3, len(truth))) % 3)


@pytest.mark.parametrize("seed", range(10))
def test_metrics_equal_scikit_learns_even_with_an_absent_class(seed):
    truth, predicted = np.random.default_rng(seed).integers(0, 2 + seed % 2, (2, 30))
    expected = f1_score(truth, predicted, labels=[0, 1, 2], average=None, zero_division=0)
    assert metric(TASK, truth, predicted) == pytest.approx(expected.mean())
    assert metric(Task(TASK.labels, "f1", "b"), truth, predicted) == pytest.approx(expected[1])
    assert metric(Task(TASK.labels, "accuracy"), truth, predicted) == pytest.approx(accuracy_score(truth, predicted))


def test_contest_points():
    assert [contest_points(f1) for f1 in (0.2, 0.3, 0.45, 0.599, 0.6, 0.9)] == [0, 0, 50, 99, 100, 100]


def test_intervals_cover_the_true_score_and_the_true_difference():
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        truth = random.integers(0, 3, 400)
        better, worse = answers(random, truth), answers(random, truth, 0.6)
        score, gap = (
            score_with_interval(Labelled(TASK, truth), better),
            paired_difference(Labelled(TASK, truth), better, worse),
        )
        covered.append([score.low < 0.7 < score.high, gap.low < 0.1 < gap.high])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)


@pytest.mark.parametrize("settings", [2, 5])
def test_equal_models_are_called_different_about_one_time_in_twenty(settings):
    random, alarms = np.random.default_rng(1), []
    for _ in range(250):
        truth = random.integers(0, 3, 200)
        ranking = rank(Labelled(TASK, truth), [[answers(random, truth)] for _ in range(settings)])
        alarms.append(any(gap.high < 0 for gap in ranking.behind_leader))
    assert 0.02 <= np.mean(alarms) <= 0.085


def test_groups_of_like_rows_count_once():
    random = np.random.default_rng(0)
    truth = random.integers(0, 3, 150)
    said, copies = answers(random, truth), np.repeat(np.arange(150), 8)
    once = score_with_interval(Labelled(TASK, truth), said)
    grouped = score_with_interval(Labelled(TASK, truth[copies], copies), said[copies])
    assert grouped.value == pytest.approx(once.value)
    assert grouped.high - grouped.low == pytest.approx(once.high - once.low, rel=0.1)
    single = score_with_interval(Labelled(TASK, truth, np.zeros(150, dtype=int)), said)
    assert (single.low, single.high) == (0, 1)


def share_called_different(trials, seeds, spreads, gap=0.0):
    """With two labels, which are far quicker to resample."""
    random, alarms = np.random.default_rng(0), []
    for _ in range(trials):
        truth = random.integers(0, 2, 400)
        settings = [
            [truth ^ (random.random(400) > random.normal(accuracy, spread)) for _ in range(seeds)]
            for accuracy, spread in zip((0.7, 0.7 - gap), spreads, strict=True)
        ]
        alarms.append(any(one.high < 0 for one in rank(Labelled(Task(("a", "b")), truth), settings).behind_leader))
    return np.mean(alarms)


@pytest.mark.parametrize(("seeds", "spreads"), [(2, (0, 0.08)), (2, (0.08, 0.08)), (3, (0, 0.08))])
def test_a_few_unsteady_seeds_raise_no_more_alarms(seeds, spreads):
    assert 0.015 <= share_called_different(300, seeds, spreads) <= 0.085


@pytest.mark.parametrize(("seeds", "gap"), [(2, 0.15), (3, 0.1)])
def test_a_few_seeds_still_find_a_clear_gap(seeds, gap):
    assert share_called_different(40, seeds, (0.01, 0.01), gap) > 0.7


def test_seeds_that_give_the_same_answers_add_no_doubt():
    random = np.random.default_rng(0)
    truth = random.integers(0, 3, 400)
    better, worse = answers(random, truth), answers(random, truth, 0.6)
    once, twice = (rank(Labelled(TASK, truth), [[better] * n, [worse] * n]).behind_leader[1] for n in (1, 2))
    assert twice.high == pytest.approx(once.high, abs=0.005)


def test_a_real_gap_is_found_and_a_lucky_leader_is_corrected():
    random, leaders, corrected = np.random.default_rng(2), [], []
    for _ in range(15):
        truth = random.integers(0, 3, 400)
        ranking = rank(Labelled(TASK, truth), [[answers(random, truth, accuracy)] for accuracy in [0.4] + [0.7] * 12])
        assert ranking.behind_leader[0].high < 0
        leaders.append(ranking.scores[ranking.leader].value)
        corrected.append(ranking.corrected)
    assert np.mean(leaders) > 0.725
    assert np.mean(corrected) == pytest.approx(0.7, abs=0.012)


def test_the_fever_score_needs_the_label_and_a_whole_set():
    def verdict(label, *lines):
        return Verdict("1", "", label, 1, {}, "evidence", tuple(Evidence("P", line, "") for line in lines))

    verdicts = [verdict("SUPPORTS", 0, 1), verdict("SUPPORTS", 0), verdict("REFUTES", 0, 1), verdict("NOT ENOUGH INFO")]
    gold = [[{("P", 0), ("P", 1)}]] * 3 + [[]]
    figures = fever_figures(Task(VERIFICATION_LABELS), verdicts, ["SUPPORTS"] * 3 + ["NOT ENOUGH INFO"], gold)
    assert figures == pytest.approx({"label_accuracy": 3 / 4, "evidence_recall": 2 / 3, "fever_score": 2 / 4})


def test_only_a_planted_word_gives_a_label_away():
    random = np.random.default_rng(3)
    truth = random.integers(0, 2, 1000)
    texts = [" ".join(f"w{word}" for word in random.integers(0, 300, 8)) for _ in truth]
    assert giveaways(texts, truth, 2, 5) == []
    planted = [
        f"not {text}" if label and row % 5 == 0 else text
        for row, (text, label) in enumerate(zip(texts, truth, strict=True))
    ]
    assert [(one.phrase, one.label) for one in giveaways(planted, truth, 2, 5)] == [("not", 1)]


def test_a_label_error_needs_every_source_to_disagree_with_confidence():
    def row(key, second, votes=()):
        scorers = {"linear": [0.1, 0.9], "encoder": second}
        return {"id": key, "text": "", "truth": "No", "scorers": scorers, "votes": [{"label": one} for one in votes]}

    sure = [0.05, 0.95]
    rows = [
        row("found", sure, ["Yes", None]),
        row("unsure", [0.4, 0.6]),
        row("split", sure[::-1]),
        row("v", sure, ["No"]),
    ]
    assert [(one["id"], one["suggested"]) for one in likely_label_errors(rows, ["No", "Yes"], 0.8)] == [
        ("found", "Yes")
    ]


def test_the_area_under_the_curve_is_scikit_learns_and_its_interval_holds_for_rows_in_groups():
    task, random, covered = Task(("a", "b"), "f1", "b"), np.random.default_rng(0), []
    for _ in range(300):
        truth, group = random.integers(0, 2, 100), np.repeat(np.arange(100), 3)
        scores = (truth + random.normal(size=100))[group]
        area = area_under_curve(Labelled(task, truth[group], group), scores)
        covered.append(area.low <= 0.7602 <= area.high)  # The normal distribution's share below the root of a half.
    assert 0.91 < np.mean(covered) < 0.98
    tied = scores.round()
    assert area_under_curve(Labelled(task, truth[group]), tied).value == pytest.approx(
        roc_auc_score(truth[group], tied)
    )
