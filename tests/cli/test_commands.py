import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import CLAIMS, PAGES, ROOT, TEST, WORTHY, fitted_scorers, metrics, read_csv, read_jsonl, run

import claimlab
from claimlab.cli.main import COMMANDS

AWKWARD = "l'été (1), a=b ~ ${x} [y]"


def test_the_printed_command_runs_as_pasted_with_awkward_paths(tiny_arguments, tmp_path):
    folder = tmp_path / AWKWARD
    folder.mkdir()
    files = [f"data.train={shutil.copy(CLAIMS, folder)}", f"data.test={shutil.copy(TEST, folder)}"]
    out, err = run("train.py", *tiny_arguments, *files, f"out={AWKWARD}/run", "logger=csv", cwd=tmp_path)
    assert "macro-F1" in out and "training" in err and "Warning" not in err
    subprocess.run(out.splitlines()[-1], shell=True, check=True, cwd=tmp_path)
    assert read_csv(tmp_path / "predictions.csv") == read_csv(folder / "run/test_predictions.csv")
    assert not [path for path in (folder / "run").rglob("*") if "=" in path.name]
    assert float(read_csv(folder / "run/csv/version_0/metrics.csv")[-1]["score"]) == metrics(folder / "run")["score"]


@pytest.mark.parametrize("text", [AWKWARD, "${oc.env:HOME}", "???", "null", '"Quoted"', "[bold]a,b[/x]", "1e3"])
def test_a_claim_needs_only_the_shells_quoting(cli, plain_run, text):
    assert json.loads(cli("predict", f"ckpt={plain_run}", f"text={text}", "format=jsonl").out)["text"] == text
    assert text in cli("predict", f"ckpt={plain_run}", f"text={text}").out


def test_redirected_output_is_utf8_under_a_legacy_code_page(plain_run):
    command = [sys.executable, ROOT / "predict.py", f"ckpt={plain_run}", "text=القاهرة", "format=csv"]
    written = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "القاهرة" in written.decode()


def test_outputs_keep_order_ids_and_text(cli, reader_run, tmp_path):
    (tmp_path / "in.csv").write_text("ID;Statement\n1384982948093513728;=1+1\n007;Paris is a city.\n007;-NA\n")
    ids, predict = ["1384982948093513728", "007", "007"], partial(cli, "predict", f"ckpt={reader_run}", "input=in.csv")
    assert predict("output=out.csv").out == ""
    rows = read_csv("out.csv")
    assert [(row["id"], row["text"]) for row in rows] == list(
        zip(ids, ["'=1+1", "Paris is a city.", "'-NA"], strict=True)
    )
    assert list(rows[0]) == [
        "id",
        "label",
        "confidence",
        "p_SUPPORTS",
        "p_REFUTES",
        "p_NOT ENOUGH INFO",
        "basis",
        "text",
        "trusted",
    ]
    predict("output=contest.csv", "format=contest")
    assert read_csv("contest.csv") == [{"id": row["id"], "subtaskID": "1", "label": row["label"]} for row in rows]
    predict("output=fever.jsonl", "format=fever")
    fever = read_jsonl("fever.jsonl")
    assert (fever[0]["id"], fever[1]["id"]) == (1384982948093513728, "007")
    assert ["Paris", 0] in fever[1]["predicted_evidence"]


def test_a_bad_row_leaves_the_old_output_whole(cli, plain_run, tmp_path):
    (tmp_path / "in.csv").write_text("id,claim\n" + "1,Paris\n" * 5000 + "2,a,b\n")
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(SystemExit, match="in.csv, line 5002"):
        cli("predict", f"ckpt={plain_run}", "input=in.csv", "output=out.csv")
    assert (sorted(os.listdir(tmp_path)), (tmp_path / "out.csv").read_text()) == (["in.csv", "out.csv"], "old")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("optimizer.lrr=1", "optimizer.lrr"),
        ("+optimizer.lrr=1", "no setting optimizer.lrr"),
        ("trainer.max_epoch=1", "trainer.max_epoch is not an argument"),
        ("optimizer.lr=-1", "optimizer.lr=-1: .*greater than 0"),
        ("blend.weight=1.5", "blend.weight=1.5"),
        ("blend.weight=0.5,0.7", "multirun"),
        ("folds=[5]", "folds must be"),
        ("encoder=bart", "Available options.*minilm"),
        ("encoder.model=./nowhere", "'./nowhere' could not be loaded"),
        ("encoder.max_tokens=500", "at most 160 tokens"),
        ("reader=nli_minilm", "reader needs evidence.archive"),
        ("data.test=absent.csv", "absent.csv is not there"),
        ("evidence.archive=absent.csv", "absent.csv is not there"),
    ],
)
def test_a_mistake_fails_before_any_training(cli, capsys, tiny_arguments, tmp_path, mistake, message):
    with pytest.raises(SystemExit, match=message):
        cli("train", *tiny_arguments, "logger=none", mistake)
    assert "Error executing job" not in capsys.readouterr().err
    assert not fitted_scorers(tmp_path / "cache")


