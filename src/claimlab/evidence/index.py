"""An archive's pages in a tantivy index on disk."""

import json
import math
import os
import tempfile
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import tantivy
from tantivy import Occur, Query

from claimlab.cache import Cache
from claimlab.evidence.archive import archive_key, read_pages
from claimlab.evidence.page import Page
from claimlab.evidence.titles import subject_key, title_key
from claimlab.progress import log, progress_bar
from claimlab.records import ClaimlabError, Evidence
from claimlab.storage import link_file, read_json, write_json
from claimlab.text.terms import analyzer

FACTS = "archive.json"
WRITER_BYTES = 400_000_000
MAX_QUERY_TERMS = 64
MAX_PAGES_PER_TITLE = 20
PAGES_SEARCHED_AGAIN, SENTENCES_AROUND = 50, 2
Describe = Callable[[int, Page], tuple[list[str], str]]


def write_index(archive: Path, folder: Path, pages: Iterable[Page], describe: Describe, skipped: list[str]) -> None:
    """`describe` gives a page's keys and its searchable text. Reading `pages` fills `skipped`."""
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("key", stored=True, tokenizer_name="raw", index_option="basic")
    schema.add_text_field("body", tokenizer_name="terms", index_option="freq")
    schema.add_bytes_field("page", stored=True, indexed=False)
    index = tantivy.Index(schema.build(), str(folder))
    index.register_tokenizer("terms", analyzer())
    # One thread keeps pages in the archive's order, which settles ties the same way every time.
    writer = index.writer(WRITER_BYTES, num_threads=1)
    counts = {"pages": 0, "sentences": 0, "empty_pages": 0}
    for page in progress_bar("indexing", None, "page", pages):
        if page.sentences:
            keys, body = describe(counts["pages"], page)
            stored = json.dumps(list(vars(page).values())).encode()
            writer.add_document(tantivy.Document(key=keys, body=body, page=stored))
        counts["pages" if page.sentences else "empty_pages"] += 1
        counts["sentences"] += len(page.sentences)
    if not counts["pages"]:
        raise ClaimlabError(f"The archive {archive} has no page with any text. {' '.join(skipped[:10])}")
    writer.commit()
    writer.wait_merging_threads()
    write_json(folder / FACTS, counts | ({"skipped": skipped} if skipped else {}))
    log.info("Indexed %(sentences)d sentences. Skipped %(empty_pages)d empty pages.", counts)


def build_index(archive: Path, folder: Path, encoding: str | None = None, cache: Cache | None = None) -> None:
    def describe(number: int, page: Page) -> tuple[list[str], str]:
        names = [page.title, Path(page.file).stem.replace("_", " ")] if page.file else [page.title]
        return list(dict.fromkeys(map(title_key, names))), " ".join([page.title, *(text for _, text in page.sentences)])

    skipped: list[str] = []
    write_index(archive, folder, read_pages(archive, encoding, cache, skipped), describe, skipped)


def _opened(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    return index


class Index:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts: dict[str, Any] = read_json(folder / FACTS)
        try:
            index = _opened(folder)
        except ValueError:
            # tantivy takes a lock file even to read, so a read-only folder is opened through one that links to it.
            self._writable = tempfile.TemporaryDirectory(prefix="claimlab-")
            for file in folder.glob("[!.]*"):
                (os.symlink if os.name == "posix" else link_file)(file.absolute(), Path(self._writable.name, file.name))
            index = _opened(Path(self._writable.name))
        self.schema, self.searcher = index.schema, index.searcher()
        self.idf = lru_cache(100_000)(self._idf)

    @classmethod
    def of(cls, archive: Path, cache: Cache, encoding: str | None = None) -> Self:
        """The archive's index, built once for each content."""
        return cls.opened(
            cache.entry(
                "indexes", archive_key(archive, encoding), lambda folder: build_index(archive, folder, encoding, cache)
            )
        )

    @classmethod
    def opened(cls, folder: Path) -> Self:
        index = cls(folder)
        for remark in index.facts.get("skipped", []):
            log.warning("%s", remark)
        return index

    def _idf(self, term: str) -> float:
        pages = self.searcher.doc_freq("body", term)
        return math.log(1 + (self.searcher.num_docs - pages + 0.5) / (pages + 0.5))

    def _any_of(self, text: str) -> Query:
        # Built from terms, never parsed, so that a claim cannot be taken for query syntax.
        terms = list(dict.fromkeys(analyzer().analyze(text)))[:MAX_QUERY_TERMS]
        return Query.boolean_query([(Occur.Should, Query.term_query(self.schema, "body", t, "freq")) for t in terms])

    def _keyed(self, key: str) -> Query:
        return Query.const_score_query(Query.term_query(self.schema, "key", key, "basic"), 0.0)

    def _hits(self, query: Query, limit: int) -> list[tuple[float, Page]]:
        hits = self.searcher.search(query, limit, count=False).hits
        return [(score, Page(*json.loads(self.searcher.doc(address)["page"][0]))) for score, address in hits]

    def search(self, text: str, limit: int) -> list[tuple[float, Page]]:
        """Pages by BM25, best first."""
        return self._hits(self._any_of(text), limit)

    def _nearby(self, found: Evidence) -> list[tuple[int, str]]:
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
        query = Query.boolean_query([(Occur.Must, self._keyed(key)), (Occur.Should, self._any_of(claim))])
        return self._hits(query, MAX_PAGES_PER_TITLE)
