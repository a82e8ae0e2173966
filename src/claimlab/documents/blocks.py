"""What every kind of document is read into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from claimlab.records import ClaimlabError


class Unreadable(ClaimlabError):
    """A file that an archive can do without."""


@dataclass(frozen=True)
class Block:
    text: str
    # Prose is split into sentences. A table's row stays whole.
    kind: Literal["prose", "heading", "row", "item"] = "prose"
    # Of a heading, or the depth of a list's item, from 1.
    level: int = 0
    page_number: int | None = None
    # What an item or a row stands under: the line that leads into its list, or its table's caption.
    lead_in: str = ""
    # Of a row: each column's name, which may be blank, with its value. `text` says the same as one sentence.
    cells: tuple[tuple[str, str], ...] = ()


def table_blocks(
    rows: Sequence[Sequence[str | None]], caption: str = "", page_number: int | None = None
) -> Iterator[Block]:
    """Each row with its headers, as "Port: Velm; Depth: 12 m." """
    cleaned = [cells for cells in ([" ".join((cell or "").split()) for cell in row] for row in rows) if any(cells)]
    # A line that fills one cell, or all with the same text, is a title above the header.
    while len(cleaned) > 2 and len(set(cleaned[0]) - {""}) == 1 and len(set(cleaned[1]) - {""}) > 1 and cleaned[0][0]:
        caption = f"{caption} {cleaned.pop(0)[0]}".strip()
    if len(cleaned) < 2 or max(map(len, cleaned)) < 2:
        yield from (Block(" ".join(filter(None, cells)), page_number=page_number) for cells in cleaned)
        return
    header, *body = cleaned
    # Two columns with a figure at the top are names beside values, and have no header.
    if (
        len(header) == 2
        and header[0]
        and (header[0].endswith(":") or (header[1][:1].isdigit() and not header[1].isdigit()))
    ):
        header, body = [], cleaned
    for cells in body:
        named = [
            f"{header[at]}: {cell}" if header[at : at + 1] not in ([], [""]) else cell
            for at, cell in enumerate(cells)
            if cell
        ]
        text = ("; " if header else " ").join(named).removesuffix(".")
        yield Block(f"{caption.rstrip('.:')}: {text}." if caption else f"{text}.", "row", page_number=page_number)
