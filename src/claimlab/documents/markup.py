"""HTML and Markdown."""

from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup, NavigableString, Tag

from claimlab.documents.blocks import Block
from claimlab.documents.tables import table_blocks

_NOT_CONTENT = "script, style, template, noscript, svg, nav, head, select, button, [hidden], [role=navigation], del, s"
_BLOCKS = """
    address article aside blockquote body br caption dd details div dl dt fieldset figcaption figure footer form
    header hr li main ol p pre section summary table td th tr ul
    """.split()  # noqa: SIM905
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
WIDEST_SPAN = 100


def html_blocks(markup: str | bytes) -> list[Block]:
    soup = BeautifulSoup(markup, "lxml")
    title = " ".join(soup.title.get_text().split()) if soup.title else ""
    blocks = list(_blocks(_without(soup, _NOT_CONTENT)))
    has_own_title = any(block.level == 1 for block in blocks)
    return blocks if has_own_title or not (title and blocks) else [Block(title, "heading", 1), *blocks]


def _without(soup: BeautifulSoup, selector: str) -> BeautifulSoup:
    for part in soup.select(selector):
        part.extract()
    return soup


def _blocks(root: Tag, keep_lines: bool = False) -> Iterator[Block]:
    # A stack, where None ends a paragraph, since pages can nest deeper than Python recurses.
    waiting: list[Any] = [None, root]
    words: list[str] = []
    while waiting:
        node = waiting.pop()
        if type(node) is NavigableString:
            words.append(node)
        elif node is None or isinstance(node, Block):
            text = "".join(words).strip() if keep_lines else " ".join("".join(words).split())
            yield from [Block(text)] if text else []
            yield from [node] if node and node.text else []
            words = []
        elif isinstance(node, Tag) and node.name in _HEADINGS:
            waiting.append(Block(" ".join(node.get_text().split()), "heading", int(node.name[1])))
        elif isinstance(node, Tag) and node.name == "table" and not node.find(["table", *_HEADINGS]):
            waiting += list(table_blocks(_grid(node), node.caption.get_text(" ", strip=True) if node.caption else ""))[
                ::-1
            ]
        elif isinstance(node, Tag):
            edge = [None] if node.name in _BLOCKS else []
            waiting += [*edge, *node.contents[::-1], *edge]


def _grid(table: Tag) -> list[list[str]]:
    """A cell that spans several places stands in each."""
    rows, cells = table.find_all("tr"), dict[tuple[int, int], str]()
    for number, row in enumerate(rows):
        column = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while (number, column) in cells:
                column += 1
            down, across = (
                min(int(span), WIDEST_SPAN) or 1 if (span := str(cell.get(name))).isdecimal() else 1
                for name in ("rowspan", "colspan")
            )
            cells |= {
                (number + below, column + beside): cell.get_text(" ")
                for below in range(down)
                for beside in range(across)
            }
    width = max((column + 1 for _, column in cells), default=0)
    grid = [[cells.get((number, column), "") for column in range(width)] for number in range(len(rows))]
    if rows and all(len(row.find_all("th")) == len(row.find_all("td")) == 1 for row in rows):
        return [[f"{row[0].strip().rstrip(':')}:", row[-1]] for row in grid]  # Headers down the side.
    return grid
