"""Removes the copies of users' documents that claimlab kept in its cache before an index was made of shards."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from claimlab.cache import Cache, discard
from claimlab.evidence.shard import TANTIVY_META
from claimlab.evidence.store import PLACE
from claimlab.storage import clear_leftovers, remove


def remove_released_text(cache: Cache) -> None:
    """Its whole indexes, its parsed documents and its search results. None says which archive it came from."""
    indexes = [
        path for path in cache.entries("indexes") if (path / TANTIVY_META).exists() and not (path / PLACE).exists()
    ]
    stores = [path for path in cache.entries("items") if path.suffix == ".sqlite" and _holds_archive_text(path)]
    for path in indexes + stores:
        with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
            discard(path)
            remove(path.with_name(f"{path.name}-journal"))
    clear_leftovers(cache.room("indexes"))


def _holds_archive_text(store: Path) -> bool:
    """A store's name is a digest, so it is known by its values: documents' blocks, or lists of found sentences."""
    try:
        with closing(sqlite3.connect(f"{store.as_uri()}?mode=rw", timeout=1, uri=True)) as connection:
            row = connection.execute("SELECT value FROM items WHERE value != '[]' LIMIT 1").fetchone()
        value = json.loads(row[0]) if row else None
    except (sqlite3.Error, ValueError, TypeError):
        return False
    match value:
        case {"blocks": list(), "remarks": list()} | [[str(), int(), str(), str(), *_], *_]:
            return True
    return False
