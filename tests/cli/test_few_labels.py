"""Suggesting, adapting and calibrating, with the real built-in networks."""

import csv
import json
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook
from support import CLAIMS, ROOT, WORTHY, metrics, read_csv, read_jsonl

import claimlab

NEI = "NOT ENOUGH INFO"
TOWNS = ["Velm", "Orvik", "Tarnby", "Hollin", "Brayde", "Calder", "Norrby", "Selkin", "Torvay", "Ullan"]
ADAPT = ("train", "experiment=adapt", "logger=none")


def write_csv(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def pairs(labels, kinds=("has a port", "has no port", "has a famous port"), towns=TOWNS):
    rows = [(town, kind, label) for town in towns for kind, label in zip(kinds, labels, strict=False)]
    return [
        {"claim": f"{town} {kind}.", "evidence": f"{town} has a port.", "label": label} for town, kind, label in rows
    ]


def test_eight_rows_in_the_users_own_words_with_a_label_missing(cli):
    rows = pairs(["True", "FALSE"])[:8]
    write_csv("few.csv", [*rows[:-1], rows[-1] | {"label": "false"}])
    said = cli(*ADAPT, "data.train=few.csv", "out=run").out
    assert "against general" in said and "more labels would settle it" in said
    model = claimlab.load("run")
    verdicts = model.predict(["Ost has a zoo.", "Ost has no zoo.", "Quarks are small."], ["Ost has a zoo."] * 3)
    assert [(one.label, one.trusted) for one in verdicts] == [("True", None), ("FALSE", None), (NEI, None)]
    write_csv("odd.csv", pairs(["True", "Pants on fire"]))
    with pytest.raises(SystemExit, match="line 3: what does the label 'Pants on fire' mean"):
        cli(*ADAPT, "data.train=odd.csv", "out=odd")


def test_a_task_of_two_labels_answers_with_no_other(cli):
    write_csv("few.csv", pairs(["SUPPORTS", "REFUTES"]))
    cli(*ADAPT, "data.train=few.csv", "task.labels=[SUPPORTS,REFUTES]", "out=run")
    verdicts = claimlab.load("run").predict(["Ost has a zoo.", "Ost has a zoo."], ["Ost has a zoo.", ""])
    assert [(one.label, one.basis) for one in verdicts] == [("SUPPORTS", "evidence"), (NEI, "nothing")]
    Path("a.txt").write_text("Quarks are very small.")
    said = cli("check", "input=a.txt", "verifier=run", f"evidence.archive={ROOT}/examples/velm/archive").out
    assert (json.loads(said)["label"], json.loads(said)["basis"]) == (NEI, "nothing")


def test_it_learns_a_newsrooms_own_rule_and_the_saved_model_keeps_it(cli):
    kinds = ("has a port", "has no port", "has a stadium")
    towns = [*TOWNS, *(f"New {town}" for town in TOWNS)]
    write_csv("few.csv", pairs(["SUPPORTS", "REFUTES", "SUPPORTS"], kinds, towns))
    cli(*ADAPT, "data.train=few.csv", "out=run")
    result = metrics("run")["adaptation"]
    assert result["difference_interval"][0] > 0 and result["labels_to_settle"] is None
    new = ["Zenn has a stadium."], ["Zenn has a port."]
    assert claimlab.load().predict(*new)[0].label != "SUPPORTS" == claimlab.load("run").predict(*new)[0].label


def test_check_worthiness_is_learnt_from_a_sentence_encoder(cli):
    write_csv("few.csv", read_csv(WORTHY, "\t")[:24])
    cli(*ADAPT, "task=checkworthy", "data.train=few.csv", "out=run")
    assert metrics("run")["adaptation"]["against"] == "always Yes"
    texts = ["Oslo is the capital of Norway.", "Have you ever been to Oslo?"]
    assert [one.label for one in claimlab.load("run").predict(texts)] == ["Yes", "No"]


def test_the_built_in_check_worthiness_model_picks_the_sentences(cli):
    Path("a.txt").write_text("I hope that we can all do better. Unemployment in Velm rose by 9 percent in 2023.")
    archive = f"evidence.archive={ROOT}/examples/velm/archive"
    cli("check", "input=a.txt", "worthy=checkworthy", "verifier=general-fast", archive, "output=a.jsonl")
    assert [(one["checked"], one["label"]) for one in read_jsonl("a.jsonl")] == [(False, None), (True, "REFUTES")]


@pytest.mark.parametrize("method", ["random", "uncertain"])
def test_suggested_rows_are_new_and_read_back_as_they_are(cli, method):
    rows = pairs(["", "", "SUPPORTS"], towns=TOWNS[:3]) + [{"claim": "=1+1 is two.", "evidence": "-x", "label": ""}] * 2
    write_csv("pool.csv", rows)
    write_csv("done.csv", [{"claim": "VELM has a port.", "label": "SUPPORTS"}])
    for output in ("out.csv", "out.xlsx"):
        cli("suggest", "input=pool.csv", "labelled=done.csv", f"method={method}", f"output={output}")
    expected = sorted({row["claim"] for row in rows[1:] if not row["label"]})
    assert (
        sorted(row[1] for row in CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0).to_python()[1:])
        == expected
    )
    picked = read_csv("out.csv")
    assert "'=1+1 is two." in [row["claim"] for row in picked] and not any(row["label"] for row in picked)
    write_csv("out.csv", [row | {"label": "REFUTES" if " no " in row["claim"] else "SUPPORTS"} for row in picked])
    cli(*ADAPT, "data.train=out.csv", "out=run")
    assert sorted(row["text"] for row in read_jsonl("run/held_out.jsonl")) == expected
    with pytest.raises(SystemExit, match="no random sample"):
        cli("calibrate", "input=out.csv", "out=trusted")
    with pytest.raises(SystemExit, match="already has labels"):
        cli("suggest", "input=pool.csv", "output=out.csv")


