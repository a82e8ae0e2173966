"""Logs and sources as other tools write them."""

import csv
import json
import random
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from support import CASES, CLAIMS, read_jsonl

from claimlab import ClaimlabError
from claimlab.data.answer_logs import AnswerColumns, holds_answers, read_answers
from claimlab.data.cells import split_at_bars
from claimlab.evidence.sources import source_evidence
from claimlab.settings import FileLayout
from claimlab.statements.labelled import statements_of

LOG = CASES / "answers/logs.jsonl"
ROWS = [(row["question"], row["answer"], row["contexts"]) for row in read_jsonl(LOG)]
RAGAS, DEEPEVAL = ("user_input", "response", "retrieved_contexts"), ("input", "actual_output", "retrieval_context")


def write(path, rows):
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    elif path.suffix == ".parquet":
        parquet.write_table(pa.Table.from_pylist(rows), path)
    else:
        path.write_text(json.dumps(rows, indent=4) if path.suffix == ".json" else "\n".join(map(json.dumps, rows)))
    return path


def read(path, labelled=False, **columns):
    return list(read_answers(path, FileLayout(), AnswerColumns(**columns), labelled))


@pytest.mark.parametrize(
    ("name", "header", "cell"),
    [
        ("ours.parquet", ("question", "answer", "contexts"), list),
        ("arrays.csv", ("question", "answer", "contexts"), lambda some: str(np.array(some, dtype=object))),
        ("ragas.jsonl", RAGAS, list),
        ("ragas.csv", RAGAS, list),
        ("deepeval.json", DEEPEVAL, list),
        ("deepeval.jsonl", DEEPEVAL, "|".join),
        ("deepeval.csv", DEEPEVAL, "|".join),
    ],
)
def test_each_tools_file_gives_the_same_answers(tmp_path, name, header, cell):
    rows = [dict(zip(header, (*row[:2], cell(row[2])), strict=True)) | {"context": None} for row in ROWS]
    assert [(one.question, one.text, one.sources) for one in read(write(tmp_path / name, rows))] == ROWS


def test_columns_can_be_named_and_deepeval_names_its_sources(tmp_path):
    row = {"q": "Q?", "a": "A.", "retrieval_context": "deepeval_source=f.md,deepeval_context=One.|Two.", "s": "x|y"}
    path = write(tmp_path / "log.csv", [row])
    [usual], [named] = read(path, answer="a"), read(path, text="a", question="q", contexts="s")
    assert (usual.sources, usual.question) == ([{"name": "f.md", "text": "One."}, "Two."], None)
    assert (named.sources, named.question) == (["x|y"], "Q?")
    with pytest.raises(ClaimlabError, match="data.columns.answer="):
        read(path)


@pytest.mark.parametrize("seed", range(40))
def test_a_bar_parts_sources_but_not_the_cells_of_a_table(seed):
    draw = random.Random(seed)
    tables = ["| a | b |\n|---|---|\n| 1 | 2 |", "|a|b|c|\n|:-|-|-:|\n|1||3|\n|4|5|6|", "a | b\n--|--\n1 | 2"]
    parts = ["Some text.", "# Home | Acme"]
    sources = [
        "\n\n".join(draw.choices(parts + tables, k=draw.randint(1, 3))) + draw.choice(["", "\n\nEnd.\n"])
        for _ in range(draw.randint(1, 4))
    ]
    assert split_at_bars("|".join(sources)) == sources


def test_a_bad_row_loses_no_other_even_when_it_is_the_first(tmp_path):
    good = json.dumps({"id": "good", "answer": "A.", "contexts": []})
    (path := tmp_path / "log.jsonl").write_text(
        f'{{"id": 1}}\n{good}\n{{"answer": "cut\n{{"id": "b", "answer": [1]}}\n{good}'
    )
    answers = read(path)
    assert [one.id for one in answers] == ["1", "good", "3", "b", "good"]
    assert [number for number, one in enumerate(answers, 1) if f"line {number}:" in (one.fault or "")] == [1, 3, 4]


