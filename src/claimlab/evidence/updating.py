"""Brings an archive's shards up to date. Only changed files are read, and only their shards are written again."""

import json
import tempfile
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import tantivy
import xxhash
from filelock import FileLock, Timeout

from claimlab.cache import KINDS, Cache, discard, is_whole, sealed
from claimlab.data.files import kind_of
from claimlab.documents.reading import HTML, read_document
from claimlab.evidence import archive as archives
from claimlab.evidence.background import BackgroundReader, NotRead
from claimlab.evidence.listing import File, Listing, list_archive, why_not_opened
from claimlab.evidence.page import Page
from claimlab.evidence.released_cache import remove_released_text
from claimlab.evidence.shard import FileParts, IndexedFile, Layout, Shard, encoded, open_together, write_shard
from claimlab.evidence.status import BEING_READ, BEING_WRITTEN, ArchiveStatus, FileStatus
from claimlab.evidence.store import Store
from claimlab.evidence.vectors import Embedding, Vectors
from claimlab.progress import log, printable, progress_bar
from claimlab.storage import digest

# A shard has about this many sentences, or more where an archive would otherwise have over twice `USUAL_SHARDS`.
SENTENCES_PER_SHARD, USUAL_SHARDS = 1500, 128
# A file with this many is a shard by itself, so that a change to its neighbour does not copy it.
SENTENCES_ALONE = 10_000
# A file that changes twice within the first is still being written, until it has been left alone for the second.
SECONDS_BETWEEN_WRITES, SECONDS_OF_REST = 0.3, 1.0
PARTS_IN_MEMORY_BYTES = 1_000_000
ATTEMPTS = 5


@dataclass(frozen=True)
class Origin:
    """The files that an index was made from, as they then were."""

    archive: Path
    cache: Cache
    store: Store
    listing: Listing
    digests: dict[File, str]
    being_written: frozenset[str]
    # The reader that some of them wait for, if any do.
    reader: BackgroundReader | None

    def is_current(self) -> bool:
        now, then = _listed(self.archive, self.cache), self.listing
        if (now.files.keys(), now.passed_over, now.style_sheets) != (
            then.files.keys(),
            then.passed_over,
            then.style_sheets,
        ):
            return False
        return (self.reader is None or self.reader.is_busy) and all(
            _age(file) < SECONDS_OF_REST if name in self.being_written else file == then.files[name]
            for name, file in now.files.items()
        )


@dataclass(frozen=True)
class Contents:
    """All that an index searches. Nothing that happens later to the archive or the cache changes it."""

    # Those with any text. Each has its entry in `vectors`, unless that is empty.
    shards: Sequence[Shard]
    vectors: Sequence[Vectors]
    status: ArchiveStatus
    # None for a saved model's own index.
    origin: Origin | None = None
    opened: tuple[tantivy.Schema, tantivy.Searcher] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "opened", open_together(self.shards))


def _listed(archive: Path, cache: Cache) -> Listing:
    # The cache may lie within the archive.
    return list_archive(archive, without=[cache.folder / kind for kind in KINDS])


def _age(file: File) -> float:
    """Seconds since it changed. A network drive's clock may be ahead."""
    return abs(time.time() - max(file.changed_ns, file.modified_ns) / 1e9)