def test_picked_rows_are_known_again_without_their_column(cli):
    write_csv("pool.csv", pairs(["", ""], ("has a mill", "has no mill")))
    cli("suggest", "input=pool.csv", "count=5", "method=uncertain", "output=out.csv")
    write_csv("bare.csv", [{"claim": row["claim"], "label": "NEI"} for row in read_csv("out.csv")])
    with pytest.raises(SystemExit, match="no random sample"):
        cli("calibrate", "input=bare.csv", "out=trusted")


def test_calibration_marks_every_output_or_says_why_it_trusts_nothing(cli):
    rows = pairs(["True", "False"], towns=[f"{side} {town}" for town in TOWNS for side in ("East", "West")])
    write_csv("good.csv", rows)
    write_csv("few.csv", rows[:10])
    write_csv("bad.csv", [row | {"label": "True" if at % 4 < 2 else "False"} for at, row in enumerate(rows)])
    predict = ("predict", "input=few.csv", "data.columns.evidence=evidence", "ckpt=trusted")
    for name, said in (
        ("few", "It would take about"),
        ("bad", "too weak"),
        ("good", "100% of verdicts will be trusted"),
    ):
        assert said in cli("calibrate", f"input={name}.csv", "max_error=0.1", "out=trusted").out
        cli(*predict, "output=out.csv")
        assert {row["trusted"] for row in read_csv("out.csv")} == {"true" if name == "good" else "false"}
    assert json.loads(cli(*predict, "format=jsonl").out.splitlines()[0])["trusted"] is True
    assert "not trusted" in cli("predict", "ckpt=trusted", "text=Quarks are small.").out
    assert "Error against coverage" in Path("trusted/report.html").read_text()


def test_calibration_refuses_rows_that_trained_or_tuned_the_model_and_anothers_folder(cli, plain_run):
    write_csv(
        "held.csv", [{"claim": row["text"], "label": row["truth"]} for row in read_csv(plain_run / "held_out.csv")]
    )
    for rows in (CLAIMS, "held.csv"):
        with pytest.raises(SystemExit, match="line 2: the model was trained on this claim"):
            cli("calibrate", f"ckpt={plain_run}", f"input={rows}", "out=trusted")
    with pytest.raises(SystemExit, match="Choose another out="):
        cli("calibrate", f"ckpt={plain_run}", "input=held.csv", f"out={plain_run}")


def test_two_spellings_of_one_stance_are_one_label(cli):
    write_csv("few.csv", pairs(["True", "False"])[:6] + pairs(["SUPPORTS", "REFUTES"])[6:8])
    cli(*ADAPT, "data.train=few.csv", "out=run")
    assert (metrics("run")["labels"], metrics("run")["accuracy"]) == (["True", "False", NEI], 1)


def test_a_sample_to_calibrate_on_is_other_rows_and_the_users_columns_are_followed(cli):
    write_csv("pool.csv", [{"bewering": row["claim"]} for row in pairs(["", ""])])
    write_csv("done.csv", [{"bewering": "Velm has a port."}])
    suggest = ("suggest", "input=pool.csv", "data.columns.text=bewering", "labelled=done.csv", "count=9")
    for purpose in ("adapt", "calibrate"):
        cli(*suggest, f"purpose={purpose}", f"output={purpose}.csv")
    picked = {row["claim"] for name in ("adapt.csv", "calibrate.csv") for row in read_csv(name)}
    assert len(picked - {"Velm has a port."}) == 18


def test_the_built_in_check_worthiness_model_tells_a_record_from_a_promise_on_one_subject():
    records = ["Taxes on fuel doubled in two years.", "They closed more schools than any council before them."]
    promises = ["Taxes on fuel should be fair.", "We will keep our schools open, I believe."]
    assert [one.label for one in claimlab.load("checkworthy").predict(records + promises)] == ["Yes"] * 2 + ["No"] * 2
