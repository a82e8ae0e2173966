"""The score cache: whole folders for fitted scorers and indexes, single items for pair scores and replies."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.storage import atomic, checksums, damaged_files, digest, read_json, remove, write_json

# Raise this whenever the same settings would give other scores.
CODE_VERSION = 1
SEAL = ".checksums.json"
_OWN_NAME = re.compile(r"(\.partial-\w+-)?[0-9a-f]{24}(\.lock|\.sqlite(-journal)?)?")
KINDS = ("scorers", "scores", "networks", "indexes", "downloads", "items", "unfinished")


def is_whole(folder: Path) -> bool:
    try:
        expected = read_json(folder / SEAL)
    except (OSError, ValueError):
        return False
    return bool(expected) and not damaged_files(folder, expected)


class Cache:
    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = Path(folder).expanduser().absolute() if folder else user_cache_path("claimlab")

    def entry(self, kind: str, key: Any, build: Callable[[Path], object]) -> Path:
        """The folder for `key`, built if absent or damaged. Of parallel callers, one builds and the rest wait."""
        folder = self.folder / kind / digest(CODE_VERSION, key)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not is_whole(folder):
                if folder.exists():
                    log.warning("The cache entry %s is damaged. Rebuilding it.", folder)
                for left_by_a_kill in folder.parent.glob(f".partial-*-{folder.name}"):
                    remove(left_by_a_kill)
                with atomic(folder) as scratch:
                    scratch.mkdir()
                    build(scratch)
                    write_json(scratch / SEAL, checksums(scratch))
        return folder

    def unfinished(self, key: Any) -> Path:
        """Where work towards `key` waits for a killed run to come back."""
        return self.folder / "unfinished" / digest(CODE_VERSION, key)

    def items(self, source: Any) -> "Items":
        return Items(self.folder / "items" / f"{digest(CODE_VERSION, source)}.sqlite")

    def sizes(self) -> dict[str, int]:
        """Bytes by kind, counting hard-linked files once."""
        seen, sizes = set(), dict.fromkeys(KINDS, 0)
        for kind in KINDS:
            paths = (path for entry in self._entries(kind) for path in (entry, *entry.rglob("*")))
            for status in (path.stat() for path in paths if path.is_file()):
                sizes[kind] += status.st_size * (status.st_ino not in seen)
                seen.add(status.st_ino)
        return sizes

    def clear(self) -> None:
        for kind in KINDS:
            for lock in (self.folder / kind).glob("*.lock"):
                try:
                    FileLock(lock, timeout=0).acquire().lock.release()
                except Timeout:
                    raise ClaimlabError(f"A run is writing to {self.folder}. Clear the cache once it ends.") from None
        for kind in KINDS:
            for entry in self._entries(kind):
                remove(entry)
            with suppress(OSError):
                (self.folder / kind).rmdir()

    def _entries(self, kind: str) -> list[Path]:
        """Only what claimlab named: `cache=` may be a folder that holds the user's own downloads or scores."""
        return [path for path in (self.folder / kind).glob("*") if _OWN_NAME.fullmatch(path.name)]


class Items:
    """JSON values by key, from one source. Each value is stored with its digest, and a mismatch counts as absent."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=600)) as connection, connection:
            connection.execute("CREATE TABLE IF NOT EXISTS items (key TEXT PRIMARY KEY, value TEXT, digest TEXT)")
            yield connection

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        query = "SELECT key, value, digest FROM items WHERE key IN (SELECT value FROM json_each(?))"
        try:
            with self._connection() as connection:
                rows = connection.execute(query, [json.dumps(list(keys))]).fetchall()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            log.warning("The cache entry %s is damaged. Rebuilding it.", self.path)
            remove(self.path)
            return {}
        return {key: json.loads(value) for key, value, stored in rows if digest(value) == stored}

    def put(self, values: dict[str, Any]) -> None:
        texts = {key: json.dumps(value) for key, value in values.items()}
        with self._connection() as connection:
            rows = ((key, text, digest(text)) for key, text in texts.items())
            connection.executemany("REPLACE INTO items VALUES (?, ?, ?)", rows)

    def complete(self, inputs: Sequence[Any], compute: Callable[[list[Any]], Iterable[Sequence[Any]]]) -> list[Any]:
        """One value per input. `compute` gets the missing inputs and yields their values in chunks."""
        keys = [digest(item) for item in inputs]
        known = self.get(keys)
        if any(key not in known for key in keys):
            with FileLock(self.path.with_suffix(".lock")):
                known |= self.get(key for key in keys if key not in known)
                missing = {key: item for key, item in zip(keys, inputs, strict=True) if key not in known}
                waiting = iter(missing)
                for chunk in compute(list(missing.values())) if missing else ():
                    fresh = {next(waiting): value for value in chunk}
                    self.put(fresh)
                    known |= fresh
        return [known[key] for key in keys]
