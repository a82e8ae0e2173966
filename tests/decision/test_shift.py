import numpy as np
import pytest
from support import CLAIMS, read_csv

import claimlab
from claimlab.decision.decide import Decision
from claimlab.decision.shift import Rows, shifted
from claimlab.evaluation.metrics import metric
from claimlab.records import Task, softmax
from claimlab.settings import DecisionSettings

TASK = Task(("No", "Yes"), "f1", "Yes")
DECISION = Decision(TASK, DecisionSettings())


def scored(seed, share, rows=3000, skill=1.6, drift=0.0, topic=0, space=" "):
    """By a model that is too sure, and tuned for a fifth of Yes. Each text has words of its label and of its topic."""
    draw = np.random.default_rng(seed)
    truth = (draw.random(rows) < share).astype(int)
    signal = skill * truth + draw.normal(size=rows) + drift
    words = np.column_stack(
        [draw.integers(0, 300, (rows, 6)), draw.integers(0, 30, (rows, 2)) + 300 + 30 * topic]
        + [draw.integers(0, 20, rows) + 400 + 10 * truth]
    )
    texts = [space.join(f"w{word}" if space else chr(0x4E00 + word) for word in row) for row in words]
    return Rows(texts, np.log(softmax(np.column_stack([0 * signal, 3 * (signal - 1.1)])))), truth


@pytest.mark.parametrize(("share", "least_gain"), [(0.05, 0.01), (0.5, 0.02), (0.7, 0.06)])
def test_the_new_share_is_found_without_labels_and_the_score_follows(share, least_gain):
    new, truth = scored(1, share)
    shift = shifted(DECISION, *scored(0, 0.2), new)
    assert shift.doubt is None and shift.shares[1] == pytest.approx(share, abs=0.04)
    before, after = (metric(TASK, truth, (new.logits + biases).argmax(1)) for biases in (0, shift.decision.biases))
    assert after - before > least_gain


@pytest.mark.parametrize("space", [" ", ""])
def test_a_new_topic_whose_rows_all_score_like_no_changes_nothing(space):
    # By their scores alone, these rows cannot be told from a file that has hardly any Yes.
    new, _ = scored(1, 0.4, skill=0.4, drift=-0.15, topic=1, space=space)
    shift = shifted(DECISION, *scored(0, 0.2, space=space), new)
    assert shift.shares[1] < 0.1 and shift.decision == DECISION and "new topic" in shift.doubt


@pytest.mark.parametrize(
    ("held_out", "new", "doubt"),
    [
        ({}, {"share": 0.2, "drift": -1}, "no shares"),
        ({"rows": 100}, {"share": 0.25, "rows": 100}, "too uncertain"),
        ({"rows": 10}, {"share": 0.7}, "only 10 rows"),
    ],
)
def test_an_estimate_that_cannot_be_trusted_changes_nothing(held_out, new, doubt):
    shift = shifted(DECISION, *scored(0, 0.2, **held_out), scored(1, **new)[0])
    assert shift.decision == DECISION and doubt in shift.doubt


def test_the_commands_say_whether_they_moved_the_decision(cli, worthy, tmp_path):
    def write(name, rows, truth):
        lines = (f"{text}\t{TASK.labels[label]}\n" for text, label in zip(rows.texts, truth, strict=True))
        (tmp_path / name).write_text("text\tlabel\n" + "".join(lines))

    def answers(*arguments):
        said = cli("predict", "ckpt=run", "output=out.csv", *arguments).err
        return [row["label"] for row in read_csv("out.csv")], said

    write("train.tsv", *scored(0, 0.2))
    write("more.tsv", *scored(1, 0.8, 600))
    write("topic.tsv", *scored(2, 0.8, 600, topic=1))
    claimlab.train("run", **worthy | {"data": {"train": "train.tsv"}, "blend": {"threshold": 0.7}})
    moved, said = answers("input=more.tsv", "shift=true")
    assert "Estimated shares: No" in said and moved.count("Yes") > answers("input=more.tsv")[0].count("Yes")
    kept, said = answers("input=topic.tsv", "shift=true")
    assert "changed nothing" in said and kept == answers("input=topic.tsv")[0]


def test_it_takes_three_labels_and_says_what_it_needs(cli, plain_run):
    said = cli("evaluate", f"ckpt={plain_run}", f"input={CLAIMS}", "shift=true").err
    assert "Estimated shares: SUPPORTS" in said or "too near the old" in said
    with pytest.raises(SystemExit, match="needs a file"):
        cli("predict", f"ckpt={plain_run}", "text=Paris is big.", "shift=true")
