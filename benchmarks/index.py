"""Indexing and search on generated archives, beside bare tantivy."""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import tantivy

from benchmarks.common import DATA, fold_zero, measured, row, timed
from claimlab.cache import Cache
from claimlab.evidence.archive import read_pages
from claimlab.evidence.index import Index
from claimlab.evidence.retrieval import Retriever
from claimlab.settings import EvidenceSettings, RankingConstants
from claimlab.text.terms import analyzer

PAGES_SEARCHED = RankingConstants().pages_searched
BUILD = "import sys, pathlib, claimlab.evidence.index as i; i.Index.of(pathlib.Path(sys.argv[1]), i.Cache(sys.argv[2]))"


def generate(path, pages):
    """Five sentences of twenty words a page, as in FEVER, drawn at their frequency in the contest's archive."""
    real = read_pages(DATA / "contest/wiki_pages.csv")
    words = np.array([word for page in real for _, text in page.sentences for word in text.split()], dtype=object)
    names, random = [word for word in Counter(words) if word.istitle()], np.random.default_rng(0)
    with path.open("w") as file:
        for number in range(pages):
            lines = "\n".join(
                f"{line}\t{' '.join(some)}"
                for line, some in enumerate(words[random.integers(len(words), size=(5, 20))])
            )
            title = f"{names[number % len(names)]}_{names[random.integers(len(names))]}_{number}"
            file.write(json.dumps({"id": title, "text": "", "lines": lines}) + "\n")


def search_times(index, claims):
    [shard] = index.shards
    bare = tantivy.Index.open(str(shard.folder))
    bare.register_tokenizer("terms", analyzer())
    searcher = bare.searcher()

    def bare_search(claim):
        query = bare.parse_query("".join(c if c.isalnum() else " " for c in claim.lower()), ["body"])
        return [
            searcher.doc(address)["page"] for _, address in searcher.search(query, PAGES_SEARCHED, count=False).hits
        ]

    def milliseconds(search):
        return min(timed(lambda: [search(claim) for claim in claims])[0] for _ in range(3)) / len(claims) * 1000

    ours, theirs = milliseconds(lambda claim: index.search(claim, PAGES_SEARCHED)), milliseconds(bare_search)
    return (
        ours,
        ours / theirs,
        timed(lambda: Retriever(index, EvidenceSettings()).search(claims))[0] / len(claims) * 1000,
    )


row("pages", "index s", "peak GB", "disk GB", "search ms", "times bare tantivy", "whole retrieval ms")
for pages in (50_000, 487_000):
    with tempfile.TemporaryDirectory() as scratch:
        archive, folder = Path(scratch) / "pages.jsonl", Path(scratch) / "cache"
        generate(archive, pages)
        cost = measured(sys.executable, "-c", BUILD, archive, folder)
        disk = Cache(folder).sizes()["indexes"] / 1e9
        row(pages, *cost, disk, *search_times(Index.of(archive, Cache(folder)), fold_zero()[2].texts[:500]))
