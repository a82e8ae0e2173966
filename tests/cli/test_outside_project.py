"""The example project, against the built wheel."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import CLAIMS, ROOT, metrics, read_csv


def install(project, site):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", site], cwd=project, check=True)
    for wheel in site.glob("*.whl"):
        zipfile.ZipFile(wheel).extractall(site)


@pytest.fixture
def python(tmp_path):
    """Runs in a copy of the example, where only the two wheels are on the path."""
    project = shutil.copytree(ROOT / "examples/own_parts", tmp_path / "project")
    for source in (ROOT, project):
        install(source, tmp_path / "site")

    def run(*arguments):
        options = {"cwd": project, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}, "text": True}
        return subprocess.check_output([sys.executable, *map(str, arguments)], **options)

    return run


def test_it_trains_and_predicts_without_its_training_code(python, tiny_arguments, tmp_path):
    project = tmp_path / "project"
    # As the installed command starts: with the working folder left off the path.
    claimlab = ["-P", "-c", "import claimlab.cli.main as cli; cli.main(); print(cli.__file__)"]
    out = python(*claimlab, "train", "--config-dir", "my_conf", "experiment=mine", *tiny_arguments, "out=run")
    assert str(tmp_path / "site") in out and "_target_" not in out
    assert metrics(project / "run")["shares"]["cues"] == pytest.approx(0.2)
    assert any(row["encoder/fold0/gradient_norm"] for row in read_csv(project / "run/csv/version_0/metrics.csv"))
    assert "keeps the contract" in python("my_scorer.py")
    for name in ("my_training.py", "my_scorer.py"):
        (project / name).unlink()
    for model in ("run", "run/checkpoints/encoder-fold0.ckpt"):
        out = python(*claimlab, "predict", f"ckpt={model}", "text=Paris is not in France.", "format=jsonl")
        assert json.loads(out.splitlines()[0])["basis"] == "wording"
    out = python(
        *claimlab,
        "train",
        "-m",
        "sweeps=seeds",
        "task=checkworthy",
        "encoder=none",
        "linear=words_characters",
        "logger=none",
    )
    assert "Leaderboard" in out


def test_its_plain_script_needs_no_hydra(python, tiny_models):
    script = "import runpy, sys; sys.modules['hydra'] = None; runpy.run_path('plain_lightning.py')"
    assert python("-c", script, CLAIMS, tiny_models["encoder"]).splitlines()[-1] in (
        "SUPPORTS",
        "REFUTES",
        "NOT ENOUGH INFO",
    )