def test_a_csv_keeps_an_answers_line_ends_and_names_a_list_that_was_cut(tmp_path):
    rows = [{"answer": "A.\r\nB.", "contexts": ["x"]}, {"answer": "A.", "contexts": "['One.', 'Tw"}]
    whole, cut = read(write(tmp_path / "log.csv", rows))
    assert whole.text == "A.\r\nB." and "not a whole one" in cut.fault


TEXT, NAMED = "The fee is $15. It is due at once.", {"source": "fees.md"}


@pytest.mark.parametrize(
    "source",
    [
        {"text": TEXT, "name": "fees.md"},
        {"text": TEXT, "source": "fees.md", "score": 0.8, "doc_id": 7},
        json.dumps({"content": TEXT, "title": "fees.md"}),
        {"page_content": TEXT, "metadata": NAMED, "type": "Document", "id": None},
        {"lc": 1, "type": "constructor", "id": ["Document"], "kwargs": {"page_content": TEXT, "metadata": NAMED}},
        {"node": {"id_": "1", "text": TEXT, "metadata": {"file_name": "fees.md"}, "start_char_idx": 0}, "score": 1},
        SimpleNamespace(page_content=TEXT, metadata=NAMED),
        SimpleNamespace(text=TEXT, metadata={"file_name": "fees.md"}),
    ],
)
def test_a_source_with_a_name_is_cited_by_it(source):
    found = [(one.file, one.line, one.text) for one in source_evidence([source, source])]
    assert found == [("fees.md", line, text) for line, text in enumerate(["The fee is $15.", "It is due at once."] * 2)]


@pytest.mark.parametrize("form", [dict, json.dumps, repr])
def test_a_record_is_read_as_rows(form):
    record = {
        "name": "Bo's",
        "hours": None,
        "attributes": {"WiFi": False, "OutdoorSeating": True, "Lot": "{'free': True}"},
    }
    record |= {"tags": ["a", "b"], "reviews": [{"review_stars": 4.5}]}
    assert [one.text for one in source_evidence([form(record)])] == [
        "name: Bo's; hours: unknown; tags: a, b.",
        "attributes, WiFi: no; Outdoor Seating: yes.",
        "attributes, Lot, free: yes.",
        "reviews 1, review stars: 4.5.",
    ]


@pytest.mark.parametrize(
    ("sources", "message"),
    [(["a", object()], "Source 2"), (["\ud800"], "half of"), (["a"] * 1001, "limit"), (["a " * 1_000_001], "archive")],
)
def test_unreadable_sources_are_refused(sources, message):
    with pytest.raises(ClaimlabError, match=message):
        source_evidence(sources)


def test_labelled_answers_become_labelled_statements(tmp_path):
    text = "Hello! The fee is **$15** [1]. It is due at once."
    rows = [
        {"id": "a", "claim": text, "evidence": TEXT, "label": "NOT ENOUGH INFO", "spans": [[20, 23]], "group": "g"},
        {"id": "b", "claim": text, "evidence": TEXT, "label": "hallucinated"},
        {"id": "c", "claim": "Yes.", "question": "Is it?", "evidence": [TEXT], "label": "SUPPORTS", "part": "qa"},
    ]
    path = write(tmp_path / "labelled.jsonl", rows)
    claims = statements_of(path)
    assert claims.in_context == ["The fee is $15.", "(The fee is $15.) It is due at once.", TEXT, "(Is it?) Yes."]
    assert claims.labels == ["NOT ENOUGH INFO", "SUPPORTS"] * 2
    assert claims.spans == [[(11, 14)], [], None, []]
    assert (claims.groups, claims.parts[-1], len(claims.evidence[0])) == (["g", "g", "b", "c"], "qa", 2)
    assert [holds_answers(one, FileLayout(), AnswerColumns()) for one in (path, LOG, CLAIMS)] == [True, True, False]


@pytest.mark.parametrize(
    ("cells", "message"),
    [({"spans": [[1, 9]]}, "outside"), ({"wrong": ["x"]}, "not in"), ({"label": 1}, "label_map"), ({}, "no label")],
)
def test_a_faulty_label_is_named(tmp_path, cells, message):
    [answer] = read(write(tmp_path / "log.jsonl", [{"answer": "A.", "contexts": []} | cells]), labelled=True)
    assert message in answer.fault
