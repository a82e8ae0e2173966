"""What holds between the blocks of any document: lists with their lead-ins, tables with their captions, footnotes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from claimlab.documents.blocks import Block
from claimlab.documents.tables import LONGEST_CAPTION, captioned
from claimlab.text.scripts import has_marks, note_number, without_marks
from claimlab.text.sentences import breaks_off, denies, is_ended, split_sentences

LONGEST_LABEL = 80
# A longer line that ends in no mark goes on in the next.
WRAPPED_LINE = 60
_BULLET = re.compile(r"([^\S\n]*+)(?:[-*•◦▪‣–·●○■\uf0b7]\s++|(?=(?:\d{1,2}[.)]|\(?[a-z]\)|\(\d{1,2}\))\s+\S))(?=\S)")
_CAPTION = re.compile(
    r"(?:Table|Tab\.|Tabelle|Tabel|Tableau|Tabla|Tabella|Exhibit|Schedule)\s+[A-Z]?[\dIVX][\d.IVX-]*+(?-i:(?! [a-z]))",
    re.I,
)
_POINTS_AHEAD = re.compile(r"\b(?:following|follows|these|below|folgende\w?|volgende|suivante?s?)\b", re.IGNORECASE)
# Characters of no width, and those that a combining stroke strikes out.
_UNSEEN_CHARACTERS = re.compile("[\xad\u200b\u2060\ufeff]|.[\u0335\u0336]")
_CONTENTS = ("contents", "table of contents")


def is_label(line: str) -> bool:
    """A short line that names what follows, and states nothing."""
    return 0 < len(line) <= LONGEST_LABEL and not (is_ended(line) or ":" in line or _CAPTION.match(line))


def typed_lists(text: str) -> list[Block]:
    """Prose, and as items the lines that were typed with a bullet or a number. A number stays with its item."""
    parts: list[tuple[int, list[str]]] = []
    indents: list[int] = []
    for line in text.split("\n"):
        level, lines = parts[-1] if parts else (0, [])
        before = lines[-1].strip() if lines else ""
        is_wrapped = len(before) > WRAPPED_LINE and not is_ended(before) and before[-1] not in ":："
        # Within wrapped prose, a dash or a number can happen to start a line.
        if (bullet := _BULLET.match(line)) and (level or not is_wrapped):
            indent = len(bullet[1].expandtabs(4))
            indents = [*(outer for outer in indents if outer < indent), indent]
            parts.append((len(indents), [line[bullet.end() :]]))
        elif parts and (not level or not line[:1].strip() or is_wrapped or (before and line[0].islower())):
            lines.append(line)
        else:
            parts.append((0, [line]))
            indents = []
    texts = [(level, "\n".join(lines).strip()) for level, lines in parts]
    return [Block(text, "item" if level else "prose", level) for level, text in texts if text]


def structured(blocks: Sequence[Block]) -> list[Block]:
    """Without footnote marks, and with each list and table tied to the line that introduces it."""
    notes = {number for block in blocks if block.kind != "row" and (number := note_number(block.text))}
    is_marked = any(has_marks(block.text) for block in blocks if not block.text.isascii())
    cleaned = [block for block in (_cleaned(block, notes, is_marked) for block in blocks) if block.text.strip()]
    # The entries under such a heading were left out, so it would head the whole document.
    kept = [block for block in cleaned if block.kind != "heading" or block.text.lower() not in _CONTENTS]
    return _with_captions(_with_lead_ins(_rejoined(kept)))


def _rejoined(blocks: list[Block]) -> list[Block]:
    """Text that was pasted in often has a paragraph for each line. A PDF's reader joins its own lines."""
    runs: list[list[Block]] = []
    for block in blocks:
        last = runs[-1][-1] if runs else None
        if last and last.kind == block.kind == "prose" and not last.page_number and _runs_on(last.text, block.text):
            runs[-1].append(block)
        else:
            runs.append([block])
    return [replace(run[0], text=" ".join(block.text for block in run)) if run[1:] else run[0] for run in runs]


def _runs_on(line: str, following: str) -> bool:
    is_open = len(line) > WRAPPED_LINE and (line[-1].isalnum() or line[-1] == ",") and "\n" not in line
    return breaks_off(line) or (is_open and following[0].islower())


def _cleaned(block: Block, notes: Collection[str], is_marked: bool) -> Block:
    def clean(text: str) -> str:
        return without_marks(_UNSEEN_CHARACTERS.sub("", text), notes, is_marked)

    if block.text.isascii():
        return block
    cells = tuple((clean(name), clean(value)) for name, value in block.cells)
    return replace(block, text=clean(block.text), lead_in=clean(block.lead_in), cells=cells)


def _introduction(block: Block, first: Block) -> str:
    """The last sentence of a paragraph, if it leads into the list or table that begins with `first`."""
    if block.kind == "row" or block.kind == "heading":
        return ""
    line = " ".join(split_sentences(block.text[-2000:])[-1].split())
    if line.endswith((":", "：")):
        return line
    if block.kind == "item" or len(line) > LONGEST_CAPTION:
        return ""
    needs_it = first.kind == "item" and (line.endswith("?") or (denies(line) and not is_ended(first.text)))
    return line if needs_it or not is_ended(line) or _POINTS_AHEAD.search(line) else ""


def _with_lead_ins(blocks: list[Block]) -> list[Block]:
    linked, lead_in = [], ""
    for at, block in enumerate(blocks):
        before = blocks[at - 1] if at else None
        if block.kind == "item":
            if before and before.kind == "prose":
                lead_in = _introduction(before, block)
            block = replace(block, lead_in=block.lead_in or lead_in)
        elif block.kind != "row":
            lead_in = ""
        linked.append(block)
    return linked


def _tables(blocks: Sequence[Block]) -> list[range]:
    tables: list[range] = []
    for at, block in enumerate(blocks):
        if block.kind != "row":
            continue
        if tables and tables[-1].stop == at and _names(blocks[at - 1]) == _names(block):
            tables[-1] = range(tables[-1].start, at + 1)
        else:
            tables.append(range(at, at + 1))
    return tables


def _names(row: Block) -> list[str]:
    return [name for name, _ in row.cells]


def _with_captions(blocks: list[Block]) -> list[Block]:
    def numbered_caption(at: int) -> str:
        text = blocks[at].text if 0 <= at < len(blocks) and blocks[at].kind == "prose" else ""
        return text if len(text) <= LONGEST_CAPTION and _CAPTION.match(text) else ""

    tables, linked = _tables(blocks), list(blocks)
    above = [numbered_caption(table.start - 1) for table in tables]
    below = [numbered_caption(table.stop) for table in tables]
    # A caption between two tables goes the way that the document's other captions go.
    stand_below = sum(map(bool, below)) > sum(map(bool, above))
    starts, stops = {table.start for table in tables}, {table.stop for table in tables}
    for table, over, under in zip(tables, above, below, strict=True):
        first = blocks[table.start]
        introduction = _introduction(blocks[table.start - 1], first) if table.start and not over else ""
        over = "" if stand_below and table.start - 1 in stops else over
        under = "" if not stand_below and table.stop + 1 in starts else under
        caption = (under or over) if stand_below else (over or under)
        if first.lead_in and not introduction.endswith(":"):
            introduction = ""
        for line in (caption, introduction if introduction.endswith(":") or not caption else ""):
            if line and line.rstrip(".:") not in first.lead_in:
                linked[table.start : table.stop] = [captioned(row, line) for row in linked[table.start : table.stop]]
    return linked
