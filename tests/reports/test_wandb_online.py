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
    # Should the client look for a cloud's metadata service, it finds this server.
    monkeypatch.setenv("WANDB_X_STATS_COREWEAVE_METADATA_BASE_URL", running.url)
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


def sent_to(server):
    return b"".join(server.received).decode(errors="ignore")


def claims_in(server):
    sent = sent_to(server)
    return [row["claim"] for row in read_csv(CLAIMS) if row["claim"] in sent]


def archive_text_in(server):
    claims = CLAIMS.read_text()
    sentences = [line.split("\t")[1] for page in read_csv(PAGES) for line in page["lines"].splitlines() if "\t" in line]
    sent = sent_to(server)
    return [sentence for sentence in sentences if sentence not in claims and sentence in sent]


def test_texts_and_the_model_arrive_when_asked_for_and_the_archive_does_not(server, tiny_arguments):
    said = command(
        "claimlab",
        "train",
        *tiny_arguments,
        "data.train=noisy.tsv",
        "trainer.max_epochs=2",
        f"evidence.archive={PAGES}",
        "logger.log_texts=true",
        "logger.log_model=true",
        "out=run",
    )
    [run] = server.runs.values()
    assert (run["config"]["trainer.max_epochs"], run["exit_code"]) == (2, 0)
    assert run["summary"]["score"] == metrics("run")["score"]
    assert len([point for point in run["history"] if "encoder/fold0/train_loss" in point]) == 10
    assert run["summary"]["worst_errors"]["nrows"] and run["summary"]["confusion_matrix_table"]["nrows"] == 4
    assert claims_in(server)
    assert said.stderr.count("W&B is sent") == 1 and "did not take" not in said.stderr
    files = server.artifact_files("model")
    assert "scorers/encoder/fold0/network/model.safetensors" in files
    assert not [name for name in files if name.startswith("index")] and not archive_text_in(server)
    for name, body in files.items():
        (path := Path("downloaded", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body)
    asked = ["ckpt=downloaded", "text=Paris is big.", f"evidence.archive={PAGES}"]
    assert "[Paris, line 0]" in command("claimlab", "predict", *asked).stdout


def test_after_a_login_only_settings_curves_and_scores_arrive(server, tiny_arguments):
    """From a checkout with a remote and a diff, for an account that has code saving on."""
    shutil.copy(ROOT / "train.py", ".")
    Path("notes.txt").write_text("")
    commit = ["-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "a"]
    for words in (
        ["init"],
        ["remote", "add", "origin", "private-remote"],
        ["add", "."],
        commit,
    ):
        subprocess.run(["git", *words], check=True, capture_output=True)
    Path("notes.txt").write_text("private-diff")
    rows = (f"private-id-{row['id']}\t{row['claim']}\t{'AB'[int(row['id']) % 2]}\n" for row in read_csv(CLAIMS))
    Path("noisy.tsv").write_text("id\tclaim\tlabel\n" + "".join(rows))
    training = [*tiny_arguments, *CITED, "data.train=noisy.tsv", "trainer.max_epochs=1", "out=run"]
    said = command("python", "train.py", *training)
    [run] = server.runs.values()
    assert (run["config"]["trainer.max_epochs"], run["summary"]["score"]) == (1, metrics("run")["score"])
    assert metrics("run")["score"] < 1 and [point for point in run["history"] if "encoder/fold0/train_loss" in point]
    assert "no claim, document or model" in said.stderr and not claims_in(server) and not archive_text_in(server)
    unwanted = ["private-id", "private-diff", "private-remote", "safetensors", "import main", "Held out", "meta-data"]
    unwanted.append("out=run")  # The command line.
    assert [words for words in unwanted if words in sent_to(server)] == [] and "host" not in run
    files = {name.rpartition("/")[2].partition("_")[0] for name in server.files if not name.startswith("manifest/")}
    assert files == {"config.yaml", "wandb-summary.json", "confusion"}


def test_the_archive_goes_only_when_asked_for(server):
    command("claimlab", "train", *LINEAR, *CITED, "logger.log_archive=true", "logger.log_model=true")
    assert archive_text_in(server) and any(name.startswith("index/") for name in server.artifact_files("model"))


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