def test_checkworthiness_joins_files_validates_on_another_and_submits(cli, tiny_arguments, tmp_path):
    header, *rows = WORTHY.read_text().splitlines(keepends=True)
    for name, part in {"a": rows[:40], "b": rows[40:75], "dev": rows[75:]}.items():
        (tmp_path / f"{name}.tsv").write_text(header + "".join(part))
    data = ["data.train=[a.tsv,b.tsv]", "data.validation=dev.tsv", "checkpoint.keep=best_f1"]
    out = cli("train", *tiny_arguments, "task=checkworthy", *data, "logger=tensorboard", "out=run").out
    assert "F1 of Yes" in out and "always Yes" in out and "picked on the rows that score it" in out
    assert (metrics("run")["rows"], metrics("run")["metric"]) == (25, "f1")
    assert list((tmp_path / "run/tensorboard").rglob("events.*"))
    cli("predict", "ckpt=run", "input=dev.tsv", "output=task1_english.tsv", "format=checkthat", "run_id=mine")
    submitted = read_csv("task1_english.tsv", "\t")
    assert (list(submitted[0]), submitted[0]["run_id"], len(submitted)) == (["id", "class_label", "run_id"], "mine", 25)


def test_evaluate_gives_the_fever_score(cli, reader_run, tmp_path):
    texts = ["Paris is a capital city.", "Rome is a capital city."]
    said = [verdict.label for verdict in claimlab.load(reader_run).predict(texts)]
    assert "NOT ENOUGH INFO" not in said
    gold = [[[[1, 2, "Paris", 0]]], [[[1, 2, "Elsewhere", 9]]]]
    rows = ({"id": n, "claim": texts[n], "label": said[n], "evidence": gold[n]} for n in range(2))
    (tmp_path / "dev.jsonl").write_text("\n".join(map(json.dumps, rows)))
    out = cli("evaluate", f"ckpt={reader_run}", "input=dev.jsonl", "output=f.json").out
    assert "FEVER score" in out and "An absent label's F1 counts as 0" in out
    figures = json.loads((tmp_path / "f.json").read_text())["fever"]
    assert figures == {"label_accuracy": 1, "evidence_recall": 0.5, "fever_score": 0.5}


def test_fever_is_downloaded_once(cli, tmp_path):
    (tmp_path / "site").mkdir()
    rows = [json.dumps(row | {"verifiable": row["label"]}) for row in read_csv(CLAIMS)]
    (tmp_path / "site/train.jsonl").write_text("\n".join(rows[:150]))
    (tmp_path / "site/shared_task_dev.jsonl").write_text("\n".join(rows[150:]))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        url = f"data.url=http://127.0.0.1:{site.server_port}"
        train = partial(cli, "train", "data=fever", url, "encoder=none", "linear=words_characters", "logger=none")
        train("out=first")
        with pytest.raises(SystemExit, match="could not be downloaded.*404"):
            train("data.validation=absent.jsonl")
        site.shutdown()
    train("out=second")
    assert metrics("first")["rows"] == metrics("second")["rows"] == 35


def test_clearing_the_cache_spares_models_and_other_files(cli, tiny_arguments, tmp_path):
    cli("train", *tiny_arguments, "logger=none", "out=run", f"evidence.archive={PAGES}")
    (tmp_path / "cache/scores/notes.txt").write_text("mine")
    assert float(cli("cache", "cache=cache").out.split()[-2]) > 0
    assert float(cli("cache", "clear", "cache=cache").out.split()[-2]) == 0
    assert [path.name for path in (tmp_path / "cache").rglob("*")] == ["scores", "notes.txt"]
    assert "[Paris, line 0]" in cli("predict", "ckpt=run", "text=Paris is big.").out


