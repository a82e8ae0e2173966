"""What became of each of an archive's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

UNREAD_KIND = "files of this kind are not read."
BEING_WRITTEN = "it is still being written."
BEING_READ = "it is still being read."


@dataclass(frozen=True)
class FileStatus:
    name: str
    sentences: int = 0
    # Why none of it is searched. Blank for a file that was read.
    skipped: str = ""
    # What was left out of a file that was read, such as a malformed row.
    remarks: Sequence[str] = ()

    @property
    def is_waiting(self) -> bool:
        """Whether it will be searched in a while, with nothing for the user to mend."""
        return self.skipped in (BEING_WRITTEN, BEING_READ)


@dataclass(frozen=True)
class ArchiveStatus:
    files: Sequence[FileStatus]
    sentences: int
    # When a file was last written, added or removed, in seconds since 1970.
    changed_at: float | None = None
    # On the archive as a whole.
    remarks: Sequence[str] = ()

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """An index of format 1 or 2 names no files, and has its remarks under `skipped`."""
        files = [FileStatus(**one) for one in values.get("files", ())]
        remarks = values.get("remarks", values.get("skipped", ()))
        return cls(files, values["sentences"], values.get("changed_at"), remarks)

    @property
    def documents(self) -> list[FileStatus]:
        return [one for one in self.files if not one.skipped]

    @property
    def skipped(self) -> list[FileStatus]:
        return [one for one in self.files if one.skipped]

    @property
    def notes(self) -> list[str]:
        """All that is not searched, in whole sentences."""
        notes = list(self.remarks)
        if unread := [one.name for one in self.files if one.skipped == UNREAD_KIND]:
            count = f"{len(unread):,} of the {len(self.files):,} files in the archive"
            notes.append(f"{count} are of a kind that is not read: {', '.join(unread)}.")
        for one in (one for one in self.files if one.skipped or one.remarks):
            if one.skipped not in ("", UNREAD_KIND):
                notes.append(f"Skipped {one.name}: {one.skipped}")
            notes += [f"{one.name}: {remark}" for remark in one.remarks]
        return notes
