"""The tutorial on answers and the Dask recipe, run as they are printed."""

import json
import re
import shlex
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet
from support import ROOT, read_jsonl, run

TUTORIAL = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial-answers.md").read_text(), re.DOTALL)


def test_the_tutorial_ends_in_a_failing_job(cli, capsys):
    Path("examples").symlink_to(ROOT / "examples")
    *first, gate = (shlex.split(block)[1:] for kind, block in TUTORIAL if kind == "sh")
    printed = "".join(cli(*words).err for words in first)
    with pytest.raises(SystemExit, match="^3$"):
        cli(*gate)
    printed += capsys.readouterr().err
    for block in (block for kind, block in TUTORIAL if kind == "text"):
        assert re.sub(r"\d\.\d+", "", block.strip()) in re.sub(r"\d\.\d+", "", printed)
    lines = read_jsonl("checked.jsonl")
    assert [line["faithfulness"] for line in lines] == pytest.approx([1, 1 / 2, 2 / 3, None])
    assert "$18" in lines[1]["spans"][0]["text"] and "laptop" in lines[2]["spans"][0]["text"]
    assert lines[1]["sentences"][0]["evidence"][0]["file"] == "refunds.md"

    names = {}
    exec(next(block for kind, block in TUTORIAL if kind == "python"), names)
    names["test_answer_is_supported"](names["ROWS"][0])
    with pytest.raises(AssertionError, match=r"\$18"):
        names["test_answer_is_supported"](names["ROWS"][1])


def test_a_cluster_gives_the_lines_of_one_process(cli, reader_run):
    rows = [
        {
            "id": at,
            "question": "Which?",
            "answer": f"{city} is the capital of Peru. It is.",
            "contexts": [f"{city} is."],
        }
        for at, city in enumerate(["Lima", "Paris", "Rome", "Oslo"])
    ]
    Path("logs").mkdir()
    for name, some in (("all", rows), ("logs/a", rows[:3]), ("logs/b", rows[3:])):
        parquet.write_table(pa.Table.from_pylist(some), f"{name}.parquet")
    cli("check", "input=all.parquet", f"verifier={reader_run}", "output=all.jsonl")
    run("examples/chatbot/on_dask.py", "logs", "checked", reader_run)
    together = Path("checked/a.jsonl").read_text() + Path("checked/b.jsonl").read_text()
    close = [
        json.loads(line, parse_float=lambda text: pytest.approx(float(text), abs=1e-5))
        for line in together.splitlines()
    ]
    assert close == read_jsonl("all.jsonl") and all(line["label"] for line in close)
