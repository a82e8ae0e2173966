"""Recall of gold sentences on fold 0 of the contest data, and nDCG@10 of SciFact's abstracts."""

import json

import numpy as np

from benchmarks.common import DATA, fold_zero, row, timed
from claimlab.cache import Cache
from claimlab.data.gold import read_gold
from claimlab.evaluation.bootstrap import share_with_interval
from claimlab.evaluation.retrieval import address, ndcg, recalled
from claimlab.evidence.hybrid import retriever_class
from claimlab.evidence.index import Index
from claimlab.evidence.lexical import bm25_sentences
from claimlab.networks.runtime import Runtime
from claimlab.settings import EvidenceSettings, RankingConstants, Recipe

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


gold, held = read_gold(DATA / "contest/train_gold_evidence.jsonl"), fold_zero()[2]
claims = held.take(np.flatnonzero([key in gold for key in held.ids]))
row(f"evidence=, {len(claims)} claims", "recall@1", "recall@2", "recall@5", "ms per claim")
for name, settings in METHODS.items():
    evidence = settings | {"archive": str(DATA / "contest/wiki_pages.csv")}
    retriever = retriever_class(settings.get("method", "bm25")).build(EvidenceSettings(**evidence), Runtime())
    seconds, found = timed(lambda retriever=retriever: retriever.search(claims.texts))
    cited = {key: [address(one.page, one.line) for one in some] for key, some in zip(claims.ids, found, strict=True)}
    recalls = (with_interval([float(recalled(cited[key], gold[key], k)) for key in cited]) for k in (1, 2, 5))
    row(name, *recalls, seconds / len(claims) * 1000)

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
        [bool(bm25_sentences(index, q["claim"], Recipe().evidence.min_overlap, RankingConstants())) for q in queries]
    ),
)
