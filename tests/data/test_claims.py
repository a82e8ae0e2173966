import csv
import json
import random

import pyarrow
import pyarrow.parquet
import pytest
from support import REAL, needs_real_data

from claimlab import ClaimlabError
from claimlab.data.claims import read_claims, stream_claims
from claimlab.data.labels import find_task, labelled_rows
from claimlab.settings import DataSettings, TaskSettings

CLEAN = 'id,claim,label\n1384982948093513728,"Zoë said ""no"", twice.",SUPPORTS\n007,NA,REFUTES\n'
EXPECTED = (["1384982948093513728", "007"], ['Zoë said "no", twice.', "NA"], ["SUPPORTS", "REFUTES"])
SEMICOLONS = CLEAN.replace("m,l", "m;l").replace("d,c", "d;c").replace('8,"', '8;"').replace('",S', '";S')


def read(tmp_path, content, name="claims.csv", share=0, **settings):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_claims(path, DataSettings(**settings), labelled=True, max_skipped_share=share)


def columns(file):
    return file.claims.ids, file.claims.texts, file.claims.labels


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("id,claim,label", " ID ,Claim,LABEL"),
        CLEAN.replace("ë", "e\u0308"),
        "Claims, for March\n\n" + CLEAN,
        "Text\n" + CLEAN,
        "sep=;\n" + SEMICOLONS.replace(",NA,", ";NA;"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert columns(read(tmp_path, content)) == EXPECTED


def test_json_lines_and_parquet_keep_ids_and_texts_as_strings(tmp_path):
    ids, texts, labels = EXPECTED
    first = json.dumps({"id": int(ids[0]), "claim": texts[0], "label": labels[0], "verifiable": "V", "evidence": [[1]]})
    file = read(tmp_path, f"{first}\n\n" + json.dumps({"label": labels[1], "ID": "007", "claim": "NA"}), "c.jsonl")
    assert columns(file) == EXPECTED
    assert file.claims.evidence is None
    pyarrow.parquet.write_table(pyarrow.table({"id": ids, "text": texts, "label": labels}), tmp_path / "c.parquet")
    assert columns(read_claims(tmp_path / "c.parquet", DataSettings(), labelled=True)) == EXPECTED


@pytest.mark.parametrize("seed", range(30))
def test_any_table_that_csv_writes_comes_back_whole(tmp_path, seed):
    draw = random.Random(seed)
    # Tabs and line breaks together can look exactly like records joined by a stray quote, which is refused.
    pieces = ['"', ",", ";", "|", draw.choice("\t\n"), "None", "null", "é", "ش", "${x}", "=1", " ", "claim", "'"]
    rows = [[str(draw.getrandbits(63)), "a" + "".join(draw.choices(pieces, k=6)), draw.choice("AB")] for _ in range(20)]
    with (tmp_path / "c.csv").open("w", newline="", encoding=draw.choice(["utf-8", "utf-8-sig", "utf-16"])) as file:
        quoting = draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        csv.writer(file, delimiter=draw.choice(",;\t|"), quoting=quoting).writerows([["id", "text", "label"], *rows])
    read_back = zip(*columns(read_claims(tmp_path / "c.csv", DataSettings(), labelled=True)), strict=True)
    assert list(read_back) == [(key, " ".join(text.split()), label) for key, text, label in rows]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,claim,label\n", "is empty"),
        ("id,words,label\n1,a,A\n", "no text column.*data.columns.text"),
        ("id,claim\n1,a\n", "no label column"),
        ("claim,Claim,label\na,b,A\n", "two columns"),
        (CLEAN + "3,,A\n", "line 4: the text is blank"),
        (CLEAN + "3,one, two,A\n", "line 4: 4 fields where the header has 3"),
        (CLEAN + '3,"open,A\n4,b,A\n', "line 4: a quoted field is broken.*running on to line 5"),
        (CLEAN + '3,"open,A\n4,b,A\n5,shut",A\n', "line 4: a stray quote joins several records, running on to line 6"),
        ("headline,kind\nRain,A\nclaim,label\n", "line 3: this looks like the header"),
        (CLEAN + f"3,{'x' * 100_001},A\n", "line 4: .*past the limit"),
        (CLEAN.encode("cp1252"), "line 2: the text is not UTF-8.*data.encoding"),
    ],
    ids=range(12),
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(ClaimlabError, match=f"claims.csv.*{message}"):
        read(tmp_path, content)


def test_the_user_can_name_columns_and_encoding(tmp_path):
    content = CLEAN.replace("claim", "bewering").encode("cp1252")
    assert columns(read(tmp_path, content, columns={"text": "Bewering"}, encoding="cp1252")) == EXPECTED


def test_training_skips_a_few_rows_and_prediction_none(tmp_path):
    content = "id,claim,label\n" + "1,a,A\n" * 199 + "2,b,A3,c,B\n"
    assert [row.line for row in read(tmp_path, content, share=0.01).skipped] == [201]
    with pytest.raises(ClaimlabError, match="line 201"):
        list(stream_claims(tmp_path / "claims.csv", DataSettings(), 50))
    with pytest.raises(ClaimlabError, match="3 of 202 rows are malformed"):
        read(tmp_path, content + '4,"a,A\n5,b,A"\n', share=0.01)


def test_spellings_of_a_label_are_one_label(tmp_path):
    file = read(tmp_path, "claim,label\na,supports\nb,NEI\nc,Not_Enough_Info\nd,ＲＥＦＵＴＥＳ.\n")
    task = find_task(TaskSettings(), [file])
    assert task.labels == ("SUPPORTS", "REFUTES", "NOT ENOUGH INFO")
    assert labelled_rows(file, task).claims.labels == ["SUPPORTS", "NOT ENOUGH INFO", "NOT ENOUGH INFO", "REFUTES"]
    with pytest.raises(ClaimlabError, match="line 3: the label 'maybe'"):
        labelled_rows(read(tmp_path, "claim,label\na,supports\nb,maybe\n"), task)


@needs_real_data
def test_the_official_english_file_loses_only_its_fused_line():
    path = REAL / "checkthat/CT24_checkworthy_english_train.tsv"
    file = read_claims(path, DataSettings(), labelled=True, max_skipped_share=0.01)
    assert [row.line for row in file.skipped] == [16877]
    assert len(file.claims) == 22499
    assert file.claims.texts[1].startswith("Now, let's")
