import numpy as np
import pytest

from claimlab import ClaimlabError
from claimlab.data.folds import assign_folds
from claimlab.records import Claims, Task

TASK = Task(("a", "b"))


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_folds_are_stratified_and_keep_repeats_and_groups_together(seed, grouped):
    random = np.random.default_rng(seed)
    numbers = np.concatenate([np.arange(480), random.integers(0, 480, 20)])
    texts = [f"{random.choice(['Claim', 'CLAIM '])} {number}" for number in numbers]
    labels, groups = random.choice(["a", "b"], 500, p=[0.8, 0.2]), np.arange(500) // 3
    claims = Claims(texts, texts, labels.tolist(), list(map(str, groups)) if grouped else None)
    fold = assign_folds(claims, TASK, 5, seed)
    for keys in [numbers, groups] if grouped else [numbers]:
        assert all(len(set(fold[keys == key])) == 1 for key in keys)
    assert all(abs(np.mean(labels[fold == k] == "b") - np.mean(labels == "b")) < 0.05 for k in range(5))
    assert (fold == assign_folds(claims, TASK, 5, seed)).all()
    assert (fold != assign_folds(claims, TASK, 5, seed + 1)).any()


def test_a_class_too_small_for_the_folds_is_named():
    texts = list("abcdefgh")
    with pytest.raises(ClaimlabError, match="'b' has only 2 distinct texts, too few for 5 folds"):
        assign_folds(Claims(texts, texts, list("aaaaaabb")), TASK, 5, 0)
