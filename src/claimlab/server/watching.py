"""The model that is served, rebuilt when its archive's files change."""

import logging
import threading
from dataclasses import replace
from pathlib import Path

from claimlab.evidence.archive import archive_files
from claimlab.model.loading import Changes
from claimlab.model.model import Model
from claimlab.records import ClaimlabError

log = logging.getLogger("claimlab.server")
SECONDS_BETWEEN_LOOKS = 1.0

FileStates = list[tuple[Path, int, int, int]] | None


def file_states(archive: str | Path | None) -> FileStates:
    try:
        files = [(file, file.stat()) for file in archive_files(Path(archive).expanduser())] if archive else []
    except (ClaimlabError, OSError):
        return None
    return [(file, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for file, status in files]


class Current:
    """A request takes `model` once, and so sees one whole index. `indexed` is the archive before it was first read."""

    def __init__(self, model: Model, changes: Changes, indexed: FileStates) -> None:
        self.model, self.is_stale = model, False
        self._changes, self._indexed, self._stopped = changes, indexed, threading.Event()
        if changes.archive:
            threading.Thread(target=self._watch, name="archive", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        before = self._indexed
        while not self._stopped.wait(SECONDS_BETWEEN_LOOKS):
            now = file_states(self._changes.archive)
            # Files that are still being copied differ from one look to the next.
            if now == before != self._indexed:
                self._indexed = now
                self._rebuild()
            before = now

    def _rebuild(self) -> None:
        changes = self._changes
        try:
            retriever = self.model.retriever.with_archive(str(changes.archive), changes.encoding, changes.embed)
        except Exception as error:
            self.is_stale = True
            log.warning("The archive changed and cannot be read, so the earlier one is still served. %s", error)
        else:
            self.model, self.is_stale = replace(self.model, retriever=retriever), False
            log.info("The archive changed, and the new one is being served.")
