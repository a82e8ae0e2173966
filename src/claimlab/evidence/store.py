"""The cache's folder for one archive: its shards, and their removal once they hold text that the archive does not."""

import json
import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from claimlab.cache import CODE_VERSION, Cache, Items, discard
from claimlab.evidence.listing import File
from claimlab.evidence.shard import FACTS, indexed_files
from claimlab.storage import clear_leftovers, digest, file_digest, read_json, remove, write_text

PLACE, DIGESTS, RESULTS = "place.json", "digests.json", "results"
# A file's times may be this coarse, so a digest that is taken sooner after a write says nothing of the next.
COARSEST_CLOCK_NS = 2 * 10**9
# A smaller file is hashed about as quickly as it is looked up.
DIGEST_STORED_FROM_BYTES = 100_000


class Store:
    """A shard's folder is named by its content. Whatever belongs to a shard has a name that starts with the shard's."""

    def __init__(self, folder: Path, archive: Path) -> None:
        self.folder, self.archive = folder, archive

    @classmethod
    def of(cls, archive: Path, cache: Cache) -> "Store":
        # An archive that is a link keeps its own name, so that pointing it elsewhere is a change like any other.
        whole = archive.absolute()
        place = whole.resolve() if whole.name == ".." else whole.parent.resolve() / whole.name
        folder = cache.room("indexes") / digest("archive", str(place))
        folder.mkdir(0o700, exist_ok=True)
        if _place_of(folder) != place:
            write_text(folder / PLACE, json.dumps(str(place)))
        return cls(folder, place)

    def shard_facts(self, without: Collection[str] = ()) -> Iterator[tuple[Path, dict[str, Any] | None]]:
        """Each shard's folder and facts. One that is damaged has none."""
        for folder in sorted(self.folder.glob("[0-9a-f]" * 24)):
            if folder.name not in without:
                try:
                    facts = read_json(folder / FACTS)
                    indexed_files(facts)
                except (OSError, ValueError, TypeError, LookupError):
                    facts = None
                yield folder, facts

    def digests(self, files: Collection[File], known: dict[File, str]) -> dict[File, str | OSError]:
        """Of the files' bytes. `known` spares reading a file again while it is untouched, and is brought up to date."""
        stored: dict[File, str] = {}
        with suppress(OSError, ValueError, TypeError):
            stored = {File(*file): value for file, value in read_json(self.folder / DIGESTS)}
        earlier, found = stored | known, dict[File, str | OSError]()
        known.clear()
        for file in files:
            is_settled = file in earlier or time.time_ns() - file.changed_ns > COARSEST_CLOCK_NS
            try:
                found[file] = value = earlier.get(file) or file_digest(Path(file.path))
            except OSError as error:
                found[file] = error
            else:
                if is_settled:
                    known[file] = value
        if (large := {file: value for file, value in known.items() if file.size >= DIGEST_STORED_FROM_BYTES}) != stored:
            write_text(self.folder / DIGESTS, json.dumps(list(large.items())))
        return found

    def results(self, key: Any) -> Items:
        return Items(self.folder / RESULTS / f"{digest(CODE_VERSION, key)}.sqlite")

    def path_of(self, name: str) -> Path:
        return self.archive if self.archive.is_file() else self.archive / name

    def drop(self, shards: Collection[Path]) -> None:
        """Removes them, whatever belongs to no shard, and the search results that may quote them."""
        for folder in shards:
            discard(folder)
        names = {path.name for path in self.folder.glob("*")}
        for name in names - {PLACE, DIGESTS, RESULTS}:
            if not name.startswith(".") and name[:24] not in names:
                path = self.folder / name
                # A living process may be building it.
                with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
                    discard(path)
                    remove(path.with_suffix(".lock"))
        if shards:
            discard(self.folder / RESULTS)
        clear_leftovers(self.folder)

    def forget_outdated(self, current: Mapping[str, str], in_use: Collection[str]) -> None:
        """Removes every shard, of any index in the cache, that has a file of this archive as it no longer is.

        `current` has the digests of this archive's files, by name. All of an archive that is gone goes too.
        """
        for folder in self.folder.parent.glob("[0-9a-f]" * 24):
            if (place := self.archive if folder == self.folder else _place_of(folder)) is None:
                continue
            if not os.path.exists(place):
                discard(folder)
            elif place.is_relative_to(self.archive) or self.archive.is_relative_to(place):
                store, outdated = Store(folder, place), []
                for shard, facts in store.shard_facts(in_use if place == self.archive else ()):
                    held = {self._name_of(store, one.status.name): one.digest for one in indexed_files(facts or {})}
                    if facts is None or any(name and current.get(name) != value for name, value in held.items()):
                        outdated.append(shard)
                store.drop(outdated)

    def _name_of(self, other: "Store", name: str) -> str | None:
        """This archive's name for a file of another, if it lies within this one."""
        if other.archive == self.archive:
            return name
        if (path := other.path_of(name)) == self.archive:
            return path.name
        return path.relative_to(self.archive).as_posix() if path.is_relative_to(self.archive) else None


def _place_of(folder: Path) -> Path | None:
    try:
        return Path(read_json(folder / PLACE))
    except (OSError, ValueError, TypeError):
        return None
