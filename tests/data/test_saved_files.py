"""Files as people and their programs really save them."""

import gzip
import json
import shutil
import unicodedata

import pytest
import xlsxwriter
from support import CASES, CLAIMS, PAGES, REAL, metrics, needs_real_data, read_csv, read_jsonl

import claimlab
from claimlab import ClaimlabError
from claimlab.data.claims import read_claims
from claimlab.data.dataset import read_dataset
from claimlab.data.gold import read_gold
from claimlab.data.labels import find_task, labelled_rows
from claimlab.records import VERIFICATION_LABELS
from claimlab.settings import DataSettings, Recipe, TaskSettings

FILES = CASES / "claims"
CLEAN = [(row["claim"], row["label"]) for row in read_csv(FILES / "clean.csv")]
LINEAR = {"encoder": {"model": None}, "linear": {"embedding": None}}


def labelled(path, task=None, **layout):
    file = read_claims(path, DataSettings(**layout), labelled=True)
    return labelled_rows(file, find_task(TaskSettings(**task or {}), [file]))


def pairs(file):
    return list(zip(file.claims.texts, file.claims.labels, strict=True))


@pytest.mark.parametrize(
    "name",
    ["array.json", "clean.jsonl.gz", "label-in-list.jsonl", "compound-column-names.csv"],
)
def test_other_formats_read_like_the_clean_file(name):
    assert pairs(labelled(FILES / name)) == CLEAN


def test_a_hugging_face_parquet_file_keeps_its_label_names():
    file = labelled(FILES / "class-numbers.parquet")
    assert set(pairs(file)) < set(CLEAN) and "6 rows have no label" in file.remarks[0]


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "claims.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Checked in March")
        sheet = book.add_worksheet("Rows")
        for number, cells in enumerate([["Our claims"], [], ["ID", "Claim", "Label"], *([7, *row] for row in CLEAN)]):
            sheet.write_row(number, 1, cells)
    file = labelled(tmp_path / "claims.xlsx")
    assert (pairs(file), file.claims.ids[0], file.lines[0]) == (CLEAN, "7", 4)


@pytest.mark.parametrize("name", ["cut.csv.gz", "cut.xlsx", "cut.json"])
def test_a_file_cut_short_is_named(tmp_path, name):
    whole = (FILES / "array.json").read_bytes() if name == "cut.json" else gzip.compress(CLAIMS.read_bytes())
    (tmp_path / name).write_bytes(whole[:-40])
    with pytest.raises(ClaimlabError, match=name):
        labelled(tmp_path / name)


def test_columns_by_number_and_no_quoting():
    with pytest.raises(ClaimlabError, match="by its number"):
        labelled(FILES / "no-header.tsv")
    with pytest.raises(ClaimlabError, match="data.quotes=false"):
        labelled(FILES / "no-header.tsv", columns={"text": 3, "label": 2})
    file = labelled(FILES / "no-header.tsv", columns={"text": 3, "label": 2}, quotes=False)
    rows = [line.split("\t") for line in (FILES / "no-header.tsv").read_text().splitlines()]
    assert pairs(file) == [(row[2], row[1]) for row in rows]


def test_two_compound_label_columns_are_not_guessed_between(tmp_path):
    (tmp_path / "two.csv").write_text("claim,first_label,final_label\na,A,B\n")
    with pytest.raises(ClaimlabError, match="no label column"):
        labelled(tmp_path / "two.csv")
    assert "'final_label' is taken as the label" in labelled(FILES / "compound-column-names.csv").remarks[0]


@pytest.mark.parametrize("name", ["dash-is-no-label.csv", "na-is-no-label.csv"])
def test_rows_without_a_label_are_left_out_and_counted(name):
    rows, file = read_csv(FILES / name), labelled(FILES / name)
    kept = [(row["claim"], row["label"]) for row in rows if row["label"] in VERIFICATION_LABELS]
    assert pairs(file) == kept and f"{len(rows) - len(kept)} rows have no label" in file.remarks[0]


@pytest.mark.parametrize(
    ("written", "task", "labels"),
    [
        ("-1 0 1", {}, {"-1", "0", "1"}),
        ("-1 0 1 2", {}, {"0", "1", "2"}),
        ("None Bias", {}, {"None", "Bias"}),
        ("None a b #N/A nan", {}, {"a", "b"}),
        ("None a b", {"labels": ["None", "a", "b"]}, {"None", "a", "b"}),
    ],
)
def test_a_label_that_may_be_a_class_is_never_decided_in_silence(tmp_path, caplog, written, task, labels):
    (tmp_path / "rows.csv").write_text("claim,label\n" + "".join(f"text,{label}\n" for label in written.split()))
    assert set(labelled(tmp_path / "rows.csv", task).claims.labels) == labels
    assert task or "task.labels=" in caplog.text


def test_one_and_one_point_zero_are_one_class():
    files = [str(FILES / f"labels-{kind}.csv") for kind in ("int", "float")]
    assert read_dataset(Recipe(data={"train": files})).task.labels == ("0", "1")


