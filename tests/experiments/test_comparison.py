import shutil
import statistics
from pathlib import Path

import pytest
from support import CLAIMS, ROOT, metrics, read_csv

import claimlab
from claimlab.data.folds import subject
from claimlab.reports.leaderboard import settings_text
from claimlab.settings import Recipe, flattened

LINEAR = {"encoder": {"model": None}, "linear": {"embedding": None}}
ROWS = read_csv(CLAIMS)


@pytest.fixture
def topics(cli):
    lines = (
        f"{row['id']}\t{row['claim']}\t{row['label']}\t{'R&D_1|x' if int(row['id']) % 2 else '=sport'}\n"
        for row in ROWS
    )
    Path("topics.tsv").write_text("id\tclaim\tlabel\tTopic\n" + "".join(lines))
    Path("theirs.csv").write_text(
        "id,label,prediction\n" + "".join(f"{row['id']},{row['label']},supported\n" for row in ROWS[::-1])
    )
    claimlab.train("run", data={"train": "topics.tsv"}, **LINEAR)


def test_a_file_beside_a_run_sliced_and_written_three_ways(cli, topics):
    for name in ("t.csv", "t.md", "t.tex", "t.html"):
        cli("compare", "run", "theirs.csv", "by=topic", f"output={name}")
    rows = read_csv("t.csv")
    assert [(row["system"], row["verdict"]) for row in rows[:2]] == [("run", "leader"), ("theirs.csv", "worse")]
    assert float(rows[1]["score"]) == pytest.approx(metrics("run")["baseline"]["score"], abs=1e-6)
    assert sum(int(row["rows"]) for row in rows[2::2]) == metrics("run")["rows"]
    assert r"topic=R\&D\_1\textbar{}x" in Path("t.tex").read_text() and r"R\&D_1\|x" in Path("t.md").read_text()
    with pytest.raises(SystemExit, match="by=desk: .*no such column"):
        cli("compare", "run", "by=desk")


def test_files_alone_take_their_truth_from_input_and_must_answer_every_row(cli, topics):
    assert "185 held-out rows" in cli("compare", "theirs.csv", "topics.tsv", "input=topics.tsv").out
    with pytest.raises(SystemExit, match="no answer for 148 of the 185 rows"):
        cli("compare", "run/held_out.csv", "input=topics.tsv")


def test_true_labels_beside_probabilities_are_not_taken_for_answers(cli, topics):
    rows = (f"{row['id']},{row['label']},0,1,0\n" for row in ROWS)
    Path("appended.csv").write_text("id,label,p_SUPPORTS,p_REFUTES,p_NEI\n" + "".join(rows))
    with pytest.raises(SystemExit, match="may hold the true labels"):
        cli("compare", "run", "appended.csv")


def test_seeds_give_a_mean_and_a_standard_deviation(cli, tiny):
    weak = tiny | {"blend": {"weight": 1}, "trainer": {"max_epochs": 2}}
    scores = [claimlab.train(f"seeds/{seed}", **weak, seed=seed)["score"] for seed in range(3)]
    cli("compare", "seeds", "output=t.csv")
    [row] = read_csv("t.csv")
    assert (float(row["score"]), float(row["sd"])) == pytest.approx(
        (statistics.mean(scores), statistics.stdev(scores)), abs=1e-5
    )


def test_unlike_runs_get_a_short_name():
    settings = flattened(
        Recipe(seed=3, refit=True, linear={"C": 9, "words": False}, encoder={"model": "a/" * 20 + "big"}).model_dump()
    )
    assert settings_text(settings) == "encoder.model=big seed=3 refit=True and 2 more"


def test_a_format_1_run_is_compared_and_started_from(cli, tiny):
    shutil.copytree(ROOT / "tests/fixtures/format1", "old")
    assert "does not say what it was trained on" in claimlab.train("new", **tiny, init="old")["warnings"][0]
    assert cli("compare", "old", "new").out.count("leader") >= 2


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("The Lord of the Rings is a book.", "lord of the rings"),
        ("Anne Rice's son was born in Ohio.", "anne rice"),
        ("There is a film called Up.", "up"),
        ("vitamins help", "vitamins"),
    ],
)
def test_a_claims_subject(claim, expected):
    assert subject(claim) == expected


def test_folds_by_subject_share_none(tmp_path):
    claimlab.train(tmp_path, data={"train": CLAIMS, "group_by": "subject"}, **LINEAR)
    held = {row["id"] for row in read_csv(tmp_path / "held_out.csv")}
    inside, outside = ({subject(row["claim"]) for row in ROWS if (row["id"] in held) == side} for side in (True, False))
    assert inside and outside and not inside & outside
