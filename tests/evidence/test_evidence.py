import json

import numpy as np
import pytest
from support import CASES, PAGES, REAL, needs_real_data, read_csv, read_jsonl

from claimlab import ClaimlabError
from claimlab.cache import Cache
from claimlab.data.gold import read_gold
from claimlab.evaluation.retrieval import address, ndcg, recalled
from claimlab.evidence.archive import read_pages
from claimlab.evidence.index import Index
from claimlab.evidence.page import Page
from claimlab.evidence.retrieval import Retriever
from claimlab.evidence.titles import subject_key
from claimlab.settings import EvidenceSettings

AMELIE = "Ame\u0301lie-COLON-_A_Tale_-LRB-film-RRB-"
FEVER_PAGES = [
    {"id": "", "text": "", "lines": ""},
    {"id": AMELIE, "text": "x", "lines": "0\tIt is a film -LRB- 2001 -RRB- .\tfilm\tFilm\n1\t\n3\tTautou stars .\n4\t"},
    {"id": "None", "text": "x", "lines": "0\tNone is a word ."},
]


@pytest.fixture
def shards(tmp_path):
    (tmp_path / "wiki").mkdir()
    for number, page in enumerate(FEVER_PAGES):
        (tmp_path / f"wiki/wiki-{number}.jsonl").write_text(json.dumps(page) + "\n")
    return tmp_path / "wiki"


def test_fever_pages_keep_their_ids_and_numbers_and_lose_anchors(shards, tmp_path):
    index = Index.of(shards, Cache(tmp_path / "cache"))
    assert [one.sentences for one in index.status.documents] == [0, 2, 1]
    for method in ("subject", "bm25"):
        retriever = Retriever(index, EvidenceSettings(method=method))
        found, word = retriever.search(["Amélie: A Tale stars Tautou.", "None is short."])
        assert [(one.page, one.line, one.text) for one in found] == [
            (AMELIE, 3, "Tautou stars ."),
            (AMELIE, 0, "It is a film ( 2001 ) ."),
        ]
        assert (found[0].title, word[0].page) == ("Amélie: A Tale (film)", "None")


def test_plain_texts_are_split_into_sentences(tmp_path):
    text, sentences = (
        "Dr. Ek lives in the U.S. now. She paints.",
        [(0, "Dr. Ek lives in the U.S. now."), (1, "She paints.")],
    )
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/Ada_Ek.txt").write_text(text, encoding="utf-8-sig")
    (tmp_path / "table.csv").write_text(f"Title;Text\nAda Ek;{text}\nAda Ek;She sings.\n")
    (tmp_path / "corpus.jsonl").write_text(json.dumps({"doc_id": 7, "title": "Ek", "abstract": ["One.", "Two."]}))
    assert list(read_pages(tmp_path / "texts")) == [Page("Ada_Ek", "Ada Ek", sentences, "Ada_Ek.txt")]
    assert [page.sentences for page in read_pages(tmp_path / "table.csv")] == [sentences, [(2, "She sings.")]]
    assert list(read_pages(tmp_path / "corpus.jsonl")) == [Page("7", "Ek", [(0, "One."), (1, "Two.")])]


def test_an_archive_of_one_file_is_refused_for_a_bad_row(tmp_path):
    (tmp_path / "wiki.jsonl").write_text(f"{json.dumps(FEVER_PAGES[2])}\n" * 2)
    with pytest.raises(ClaimlabError, match="wiki.jsonl, line 2: the page 'None' is in the archive twice"):
        Index.of(tmp_path / "wiki.jsonl", Cache(tmp_path))


def test_tables_that_share_an_id_stay_apart(tmp_path):
    index = Index.of(CASES / "archives/same-id", Cache(tmp_path))
    [(_, france)], [(_, peru)] = index.search("France", 1), index.search("Peru", 1)
    assert [(page.title, page.sentences[0][0]) for page in (france, peru)] == [("France", 0), ("Peru", 0)]
    assert peru.id.startswith(f"{france.id} (")


def test_a_saved_index_is_opened_without_writing_to_it(tmp_path):
    Index.of(PAGES, Cache(tmp_path)).save(tmp_path / "saved")
    before = set((tmp_path / "saved").rglob("*"))
    assert Index.load(tmp_path / "saved").search("Seine", 1)[0][1].id == "Paris"
    assert set((tmp_path / "saved").rglob("*")) == before


def test_the_subject_is_the_longest_titled_prefix():
    titles = {"new york", "new york times", "the"}
    assert subject_key("The New York Times's staff grew.", titles.__contains__) == "new york times"
    assert subject_key("The paper is in New York.", titles.__contains__) is None


def test_search_finds_nothing_for_the_irrelevant_and_parses_no_query(tmp_path):
    retriever = Retriever(Index.of(PAGES, Cache(tmp_path)), EvidenceSettings())
    odd = ["Quarks are a capital idea in physics.", 'body:* AND ( "^', "the", "The city on the Seine is Paris."]
    assert [found[0].page if found else None for found in retriever.search(odd)] == [None, None, None, "Paris"]


def test_a_reranker_reorders_the_candidates(tmp_path):
    class PrefersRivers:
        def logits(self, claims, candidates, max_tokens):
            return [np.array([50.0 * ("flows" in one.text) for one in found]) for found in candidates]

    index, claim = Index.of(PAGES, Cache(tmp_path)), ["Paris is a capital."]
    assert "flows" not in Retriever(index, EvidenceSettings()).search(claim)[0][0].text
    assert "flows" in Retriever(index, EvidenceSettings(), PrefersRivers()).search(claim)[0][0].text


@needs_real_data
def test_recall_on_the_contest_archive(tmp_path):
    gold = read_gold(REAL / "contest/train_gold_evidence.jsonl")
    rows = [row for row in read_csv(REAL / "contest/train.csv") if row["id"] in gold][-1500:]
    retriever = Retriever(Index.of(REAL / "contest/wiki_pages.csv", Cache(tmp_path)), EvidenceSettings())
    cited = [[address(one.page, one.line) for one in found] for found in retriever.search([r["claim"] for r in rows])]
    assert np.mean([recalled(found, gold[row["id"]], 5) for found, row in zip(cited, rows, strict=True)]) >= 0.96


@needs_real_data
def test_full_text_search_finds_scifact_abstracts(tmp_path):
    index = Index.of(REAL / "scifact/corpus.jsonl", Cache(tmp_path))
    gains = [
        ndcg([page.id for _, page in index.search(row["claim"], 10)], set(map(str, row["cited_doc_ids"])), 10)
        for row in read_jsonl(REAL / "scifact/claims_train.jsonl")
    ]
    assert np.mean(gains) >= 0.66
