"""A text's blocks as a person sees them, each traced to its place in the text as it was given."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from markdown_it.token import Token

from claimlab.documents.blocks import Block
from claimlab.documents.sources import is_html
from claimlab.statements.traced import Traced

# Indented text is not code, and "[1]: ..." is not a link's definition: either would vanish from the check.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "reference", "text_join"])
_BULLET = re.compile(r"(?m)^([ \t]{0,12})[•●▪◦‣–](?=[ \t])")
_FENCED_PROSE = re.compile(r"(?m)^(```(?:markdown|md|text|txt|plaintext)\s)([^`]*+(?:`(?!``)[^`]*+)*+)(```|\Z)")
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_INLINE_TAG = re.compile(r"</?(?:b|i|u|em|strong|span|code|mark)>|<a href=[^<>]{0,2000}>|</a>", re.IGNORECASE)
_LINK_TARGET = re.compile(r"\]\((?:[^()\n]|\([^()\n]*+\))*+\)")
_TAG = re.compile(r"<(script|style)\b[^<]*+(?:<(?!/?\1)[^<]*+)*+|<[/!a-zA-Z][^<>]*+>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,30};")
# A word of a web page is looked for this far past the word before it.
SEARCHED_CHARACTERS = 20_000


@dataclass(frozen=True)
class PlacedBlock:
    block: Block
    # `block.text`. Its `find` gives the place in it of a sentence or a span.
    traced: Traced
    # Of a row: the value of each of `block.cells`.
    cells: tuple[Traced, ...] = ()
    # Of an item of a numbered list, as in "2.".
    number: str = ""
    is_code: bool = False


def layout(content: str | Sequence[Block]) -> tuple[str, list[PlacedBlock]]:
    """The text that offsets count, and its blocks. A string is Markdown, plain text or HTML, and is kept as given."""
    if isinstance(content, str):
        blocks = _html_blocks(content) if is_html(content) else _markdown_blocks(content)
        return content, [block for block in blocks if block.traced.place]
    placed, start = [], 0
    for block in content:
        traced = Traced.of(block.text, start)
        placed.append(PlacedBlock(block, traced, _cells_in(traced, block)))
        start += len(block.text) + 2
    return "\n\n".join(block.text for block in content), placed


def _cells_in(row: Traced, block: Block) -> tuple[Traced, ...]:
    # From the end, since a caption comes first and may repeat a value.
    cells, end = [], len(row)
    for name, value in reversed(block.cells):
        start = row.text.rfind(value, 0, end) if value else -1
        cells.append(row[start : start + len(value)] if start >= 0 else Traced.standing_for(value))
        if start >= 0:
            end = start - (len(name) + 2 if row.text.endswith(f"{name}: ", 0, start) else 0)
    return tuple(reversed(cells))


def _row(names: Sequence[str], cells: Sequence[Traced], block: Block) -> PlacedBlock:
    """As one sentence: "Plan: Pro; Fee: $10." """
    parts: list[Traced | str] = []
    for name, cell in zip(names, cells, strict=True):
        parts += ["; " if parts else "", f"{name}: " if name else "", cell] if cell.text else []
    row = Traced.join(parts)
    row = row if row.text.endswith(".") else Traced.join([row, "."])
    named = tuple(zip(names, (cell.text for cell in cells), strict=True))
    return PlacedBlock(replace(block, text=row.text, cells=named), row, tuple(cells))


class _Cursor:
    """Finds the pieces that a parser gave in the text that it read, in order."""

    def __init__(self, source: Traced) -> None:
        self.source, self.at = source, 0

    def take(self, piece: str, written_as: str | None = None) -> Traced:
        wanted = written_as or piece
        start = self.source.text.find(wanted, self.at, self.at + len(wanted) + SEARCHED_CHARACTERS)
        if start < 0:
            return Traced.standing_for(piece)
        self.at = start + len(wanted)
        found = self.source[start : self.at]
        return found if wanted == piece else Traced.standing_for(piece, found.place)

    def take_words(self, text: str) -> Traced:
        return Traced.join(self.take(part) if part.strip() else part for part in re.findall(r"\w+|\s+|.", text))

    def skip(self, pattern: re.Pattern[str]) -> None:
        if found := pattern.search(self.source.text, self.at, self.at + SEARCHED_CHARACTERS):
            self.at = found.end()


def _html_blocks(markup: str) -> Iterator[PlacedBlock]:
    from claimlab.documents.markup import html_blocks

    cursor = _Cursor(Traced.of(markup).sub(_TAG).sub(_ENTITY, html.unescape))
    for block in html_blocks(markup):
        if block.cells:
            yield _row([name for name, _ in block.cells], [cursor.take_words(cell) for _, cell in block.cells], block)
        else:
            yield PlacedBlock(block, cursor.take_words(block.text))


def _inline(token: Token, cursor: _Cursor) -> Traced:
    parts: list[Traced | str] = []
    for child in token.children or ():
        if child.type in ("softbreak", "hardbreak"):
            parts.append("\n")
        elif child.type == "image" or (child.type == "link_close" and child.markup != "autolink"):
            cursor.skip(_LINK_TARGET)
        elif child.type == "text_special":
            parts.append(cursor.take(child.content, child.markup))
        elif child.content:
            whole = cursor.take(child.content)
            parts.append(whole if whole.place else cursor.take_words(child.content))
    return Traced.join(parts).sub(_LINE_BREAK, "\n").sub(_INLINE_TAG).strip()


def _markdown_blocks(text: str) -> Iterator[PlacedBlock]:
    # What is replaced keeps its length, so that offsets hold.
    parsed = _BULLET.sub(r"\1-", text.replace("\0", " "))
    parsed = _FENCED_PROSE.sub(lambda fence: "\n" * len(fence[1]) + fence[2] + "\n" * len(fence[3]), parsed)
    line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", parsed)), len(parsed)]
    cursor, tokens = _Cursor(Traced.of(parsed)), _MARKDOWN.parse(parsed)
    if any(token.level >= _MARKDOWN.options.maxNesting - 1 for token in tokens):  # The parser drops what lies deeper.
        yield PlacedBlock(Block(text), Traced.of(text))
        return
    depth, number = 0, ""
    header: list[str] = []
    cells: list[Traced] = []
    for at, token in enumerate(tokens):
        if token.map:
            cursor.at = max(cursor.at, line_starts[token.map[0]])
        if token.type == "list_item_open":
            depth, number = depth + 1, f"{token.info}." if token.info else ""
            cursor.take(token.info + token.markup)
        elif token.type == "list_item_close":
            depth -= 1
        elif token.type == "fence" and token.map:
            cursor.at = line_starts[token.map[0] + 1]
            code = cursor.take_words(token.content.strip())
            yield PlacedBlock(Block(code.text), code, is_code=True)
        elif token.type == "tr_open":
            cells = []
        elif token.type == "thead_close":
            header = [cell.text for cell in cells]
        elif token.type == "tr_close" and tokens[at + 1].type != "thead_close":
            yield _row(header, cells, Block("", "row"))
        elif token.type == "inline":
            seen, opening = _inline(token, cursor), tokens[at - 1]
            if opening.tag in ("th", "td"):
                cells.append(seen)
            elif opening.type == "heading_open":
                yield PlacedBlock(Block(seen.text, "heading", int(opening.tag[1])), seen)
            else:
                yield PlacedBlock(Block(seen.text, "item" if depth else "prose", depth), seen, number=number)
                number = ""
