"""Damage, interruptions and stale work."""

import json
import random
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import CLAIMS, ROOT, metrics, start, trials, wait_until

import claimlab
from claimlab import ClaimlabError
from claimlab import cache as cache_module
from claimlab.cache import Cache
from claimlab.storage import atomic, write_text

LINEAR = ["train", "encoder=none", "linear=words_characters", "logger=none"]


@pytest.mark.parametrize("content", [None, "", '{"status', "[]", '{"format_version": 1}'])
@pytest.mark.parametrize("name", ["run.json", "test_predictions.csv", "report.html", "metrics.json"])
def test_the_same_command_mends_a_run(cli, name, content):
    command = [*LINEAR, "fusion=none", "out=run"]
    cli(*command)
    before = Path("run/test_predictions.csv").read_text(), metrics("run")["score"]
    Path("run", name).unlink() if content is None else Path("run", name).write_text(content)
    assert "already finished" not in cli(*command).err
    assert (Path("run/test_predictions.csv").read_text(), metrics("run")["score"]) == before
    assert "already finished" in cli(*command).err


def test_a_lost_run_json_does_not_hand_the_folder_to_another_config(cli):
    cli(*LINEAR, f"data.train={CLAIMS}", "out=run")
    Path("run/run.json").write_text("{")
    with pytest.raises(SystemExit, match="differs in linear.C"):
        cli(*LINEAR, f"data.train={CLAIMS}", "out=run", "linear.C=5")


def test_a_damaged_trial_blocks_neither_compare_nor_its_sweep(cli):
    sweep = [*LINEAR, "-m", f"data.train={CLAIMS}", "linear.C=1,2", "out=sweep"]
    cli(*sweep)
    (next(iter(trials("sweep"))) / "run.json").write_text("{")
    assert "damaged" in cli("compare", "sweep").out
    assert "Failed" not in cli(*sweep).out


def test_a_stale_run_says_so(cli, monkeypatch):
    command = [*LINEAR, f"data.train={CLAIMS}", "linear.embedding=sentence-transformers/all-MiniLM-L6-v2", "out=run"]
    cli(*command)
    assert "stale" not in cli(*command).err
    state = json.loads(Path("run/run.json").read_text())
    state["versions"]["sentence-transformers/all-MiniLM-L6-v2"] = "an earlier commit"
    Path("run/run.json").write_text(json.dumps(state))
    monkeypatch.setattr(cache_module, "CODE_VERSION", cache_module.CODE_VERSION + 1)
    assert "stale: claimlab's training code and sentence-transformers/all-MiniLM-L6-v2 changed" in cli(*command).err


def test_the_cache_is_not_cleared_under_a_run(tmp_path):
    with Cache(tmp_path).in_use(), pytest.raises(ClaimlabError, match="A run is using"):
        Cache(tmp_path).clear()
    Cache(tmp_path).clear()


def test_no_flipped_bit_in_the_cache_gives_a_crash_or_a_wrong_value(tmp_path):
    items, draw, numbers = Cache(tmp_path).items("source"), random.Random(0), list(range(60))

    def doubled(missing):
        yield [2 * number for number in missing]

    items.complete(numbers, doubled)
    whole = items.path.read_bytes()
    used = [place for place, byte in enumerate(whole) if byte]
    for place in [*range(100), *draw.sample(used, 200)]:
        items.path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << draw.randrange(8)]) + whole[place + 1 :])
        assert items.complete(numbers, doubled) == [2 * number for number in numbers], place


def test_leftovers_of_the_dead_go_and_those_of_the_living_stay(tmp_path):
    (tmp_path / ".partial-0123abcd-old.csv").write_text("half")
    with atomic(tmp_path / "living.csv") as scratch:
        scratch.write_text("whole")
        write_text(tmp_path / "new.csv", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["living.csv", "new.csv"]


def test_a_disk_with_no_room_gets_one_line(tiny_arguments, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    process = start("train.py", *tiny_arguments, "logger=none", "out=run", cwd=tmp_path, preexec_fn=limit)
    _, err = process.communicate()
    assert process.returncode == 1 and "Free some disk space" in err and "Traceback" not in err
    assert not list(tmp_path.rglob(".partial-*"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_during_a_fit_is_said(tiny_arguments, tmp_path, stop):
    def listen():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    long = ["trainer.max_epochs=5000", "checkpoint.every_steps=2", "logger=none"]
    process = start("train.py", *tiny_arguments, *long, cwd=tmp_path, preexec_fn=listen)
    wait_until(lambda: list(tmp_path.glob("cache/unfinished/*/resume.ckpt")), process)
    process.send_signal(stop)
    _, err = process.communicate(timeout=60)
    assert process.returncode == 130 and "Stopped" in err and "Traceback" not in err


def test_a_reader_that_leaves_costs_no_model(tmp_path):
    command = [sys.executable, ROOT / "train.py", *LINEAR[1:], "fusion=none", "out=run"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=tmp_path)
    process.stdout.close()
    assert process.wait() == 0 and claimlab.load(tmp_path / "run").labels


def test_two_sweeps_in_one_folder_each_rank_their_own(tmp_path):
    common = ["-m", *LINEAR[1:], f"data.train={CLAIMS}", "out=sweep"]
    sweeps = {values: start("train.py", *common, f"linear.C={values}", cwd=tmp_path) for values in ("1,2,3", "4,5,6")}
    for values, process in sweeps.items():
        rows = [line.split()[0] for line in process.communicate()[0].splitlines() if line.startswith("linear.C=")]
        assert sorted(rows) == [f"linear.C={value}" for value in values.split(",")]
