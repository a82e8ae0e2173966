"""Slow documents, parsed in child processes, so that they hold up neither other files nor a server's shutdown."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from claimlab.data.files import kind_of
from claimlab.documents.blocks import Document, Unreadable
from claimlab.documents.reading import read_document
from claimlab.evidence.listing import File
from claimlab.evidence.status import BEING_READ
from claimlab.records import ClaimlabError

# Any PDF may be slow, and any other file from this size.
LARGE_FILE_BYTES = 500_000
CHILDREN_AT_ONCE = 4
CRASHED = "it is damaged, or too large for this machine's memory."


class NotRead(Exception):
    """Says why a file is left out of this update. The next one tries it again."""


class Reading:
    """One file, being read by a child process, which ends when this process does."""

    def __init__(self, path: Path, encoding: str | None = None, without_sheets: Collection[str] = ()) -> None:
        self.path, self.started = path, time.monotonic()
        self._answer = tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-P", "-m", __name__, str(path), encoding or "", *without_sheets]
        self._child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=self._answer, stderr=subprocess.DEVNULL, start_new_session=True
        )

    def wait(self, seconds: float = 0) -> bool:
        """Whether it has ended."""
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(max(seconds, 0))
        return self._child.poll() is not None

    def has_crashed(self) -> bool:
        return self._child.wait() != 0

    def document(self) -> Document:
        if self.has_crashed():
            raise Unreadable(f"{self.path} cannot be read: {CRASHED}")
        self._answer.seek(0)
        if isinstance(answer := pickle.load(self._answer), str):
            raise Unreadable(answer)
        return answer

    def stop(self) -> None:
        self._child.kill()
        self._child.communicate()
        self._answer.close()


class BackgroundReader:
    """Reads for one archive. An update waits `patience` seconds in all, and a later one takes what is left."""

    def __init__(self, patience: float = 2) -> None:
        self.patience, self._update_started = patience, time.monotonic()
        self._readings: dict[File, Reading] = {}

    def begin_update(self, files: Collection[File]) -> None:
        self._update_started = time.monotonic()
        self.keep_only(files)

    def keep_only(self, files: Collection[File]) -> None:
        for file in self._readings.keys() - set(files):
            if reading := self._readings.pop(file, None):
                reading.stop()

    def read(self, path: Path, encoding: str | None, without_sheets: Collection[str]) -> Document:
        file = File.at(str(path))
        if kind_of(path) != ".pdf" and file.size < LARGE_FILE_BYTES:
            return read_document(path, encoding, without_sheets)
        if file not in self._readings:
            if sum(not reading.wait() for reading in self._readings.values()) >= CHILDREN_AT_ONCE:
                raise NotRead(BEING_READ)
            self._readings[file] = Reading(path, encoding, without_sheets)
        reading = self._readings[file]
        if not reading.wait(min(reading.started, self._update_started) + self.patience - time.monotonic()):
            raise NotRead(BEING_READ)
        try:
            if reading.has_crashed():
                raise NotRead(CRASHED)
            return reading.document()
        finally:
            self.keep_only(self._readings.keys() - {file})

    @property
    def is_busy(self) -> bool:
        """Whether the files that wait for it must go on waiting."""
        readings = list(self._readings.values())
        return bool(readings) and not any(reading.wait() for reading in readings)

    def close(self) -> None:
        self.keep_only(())


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _answer(path: str, encoding: str, *without_sheets: str) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Whatever a parser prints must not get into the answer.
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as output:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        try:
            pickle.dump(read_document(Path(path), encoding or None, without_sheets), output)
        except ClaimlabError as error:
            pickle.dump(str(error), output)


if __name__ == "__main__":
    _answer(*sys.argv[1:])
