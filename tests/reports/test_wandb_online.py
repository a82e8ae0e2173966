"""The real wandb client, logged in to a stand-in server on loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import CLAIMS, PAGES, ROOT, metrics, read_csv, start, wait_until
from wandb_server import ENTITY, KEY, WandbServer

BIN = Path(sys.executable).parent
LINEAR = ["encoder=none", "linear=words_characters", "data.train=noisy.tsv", "out=run"]
CITED = [f"evidence.archive={PAGES}", "fusion=none"]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Logs in as a user does, with a home of the test's own."""
    running = WandbServer()
    for name in [name for name in os.environ if name.startswith("WANDB_") and "ERROR" not in name]:
        monkeypatch.delenv(name)
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("NETRC", str(tmp_path / ".netrc"))
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    # Labels that cannot be learnt, so that there are errors to upload.
    rows = (f"{row['claim']}\t{'AB'[int(row['id']) % 2]}\n" for row in read_csv(CLAIMS))
    Path("noisy.tsv").write_text("claim\tlabel\n" + "".join(rows))
    command("wandb", "login", "--host", running.url, KEY)
    yield running
    running.stop()


def command(program, *arguments):
    done = subprocess.run([BIN / program, *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done


def archive_text_in(server):
    claims = CLAIMS.read_text()
    sentences = [line.split("\t")[1] for page in read_csv(PAGES) for line in page["lines"].splitlines() if "\t" in line]
    sent = b"".join(server.received).decode(errors="ignore")
    return [sentence for sentence in sentences if sentence not in claims and sentence in sent]


def test_after_a_login_the_whole_run_arrives_and_the_archive_does_not(server, tiny_arguments):
    said = command(
        "claimlab",
        "train",
        *tiny_arguments,
        "data.train=noisy.tsv",
        "trainer.max_epochs=2",
        f"evidence.archive={PAGES}",
        "out=run",
    )
    [run] = server.runs.values()
    assert (run["config"]["trainer.max_epochs"], run["exit_code"]) == (2, 0)
    assert run["summary"]["score"] == metrics("run")["score"]
    assert len([point for point in run["history"] if "encoder/fold0/train_loss" in point]) == 10
    assert run["summary"]["worst_errors"]["nrows"] and run["summary"]["confusion_matrix_table"]["nrows"] == 4
    assert said.stderr.count("W&B is sent") == 1 and "did not take" not in said.stderr
    files = server.artifact_files("model")
    assert "scorers/encoder/fold0/network/model.safetensors" in files
    assert not [name for name in files if name.startswith("index")] and not archive_text_in(server)
    for name, body in files.items():
        (path := Path("downloaded", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body)
    asked = ["ckpt=downloaded", "text=Paris is big.", f"evidence.archive={PAGES}"]
    assert "[Paris, line 0]" in command("claimlab", "predict", *asked).stdout


def test_the_archive_goes_only_when_asked_for_and_claims_can_stay(server):
    command("claimlab", "train", *LINEAR, *CITED, "logger.log_texts=false")
    sent = b"".join(server.received).decode(errors="ignore")
    assert server.runs and not [row for row in read_csv(CLAIMS) if row["claim"] in sent]
    shutil.rmtree("run")
    command("claimlab", "train", *LINEAR, *CITED, "logger.log_archive=true")
    assert archive_text_in(server) and "index/meta.json" in server.artifact_files("model")


def test_an_agent_runs_a_sweep_file_and_receives_the_score(server, tiny_models):
    shutil.copy(ROOT / "train.py", ".")
    shutil.copy(CLAIMS, "train.csv")
    command("wandb", "sweep", "--project", "claimlab", ROOT / "sweeps/wandb/grid.yaml")
    sweep = yaml.safe_load(server.sweep)
    drawn = {key: rule["value"] if "value" in rule else rule["values"][0] for key, rule in sweep["parameters"].items()}
    server.trials = [drawn | dict.fromkeys(["encoder.model", "linear.embedding"], tiny_models["encoder"])]
    command("wandb", "agent", "--count", "1", f"{ENTITY}/claimlab/sweep1")
    [folder], run = Path("runs").iterdir(), server.runs["trial0"]
    assert (run["sweep"], run["summary"][sweep["metric"]["name"]]) == ("sweep1", metrics(folder)["score"])
    settings = json.loads((folder / "run.json").read_text())["settings"]
    assert (settings["optimizer.lr"], settings["trainer.gradient_clip_val"]) == (2e-5, None)


def test_the_dashboard_is_created(server):
    assert f"/{ENTITY}/claimlab" in command("claimlab", "dashboard", f"entity={ENTITY}").stdout
    [view] = server.views
    assert "Learning curves" in view["spec"] and view["projectName"] == "claimlab"


@pytest.mark.parametrize(("switch", "offline_runs"), [("offline", 1), ("disabled", 0)])
def test_wandbs_own_switches_win_over_a_key(server, monkeypatch, switch, offline_runs):
    command("wandb", switch)
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    server.received.clear()
    command("claimlab", "train", *LINEAR)
    assert (server.received, len(list(Path("run").rglob("*.wandb")))) == ([], offline_runs)


def test_a_server_that_dies_costs_no_training(server, tiny_arguments):
    process = start("train.py", *tiny_arguments, "out=run")
    wait_until(lambda: server.runs, process)
    wait_until(lambda: list(Path("cache").glob("scorers/*")), process)
    server.stop()
    out, err = process.communicate(timeout=200)
    assert process.returncode == 0 and "macro-F1" in out and "wandb sync" in err
    assert json.loads(Path("run/run.json").read_text())["status"] == "finished"
