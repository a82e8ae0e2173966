"""The model that is served, kept in step with its archive's files."""

import logging
import threading
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from queue import Empty, SimpleQueue

from claimlab.evidence.background import BackgroundReader
from claimlab.evidence.status import BEING_READ, UNREAD_KIND, FileStatus
from claimlab.model.loading import Changes
from claimlab.model.model import Model
from claimlab.server.schemas import ArchiveState, ArchiveStatus, FileRemark
from claimlab.server.uploads import in_editors_words

log = logging.getLogger("claimlab.server")
SECONDS_BETWEEN_LOOKS = 2.0


@dataclass(frozen=True)
class Served:
    """A request takes this once, and so sees one whole index."""

    model: Model
    # The last update failed. The index is then out of date, and must not be searched.
    has_failed: bool = False

    @property
    def fault(self) -> str:
        """Why the archive cannot be searched."""
        if self.has_failed:
            return "Reading it failed. The server's log says why."
        index = self.model.retriever.index
        if index is None or index.status.sentences:
            return ""
        return " ".join(index.status.remarks) or "None of its documents can be read."

    @cached_property
    def skipped(self) -> list[FileStatus]:
        """The documents that a search misses. Pictures and the like do not count."""
        index = self.model.retriever.index
        return [one for one in index.status.skipped if one.skipped != UNREAD_KIND] if index else []


class Watcher:
    def __init__(self, model: Model, changes: Changes) -> None:
        self.served, self.is_watching, self._is_updating = Served(model), bool(changes.archive), False
        self._changes, self._reader = changes, BackgroundReader()
        # None ends the watch.
        self._asked: SimpleQueue[Future[Served] | None] = SimpleQueue()
        if self.is_watching:
            threading.Thread(target=self._watch, name="archive", daemon=True).start()

    def stop(self) -> None:
        self._asked.put(None)

    def look(self) -> Future[Served]:
        """Done once every change that was made before this call is in the index. Callers share one look."""
        self._asked.put(answer := Future[Served]())
        return answer

    @property
    def state(self) -> ArchiveState:
        if self._is_updating or any(one.skipped == BEING_READ for one in self.served.skipped):
            return "updating"
        return "unreadable" if self.served.fault else "ok"

    def status(self, with_names: bool = False) -> ArchiveStatus | None:
        served = self.served
        if (index := served.model.retriever.index) is None:
            return None
        status, documents = index.status, index.status.documents
        return ArchiveStatus(
            state=self.state,
            fault=served.fault,
            watched=self.is_watching,
            changed=datetime.fromtimestamp(status.changed_at, UTC) if status.changed_at else None,
            version=index.content,
            sentences=status.sentences,
            documents=len(documents),
            names=[one.name for one in documents] if with_names else None,
            skipped=[FileRemark(name=one.name, reason=in_editors_words(one.skipped)) for one in status.skipped],
            remarks=[FileRemark(name=one.name, reason=remark) for one in documents for remark in one.remarks],
        )

    def _watch(self) -> None:
        while True:
            try:
                asked = [self._asked.get(timeout=SECONDS_BETWEEN_LOOKS)]
            except Empty:
                asked = []
            asked += [self._asked.get() for _ in range(self._asked.qsize())]
            if None in asked:
                return self._reader.close()
            self._follow()
            for answer in filter(None, asked):
                if answer.set_running_or_notify_cancel():
                    answer.set_result(self.served)

    def _follow(self) -> None:
        model, changes = self.served.model, self._changes
        try:
            if self.served.has_failed or not (model.retriever.index and model.retriever.index.is_current()):
                self._is_updating = True
                archive = str(changes.archive)
                retriever = model.retriever.with_archive(archive, changes.encoding, changes.embed, self._reader)
                self.served = Served(replace(model, retriever=retriever))
                log.info("The archive changed, and has been read again.")
        except Exception as error:
            if not self.served.has_failed:
                log.warning("The archive cannot be read, so nothing is checked against it. %r", error)
            self.served = Served(model, has_failed=True)
        finally:
            self._is_updating = False