def test_each_file_can_have_its_own_encoding(tmp_path):
    (tmp_path / "old.csv").write_text(CLAIMS.read_text().replace("Paris", "Zoë"), encoding="cp1252")
    (tmp_path / "new.csv").write_text("claim\nZoë\n", encoding="utf-8")
    files = {"train": str(tmp_path / "old.csv"), "test": str(tmp_path / "new.csv"), "train_encoding": "cp1252"}
    data = read_dataset(Recipe(data=files))
    assert data.test.texts == ["Zoë"] and any("Zoë" in text for text in data.claims.texts)


def test_an_unread_evidence_column_gets_a_hint_only_where_it_holds_text(tmp_path):
    assert (
        "data.columns.evidence=" in read_claims(FILES / "long-evidence.jsonl", DataSettings(), labelled=None).remarks[0]
    )
    (tmp_path / "fever.jsonl").write_text(json.dumps({"claim": "a", "evidence": [[[1, 2, "Paris", 0]]]}))
    assert not read_claims(tmp_path / "fever.jsonl", DataSettings(), labelled=None).remarks


def test_gold_sets_of_a_repeated_id_add_up(tmp_path):
    (tmp_path / "gold.jsonl").write_text('{"id": 1, "evidence": [["A", 0]]}\n{"id": 1, "evidence": [["B", 2]]}')
    assert read_gold(tmp_path / "gold.jsonl") == {"1": [{("A", 0)}, {("B", 2)}]}


@pytest.mark.parametrize(
    ("own", "label_map"),
    [
        (("Supported", "Refuted", "Not Enough Evidence"), {}),
        (("entailment", "contradiction", "neutral"), {}),
        (("True", "False", "Unproven"), {"True": "SUPPORTS", "False": "REFUTES", "Unproven": "NEI"}),
    ],
)
def test_own_spellings_stay_and_mean_their_stance(tiny_models, tmp_path, cli, own, label_map):
    text = CLAIMS.read_text()
    for usual, spelled in zip(VERIFICATION_LABELS, own, strict=True):
        text = text.replace(usual, spelled)
    (tmp_path / "own.csv").write_text(text)
    fused = {"evidence": {"archive": PAGES}, "fusion": {"method": "weighted"}, "nli": {"model": tiny_models["nli"]}}
    claimlab.train("usual", data={"train": CLAIMS}, **LINEAR, **fused)
    claimlab.train(
        "own", data={"train": "own.csv", "validation": "own.csv"}, task={"label_map": label_map}, **LINEAR, **fused
    )
    usual, spelled = read_jsonl("usual/held_out.jsonl")[0], {row["id"]: row for row in read_jsonl("own/held_out.jsonl")}
    by_name = dict(zip(metrics("own")["labels"], spelled[usual["id"]]["scorers"]["nli"], strict=True))
    assert [by_name[label] for label in own] == pytest.approx(usual["scorers"]["nli"], abs=0.02)
    cli("evaluate", "ckpt=own", f"input={CLAIMS}", "output=figures.json")
    assert read_jsonl("own/held_out.jsonl")[0]["label"] in own
    submitted = cli("predict", "ckpt=own", "text=Paris is a city.", "format=fever").out
    assert json.loads(submitted)["predicted_label"] in VERIFICATION_LABELS


def test_evaluate_reads_what_predict_reads(cli, plain_run):
    assert "4 rows" in cli("evaluate", f"ckpt={plain_run}", f"input={FILES}/titles-and-no-id.csv").out


def test_a_fever_submission_has_the_gold_files_page_names(cli, tmp_path):
    (tmp_path / "pages").mkdir()
    shutil.copy(PAGES, tmp_path / "pages")
    (tmp_path / "pages/more.csv").write_text("id,text\nAm\u00e9lie,It is a film.\n", encoding="utf-8")
    claimlab.train("run", data={"train": CLAIMS}, evidence={"archive": "pages"}, fusion={"method": "none"}, **LINEAR)
    row = json.loads(cli("predict", "ckpt=run", "text=Am\u00e9lie is a film.", "format=fever").out)
    assert row["predicted_evidence"][0] == [unicodedata.normalize("NFD", "Am\u00e9lie"), 0]


def test_the_audit_compares_pairs_as_pairs(cli, tmp_path):
    (tmp_path / "pairs.csv").write_text("claim,evidence,label\na,x,SUPPORTS\na,y,REFUTES\nb,x,SUPPORTS\nb,x,REFUTES\n")
    assert "1 texts repeat, 1 of them" in cli("audit", "data.train=pairs.csv", "data.columns.evidence=evidence").out


@needs_real_data
def test_scifacts_own_claims_file_has_labels():
    labels = labelled(REAL / "scifact/claims_train.jsonl").claims.labels
    assert [labels.count(label) for label in VERIFICATION_LABELS] == [332, 173, 304]