def grouped(files: Iterable[FileParts], count: int) -> Iterator[list[FileParts]]:
    """Runs of neighbours. Whether a run ends with a file depends on that file alone, so a change disturbs one run."""
    greatest_chance = 1 / 2 ** max((count // USUAL_SHARDS).bit_length() - 1, 0)
    run: list[FileParts] = []
    for one in files:
        name, sentences = one.file.status.name, one.file.status.sentences
        if sentences >= SENTENCES_ALONE and run:
            yield run
            run = []
        run.append(one)
        draw = xxhash.xxh32_intdigest(name.encode()) / 2**32
        if sentences >= SENTENCES_ALONE or draw < min((sentences + 1) / SENTENCES_PER_SHARD, greatest_chance):
            yield run
            run = []
    if run:
        yield run


class Update:
    """It takes no lock for the whole archive. A shard is put in place whole, and is the same whoever writes it."""

    def __init__(
        self,
        archive: Path,
        cache: Cache,
        layout: Layout,
        encoding: str | None = None,
        embedding: Embedding | None = None,
        previous: Contents | None = None,
        reader: BackgroundReader | None = None,
    ) -> None:
        self.archive, self.cache, self.layout, self.encoding = archive, cache, layout, encoding
        self.embedding, self.reader = embedding, reader
        self.facts = {"kind": [layout.name, encoding], "reader": archives.READER_VERSION}
        self.store = Store.of(archive, cache)
        origin = previous.origin if previous else None
        self.before = origin if origin and origin.store.folder == self.store.folder else None
        self.digests = dict(self.before.digests) if self.before else {}
        # The shards of this kind that are open, by name, whether or not they are still current.
        shards = previous.shards if previous and self.before else ()
        self.shards = {one.folder.name: one for one in shards if one.facts["kind"] == self.facts["kind"]}

    def run(self) -> Contents:
        with self.cache.in_use():
            if not self.before:
                remove_released_text(self.cache)
            for _ in range(ATTEMPTS - 1):
                # Another process, which saw the archive at another moment, may remove a shard before it is opened.
                with suppress(FileNotFoundError):
                    return self._attempt()
                self.store = Store.of(self.archive, self.cache)
            return self._attempt()

    def _attempt(self) -> Contents:
        listing, being_written = self._settled_listing()
        started, left_out = time.monotonic(), listing.passed_over | dict.fromkeys(being_written, BEING_WRITTEN)
        current = self._digests(listing, left_out)
        if self.reader:
            self.reader.begin_update(listing.files.values())
        with ExitStack() as held:
            # Parallel trials wait for the one that reads this very content. A server waits for nobody.
            with suppress(Timeout):
                lock = self.store.folder / f"{digest(self.facts, current)}.lock"
                held.enter_context(FileLock(lock, timeout=0 if self.reader else -1))
            self._open_stored()
            shards = [self._shard(run) for run in grouped(self._files(listing, current, left_out), len(listing.files))]
        superseded = [shard for shard in self.shards.values() if shard not in shards]
        with_text = [shard for shard in shards if shard.part_count]
        vectors = self.embedding.of(with_text, [one for one in superseded if one.part_count]) if self.embedding else []
        files = [one.status for shard in shards for one in shard.files]
        files += [FileStatus(name, skipped=reason) for name, reason in sorted(left_out.items())]
        remarks = [] if self.archive.exists() else ["The archive is not there."]
        status = ArchiveStatus(files, sum(one.sentences for one in files), listing.changed_at, remarks)
        being_written = frozenset(name for name, reason in left_out.items() if reason == BEING_WRITTEN)
        being_read = [listing.files[name] for name, reason in left_out.items() if reason == BEING_READ]
        if self.reader:
            self.reader.keep_only(being_read)
        reader = self.reader if being_read else None
        origin = Origin(self.archive, self.cache, self.store, listing, self.digests, being_written, reader)
        contents = Contents(with_text, vectors, status, origin)
        self.store.drop([shard.folder for shard in superseded])
        in_use = {shard.folder.name for shard in shards}
        if time.monotonic() - started > SECONDS_OF_REST and not origin.is_current():
            # Another process may have removed a document's text while this one was writing it again.
            current, in_use = self._digests(_listed(self.archive, self.cache), {}), set()
        self.store.forget_outdated(current, in_use)
        return contents

    def _settled_listing(self) -> tuple[Listing, frozenset[str]]:
        """For a server, it also names the files that are still being written."""
        first = _listed(self.archive, self.cache)
        if not self.reader:
            return first, frozenset()
        known = self.before.being_written if self.before else ()
        busy = {name for name in known if name in first.files and _age(first.files[name]) < SECONDS_OF_REST}
        fresh = {name: file for name, file in first.files.items() if _age(file) < SECONDS_BETWEEN_WRITES}
        if fresh.keys() - busy:
            time.sleep(SECONDS_BETWEEN_WRITES)
        return first, frozenset(busy | {name for name, file in fresh.items() if _has_changed(file)})

    def _digests(self, listing: Listing, left_out: dict[str, str]) -> dict[str, str]:
        """By name. A file that cannot be opened joins those `left_out`."""
        files = {name: file for name, file in listing.files.items() if name not in left_out}
        found, current = self.store.digests([*files.values(), *listing.style_sheets.values()], self.digests), {}
        styles = digest([(name, str(found[file])) for name, file in listing.style_sheets.items()])
        for name, file in files.items():
            if isinstance(value := found[file], OSError):
                left_out[name] = why_not_opened(value)
            else:
                is_styled = listing.style_sheets and kind_of(Path(name)) in HTML
                current[name] = digest(value, styles) if is_styled else value
        return current

    def _open_stored(self) -> None:
        for folder, facts in self.store.shard_facts(without=self.shards):
            if facts and facts.get("kind") != self.facts["kind"]:
                continue
            if is_whole(folder):
                self.shards[folder.name] = Shard(folder, self.layout)
            elif folder.exists():
                log.warning("The cache entry %s is damaged. Rebuilding it.", folder)
                discard(folder)

    def _files(self, listing: Listing, current: dict[str, str], left_out: dict[str, str]) -> Iterator[FileParts]:
        """Each file's parts: from a shard that has them, or else from the file."""
        usable = (shard for shard in self.shards.values() if shard.facts["reader"] == self.facts["reader"])
        known = {key: one for shard in usable for key, one in shard.by_file.items()}
        for name, content in progress_bar("reading the archive", len(current), "file", current.items()):
            if stored := known.get((name, content)):
                yield stored
                continue
            try:
                parts = self._read(name, listing.files[name], content)
            except NotRead as reason:
                left_out[name] = str(reason)
                continue
            if _has_changed(listing.files[name]):
                left_out[name] = BEING_WRITTEN
            else:
                yield parts

    def _read(self, name: str, file: File, content: str) -> FileParts:
        read = self.reader.read if self.reader else read_document
        reader, count, has_rows = archives.FileReader(Path(file.path), name, self.encoding, read), 0, False
        # A table may be larger than memory, and may prove unreadable on its last line.
        spool = tempfile.SpooledTemporaryFile(PARTS_IN_MEMORY_BYTES, dir=str(self.store.folder))  # noqa: SIM115
        for page in progress_bar(f"reading {printable(name)}", None, "page", reader.pages()):
            for part in self.layout.parts(page) if page.sentences else ():
                spool.write(encoded(part) + b"\n")
                count, has_rows = count + 1, has_rows or not part.file

        def parts() -> Iterator[Page]:
            spool.seek(0)
            yield from (self.layout.part_class(*json.loads(line)) for line in islice(spool, count))

        count = 0 if reader.status.skipped else count
        weakref.finalize(parts, spool.close)
        return FileParts(IndexedFile(reader.status, content, count, has_rows), parts)

    def _shard(self, files: list[FileParts]) -> Shard:
        name = digest(self.facts, [(one.file.status.name, one.file.digest) for one in files])
        if name not in self.shards or not self.shards[name].folder.is_dir():
            folder = sealed(self.store.folder / name, lambda new: write_shard(new, self.layout, files, self.facts))
            self.shards[name] = Shard(folder, self.layout)
        return self.shards[name]


def _has_changed(file: File) -> bool:
    try:
        return File.at(file.path) != file
    except OSError:
        return True
