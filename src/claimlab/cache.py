"""The score cache: whole folders for fitted scorers and networks, single items for pair scores and replies."""

import json
import os
import re
import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.storage import atomic, checksums, damaged_files, digest, read_json, remove, scratch_beside, write_json

# Raise this whenever the same settings would give other scores.
CODE_VERSION = 1
SEAL = ".checksums.json"
_OWNER_ONLY = 0o700
_OWN_NAME = re.compile(r"(\.partial-\w+-)?[0-9a-f]{24}(\.lock|\.sqlite(-journal)?)?")
# SQLite's faults that say nothing against the file itself.
_NOT_DAMAGE = ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "PERM", "NOMEM")
KINDS = ("scorers", "scores", "networks", "indexes", "downloads", "items", "unfinished")


def is_whole(folder: Path) -> bool:
    try:
        expected = read_json(folder / SEAL)
    except (OSError, ValueError):
        return False
    return bool(expected) and not damaged_files(folder, expected)


def sealed(folder: Path, build: Callable[[Path], object]) -> Path:
    """The folder, built if absent or damaged. Of parallel callers, one builds and the rest wait."""
    with FileLock(folder.with_suffix(".lock")):
        if not is_whole(folder):
            if folder.exists():
                log.warning("The cache entry %s is damaged. Rebuilding it.", folder)
            with atomic(folder) as scratch:
                scratch.mkdir(_OWNER_ONLY)
                build(scratch)
                write_json(scratch / SEAL, checksums(scratch))
            _keep_private(folder)
    return folder


def discard(path: Path) -> None:
    """Removes it in one step, so that nobody finds half of it. Windows keeps what is open, until a later call."""
    if path.exists():
        with suppress(FileNotFoundError, PermissionError), scratch_beside(path) as scratch:
            path.rename(scratch)


def _keep_private(path: Path) -> None:
    # It may be another user's, or have just been removed.
    with suppress(OSError):
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & _OWNER_ONLY)


class Cache:
    """Folders keep other users out. Files keep the umask's modes, since saved models are hard links to them."""

    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = Path(folder).expanduser().absolute() if folder else user_cache_path("claimlab")
        self._is_private = False

    def room(self, kind: str) -> Path:
        """The folder for one of the KINDS. Where `cache=` also holds the user's own things, their modes are left."""
        self.folder.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
        (self.folder / kind).mkdir(_OWNER_ONLY, exist_ok=True)
        if not self._is_private:
            self._is_private = True
            if self.folder == user_cache_path("claimlab"):
                _keep_private(self.folder)
            for one in KINDS:
                entries = self.entries(one)
                is_shared = len(entries) < len(list((self.folder / one).glob("*"))) or not entries
                for path in entries if is_shared else [self.folder / one]:
                    _keep_private(path)
        return self.folder / kind

    def entry(self, kind: str, key: Any, build: Callable[[Path], object]) -> Path:
        return sealed(self.room(kind) / digest(CODE_VERSION, key), build)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keeps `clear` away for a whole run, whose later stages need what the earlier ones made."""
        lock = self.unfinished(uuid.uuid4().hex).with_suffix(".lock")
        try:
            with FileLock(lock):
                yield
        finally:
            remove(lock)

    def unfinished(self, key: Any) -> Path:
        """Where work towards `key` waits for a killed run to come back."""
        return self.room("unfinished") / digest(CODE_VERSION, key)

    def items(self, source: Any) -> "Items":
        return Items(self.room("items") / f"{digest(CODE_VERSION, source)}.sqlite")

    def sizes(self) -> dict[str, int]:
        """Bytes by kind, counting hard-linked files once."""
        seen, sizes = set(), dict.fromkeys(KINDS, 0)
        for kind in KINDS:
            paths = (path for entry in self.entries(kind) for path in (entry, *entry.rglob("*")))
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
                    raise ClaimlabError(f"A run is using {self.folder}. Clear the cache once it ends.") from None
        for kind in KINDS:
            for entry in self.entries(kind):
                remove(entry)
            with suppress(OSError):
                (self.folder / kind).rmdir()

    def entries(self, kind: str) -> list[Path]:
        """Only what claimlab named: `cache=` may be a folder that holds the user's own downloads or scores."""
        return [path for path in (self.folder / kind).glob("*") if _OWN_NAME.fullmatch(path.name)]


class Items:
    """JSON values by key, from one source. Each value is stored with its digest, and a mismatch counts as absent."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.parent.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)

    def _execute(self, statement: str, rows: Sequence[Sequence[str]]) -> list[Any]:
        """Run a statement for each row of values. A damaged file is started afresh."""
        try:
            return self._attempt(statement, rows)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            fault = getattr(error, "sqlite_errorname", "")
            # A flipped bit in the header can mark the file as read-only.
            is_marked = "READONLY" in fault and os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)
            if any(name in fault for name in _NOT_DAMAGE) and not is_marked:
                raise OSError(f"{self.path} cannot be used ({error}).") from error
            log.warning("The cache entry %s is damaged. Rebuilding it.", self.path)
            remove(self.path)
            return self._attempt(statement, rows)

    def _attempt(self, statement: str, rows: Sequence[Sequence[str]]) -> list[Any]:
        if not self.path.exists():
            self.path.touch(0o600)
        with closing(sqlite3.connect(self.path, timeout=600)) as connection, connection:
            connection.text_factory = lambda stored: stored.decode(errors="replace")
            connection.execute("CREATE TABLE IF NOT EXISTS items (key TEXT PRIMARY KEY, value TEXT, digest TEXT)")
            return [found for values in rows for found in connection.execute(statement, values)]

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        query = "SELECT key, value, digest FROM items WHERE key IN (SELECT value FROM json_each(?))"
        return {
            key: json.loads(text)
            for key, text, stored in self._execute(query, [[json.dumps(list(keys))]])
            # Format 1 left the key out of the digest.
            if isinstance(key, str)
            and isinstance(text, str)
            and (stored == digest(key, text) or stored == digest(text))
        }

    def put(self, values: dict[str, Any]) -> None:
        texts = {key: json.dumps(value) for key, value in values.items()}
        self._execute(
            "REPLACE INTO items VALUES (?, ?, ?)", [(key, text, digest(key, text)) for key, text in texts.items()]
        )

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
