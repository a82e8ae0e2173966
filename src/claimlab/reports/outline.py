"""A text's blocks, gathered again into the lists and tables that they came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from claimlab.documents.blocks import Block
from claimlab.statements.layout import PlacedBlock

DEEPEST_LIST = 8
_TYPED_NUMBER = re.compile(r"\(?(\d{1,3}|[a-z])[.)] ")


@dataclass
class Paragraph:
    """Also a heading, or code."""

    shape: ClassVar = "paragraph"
    # Its position among the blocks.
    at: int


@dataclass
class Item:
    at: int
    # Its text starts with its own number, so it needs no bullet.
    is_typed: bool
    below: list["Item"] = field(default_factory=list)


@dataclass
class List:
    shape: ClassVar = "list"
    items: list[Item] = field(default_factory=list)

    def add(self, at: int, block: Block) -> None:
        items = self.items
        for _ in range(min(block.level, DEEPEST_LIST) - 1):
            items = items[-1].below if items else items
        items.append(Item(at, bool(_TYPED_NUMBER.match(block.text))))


@dataclass
class Table:
    shape: ClassVar = "table"
    names: list[str]
    # Each row's position, after a line across the table where the row stands under something new.
    rows: list[tuple[str, int]] = field(default_factory=list)


def _plain(line: str) -> str:
    return line.rstrip(".:： ")


def outline(blocks: Sequence[PlacedBlock]) -> list[Paragraph | List | Table]:
    parts: list[Paragraph | List | Table] = []
    for at, block in enumerate(one.block for one in blocks):
        last, before = (parts[-1], blocks[at - 1].block) if at else (None, None)
        if block.kind == "item":
            if not isinstance(last, List):
                parts.append(last := List())
            last.add(at, block)
        elif block.kind == "row" and block.cells:
            names = [name for name, _ in block.cells]
            if not (isinstance(last, Table) and last.names == names):
                parts.append(last := Table(names))
            is_shown = before and _plain(block.lead_in) == _plain(before.lead_in if last.rows else before.text)
            last.rows.append(("" if is_shown else block.lead_in, at))
        else:
            parts.append(Paragraph(at))
    return parts
