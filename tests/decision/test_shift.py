import numpy as np
import pytest
from support import CLAIMS, read_csv

from claimlab.decision.decide import Decision
from claimlab.decision.shift import shifted
from claimlab.evaluation.metrics import metric
from claimlab.records import Task, softmax
from claimlab.settings import DecisionSettings

TASK = Task(("No", "Yes"), "f1", "Yes")


def scored(seed, share):
    """By a model that is too sure, and tuned for a fifth of Yes."""
    draw = np.random.default_rng(seed)
    truth = (draw.random(3000) < share).astype(int)
    signal = 1.6 * truth + draw.normal(size=3000)
    return np.log(softmax(np.column_stack([0 * signal, 3 * (signal - 1.1)]))), truth


@pytest.mark.parametrize(("share", "least_gain"), [(0.05, 0.01), (0.2, -0.02), (0.7, 0.06)])
def test_the_new_share_is_found_without_labels_and_the_score_follows(share, least_gain):
    logits, truth = scored(1, share)
    decision, shares = shifted(Decision(TASK, DecisionSettings()), *scored(0, 0.2), logits)
    assert shares[1] == pytest.approx(share, abs=0.04)
    before, after = (metric(TASK, truth, (logits + biases).argmax(1)) for biases in (0, decision.biases))
    assert after - before > least_gain


def test_the_commands_take_it_and_say_what_it_needs(cli, plain_run):
    said = cli("predict", f"ckpt={plain_run}", f"input={CLAIMS}", "shift=true", "output=out.csv")
    assert "Estimated shares: SUPPORTS" in said.err and len(read_csv("out.csv")) == len(read_csv(CLAIMS))
    assert "Estimated shares" in cli("evaluate", f"ckpt={plain_run}", f"input={CLAIMS}", "shift=true").err
    with pytest.raises(SystemExit, match="needs a file"):
        cli("predict", f"ckpt={plain_run}", "text=Paris is big.", "shift=true")
