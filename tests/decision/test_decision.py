from dataclasses import replace

import numpy as np
import pytest

from claimlab.decision.calibrate import Calibration, fit_biases, fit_temperature
from claimlab.decision.combine import blend, fuse, shares
from claimlab.decision.crossfit import cross_fit
from claimlab.decision.decide import Decision, ScoredClaims
from claimlab.decision.vote import ABSTAINED, Poll, Rule
from claimlab.records import VERIFICATION_LABELS, Claims, Evidence, Scores, Task, softmax
from claimlab.scorers.lineup import added_steps, decision_settings
from claimlab.scorers.protocol import Scorer
from claimlab.settings import DecisionSettings, Recipe, Step

TASK, WORTHY = Task(VERIFICATION_LABELS), Task(("No", "Yes"), "f1", "Yes")


def scores(probabilities, scored=None, task=TASK):
    ids = list(map(str, range(len(probabilities))))
    return Scores.of(ids, task.labels, probabilities if scored is None else probabilities[scored], scored)


def decision(recipe, names=("linear", "nli"), task=TASK):
    return Decision(task, decision_settings(recipe, task, dict.fromkeys(names, Scorer())))


def evidence_case(random, rows=600):
    """Wording is noise, and NLI knows the truth wherever there is evidence."""
    truth, covered = random.integers(0, 3, rows), random.random(rows) < 0.6
    nli = scores(softmax(3 * np.eye(3)[truth] + random.normal(size=(rows, 3))), covered)
    evidence = [(Evidence("P", 0, "text"),) * int(found) for found in covered]
    claims = Claims(nli.ids, nli.ids, [TASK.labels[index] for index in truth], evidence=evidence)
    return ScoredClaims(claims, {"linear": scores(random.dirichlet([9] * 3, rows)), "nli": nli}), truth, covered


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("join", [blend, fuse])
def test_joining_gives_probabilities_and_leaves_abstentions_alone(join, seed):
    random = np.random.default_rng(seed)
    scored = random.random(40) < 0.5
    base, other = scores(random.dirichlet([1] * 3, 40)), scores(random.dirichlet([0.1] * 3, 40), scored)
    joined = join(base, other, random.uniform(0.1, 1)).probabilities
    assert joined.sum(axis=1) == pytest.approx(1)
    assert (joined[~scored] == base.probabilities[~scored]).all()
    assert not np.allclose(joined[scored], base.probabilities[scored])
    assert join(base, other, 0).probabilities == pytest.approx(base.probabilities, abs=1e-6)


def test_the_blend_weight_is_the_encoders_share():
    parts = {"linear": scores(np.array([[1.0, 0, 0]])), "encoder": scores(np.array([[0, 1.0, 0]]))}
    [verdict] = decision(Recipe(), ["linear", "encoder"]).decide(ScoredClaims(Claims.from_texts(["a"]), parts))
    assert list(verdict.probabilities.values()) == pytest.approx([0.3, 0.7, 0])
    assert (verdict.label, verdict.basis) == ("REFUTES", "wording")


def test_the_stacker_uses_evidence_and_leaves_other_claims_alone():
    case, truth, covered = evidence_case(np.random.default_rng(0))
    result = cross_fit(decision(Recipe(evidence={"archive": "a"})), case, np.arange(len(truth)), None)
    assert np.mean(result.before_votes.predicted[covered] == truth[covered]) > 0.9
    assert (result.before_votes.probabilities[~covered] == case.scores["linear"].probabilities[~covered]).all()
    assert [verdict.basis == "evidence" for verdict in result.verdicts] == covered.tolist()


def test_a_rows_own_label_never_moves_its_verdict():
    case, truth, covered = evidence_case(np.random.default_rng(1), 100)
    recipe = Recipe(evidence={"archive": "a"}, blend={"bias": True}, gate={"calibrate": True})
    row, labels = int(covered.argmax()), list(case.claims.labels)
    labels[row] = TASK.labels[(truth[row] + 1) % 3]
    cases = case, replace(case, claims=replace(case.claims, labels=labels))
    before, after = (cross_fit(decision(recipe), one, np.arange(100), None).verdicts for one in cases)
    assert before[row] == after[row]
    assert before != after


def test_biases_and_temperature_undo_a_known_distortion():
    random = np.random.default_rng(0)
    logits = random.normal(size=(6000, 3)) * 2
    truth = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    biases = fit_biases(TASK, scores(softmax(logits + [1.5, 0, 0])), truth)
    assert biases[0] - biases[1:].mean() == pytest.approx(-1.5, abs=0.3)
    assert fit_temperature(scores(softmax(logits * 1.5)), np.eye(3, dtype=bool)[truth]) == pytest.approx(1.5, rel=0.1)


@pytest.mark.parametrize("seed", range(10))
def test_vote_rules_match_their_definitions(seed):
    random = np.random.default_rng(seed)
    ballots, fallback = random.integers(ABSTAINED, 2, (80, 4)), random.integers(0, 2, 80)
    poll = Poll(ballots, (random.random(80) < 0.7) & (ballots != ABSTAINED).any(axis=1), fallback)
    yes, no = (ballots == 1).sum(axis=1), (ballots == 0).sum(axis=1)
    expected = [
        (Rule("majority"), np.where(yes == no, fallback, yes > no)),
        (Rule("inclusive"), yes >= 1),
        (Rule("k_of_n", 3), yes >= 3),
        (Rule("f1_weighted", weights=[1, 1, 1, 1], threshold=0.6), yes > 0.6 * (yes + no)),
        (Rule("none"), fallback),
    ]
    for rule, said in expected:
        assert (rule.apply(WORTHY, poll) == np.where(poll.sent, said, fallback)).all(), rule


