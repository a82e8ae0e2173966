"""Which files an archive has, found without opening any."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from claimlab.data.files import kind_of
from claimlab.data.tables import TABLES
from claimlab.documents.reading import DOCUMENTS
from claimlab.evidence.status import UNREAD_KIND

KINDS_READ = TABLES + DOCUMENTS
# Office keeps a ~$ file beside each open document.
_HIDDEN = (".", "~$")


class File(NamedTuple):
    """Any write to a file changes one of these."""

    path: str
    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def at(cls, path: str) -> "File":
        status = os.stat(path)
        return cls(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@dataclass
class Listing:
    # By their names within the archive, in the archive's order.
    files: dict[str, File] = field(default_factory=dict)
    # By name, why it cannot be read.
    passed_over: dict[str, str] = field(default_factory=dict)
    # They are no evidence, but decide what of a web page is seen.
    style_sheets: dict[str, File] = field(default_factory=dict)
    # When a file was last written, added or removed, in seconds since 1970.
    changed_at: float | None = field(default=None, compare=False)


@lru_cache(100_000)
def _is_read(name: str) -> bool:
    return kind_of(Path(name)) in KINDS_READ


def _printable(name: str) -> str:
    """A name whose bytes are not UTF-8 could be neither stored nor shown."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def _as_path(name: str) -> str:
    """Sorts a folder's files before a longer name that starts like the folder's."""
    return name.replace("/", "\0")


def why_not_opened(error: OSError) -> str:
    return f"it cannot be opened ({(error.strerror or 'no reason given').lower()})."


def list_archive(archive: Path, without: Iterable[Path] = ()) -> Listing:
    """Empty if the archive is not there. Linked folders are followed, each folder once, and those `without` not."""
    if archive.is_file():
        file = File.at(str(archive))
        return Listing({_printable(archive.name): file}, changed_at=file.modified_ns / 1e9)
    if not archive.is_dir():
        return Listing()
    listing, times = Listing(), []
    # A link to a folder above the archive would lead back into it.
    visited = {os.path.realpath(folder) for folder in (*archive.resolve().parents, *without)}
    # Links come last, so that a folder that is reached twice goes by its own name.
    folders, links = [(str(archive), "")], list[tuple[str, str]]()
    while folders or links:
        folder, prefix = (folders or links).pop(0)
        if (real := os.path.realpath(folder)) in visited:
            continue
        visited.add(real)
        try:
            times.append(os.stat(folder).st_mtime_ns)
            with os.scandir(folder) as found:
                entries = sorted((one for one in found if not one.name.startswith(_HIDDEN)), key=lambda one: one.name)
        except OSError as error:
            listing.passed_over[prefix or archive.name] = why_not_opened(error)
            continue
        for entry in entries:
            name = prefix + _printable(entry.name)
            try:
                if entry.is_dir():
                    (links if entry.is_symlink() else folders).append((entry.path, f"{name}/"))
                elif not entry.is_file():
                    listing.passed_over[name] = "it is a broken link, or no ordinary file."
                elif _is_read(entry.name):
                    listing.files[name] = File.at(entry.path)
                elif entry.name.endswith(".css"):
                    listing.style_sheets[name] = File.at(entry.path)
                else:
                    listing.passed_over[name] = UNREAD_KIND
            except FileNotFoundError:
                continue  # It was removed a moment ago.
            except OSError as error:
                listing.passed_over[name] = why_not_opened(error)
    listing.files = {name: listing.files[name] for name in sorted(listing.files, key=_as_path)}
    listing.changed_at = max([*times, *(file.modified_ns for file in listing.files.values())], default=0) / 1e9
    return listing
