"""Evidence that came with its claim."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from claimlab.data.claims import GIVEN_PAGE, given_evidence
from claimlab.evidence import embedding
from claimlab.evidence.given import is_given
from claimlab.evidence.hybrid import HybridRetriever
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.records import Claims, Evidence
from claimlab.settings import EvidenceSettings, RankingConstants

FILLER = [f"Chapter {number} tells of rain on the hills." for number in range(8)]


@pytest.fixture
def search(tiny_models):
    settings = EvidenceSettings(method="hybrid", embedder=tiny_models["encoder"], reranker=tiny_models["reranker"])
    return HybridRetriever.build(settings, Runtime())


@pytest.fixture
def inputs(monkeypatch):
    """All that reaches a network."""
    seen, chunks = [], Network._chunks
    monkeypatch.setattr(Network, "_chunks", lambda self, some, *rest: seen.extend(some) or chunks(self, some, *rest))
    return seen


def found(search, claim, evidence, preceding=""):
    given = evidence if isinstance(evidence, tuple) else given_evidence(evidence)
    return search.retrieve(Claims(["1"], [claim], evidence=[given], preceding=[preceding])).found[0]


def test_a_few_sentences_are_all_kept_without_a_network(search, inputs):
    kept = found(search, "The port is deep.", "Rain fell. The port is 12 m deep. Gulls fly.")
    assert [(one.page, one.line) for one in kept] == [(GIVEN_PAGE, 1), (GIVEN_PAGE, 0), (GIVEN_PAGE, 2)]
    assert found(search, "The port is deep.", "") == () and not inputs


def test_what_precedes_a_claim_is_searched_for_too(search):
    source = [*FILLER, "Refunds are paid within a month."]
    assert found(search, "30 days.", source, "When are refunds paid?")[0].text == source[-1]


def test_passages_stay_apart_and_single_sentences_stay_together(search):
    apart = found(search, "He resigned.", ["Rain fell. Bo Ek spoke.", "He resigned. Gulls fly."])
    assert (apart[0].page, apart[0].line, apart[0].context) == (f"{GIVEN_PAGE} 2", 0, "") and is_given(apart[0])
    together = found(search, "He resigned.", ["Rain fell.", "Bo Ek spoke.", "He resigned."])
    assert (together[0].page, together[0].line, together[0].context) == (GIVEN_PAGE, 2, "Bo Ek spoke.")


@pytest.mark.parametrize("padding", [0, 8])
def test_sentences_of_named_sources_keep_their_places(search, padding):
    named = (
        Evidence("a.pdf", 7, "Bo Ek resigned.", "Minutes", file="a.pdf", page_number=3, context="On Monday:"),
        Evidence("b.md", 8, "He resigned.", "News", file="b.md"),
    )
    filler = tuple(Evidence("c", line, text) for line, text in enumerate(FILLER[:padding]))
    kept = found(search, "Bo Ek resigned.", named + filler)[:2]
    assert {replace(one, relevance=0, similarity=0) for one in kept} == {
        replace(one, relevance=0, similarity=0) for one in named
    }


def test_a_source_is_embedded_once_for_all_its_statements(search, inputs):
    claims = [f"Chapter {number} tells of snow." for number in range(4)]
    search.retrieve(Claims(["1", "2"], claims[:2], evidence=[given_evidence(FILLER)] * 2))
    with ThreadPoolExecutor(2) as pool:
        later = list(pool.map(lambda claim: found(search, claim, FILLER)[0].text, claims[2:]))
    assert later == FILLER[2:4] and sorted(inputs) == sorted(claims + FILLER)


def test_the_memo_of_vectors_is_bounded(search, inputs, monkeypatch):
    monkeypatch.setattr(embedding, "VECTORS_REMEMBERED", 2)
    for text in "abacab":
        search.memo.embed(search.embedder, [text])
    assert inputs == list("abcb")


def test_the_kept_sentences_cover_each_fact(search):
    ports = [f"The old port of Velm opened in 1950, says guide {number}." for number in range(6)]
    others = [f"Anna Berg met guest {number}." for number in range(6)]
    claim, source = "The old port of Velm opened in 1950 under Anna Berg.", [*ports, *others]
    assert any("Berg" in one.text for one in found(search, claim, source))
    as_released = replace(search, constants=RankingConstants.saved({}), reranker=None)
    assert not any("Berg" in one.text for one in found(as_released, claim, source))


def test_an_earlier_model_reads_a_short_passage_whole_and_scores_it(search, inputs):
    [kept] = found(replace(search, constants=RankingConstants.saved({})), "Gulls fly.", "Rain fell. Gulls fly.")
    assert kept.text == "Rain fell. Gulls fly." and ("Gulls fly.", kept.text) in inputs