@pytest.mark.parametrize(("voter_accuracy", "keeps_classifier"), [(0.4, True), (0.95, False)])
def test_auto_keeps_the_classifier_unless_voters_help(voter_accuracy, keeps_classifier):
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 800)
    *voters, classifier = (np.where(random.random(800) < p, truth, 1 - truth) for p in [voter_accuracy] * 3 + [0.85])
    poll = Poll(np.column_stack([*voters, classifier]), np.ones(800, dtype=bool), classifier)
    assert (Rule("auto").fit(WORTHY, poll, truth).name == "none") == keeps_classifier
    assert Rule("f1_weighted").fit(WORTHY, poll, truth).weights == pytest.approx(
        [voter_accuracy] * 3 + [0.85], abs=0.07
    )


def test_evidence_that_nothing_has_weighed_is_no_basis():
    case, _, _ = evidence_case(np.random.default_rng(0), 20)
    unfitted = decision(Recipe(evidence={"archive": "a"}))
    switched_off = decision(Recipe(evidence={"archive": "a"}, fusion={"weight": 0})).fit_classifier(case)
    for one in (unfitted, switched_off):
        assert {verdict.basis for verdict in one.decide(case)} == {"wording"}
        assert one.classify(case).probabilities == pytest.approx(case.scores["linear"].probabilities)


@pytest.mark.parametrize("labels", [("No", "Yes"), ("Yes", "No")])
@pytest.mark.parametrize("threshold", [0.05, 0.3, 0.8])
def test_a_fixed_threshold_replaces_the_fitted_one(labels, threshold):
    task, yes = Task(labels, "f1", "Yes"), np.random.default_rng(0).random(200)
    ids = tuple(map(str, range(200)))
    claims = Claims(ids, ids, tuple("Yes" if value > 0.6 else "No" for value in yes))
    probabilities = np.column_stack([yes if label == "Yes" else 1 - yes for label in labels])
    case = ScoredClaims(claims, {"linear": Scores.of(ids, labels, probabilities)})
    recipe = Recipe.model_validate(
        {"task": {"labels": labels, "metric": "f1", "positive": "Yes"}, "blend": {"threshold": threshold}}
    )
    verdicts = decision(recipe, ["linear"], task).fit_classifier(case).decide(case)
    assert [verdict.label == "Yes" for verdict in verdicts] == (yes > threshold).tolist()


def test_a_fixed_threshold_needs_two_labels():
    with pytest.raises(ValueError, match=r"needs two task\.labels"):
        Recipe.model_validate({"blend": {"threshold": 0.3}})


@pytest.mark.parametrize("seed", range(10))
def test_added_scorers_get_the_shares_that_they_ask_for(seed):
    given = dict(zip("abc", np.random.default_rng(seed).dirichlet([1] * 4)[:3].tolist(), strict=True))
    steps = [Step(scorer="first"), *added_steps(dict.fromkeys("abcd", Scorer()), given | {"d": None}, 1)]
    rest = (1 - sum(given.values())) / 2
    assert shares(steps) == pytest.approx(given | {"first": rest, "d": rest})


def test_learnt_weights_favour_the_better_scorer_and_never_see_their_own_row():
    random = np.random.default_rng(0)
    case, truth, _ = evidence_case(random, 300)
    good = scores(softmax(3 * np.eye(3)[truth] + random.normal(size=(300, 3))))
    case = replace(case, scores={"x": case.scores["linear"], "y": good, "z": scores(random.dirichlet([1] * 3, 300))})
    unfitted = Decision(
        TASK, DecisionSettings(steps=[Step(scorer=name, weight=0.5) for name in "xyz"], learn_weights=True)
    )
    before = cross_fit(unfitted, case, np.arange(300), None)
    assert shares(before.decision.steps)["y"] > 0.9
    relabelled = replace(case.claims, labels=[TASK.labels[(truth[0] + 1) % 3], *case.claims.labels[1:]])
    after = cross_fit(unfitted, replace(case, claims=relabelled), np.arange(300), None)
    assert before.verdicts[0] == after.verdicts[0]
    assert (before.wording.probabilities[0] == after.wording.probabilities[0]).all()


def test_the_stacker_finds_its_features_by_name():
    case, _, _ = evidence_case(np.random.default_rng(0), 100)
    fitted = decision(Recipe(evidence={"archive": "a"})).fit_classifier(case)
    assert "nli/probability/REFUTES" in fitted.stacker["features"]
    crowded = replace(case, scores={"a newcomer": case.scores["nli"], **case.scores})
    assert Decision.from_json(TASK, fitted.as_json()).decide(crowded) == fitted.decide(case)


def test_not_enough_info_is_calibrated_apart_and_no_verdict_changes(tmp_path):
    task, draw = Task(VERIFICATION_LABELS), np.random.default_rng(0)
    logits = 2 * draw.normal(size=(4000, 3))
    truth = (logits + draw.gumbel(size=logits.shape)).argmax(axis=1)
    shares = softmax(logits * np.where(logits.argmax(axis=1) == 2, 3, 1)[:, None])
    said = Scores.of(list(map(str, range(len(truth)))), task.labels, shares, np.ones(len(truth), bool))
    fitted = Calibration.fitted(task, said, np.eye(3, dtype=bool)[truth])
    assert (fitted.temperature, fitted.nei_temperature) == pytest.approx((1, 3), rel=0.15)
    assert Calibration.load(tmp_path, fitted.save(tmp_path)) == fitted
    assert fitted.apply(shares, task.labels) == pytest.approx(softmax(logits), abs=0.05)
    assert (fitted.apply(shares, task.labels).argmax(axis=1) == logits.argmax(axis=1)).all()
