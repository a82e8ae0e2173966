"""A shard: the pages of a few neighbouring files, in a tantivy index that never changes once it is written."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property, partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import tantivy
from tantivy import Query

from claimlab.evidence.page import Page
from claimlab.evidence.status import FileStatus
from claimlab.progress import progress_bar
from claimlab.records import Ints
from claimlab.storage import link_file, link_folder, read_json, remove
from claimlab.text.terms import analyzer

FACTS, STARTS, TANTIVY_META = "archive.json", "starts.npy", "meta.json"
WRITER_BYTES = 400_000_000


@dataclass(frozen=True)
class Layout:
    """How an index holds pages. What it stores and finds as one is a part: a whole page, or a passage."""

    name: str
    part_class: type[Page]
    parts: Callable[[Page], Iterable[Page]]
    # A part's exact keys, and its searchable text.
    describe: Callable[[Page], tuple[list[str], str]]


@dataclass(frozen=True)
class IndexedFile:
    status: FileStatus
    # Of the file's bytes.
    digest: str
    part_count: int
    # Whether any of its pages is a row of a table of texts, with an id that another such table may use too.
    has_rows: bool


@dataclass(frozen=True)
class FileParts:
    file: IndexedFile
    parts: Callable[[], Iterable[Page]]


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("key", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("body", tokenizer_name="terms", index_option="freq")
    builder.add_bytes_field("page", stored=True, indexed=False)
    # A part's number in its shard and, for a table's row, its id and its file.
    for name in ("number", "id", "table"):
        builder.add_text_field(name, stored=name != "id", tokenizer_name="raw", index_option="basic")
    return builder.build()


def encoded(part: Page) -> bytes:
    return json.dumps(list(vars(part).values())).encode()


def write_shard(folder: Path, layout: Layout, files: Sequence[FileParts], facts: dict[str, Any]) -> None:
    index, starts = tantivy.Index(schema(), str(folder)), [0]
    index.register_tokenizer("terms", analyzer())
    # One thread keeps parts in the archive's order, which settles ties the same way every time.
    writer = index.writer(WRITER_BYTES, num_threads=1)
    named = ((one.file.status.name, part) for one in files for part in one.parts())
    for name, part in progress_bar("indexing", sum(one.file.part_count for one in files), "page", named):
        keys, body = layout.describe(part)
        row = {} if part.file else {"id": part.id, "table": name}
        writer.add_document(
            tantivy.Document(key=keys, body=body, page=encoded(part), number=str(len(starts) - 1), **row)
        )
        starts.append(starts[-1] + len(part.sentences))
    writer.commit()
    writer.wait_merging_threads()
    np.save(folder / STARTS, starts)
    (folder / FACTS).write_text(json.dumps(facts | {"files": [asdict(one.file) for one in files]}))


def indexed_files(facts: dict[str, Any]) -> list[IndexedFile]:
    return [IndexedFile(**one | {"status": FileStatus(**one["status"])}) for one in facts.get("files", ())]


def open_together(shards: Sequence["Shard"]) -> tuple[tantivy.Schema, tantivy.Searcher]:
    """One search of them all, with the word statistics of the whole archive.

    A tantivy index is a list of segments, so a list of all the shards' segments opens them as one. Their files are
    mapped into memory at once, and the searcher so outlives their removal.
    """
    if not shards:
        return schema(), tantivy.Index(schema()).searcher()
    with tempfile.TemporaryDirectory(prefix="claimlab-", ignore_cleanup_errors=True) as links:
        for shard in shards:
            for name in shard.segment_files:
                link: Any = os.symlink if os.name == "posix" else link_file
                link(os.path.join(shard.folder, name), os.path.join(links, name))
        segments = [segment for shard in shards for segment in shard.meta["segments"]]
        Path(links, TANTIVY_META).write_text(json.dumps(shards[0].meta | {"segments": segments}))
        try:
            index = tantivy.Index.open(links)
            index.config_reader("manual")
        except ValueError:
            for shard in shards:
                shard.folder.stat()  # Raises FileNotFoundError if the cause is that it has been superseded.
            raise
        return index.schema, index.searcher()


@dataclass(frozen=True)
class _Parts:
    """A shard's stored parts, by number."""

    schema: tantivy.Schema
    searcher: tantivy.Searcher
    number_field: str
    part_class: type[Page]

    def stored(self, number: int) -> tantivy.Document:
        query = Query.term_query(self.schema, self.number_field, str(number), "basic")
        [(_, address)] = self.searcher.search(query, 1, count=False).hits
        return self.searcher.doc(address)

    def between(self, start: int, end: int) -> Iterator[Any]:
        return (self.part_class(*json.loads(self.stored(number)["page"][0])) for number in range(start, end))


class Shard:
    """It stays readable after its folder is removed. The whole index of a model of format 1 or 2 is one shard."""

    def __init__(self, folder: Path, layout: Layout) -> None:
        self.folder, self.layout = folder.absolute(), layout
        self.facts, self.meta = read_json(folder / FACTS), read_json(folder / TANTIVY_META)
        segments = tuple(segment["segment_id"].replace("-", "") for segment in self.meta["segments"])
        self.segment_files = [name for name in os.listdir(folder) if name.startswith(segments)]
        self.files = indexed_files(self.facts)
        # For each part, the number of its first sentence, and then the number of sentences.
        has_starts = (folder / STARTS).exists()
        self.starts: Ints = np.load(folder / STARTS, allow_pickle=False) if has_starts else np.zeros(1, int)
        self.number_field = "number" if "files" in self.facts else "key"
        self._parts = _Parts(*open_together([self]), self.number_field, layout.part_class)
        self.part_count = self._parts.searcher.num_docs

    def stored(self, number: int) -> tantivy.Document:
        return self._parts.stored(number)

    def parts(self, start: int = 0, end: int | None = None) -> Iterator[Any]:
        return self._parts.between(start, self.part_count if end is None else end)

    @cached_property
    def by_file(self) -> dict[tuple[str, str], FileParts]:
        """By each file's name and digest."""
        bounds = pairwise([0, *accumulate(file.part_count for file in self.files)])
        return {
            (file.status.name, file.digest): FileParts(file, partial(self._parts.between, start, end))
            for file, (start, end) in zip(self.files, bounds, strict=True)
        }

    def save(self, folder: Path) -> None:
        try:
            link_folder(self.folder, folder)
        except FileNotFoundError:
            if not self.files:
                raise
            # The archive has changed since this was opened, and the cache has moved on.
            remove(folder)
            folder.mkdir(parents=True)
            write_shard(folder, self.layout, list(self.by_file.values()), self.facts)
