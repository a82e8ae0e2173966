"""An archive's pages, searched by their words."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, ClassVar, Self

import tantivy
from tantivy import Occur, Query

from claimlab.cache import Cache
from claimlab.evidence.archive import require_text
from claimlab.evidence.background import BackgroundReader
from claimlab.evidence.matching import idf_of
from claimlab.evidence.page import Page
from claimlab.evidence.shard import FACTS, TANTIVY_META, Layout, Shard
from claimlab.evidence.status import ArchiveStatus
from claimlab.evidence.titles import subject_key, title_key
from claimlab.evidence.updating import Contents, Update
from claimlab.evidence.vectors import SENTENCE_VECTORS, Embedding, Vectors
from claimlab.progress import log
from claimlab.records import Evidence
from claimlab.storage import digest, read_json, write_json
from claimlab.text.terms import analyzer

MAX_QUERY_TERMS = 64
MAX_PAGES_PER_TITLE = 20
PAGES_SEARCHED_AGAIN, SENTENCES_AROUND = 50, 2


def _keys_and_text(page: Page) -> tuple[list[str], str]:
    names = [page.title, Path(page.file).stem.replace("_", " ")] if page.file else [page.title]
    return list(dict.fromkeys(map(title_key, names))), " ".join([page.title, *(text for _, text in page.sentences)])


class Index:
    """One unchanging view of an archive. A later view is another Index."""

    layout: ClassVar[Layout] = Layout("pages", Page, lambda page: [page], _keys_and_text)

    def __init__(self, contents: Contents) -> None:
        self.contents, self.shards, self.status = contents, contents.shards, contents.status
        self.schema, self.searcher = contents.opened
        self._ids_may_clash = sum(file.has_rows for shard in self.shards for file in shard.files) > 1
        # For each term, how many parts have it.
        self._count = lru_cache(100_000)(partial(self.searcher.doc_freq, "body"))

    @classmethod
    def of(
        cls,
        archive: Path,
        cache: Cache,
        encoding: str | None = None,
        embedding: Embedding | None = None,
        previous: "Index | None" = None,
        reader: BackgroundReader | None = None,
    ) -> Self:
        """The archive as it now is. With a server's `reader`, one that has no text gives an empty index."""
        earlier = previous.contents if previous else None
        index = cls(Update(archive, cache, cls.layout, encoding, embedding, earlier, reader).run())
        if not reader:
            require_text(archive, index.status)
        told = set(earlier.status.notes if earlier and earlier.origin else ())
        for note in index.status.notes:
            if note not in told:
                log.warning("%s", note)
        return index

    def save(self, folder: Path) -> None:
        """A copy that no change to the archive or the cache will reach."""
        if self.shards and not self.shards[0].files:
            self.shards[0].save(folder)
            return
        for number, shard in enumerate(self.shards):
            shard.save(folder / str(number))
        for number, vectors in enumerate(self.contents.vectors):
            vectors.save(folder / str(number))
        write_json(folder / FACTS, asdict(self.status) | {"shards": len(self.shards)})

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = read_json(folder / FACTS)
        # In formats 1 and 2 the folder is itself the only shard.
        is_one = (folder / TANTIVY_META).is_file()
        folders = [folder] if is_one else [folder / str(number) for number in range(facts["shards"])]
        vectors = [Vectors.load(one) for one in folders if (one / SENTENCE_VECTORS).is_file()]
        return cls(Contents([Shard(one, cls.layout) for one in folders], vectors, ArchiveStatus.from_json(facts)))

    def is_current(self) -> bool:
        """False if an update would change it. No file is opened, and a saved model's own index is always current."""
        return self.contents.origin is None or self.contents.origin.is_current()

    def is_stored(self) -> bool:
        """False once the cache has dropped any of it, for a later view."""
        return all(shard.folder.is_dir() for shard in self.shards)

    @cached_property
    def content(self) -> str:
        """A digest that changes when what is searched does."""
        files = [(file.status.name, file.digest) for shard in self.shards for file in shard.files if file.part_count]
        made = [(shard.facts.get("kind"), shard.facts.get("reader")) for shard in self.shards[:1]]
        return digest(files or [shard.segment_files for shard in self.shards], made, bool(self.contents.vectors))

    def knows(self, term: str) -> bool:
        return self._count(term) > 0

    def idf(self, term: str) -> float:
        return idf_of(self._count(term), self.searcher.num_docs)

    def _any_of(self, text: str) -> Query:
        # Built from terms, never parsed, so that a claim cannot be taken for query syntax.
        terms = list(dict.fromkeys(analyzer().analyze(text)))[:MAX_QUERY_TERMS]
        return Query.boolean_query([(Occur.Should, Query.term_query(self.schema, "body", t, "freq")) for t in terms])

    def _exactly(self, field: str, value: str) -> Query:
        return Query.const_score_query(Query.term_query(self.schema, field, value, "basic"), 0.0)

    def _part(self, stored: tantivy.Document) -> Any:
        """Each file is indexed by itself, so an id that an earlier table has too is told apart here, by its file."""
        part = self.layout.part_class(*json.loads(stored["page"][0]))
        if self._ids_may_clash and not part.file:
            for _, first in self.searcher.search(self._exactly("id", part.id), 1, count=False).hits:
                if self.searcher.doc(first)["table"] != stored["table"]:
                    return replace(part, id=f"{part.id} ({stored['table'][0]})")
        return part

    def _hits(self, query: Query, limit: int) -> list[tuple[float, Page]]:
        hits = self.searcher.search(query, limit, count=False).hits
        return [(score, self._part(self.searcher.doc(address))) for score, address in hits]

    def search(self, text: str, limit: int) -> list[tuple[float, Page]]:
        """Pages by BM25, best first."""
        return self._hits(self._any_of(text), limit)

    def _nearby(self, found: Evidence) -> Sequence[tuple[int, str]]:
        """Sentences of its page, with it among them."""
        pages = (page for _, page in self.search(f"{found.title} {found.text}", PAGES_SEARCHED_AGAIN))
        return next((page.sentences for page in pages if page.has(found)), [])

    def around(self, found: Evidence) -> tuple[str, str]:
        """The text just before a sentence that was found here, and just after it."""
        if not (nearby := [(line, text) for line, text in self._nearby(found)]):
            return "", ""
        texts, at = [text for _, text in nearby], nearby.index((found.line, found.text))
        return " ".join(texts[:at][-SENTENCES_AROUND:]), " ".join(texts[at + 1 :][:SENTENCES_AROUND])

    def subject_pages(self, claim: str) -> list[tuple[float, Page]]:
        """The pages titled with the claim's subject, by BM25, best first."""
        key = subject_key(claim, lambda key: self.searcher.doc_freq("key", key) > 0)
        if key is None:
            return []
        query = Query.boolean_query([(Occur.Must, self._exactly("key", key)), (Occur.Should, self._any_of(claim))])
        return self._hits(query, MAX_PAGES_PER_TITLE)
