"""The commands of the README's first example, the tutorials and the guide to few labels, run as they are printed."""

import re
import shlex
from pathlib import Path

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook
from support import ROOT, metrics, read_csv

from claimlab.cli.trial import DEMO


def without_figures(text):
    """They move a little from one processor to another."""
    return " ".join(re.sub(r"[-+]?\d+(\.\d+)?", "0", text).split())


def follow(cli, text, after=lambda words: None):
    """Runs each `sh` block. Each line of a `text` block must be in what the block before it printed."""
    for name in ("examples", "src"):
        Path(name).symlink_to(ROOT / name)
    printed = ""
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", text.replace("\\\n", " "), re.DOTALL):
        if kind == "text":
            assert [line for line in block.splitlines() if without_figures(line) not in without_figures(printed)] == []
        for words in map(shlex.split, block.splitlines()) if kind == "sh" else ():
            if words[0] == "python":
                words = ["claimlab", words[1].removesuffix(".py"), *words[2:]]
            if words[0] == "claimlab" and words[1] != "serve":
                printed = "".join(cli(*words[1:]))
                after(words)
    assert printed


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial-check.md"])
def test_checking(cli, page):
    follow(cli, (ROOT / page).read_text().partition("## What else")[0])


def test_training(cli):
    follow(cli, (ROOT / "docs/tutorial-train.md").read_text())
    result = metrics("runs/first")
    assert result["scorers"]["blend"]["score"] + 0.1 < result["score"] < 0.98


def test_from_no_labels_to_a_calibrated_model(cli):
    truth = {row["claim"]: row["label"] for row in read_csv(DEMO / "claims.csv")}
    Path("pool.csv").write_text("\n".join(f'"{text}"' for text in ("claim", *truth)))
    Path("archive").mkdir()
    for page in read_csv(DEMO / "pages.csv"):
        Path(f"archive/{page['title']}.txt").write_text(page["text"])

    def label(words):
        if words[1] == "suggest":
            name = words[-1].removeprefix("output=")
            header, *rows = CalamineWorkbook.from_path(name).get_sheet_by_index(0).to_python()
            with xlsxwriter.Workbook(name) as book:
                sheet = book.add_worksheet()
                for number, row in enumerate([header, *([*row[:2], truth[row[1]], *row[3:]] for row in rows)]):
                    sheet.write_row(number, 0, row)

    follow(cli, (ROOT / "docs/few-labels.md").read_text(), label)
    assert Path("runs/trusted/report.html").is_file()
