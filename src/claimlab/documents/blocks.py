"""What every kind of document is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from claimlab.records import ClaimlabError

# The level of a short line in bold, which serves as a heading below all real ones.
BOLD_LINE = 7
MAX_BYTES = 500_000_000


class Unreadable(ClaimlabError):
    """A file that an archive can do without."""


@dataclass(frozen=True)
class Block:
    text: str
    # Prose and items are split into sentences. A table's row stays whole.
    kind: Literal["prose", "heading", "row", "item"] = "prose"
    # Of a heading, or the depth of a list's item, from 1.
    level: int = 0
    page_number: int | None = None
    # What an item or a row stands under: the line that leads into its list, or its table's caption.
    lead_in: str = ""
    # Of a row: each column's name, which may be blank, with its value. `text` says the same as one sentence.
    cells: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Document:
    blocks: list[Block]
    # What of it could not be read.
    remarks: list[str] = field(default_factory=list)


def unread_remarks(unread: Mapping[str, int]) -> list[str]:
    """One remark for all that is not text, such as {"picture": 2, "chart": 1}."""
    parts = [f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in unread.items() if count]
    return [f"Not read: {', '.join(parts)}."] if parts else []
