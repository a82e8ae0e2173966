"""The built-in model, with its real networks."""

import json
import shutil
from pathlib import Path

import pytest
from document_files import TABLE, write_docx, write_pdf
from support import CASES, read_jsonl

import claimlab

NEI = "NOT ENOUGH INFO"


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    folder = shutil.copytree(CASES / "archives/changed-number", tmp_path_factory.mktemp("general") / "docs")
    write_pdf(folder / "report.pdf", ["Unemployment in Velm rose in 2023.", "The port of Velm opened in 1950."], TABLE)
    return folder


@pytest.fixture(scope="module")
def general(docs):
    return claimlab.load("general", archive=docs)


def test_a_change_of_any_kind_is_caught(general):
    expected = {
        "The lighthouse was built in 1874.": "SUPPORTS",
        "The lighthouse was built in 1921.": "REFUTES",
        "The lighthouse is 31 metres tall.": "SUPPORTS",
        "The lighthouse is 31 feet tall.": "REFUTES",
        "A ferry ticket costs nine euros.": "REFUTES",
        "The ferry does not cross the bay.": "REFUTES",
        "Unemployment in Velm fell in 2023.": "REFUTES",
        "The port of Orsk is 9 m deep.": "SUPPORTS",
        "The port of Orsk is 12 m deep.": "REFUTES",
    }
    assert {verdict.text: verdict.label for verdict in general.predict(expected)} == expected


def test_it_never_guesses_and_a_stranger_never_refutes(general):
    claims = ["Paris is not in France.", "Quarks are small.", "The cathedral was built in 1990.", "北京是中国的首都。"]
    verdicts = general.predict(claims) + general.predict(["Rome is in Italy."], evidence=["Paris is in France."])
    assert [verdict.label for verdict in verdicts] == [NEI] * 5
    assert (verdicts[0].basis, verdicts[0].evidence, verdicts[0].probabilities[NEI]) == ("nothing", (), 1)
    assert (verdicts[3].basis, verdicts[4].basis) == ("nothing", "evidence")
    assert not any(found.decisive for verdict in verdicts for found in verdict.evidence)


def test_the_deciding_sentence_comes_first_with_its_file_and_page(general, tmp_path):
    [verdict] = general.predict(["The port of Velm opened in 1960."])
    row = verdict.as_json()
    assert (row["label"], row["decisive"]) == ("REFUTES", 1)
    assert (row["evidence"][0]["file"], row["evidence"][0]["page_number"]) == ("report.pdf", 2)
    general.save(tmp_path / "saved")
    assert claimlab.load(tmp_path / "saved").predict([verdict.text])[0].as_json() == row


def test_long_evidence_is_read_to_its_end(cli):
    cli("predict", f"input={CASES}/claims/long-evidence.jsonl", "data.columns.evidence=evidence", "output=out.jsonl")
    assert [row["label"] for row in read_jsonl("out.jsonl")] == ["SUPPORTS", "REFUTES"] * 2


def test_an_article_needs_no_trained_model(cli, docs):
    write_docx("article.docx", ["The port of Velm is busy. It opened in 1960. Who knew?", "Quarks are very small."])
    for output in ("a.jsonl", "a.html"):
        cli("check", "input=article.docx", f"evidence.archive={docs}", f"output={output}")
    _, port, question, quarks = read_jsonl("a.jsonl")
    assert (port["preceding"], port["label"]) == ("The port of Velm is busy.", "REFUTES")
    assert (question["checked"], quarks["label"]) == (False, NEI)
    page = Path("a.html").read_text()
    assert "Read after: The port of Velm is busy." in page and "report.pdf, page 2" in page
    with pytest.raises(SystemExit, match="evidence.archive="):
        cli("check", "input=article.docx")


def test_an_existing_path_wins_over_the_built_in_name(cli, plain_run):
    shutil.copytree(plain_run, "general")
    assert json.loads(cli("predict", "text=Paris is big.", "format=jsonl").out)["basis"] == "wording"


def test_scifacts_submission_and_measures(cli, tmp_path):
    abstract = ["We studied 90 mice.", "Aspirin lowered fever in mice.", "More work is needed."]
    Path("corpus.jsonl").write_text(json.dumps({"doc_id": 7, "title": "A trial", "abstract": abstract}))
    gold = [{"7": [{"sentences": [1], "label": "SUPPORT"}]}, {"7": [{"sentences": [0, 1], "label": "CONTRADICT"}]}, {}]
    claims = ["Aspirin lowers fever in mice.", "Aspirin raises fever in mice.", "Quarks are small."]
    rows = ({"id": n, "claim": claims[n], "evidence": gold[n], "cited_doc_ids": [7]} for n in range(3))
    Path("claims.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cli("predict", "input=claims.jsonl", "evidence.archive=corpus.jsonl", "format=scifact", "output=s.jsonl")
    said = [{"7": {"label": label, "sentences": [1]}} for label in ("SUPPORT", "CONTRADICT")]
    assert read_jsonl("s.jsonl") == [{"id": n, "evidence": one} for n, one in enumerate([*said, {}])]
    cli("evaluate", "input=claims.jsonl", "evidence.archive=corpus.jsonl", "output=f.json")
    measures = json.loads(Path("f.json").read_text())["scifact"]
    assert [one["f1"] for one in measures.values()] == pytest.approx([1, 0.5, 0.4, 0.4])