@pytest.mark.parametrize("command", COMMANDS)
def test_help_loads_no_heavy_library(command):
    heavy = "{'torch', 'lightning', 'transformers', 'sklearn', 'wandb'}"
    script = f"import atexit, sys; atexit.register(lambda: print({heavy} & set(sys.modules))); "
    script += "from claimlab.cli.main import main; main()"
    out = subprocess.run(
        [sys.executable, "-c", script, command, "--help"], capture_output=True, text=True, check=True
    ).stdout
    assert f"claimlab {command}" in out and out.endswith("set()\n")
    assert command != "train" or "encoder: minilm, minilm_l12" in out


LINEAR = ["train", "encoder=None", "linear=words_characters", "logger=none", "experiment=null"]


def test_prediction_tries_the_column_named_at_training_first(cli, tmp_path):
    rows = "".join(f"{row['claim']};body;{row['label']}\n" for row in read_csv(CLAIMS))
    (tmp_path / "two.csv").write_text("headline;text;label\n" + rows, encoding="cp1252")
    data = ["data.train=two.csv", "data.test=two.csv", "data.columns.text=headline", "data.encoding=cp1252"]
    printed = cli(*LINEAR, *data, f"evidence.archive={PAGES}", "fusion=none", "out=run").out.splitlines()[-1]
    cli(*shlex.split(printed)[1:])
    assert read_csv("predictions.csv") == read_csv("run/test_predictions.csv")
    assert "The Rímac flows" in cli("predict", "ckpt=run", "text=Lima has a river.").out
    assert len(cli("predict", "ckpt=run", f"input={TEST}").out.splitlines()) == 16


def test_stored_votes_do_not_carry_over_to_other_texts_with_the_same_ids(cli, tmp_path):
    (tmp_path / "new.csv").write_text("id,text\n1,Good evening.\n")
    votes = [f"voters.a.file={WORTHY}", "vote=inclusive", "gate.confidence=1"]
    cli(*LINEAR, "task=checkworthy", *votes, "out=run")
    [vote] = json.loads(cli("predict", "ckpt=run", "input=new.csv", "format=jsonl").out)["votes"]
    assert vote["abstained"] == "no stored vote"


def test_a_sweep_rerun_on_edited_data_ranks_only_its_own_trials(cli, tmp_path):
    for rows in (186, 170):
        (tmp_path / "c.csv").write_text("".join(CLAIMS.read_text().splitlines(keepends=True)[:rows]))
        assert cli(*LINEAR, "-m", "data.train=c.csv", "linear.C=1,2").out.count("linear.C=") == 2


def test_warnings_travel_with_the_score(cli, tmp_path):
    header, *rows = CLAIMS.read_text().splitlines(keepends=True)
    for name, part in {"honest": rows[:150], "dev": rows[150:], "leaky": rows}.items():
        (tmp_path / f"{name}.csv").write_text(header + "".join(part))
    out = cli(*LINEAR, "-m", "data.train=leaky.csv,honest.csv", "data.validation=dev.csv", "linear.C=0.01").out
    assert "leader, with a warning" in out and "validation texts are also training texts" in out
    assert "Expect that" not in out
    grouped = ["data.train=honest.csv", "data.validation=dev.csv", "data.columns.group=label"]
    assert "in a group that training rows are in too" in cli(*LINEAR, *grouped).out


def test_terminal_codes_in_a_label_stay_text(cli, tmp_path):
    (tmp_path / "codes.csv").write_text(CLAIMS.read_text().replace("REFUTES", "\x1b[2Jno"))
    (tmp_path / "other.csv").write_text("claim,label\na,b\n")
    printed = [*cli(*LINEAR, "data.train=codes.csv", "out=run"), *cli("predict", "ckpt=run", "text=Paris")]
    with pytest.raises(SystemExit) as refusal:
        cli("evaluate", "ckpt=run", "input=other.csv")
    assert "[2Jno" in str(refusal.value) and "\x1b" not in "".join([*printed, str(refusal.value)])


def test_an_output_of_another_format_is_refused(cli, plain_run):
    with pytest.raises(SystemExit, match="end the name in"):
        cli("compare", plain_run, "output=table.pdf")
