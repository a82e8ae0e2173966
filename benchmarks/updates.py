"""One changed document in a small archive and in a large one: python -m benchmarks.updates [METHOD [EMBEDDER]]

Times are of the processor. The embedder is `general`'s unless another is named, and takes some minutes at first.
"""

import random
import string
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import row
from claimlab.cache import Cache
from claimlab.evidence.hybrid import retriever_class
from claimlab.evidence.store import COARSEST_CLOCK_NS
from claimlab.networks.runtime import Runtime
from claimlab.settings import MINILM, EvidenceSettings

SIZES, SENTENCES_PER_DOCUMENT, EDITS = (100, 10_000), 10, 15
DRAW = random.Random(0)
WORDS = ["".join(DRAW.choices(string.ascii_lowercase, k=DRAW.randint(3, 8))) for _ in range(5000)]


def write(folder, number):
    sentences = (" ".join(DRAW.choices(WORDS, k=8)).capitalize() + "." for _ in range(SENTENCES_PER_DOCUMENT))
    (folder / f"{number}.txt").write_text(" ".join(sentences))


def timed(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def sizes(cache):
    return {path: path.stat().st_size for path in (cache.folder / "indexes").rglob("*") if path.is_file()}


def edit(retriever, folder, count):
    """The retriever after one edit, and the seconds, the kilobytes written, and the kilobytes that the cache grew."""
    before = sizes(retriever.runtime.cache)
    write(folder, DRAW.randrange(count))
    seconds, retriever = timed(partial(retriever.with_archive, folder))
    after = sizes(retriever.runtime.cache)
    written = sum(size for path, size in after.items() if path not in before)
    return retriever, (seconds, written / 1000, (sum(after.values()) - sum(before.values())) / 1000)


def measure(method, embedder, scratch):
    retrievers, first, costs = {}, {}, {count: [] for count in SIZES}
    for count in SIZES:
        settings = EvidenceSettings(method=method, embedder=embedder, embed=True, int8=True)
        empty = retriever_class(method).build(
            settings, Runtime(accelerator="cpu", cache=Cache(scratch / f"{method}{count}"))
        )
        first[count], retrievers[count] = timed(partial(empty.with_archive, scratch / str(count)))
    # The archives take turns, so that a busy machine slows both alike.
    for _ in range(EDITS):
        for count in SIZES:
            retrievers[count], cost = edit(retrievers[count], scratch / str(count), count)
            costs[count].append(cost)
    small, large = (np.median(costs[count], axis=0) for count in SIZES)
    for count, medians in zip(SIZES, (small, large), strict=True):
        look = min(timed(retrievers[count].index.is_current)[0] for _ in range(5))
        row(method, count, first[count], *medians, look)
    row(method, "ratio", first[SIZES[1]] / first[SIZES[0]], *large[:2] / small[:2], "", "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for size in SIZES:
            (docs := Path(name, str(size))).mkdir()
            for document in range(size):
                write(docs, document)
        # Files as fresh as these would be hashed again on every update.
        time.sleep(COARSEST_CLOCK_NS / 1e9)
        row(
            "method",
            "documents",
            "first index, s",
            "one edit, s",
            "kB written",
            "kB of growth",
            "looking for changes, s",
        )
        for kind in sys.argv[1:2] or ("bm25", "hybrid"):
            measure(kind, (sys.argv[2:] or [MINILM])[0], Path(name))
