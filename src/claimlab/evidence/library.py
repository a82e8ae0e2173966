"""An archive's passages, searched by their words and, if they have been embedded, by their meaning."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from claimlab.evidence.index import PAGES_SEARCHED_AGAIN, Index
from claimlab.evidence.page import Page
from claimlab.evidence.passages import Passage, passages
from claimlab.evidence.shard import Layout
from claimlab.evidence.updating import Contents
from claimlab.records import Evidence, Floats
from claimlab.text.terms import spaced

VECTORS_PER_BLOCK = 16_384


def _keys_and_text(passage: Page) -> tuple[list[str], str]:
    # What an item stands under may be in no other sentence of its passage.
    texts = dict.fromkeys([*filter(None, passage.contexts), *(text for _, text in passage.sentences)])
    return [], spaced(" ".join([passage.title, *texts]))


class Library(Index):
    """Its passages are numbered through all its shards."""

    layout = Layout("passages", Passage, lambda page: passages(page, in_order=bool(page.file)), _keys_and_text)

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.vectors = contents.vectors
        # The number of each shard's first passage, and then the number of passages.
        self._firsts = [0, *accumulate(shard.part_count for shard in self.shards)]
        self._shard_of_segment = [at for at, shard in enumerate(self.shards) for _ in shard.meta["segments"]]

    def _place(self, number: int) -> tuple[int, int]:
        """A passage's shard, and its number there."""
        at = bisect_right(self._firsts, number) - 1
        return at, number - self._firsts[at]

    def passage(self, number: int) -> Passage:
        at, within = self._place(number)
        return self._part(self.shards[at].stored(within))

    def sentence_vectors(self, number: int) -> Floats:
        at, within = self._place(number)
        starts = self.shards[at].starts
        return self.vectors[at].sentences[starts[within] : starts[within + 1]]

    def title_vector(self, number: int) -> Floats | None:
        at, within = self._place(number)
        return None if (titles := self.vectors[at].titles) is None else titles[within]

    def by_words(self, text: str, limit: int) -> list[int]:
        numbers = []
        for _, address in self.searcher.search(self._any_of(spaced(text)), limit, count=False).hits:
            at = self._shard_of_segment[address.segment_ord]
            numbers.append(self._firsts[at] + int(self.searcher.doc(address)[self.shards[at].number_field][0]))
        return numbers

    def by_meaning(self, claims: Floats, limit: int) -> list[list[int]]:
        """For each claim's vector, the passages of its nearest sentences."""
        best, owners = np.empty((len(claims), 0), np.float32), np.empty((len(claims), 0), np.int64)
        for shard, first, vectors in zip(self.shards, self._firsts, self.vectors, strict=False):
            for start in range(0, len(vectors.sentences), VECTORS_PER_BLOCK):
                block = vectors.sentences[start : start + VECTORS_PER_BLOCK].astype(np.float32)
                numbers = first + np.searchsorted(shard.starts, np.arange(start, start + len(block)), side="right") - 1
                best = np.hstack([best, claims @ block.T])
                owners = np.hstack([owners, np.broadcast_to(numbers, (len(claims), len(block)))])
                kept = np.argpartition(-best, min(limit, best.shape[1]) - 1, axis=1)[:, :limit]
                best, owners = np.take_along_axis(best, kept, 1), np.take_along_axis(owners, kept, 1)
        return owners.tolist()

    def _nearby(self, found: Evidence) -> Sequence[tuple[int, str]]:
        for number in self.by_words(f"{found.title} {found.text}", PAGES_SEARCHED_AGAIN):
            if self.passage(number).has(found):
                near = map(self.passage, range(max(number - 1, 0), min(number + 2, self._firsts[-1])))
                return [row for one in near if (one.id, one.file) == (found.page, found.file) for row in one.sentences]
        return []
