"""How often search finds the gold: python -m benchmarks.retrieval [contest | abstracts | domains]"""

import json
import sys
from dataclasses import replace

import numpy as np

from benchmarks.common import DATA, fold_zero, row, timed
from benchmarks.sets import ARCHIVES, read_rows
from claimlab.cache import Cache
from claimlab.data.claims import clean_text
from claimlab.data.gold import read_gold
from claimlab.evaluation.bootstrap import share_with_interval
from claimlab.evaluation.retrieval import address, ndcg, recalled
from claimlab.evidence.hybrid import retriever_class
from claimlab.evidence.index import Index
from claimlab.evidence.lexical import bm25_sentences
from claimlab.networks.runtime import Runtime
from claimlab.settings import EvidenceSettings, RankingConstants, Recipe
from claimlab.settings.built_in import choice
from claimlab.storage import digest

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
METHODS = {
    "subject": {"method": "subject"},
    "bm25": {},
    "rerank": {"reranker": RERANKER},
    "hybrid": {"method": "hybrid", "reranker": RERANKER, "candidates": 12},
}


def with_interval(values):
    estimate = share_with_interval(values)
    return f"{estimate.value:.3f} [{estimate.low:.3f}, {estimate.high:.3f}]"


def contest():
    """Recall of gold sentences on fold 0."""
    gold, held = read_gold(DATA / "contest/train_gold_evidence.jsonl"), fold_zero()[2]
    claims = held.take(np.flatnonzero([key in gold for key in held.ids]))
    row(f"evidence=, {len(claims)} claims", "recall@1", "recall@2", "recall@5", "ms per claim")
    for name, settings in METHODS.items():
        evidence = settings | {"archive": str(DATA / "contest/wiki_pages.csv")}
        retriever = retriever_class(settings.get("method", "bm25")).build(EvidenceSettings(**evidence), Runtime())
        seconds, found = timed(lambda retriever=retriever: retriever.search(claims.texts))
        cited = {
            key: [address(one.page, one.line) for one in some] for key, some in zip(claims.ids, found, strict=True)
        }
        recalls = (with_interval([float(recalled(cited[key], gold[key], k)) for key in cited]) for k in (1, 2, 5))
        row(name, *recalls, seconds / len(claims) * 1000)


def abstracts():
    index = Index.of(DATA / "scifact/corpus.jsonl", Cache())
    queries = [json.loads(line) for line in (DATA / "scifact/claims_train.jsonl").read_text().splitlines()]
    rankings = {
        "pages": lambda claim: [page.id for _, page in index.search(claim, 10)],
        "pages by their best sentence": lambda claim: list(
            dict.fromkeys(one.page for one in bm25_sentences(index, claim, 0, RankingConstants()))
        ),
    }
    for name, ranking in rankings.items():
        row(
            f"SciFact nDCG@10, {name}",
            with_interval([ndcg(ranking(q["claim"]), set(map(str, q["cited_doc_ids"])), 10) for q in queries]),
        )
    row(
        "SciFact claims with evidence by default",
        np.mean(
            [
                bool(bm25_sentences(index, q["claim"], Recipe().evidence.min_overlap, RankingConstants()))
                for q in queries
            ]
        ),
    )


def reported_half(domain):
    """Claims are split by their gold page. The other half chose the features and fitted the ranking's weights."""
    return [one for one in read_rows(domain) if one["gold"] and int(digest(str(one["gold"][0][0]))[:8], 16) % 2]


def has_gold(retriever, rows):
    found = retriever.search([clean_text(one["claim"]) for one in rows])
    gold = [{(str(page), line) for page, line in one["gold"]} for one in rows]
    return np.array(
        [any((one.page, one.line) in wanted for one in some) for some, wanted in zip(found, gold, strict=True)]
    )


def by_page(values, rows, sign=""):
    """The mean, with a 95% interval from resampling gold pages."""
    _, page = np.unique([str(one["gold"][0][0]) for one in rows], return_inverse=True)
    count = page.max() + 1
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 2000)[:, page]
    low, high = np.percentile(weights @ values / weights.sum(axis=1), [2.5, 97.5])
    return f"{np.mean(values):{sign}.3f} [{low:{sign}.3f}, {high:{sign}.3f}]"


def domains():
    """A gold sentence among the five cited, beside the ranking that models of format 2 keep."""
    row("archive", "claims", "search", "gold among five", "difference")
    for domain, archive in ARCHIVES.items():
        rows, runtime = reported_half(domain), Runtime(accelerator="cpu", keeps_outputs=True)

        def built(name, archive=archive, runtime=runtime, **changes):
            settings = EvidenceSettings(**choice("evidence", name) | {"archive": str(archive)} | changes)
            return retriever_class("hybrid").build(settings, runtime)

        earlier = has_gold(replace(built("general", candidates=24), constants=RankingConstants.saved({})), rows)
        row(domain, len(rows), "format 2", by_page(earlier, rows), "")
        searches = {name: built(name) for name in ("general", "general-fast")}
        for name, retriever in (searches | {"8 candidates": built("general", candidates=8)}).items():
            hits = has_gold(retriever, rows)
            row(domain, len(rows), name, by_page(hits, rows), by_page(hits.astype(int) - earlier, rows, "+"))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("contest", "abstracts", "domains"):
        {"contest": contest, "abstracts": abstracts, "domains": domains}[part]()
