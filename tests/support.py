"""Paths and helpers that the tests share."""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
CAPITALS = ROOT / "tests/cases/capitals"
CLAIMS, TEST, PAGES, WORTHY = (CAPITALS / name for name in ("claims.csv", "test.csv", "pages.csv", "checkworthy.tsv"))
CASES = ROOT / "tests/cases"
REAL = ROOT.parent / "shared/data"
# So few buckets that short rows reach the shared ones.
DEBERTA_V3 = {
    "relative_attention": True,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 8,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "pooler_hidden_size": 32,
}
needs_real_data = pytest.mark.skipif(not REAL.is_dir(), reason="the research data is not in ../shared/data")


def read_csv(path, delimiter=","):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def metrics(run):
    return json.loads((Path(run) / "metrics.json").read_text())


def trials(sweep):
    """Each trial's folder and state."""
    return {path.parent: json.loads(path.read_text()) for path in sorted(Path(sweep).glob("*/run.json"))}


def fitted_scorers(cache):
    return [path.parent for path in Path(cache).glob("scorers/[!.]*/facts.json")]


def start(script, *arguments, **options):
    command = [sys.executable, str(ROOT / script), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def run(script, *arguments, env=None, **options):
    process = start(script, *arguments, env=os.environ | (env or {}), **options)
    out, err = process.communicate(timeout=400)
    assert process.returncode == 0, err
    return out, err


def wait_until(condition, process, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.02)
