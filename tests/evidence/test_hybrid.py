"""Search by words and meaning, with the real embedder."""

import json
import random
import shutil
from dataclasses import replace

import pytest
from support import CASES, PAGES, read_jsonl

import claimlab
from claimlab.cache import Cache
from claimlab.data.claims import given_evidence
from claimlab.evidence import library, vectors
from claimlab.evidence.hybrid import HybridRetriever
from claimlab.evidence.page import Page
from claimlab.evidence.passages import LONGEST_READ, passages
from claimlab.evidence.retrieval import Retriever
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.records import Claims
from claimlab.settings import EvidenceSettings, RankingConstants

CHANGED = CASES / "archives/changed-number"


def retriever(archive=None, **settings):
    return HybridRetriever.build(
        EvidenceSettings(method="hybrid", archive=archive and str(archive), **settings), Runtime()
    )


def best(search, claim):
    [found] = search.search([claim])
    return found[0].text if found else None


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach the embedder, past its cache."""
    texts, chunks = [], Network._chunks
    monkeypatch.setattr(
        Network, "_chunks", lambda self, inputs, *rest: texts.extend(inputs) or chunks(self, inputs, *rest)
    )
    return texts


def test_a_paraphrase_is_found_and_a_stranger_is_not():
    search = retriever(CHANGED)
    assert best(search, "Boats sail across the water daily.") == "The ferry crosses the bay twice a day."
    assert best(search, "Quarks carry colour charge.") is None
    [found] = search.search(["The lighthouse is 40 metres tall."])
    assert (found[0].text, found[0].context) == ("It is 31 metres tall.", "The old lighthouse was built in 1874.")


@pytest.mark.parametrize("year", [1874, 1921])
def test_a_changed_number_hides_no_evidence(year, tmp_path):
    for search in (retriever(CHANGED), Retriever.build(EvidenceSettings(archive=str(CHANGED)), Runtime())):
        assert best(search, f"The lighthouse was built in {year}.") == "The old lighthouse was built in 1874."


def test_only_what_changed_or_was_left_is_embedded_again(tmp_path, embedded, monkeypatch):
    docs = shutil.copytree(CHANGED, tmp_path / "docs")
    (docs / "a.txt").write_text(f"Velm has a port called {tmp_path.name}.")
    (docs / "z.txt").write_text(f"Orsk has a mill called {tmp_path.name}.")
    monkeypatch.setattr(vectors, "SENTENCES_PER_CHECKPOINT", 1)
    run = Network.run

    def killed(network, texts, *rest):
        if any(text.startswith("Orsk") for text in texts):
            raise KeyboardInterrupt
        return run(network, texts, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Network, "run", killed)
        retriever(docs)
    embedded.clear()
    retriever(docs)
    assert [text for text in embedded if text.endswith(".")] == [f"Orsk has a mill called {tmp_path.name}."]
    embedded.clear()
    (docs / "a.txt").write_text(f"Velm lost its port called {tmp_path.name}.")
    search, changed = retriever(docs), (docs / "a.txt").read_text()
    assert embedded == [changed] and best(search, "Velm has no port.") == changed


def test_a_large_archive_works_unembedded(tmp_path, embedded, monkeypatch, caplog):
    monkeypatch.setattr(vectors, "LARGEST_EMBEDDED", 1000)
    filler = " ".join(f"Chapter {number} tells of rain on the hills." for number in range(3000))
    (tmp_path / "book.txt").write_text(f"{filler} The port of Velm opened in 1950. {filler}")
    assert best(retriever(tmp_path), "Velm's port opened in 1960.") == "The port of Velm opened in 1950."
    assert len(embedded) < 60 and "evidence.embed=true" in caplog.text


def test_sentences_that_only_repeat_the_subject_give_way(tmp_path):
    praise = ["is famous", "is a big name", "has many fans", "is well known", "is much admired", "is a star"]
    sentences = [*(f"Anna Maria Berg {words}." for words in praise), "A cottage near Tromsø was home."]
    (tmp_path / "people.json").write_text(json.dumps({"title": "Anna Maria Berg", "sentences": sentences}))
    search, claim = retriever(tmp_path), "Anna Maria Berg lived in a small house in Norway."
    assert sentences[-1] in [one.text for one in search.search([claim])[0]]
    as_released = replace(search, constants=RankingConstants.saved({}))
    assert sentences[-1] not in [one.text for one in as_released.search([claim])[0]]


def test_the_reranker_is_spared_sentences_that_are_far_behind(tmp_path, tiny_models, embedded):
    near = [f"The port of Velm opened in {1950 + number}." for number in range(6)]
    (tmp_path / "a.txt").write_text(" ".join([*near, *(f"Pears ripen on tree {number}." for number in range(6))]))
    retriever(tmp_path, reranker=tiny_models["reranker"], candidates=12).search(["The port of Velm opened in 1940."])
    assert sorted(pair[1] for pair in embedded if isinstance(pair, tuple)) == [f"a : {text}" for text in near]


def test_chinese_is_searched_by_pairs_of_characters(tmp_path):
    found = library.Library.of(CASES / "archives/chinese", Cache(tmp_path))
    assert found.passage(found.by_words("长江流入南海", 1)[0]).texts[1] == "长江是中国最长的河流。 它流入东海。"


@pytest.mark.parametrize("kind", [retriever, Retriever])
def test_long_given_evidence_is_searched(kind):
    rows = read_jsonl(CASES / "claims/long-evidence.jsonl")
    claims = Claims(
        range(4), [row["claim"] for row in rows], evidence=[given_evidence(row["evidence"]) for row in rows]
    )
    assert [found[0].text for found in kind().retrieve(claims).found] == [
        "France is in Europe.",
        "France is not in Europe.",
    ] * 2


@pytest.mark.parametrize("seed", range(20))
def test_passages_keep_every_word_within_reach(seed):
    draw = random.Random(seed)
    lines = [
        (line, " ".join(f"w{line}x{at}" for at in range(draw.choice([1, 9, 400]))))
        for line in range(draw.randrange(1, 60))
    ]
    kept = [row for passage in passages(Page("p", "t", lines), True) for row in passage.sentences]
    assert {(line, word) for line, text in kept for word in text.split()} == {
        (line, word) for line, text in lines for word in text.split()
    }
    assert max(len(text) for _, text in kept) <= LONGEST_READ


def test_a_trained_model_holds_its_embedder_and_vectors(tiny, tiny_models, tmp_path):
    evidence = {
        "archive": PAGES,
        "method": "hybrid",
        "embedder": tiny_models["encoder"],
        "reranker": tiny_models["reranker"],
    }
    claimlab.train(
        tmp_path / "run",
        cache=tmp_path / "cache",
        **tiny | {"encoder": {"model": None}},
        evidence=evidence,
        fusion={"method": "evidence"},
    )
    shutil.rmtree(tmp_path / "cache")
    held = read_jsonl(tmp_path / "run/held_out.jsonl")
    for verdict, row in zip(claimlab.load(tmp_path / "run").predict([row["text"] for row in held]), held, strict=True):
        assert (verdict.as_json()["evidence"], row["decisive"]) == (row["evidence"], 2)
        assert list(verdict.probabilities.values()) == pytest.approx(row["scorers"]["nli"], abs=1e-4)
