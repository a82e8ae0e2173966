"""An archive's passages, indexed by their words and, if there is time, by their meaning."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from claimlab.cache import Cache
from claimlab.evidence.archive import archive_key, read_pages
from claimlab.evidence.embedding import EMBEDDING_TOKENS
from claimlab.evidence.index import PAGES_SEARCHED_AGAIN, Index, write_index
from claimlab.evidence.page import Page
from claimlab.evidence.passages import Passage, passages
from claimlab.networks.network import Network
from claimlab.progress import log, progress_bar
from claimlab.records import Evidence, Floats, Ints
from claimlab.storage import link_folder
from claimlab.text.terms import spaced

STARTS, VECTORS, TITLE_VECTORS = "starts.npy", "vectors.npy", "titles.npy"
SENTENCES_PER_CHECKPOINT = 1000
VECTORS_PER_BLOCK = 16_384


def embed_titles(embedder: Network, passages: Sequence[Passage], width: int) -> Floats:
    titles = list(dict.fromkeys(one.title for one in passages if one.title))
    vectors = dict(zip(titles, embedder.run(titles, EMBEDDING_TOKENS, None), strict=True))
    return np.array([vectors.get(one.title, np.zeros(width, np.float32)) for one in passages])


class Library(Index):
    """Its passages are numbered, and so are their sentences. `vectors` has a row for each sentence."""

    @classmethod
    def of(cls, archive: Path, cache: Cache, encoding: str | None = None) -> Self:
        def build(folder: Path) -> None:
            skipped: list[str] = []
            starts = [0]

            def describe(number: int, passage: Page) -> tuple[list[str], str]:
                starts.append(starts[-1] + len(passage.sentences))
                return [str(number)], spaced(" ".join([passage.title, *(text for _, text in passage.sentences)]))

            pages = read_pages(archive, encoding, cache, skipped)
            write_index(
                archive, folder, (one for page in pages for one in passages(page, bool(page.file))), describe, skipped
            )
            np.save(folder / STARTS, starts)

        return cls.opened(cache.entry("indexes", ["passages", archive_key(archive, encoding)], build))

    @cached_property
    def starts(self) -> Ints:
        return np.load(self.folder / STARTS, allow_pickle=False)

    def _mapped(self, name: str) -> Floats | None:
        file = self.folder / name
        return np.load(file, mmap_mode="r", allow_pickle=False) if file.is_file() else None

    @cached_property
    def vectors(self) -> Floats | None:
        return self._mapped(VECTORS)

    @cached_property
    def title_vectors(self) -> Floats | None:
        """A row for each passage, of zeros where it has no title."""
        return self._mapped(TITLE_VECTORS)

    def knows(self, term: str) -> bool:
        return self.searcher.doc_freq("body", term) > 0

    def passage(self, number: int) -> Passage:
        [(_, address)] = self.searcher.search(self._keyed(str(number)), 1, count=False).hits
        return Passage(*json.loads(self.searcher.doc(address)["page"][0]))

    def by_words(self, text: str, limit: int) -> list[int]:
        hits = self.searcher.search(self._any_of(spaced(text)), limit, count=False).hits
        return [int(self.searcher.doc(address)["key"][0]) for _, address in hits]

    def _nearby(self, found: Evidence) -> list[tuple[int, str]]:
        for number in self.by_words(f"{found.title} {found.text}", PAGES_SEARCHED_AGAIN):
            if self.passage(number).has(found):
                near = map(self.passage, range(max(number - 1, 0), min(number + 2, len(self.starts) - 1)))
                return [row for one in near if (one.id, one.file) == (found.page, found.file) for row in one.sentences]
        return []

    def by_meaning(self, claims: Floats, limit: int) -> list[list[int]]:
        """For each claim's vector, the passages of its nearest sentences."""
        if self.vectors is None:
            return [[] for _ in claims]
        best, rows = np.empty((len(claims), 0), np.float32), np.empty((len(claims), 0), np.int64)
        for start in range(0, len(self.vectors), VECTORS_PER_BLOCK):
            block = self.vectors[start : start + VECTORS_PER_BLOCK].astype(np.float32)
            best = np.hstack([best, claims @ block.T])
            rows = np.hstack([rows, np.broadcast_to(np.arange(start, start + len(block)), (len(claims), len(block)))])
            kept = np.argpartition(-best, min(limit, best.shape[1]) - 1, axis=1)[:, :limit]
            best, rows = np.take_along_axis(best, kept, 1), np.take_along_axis(rows, kept, 1)
        return (np.searchsorted(self.starts, rows, side="right") - 1).tolist()

    def vector_key(self, embedder: Network) -> list[str]:
        return ["vectors and titles", self.folder.name, embedder.spec.origin]

    def embedded(self, embedder: Network, cache: Cache) -> Self:
        """The same with vectors. `embedder` caches each, so a kill or a changed file costs only what is new."""

        def build(folder: Path) -> None:
            link_folder(self.folder, folder)
            total, done, vectors = int(self.starts[-1]), 0, None
            if total > SENTENCES_PER_CHECKPOINT:
                log.info(
                    "Embedding %s sentences, once. Ctrl-C keeps what is done, and evidence.embed=false does without.",
                    f"{total:,}",
                )
            with progress_bar("embedding the archive", total, "sentence") as bar:
                for texts in self._texts():
                    some = embedder.run(texts, EMBEDDING_TOKENS, None)
                    if vectors is None:
                        vectors = np.lib.format.open_memmap(folder / VECTORS, "w+", np.float16, (total, some.shape[1]))
                    vectors[done : (done := done + len(some))] = some
                    bar.update(len(some))
            assert vectors is not None
            vectors.flush()
            shape = len(self.starts) - 1, vectors.shape[1]
            titled = np.lib.format.open_memmap(folder / TITLE_VECTORS, "w+", np.float16, shape)
            for start in range(0, len(titled), SENTENCES_PER_CHECKPOINT):
                numbers = range(len(titled))[start : start + SENTENCES_PER_CHECKPOINT]
                titled[numbers] = embed_titles(embedder, list(map(self.passage, numbers)), shape[1])
            titled.flush()

        return type(self)(cache.entry("indexes", self.vector_key(embedder), build))

    def _texts(self) -> Iterator[Sequence[str]]:
        texts: list[str] = []
        for number in range(len(self.starts) - 1):
            texts += self.passage(number).texts
            if len(texts) >= SENTENCES_PER_CHECKPOINT or number == len(self.starts) - 2:
                yield texts
                texts = []
