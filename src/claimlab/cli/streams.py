"""Standard output and error, made safe against a reader that leaves and against terminal codes in users' text."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO, cast

from claimlab.progress import log, printable
from claimlab.records import ClaimlabError
from claimlab.storage import MAKE_ROOM, atomic_text, is_disk_full


class Stream:
    """Once its pipe is closed, as after `| head`, it writes nowhere, and the command's work goes on."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.reader_left = stream, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def _go_quiet(self) -> None:
        self.reader_left = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())

    def write(self, text: str) -> int:
        try:
            self.stream.write(text)
        except BrokenPipeError:
            self._go_quiet()
        return len(text)

    def flush(self) -> None:
        try:
            self.stream.flush()
        except BrokenPipeError:
            self._go_quiet()


@contextmanager
def sturdy_streams() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output would otherwise take the system's code page, which cannot hold every claim.
        sys.stdout.reconfigure(encoding="utf-8")
    output, errors = cast(TextIO, Stream(sys.stdout)), cast(TextIO, Stream(sys.stderr))
    with redirect_stdout(output), redirect_stderr(errors):
        try:
            yield
        finally:
            output.flush()


class _PrintedRows:
    """Rows for standard output. They are the command's only work, so it ends when nobody reads them."""

    def __init__(self) -> None:
        self.on_screen = sys.stdout.isatty()

    def write(self, text: str) -> None:
        sys.stdout.write("\t".join(map(printable, text.split("\t"))) if self.on_screen else text)
        if getattr(sys.stdout, "reader_left", False):
            sys.exit()


@contextmanager
def rows_to(path: Path | None) -> Iterator[TextIO]:
    """The file, written whole or not at all, or else standard output."""
    if path is None:
        yield cast(TextIO, _PrintedRows())
        return
    with atomic_text(path) as file:
        yield file


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def log_to_stderr() -> None:
    if not log.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(_Printable())
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        log.propagate = False
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")


@contextmanager
def faults_in_one_line() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_disk_full(error) and not isinstance(error, ClaimlabError):
            sys.exit(f"Error: the disk is full. {MAKE_ROOM}")
        if isinstance(error, ClaimlabError | OSError):
            sys.exit(printable(f"Error: {error}"))
        raise
