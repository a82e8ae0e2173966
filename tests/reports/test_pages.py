from html.parser import HTMLParser

import pytest
from support import CLAIMS, REAL, WORTHY, needs_real_data, read_csv, read_jsonl

import claimlab
from claimlab.reports.dashboard import dashboard

MARKUP = '<script>alert("x")</script><img src=x>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.links = set(), "", []
        self.feed(path.read_text(encoding="utf-8"))
        assert not self.tags & {"script", "img", "link"}
        assert all(link.startswith("#") for link in self.links)

    def handle_starttag(self, tag, attributes):
        # A checked text's page has inline modules of its own.
        self.tags.add("module" if (tag, attributes) == ("script", [("type", "module")]) else tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_a_report_has_its_pictures_and_keeps_markup_as_text(tiny, tmp_path):
    rows = [f"{MARKUP} {row['claim']}\t{'AB'[int(row['id']) % 2]}" for row in read_csv(CLAIMS)]
    (tmp_path / "marked.tsv").write_text("claim\tlabel\n" + "\n".join(rows))
    claimlab.train(tmp_path / "run", **tiny | {"data": {"train": tmp_path / "marked.tsv"}})
    page = Page(tmp_path / "run/report.html")
    for part in ("95% intervals", "Learning curves", "Confusion matrix", "Calibration", "right and wrong", MARKUP):
        assert part in page.text


def test_the_dashboard_builds():
    workspace = dashboard("team", "project")
    assert [len(section.panels) for section in workspace.sections] == [3, 4]
    assert "config:optimizer_lr.value" in workspace._to_model().model_dump_json()


def test_an_article_is_checked_and_a_guess_is_never_shown(cli, worthy, reader_run, tmp_path):
    claimlab.train(tmp_path / "worthy", **worthy)
    text = f"Thank you, and good night.\n\nLima is the capital of Peru. Zork is the capital of Quux {MARKUP}."
    (tmp_path / "article.txt").write_text(text, encoding="utf-8-sig")
    for output in ("out.jsonl", "out.html"):
        cli("check", "worthy=worthy", f"verifier={reader_run}", "input=article.txt", f"output={output}")
    thanks, lima, zork = sentences = read_jsonl("out.jsonl")
    assert all(text[one["start"] : one["end"]] == one["text"] for one in sentences)
    assert (thanks["checked"], thanks["label"], lima["basis"]) == (False, None, "evidence")
    assert (zork["label"], zork["confidence"], zork["evidence"]) == ("UNVERIFIED", None, [])
    page = Page(tmp_path / "out.html")
    assert MARKUP in page.text and "Unverified" in page.text and "Lima, line 0" in page.text
    with pytest.raises(SystemExit, match="worthy= takes"):
        cli("check", f"worthy={reader_run}", "verifier=worthy", "input=article.txt")


def test_the_audit_finds_flipped_labels(cli, worthy, tmp_path):
    rows = read_csv(WORTHY, "\t")
    flipped = [row["Sentence_id"] for row in rows if "ever been" in row["Text"]][:1]
    lines = (
        f"{row['Sentence_id']}\t{row['Text']}\t{'Yes' if row['Sentence_id'] in flipped else row['class_label']}"
        for row in rows
    )
    (tmp_path / "noisy.tsv").write_text("id\ttext\tlabel\n" + "\n".join(lines))
    claimlab.train(tmp_path / "run", **worthy | {"data": {"train": tmp_path / "noisy.tsv"}}, folds="all")
    cli("audit", "ckpt=run", "output=audit.html", "confidence=0.7")
    assert [(row["id"], row["suggested"]) for row in read_csv("audit.label_errors.csv")] == [(flipped[0], "No")]
    assert "look mislabelled" in Page(tmp_path / "audit.html").text


@needs_real_data
@pytest.mark.parametrize(
    ("files", "findings"),
    [
        (
            {"data.train": "contest/train.csv", "evidence.archive": "contest/wiki_pages_sparse.csv"},
            ["only about 6% of the claims", "cut off", 'REFUTES away: "not"'],
        ),
        (
            {"data.train": "checkthat/CT24_checkworthy_english_train.tsv"},
            ["line 16877", "replaced 6 texts", "6 of them with conflicting labels (98 extra rows)", "are cut at"],
        ),
        (
            {
                f"data.{key}": f"checkthat/CT24_checkworthy_arabic_{name}.tsv"
                for key, name in [("train", "train"), ("test", "dev-test")]
            },
            ["75% Yes against 31%", "1.24105E+18", "overlap with train"],
        ),
    ],
)
def test_the_audit_finds_the_known_faults(cli, tmp_path, files, findings):
    out = cli("audit", *(f"{key}={REAL / name}" for key, name in files.items()), "output=audit.html").out
    page = Page(tmp_path / "audit.html")
    assert [finding for finding in findings if finding not in out or finding not in page.text] == []


def test_true_and_false_differ_on_the_page_with_no_label_map():
    from claimlab.checking.check import stance_of

    task = claimlab.Task(("False", "True"))
    assert [stance_of(label, task) for label in task.labels] == ["REFUTES", "SUPPORTS"]
