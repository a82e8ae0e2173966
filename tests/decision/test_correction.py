import numpy as np

from claimlab.data.folds import lasting_folds
from claimlab.decision.correction import FOR_A_VERIFIER, UNCHANGED, Examples, Features, choose_prior, fit_correction
from claimlab.experiments.untuned import labels_to_settle
from claimlab.records import VERIFICATION_LABELS, Claims, Task, softmax


def examples(seed, rows, shift=(0, 0, 0), hidden=0.0):
    """The truth follows the logits, but for a `shift` of the classes and a `hidden` direction of the vectors."""
    draw = np.random.default_rng(seed)
    logits, vectors = 3 * draw.normal(size=(rows, 3)), draw.normal(size=(rows, 6))
    shares = softmax(logits + shift + hidden * vectors[:, :3])
    truth = (shares.cumsum(axis=1) < draw.random((rows, 1))).sum(axis=1)
    return Examples(
        Task(VERIFICATION_LABELS),
        Features(logits, np.empty((rows, 0)), vectors),
        truth,
        draw.integers(5, size=(2, rows)),
    )


def test_a_model_that_is_right_already_is_mostly_left_alone():
    assert sum(choose_prior(examples(seed, 64), FOR_A_VERIFIER) is UNCHANGED for seed in range(10)) >= 7


def test_a_shifted_model_is_corrected():
    rows, fresh = examples(0, 90, (-3, 0, 3)), examples(1, 2000, (-3, 0, 3))
    answers = fit_correction(rows, choose_prior(rows, FOR_A_VERIFIER)).apply(fresh.features).argmax(1)
    assert np.mean(answers == fresh.truth) > np.mean(fresh.features.logits.argmax(1) == fresh.truth) + 0.05


def test_a_head_is_fitted_only_on_enough_rows():
    assert choose_prior(examples(0, 300, hidden=8), FOR_A_VERIFIER).head
    assert not choose_prior(examples(0, 12, hidden=8), FOR_A_VERIFIER).head


def test_added_rows_move_no_earlier_row_and_a_group_stays_whole():
    claims = Claims([""] * 90, [f"Claim {n}" for n in range(90)], groups=[f"g{n % 30}" * (n % 2) for n in range(90)])
    folds = lasting_folds(claims, 5, 0)
    for count in (8, 40):
        assert (lasting_folds(claims.take(range(count)), 5, 0) == folds[:count]).all()
    assert (folds[1:30:2] == folds[31:60:2]).all() and len(set(folds)) == 5


def test_a_tie_says_how_many_labels_would_settle_it():
    assert labels_to_settle(0.05, 0.01, 0.09, 50) is None
    assert labels_to_settle(0.0625, -0.0625, 0.1875, 50) == 150
    assert labels_to_settle(0, 0, 0, 8) == 92
