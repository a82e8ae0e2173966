"""HTML's tables and definition lists, from what was read in each of their cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from claimlab.documents.blocks import BOLD_LINE, Block
from claimlab.documents.tables import Cell, check_size, table_blocks
from claimlab.text.sentences import is_ended

WIDEST_SPAN = 1000
# A cell with more text than this is a column of the page, unless the table has headers.
LONGEST_VALUE, LONGEST_DEFINITION = 600, 200


@dataclass(frozen=True)
class Box:
    """A cell, a caption, a term or its definition."""

    tag: str
    blocks: list[Block]
    is_bold: bool = False
    across: int = 1
    down: int = 1

    @property
    def stands_out(self) -> bool:
        return self.tag == "th" or self.is_bold

    @property
    def text(self) -> str:
        parts: list[str] = []
        for line in (line for block in self.blocks for line in block.text.split("\n") if line.strip()):
            runs_on = not parts or self.tag == "th" or is_ended(parts[-1]) or parts[-1][-1] in ":,;" or line[0] == "("
            parts.append(f" {line}" if runs_on else f", {line}")
        return "".join(parts).strip()


@dataclass
class _Row:
    # The thead, tbody or tfoot that it is in, and which one of those.
    part: str | None
    part_id: int
    boxes: list[Box] = field(default_factory=list)


@dataclass
class Table:
    tag: str
    is_layout: bool = False
    expects_header: bool = False
    boxes: list[Box] = field(default_factory=list)
    rows: list[_Row] = field(default_factory=list)

    def add_row(self, part: str | None, part_id: int) -> None:
        self.rows.append(_Row(part, part_id))

    def add(self, box: Box) -> None:
        self.boxes.append(box)
        if self.rows and box.tag in ("td", "th"):
            self.rows[-1].boxes.append(box)

    def blocks(self) -> list[Block]:
        if self._only_lays_out_the_page():
            return [block for box in self.boxes for block in box.blocks]
        # A browser draws the head first and the foot last, wherever they were written.
        rows = sorted(self.rows, key=lambda row: (row.part != "thead", row.part == "tfoot"))
        grid = [line for _, part in groupby(rows, lambda row: row.part_id) for line in _grid(list(part))]
        caption = " ".join(box.text for box in self.boxes if box.tag == "caption")
        head = sum(row.part == "thead" for row in rows)
        # Markdown puts any first row in the head, even that of names beside values.
        is_known = head > 1 or (head == 1 and len(grid[0]) != 2)
        return table_blocks(grid, caption, None, head if is_known else None, self.expects_header)

    def _only_lays_out_the_page(self) -> bool:
        if self.is_layout or not self.rows:
            return True
        if any(box.tag != "td" for box in self.boxes):
            return False
        widths = [sum(bool(box.blocks) for box in row.boxes) for row in self.rows]
        if max(widths, default=0) < 2:
            return True
        if len(widths) > 1 and widths[0] > 1 and all(box.is_bold for box in self.rows[0].boxes):
            return False
        for box in self.boxes:
            has_section = len(box.blocks) > 1 and any(_is_heading(block) for block in box.blocks)
            is_long = len(box.text) > LONGEST_VALUE and sum(width > 1 for width in widths) < 3
            if has_section or is_long or (len(widths) == 1 and (len(box.blocks) > 1 or is_ended(box.text))):
                return True
        return False


def _is_heading(block: Block) -> bool:
    return block.kind == "heading" and block.level < BOLD_LINE


def _grid(rows: Sequence[_Row]) -> list[list[Cell | None]]:
    """A cell that spans several places stands in each."""
    lines: list[dict[int, Cell]] = [{} for _ in rows]
    places = 0
    for number, row in enumerate(rows):
        column = 0
        for box in row.boxes:
            while column in lines[number]:
                column += 1
            cell = Cell(box.text, box.stands_out or row.part == "thead")
            columns = range(column, column + min(max(box.across, 1), WIDEST_SPAN))
            for line in lines[number : number + box.down if box.down else None]:
                line.update(dict.fromkeys(columns, cell))
                check_size(places := places + len(columns))
    return [[line.get(column) for column in range(max(line, default=-1) + 1)] for line in lines]


def definition_blocks(boxes: Sequence[Box], depth: int) -> list[Block]:
    """A term with a short definition is a row. A longer definition is a list under its term."""
    blocks: list[Block] = []
    groups = [(tag, list(some)) for tag, some in groupby(boxes, lambda box: box.tag)]
    term = ""
    for at, (tag, some) in enumerate(groups):
        if tag == "dt":
            term = ", ".join(box.text for box in some if box.blocks)
            blocks += [Block(term)] if term and at == len(groups) - 1 else []
            continue
        inner = [block for box in some for block in box.blocks]
        if not term:
            blocks += inner
        elif not inner:
            blocks.append(Block(term))
        elif len(inner) == 1 and len(inner[0].text) <= LONGEST_DEFINITION and inner[0].kind != "row":
            blocks += table_blocks([[term, inner[0].text]], header_rows=0)
        else:
            blocks.append(Block(term, "item", depth + 1))
            blocks += [_under_term(block, depth + 1) for block in inner]
    return blocks


def _under_term(block: Block, depth: int) -> Block:
    if block.kind == "row" or _is_heading(block):
        return block
    return replace(block, kind="item", level=depth + 1 + (block.level if block.kind == "item" else 0))
