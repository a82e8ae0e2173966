"""HTML as a browser shows it. Markdown, Word and OpenDocument text are turned into HTML, and read here too."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from claimlab.documents.blocks import BOLD_LINE, Block, Document, Unreadable, unread_remarks
from claimlab.documents.css import Style, Styles, hides, is_zero, stands_apart
from claimlab.documents.furniture import furniture, is_folded, opened_by_controls
from claimlab.documents.markup_tables import Box, Table, definition_blocks
from claimlab.documents.structure import is_label, structured, typed_lists
from claimlab.documents.symbols import is_symbol_font, symbols
from claimlab.documents.tables import captioned
from claimlab.text.scripts import lowered, raised
from claimlab.text.sentences import joined_lines

_NEVER_SHOWN = """
    script, style, template, noscript, noframes, head, title, select, datalist, textarea, del, rt, rp, annotation,
    annotation-xml, dialog:not([open]), .katex-html, .headerlink, .footnote > .label, .footnote-backref,
    .footnote-back, [role=doc-backlink], [role=doc-noteref], .footnote-reference, .mw-editsection, .mw-cite-backlink
    """
_BLOCKS = frozenset(
    """
    address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure footer
    form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre section summary table td th tr ul
    """.split()  # noqa: SIM905
)
_TABLE_ROLES = {"table": "table", "grid": "table", "row": "tr", "cell": "td", "gridcell": "td"}
_TABLE_ROLES |= {"columnheader": "th", "rowheader": "th"}
_NOT_TEXT = {"img": "picture", "svg": "picture", "canvas": "picture", "video": "recording", "audio": "recording"}
_NOT_TEXT |= dict.fromkeys(["iframe", "frame", "object", "embed"], "embedded object")
DEEPEST_TABLE = 200
_LARGEST_ICON = 48
_MARK = re.compile(r"\s*(\[\s*\w{1,3}\s*\]|[*†‡¶§#↩↑^\ufe0e]+|(\(?\d{1,3}\)?))\s*")
_WHITE = ("white", "#fff", "#ffffff", "rgb(255,255,255)", "rgb(255, 255, 255)")
_TICK_OR_CROSS = re.compile(
    r"\b(?:fa|bi|icon|glyphicon)-(?:(check|ok)|times|xmark|x|close|remove)(?:-circle|-lg)?(?!\S)"
)
# Two characters that are not of one word, if there is room between them. A drop capital has room too.
_WORDS_MEET = re.compile(r"\w\d|\d\w|[a-z][A-Z]")
_BETWEEN = {"msup": "^", "mfrac": "/", "msub": "_"}


@dataclass(frozen=True)
class _Look:
    """What an element passes on to those inside it."""

    struck: bool = False
    invisible: bool = False
    no_size: bool = False
    no_colour: bool = False
    on_white: bool = True
    bold: bool = False
    raised: bool = False
    keeps_lines: bool = False
    in_note: bool = False
    symbol_font: str = ""
    heading: int = 0
    depth: int = 0

    @property
    def is_seen(self) -> bool:
        return not (self.struck or self.invisible or self.no_size or self.no_colour)


@dataclass
class _Flow:
    """The blocks of the page, or of one cell, and the paragraph that is being gathered."""

    blocks: list[Block] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    look: _Look = _Look()
    paragraph_is_bold: bool = True
    is_blank: bool = True
    is_bold: bool = True

    def add(self, text: str, look: _Look) -> None:
        self.words.append(text)
        if text.strip():
            self.look, self.is_blank, self.paragraph_is_bold = look, False, self.paragraph_is_bold and look.bold

    def end_line(self, look: _Look) -> None:
        if self.paragraph_is_bold and not (self.is_blank or look.bold) and is_label("".join(self.words).strip()):
            # A label in bold is no part of the sentence below it, nor a heading of all that follows.
            self.paragraph_is_bold = False
            self.end_paragraph()
        else:
            self.add("\n", look)

    def end_paragraph(self) -> None:
        text, look, is_bold = "".join(self.words), self.look, self.paragraph_is_bold
        self.words, self.is_blank, self.paragraph_is_bold = [], True, True
        if not text.strip():
            return
        self.is_bold = self.is_bold and is_bold
        line = " ".join(text.split())
        if look.heading:
            self.blocks.append(Block(line, "heading", look.heading))
        elif look.depth:
            self.blocks.append(Block(text.strip() if look.keeps_lines else joined_lines(text), "item", look.depth))
        elif look.keeps_lines:
            self.blocks.append(Block(text.strip()))
        elif is_bold and not look.in_note and is_label(line):
            self.blocks.append(Block(line, "heading", BOLD_LINE))
        else:
            self.blocks += typed_lists(joined_lines(text))


def html_document(markup: str, folder: Path | None = None) -> Document:
    """A web page. `folder` is where it was saved."""
    page = LexborHTMLParser(markup.encode())
    document = _Reader(page, folder, furniture(page)).read()
    if all(block.kind == "heading" for block in document.blocks):
        # What looked like furniture is all that it has, but for the menus.
        document = _Reader(page, folder, {node.mem_id for node in page.css("nav, [role=navigation]")}).read()
    title = page.css_first("head > title")
    name = " ".join(title.text().split()) if title else ""
    if name and document.blocks and not any(block.kind == "heading" and block.level == 1 for block in document.blocks):
        document.blocks.insert(0, Block(name, "heading", 1))
    return document


def html_blocks(markup: str) -> list[Block]:
    return structured(html_document(markup).blocks)


def converted_document(markup: str) -> Document:
    """HTML that was made from another kind of file, and has no furniture."""
    return _Reader(LexborHTMLParser(markup.encode()), None, set()).read()


def _tag(node: LexborNode) -> str:
    """A table may be built of other elements, whose roles say so."""
    tag = node.tag or ""
    return _TABLE_ROLES.get(node.attrs.get("role") or "", tag) if tag in ("div", "span") else tag


def _number(node: LexborNode, name: str, default: int) -> int:
    found = re.match(r"\s*(\d{1,6})", node.attrs.get(name) or "")
    return int(found[1]) if found else default


def _spaced(before: str, text: str, after: str) -> str:
    text = f" {text}" if _WORDS_MEET.match(before[-1:] + text[0]) else text
    return f"{text} " if _WORDS_MEET.match(text[-1] + after[:1]) else text


def _icon_in_cell(node: LexborNode) -> str:
    """In a table, a tick or a flag is the cell's value."""
    if node.tag not in ("img", "svg", "i", "span") or (node.tag != "svg" and node.text().strip()):
        return ""
    cell = node.parent
    while cell and _tag(cell) in ("span", "div", "p"):
        cell = cell.parent
    if not cell or _tag(cell) != "td":
        return ""
    drawn = _TICK_OR_CROSS.search(node.attrs.get("class") or "")
    label = node.attrs.get("alt") or node.attrs.get("aria-label") or (("✓" if drawn[1] else "✗") if drawn else "")
    return label if len(label.split()) < 3 else ""


class _Reader:
    def __init__(self, page: LexborHTMLParser, folder: Path | None, left_out: set[int]) -> None:
        self.page, self.styles, self.opened = page, Styles(page, folder), opened_by_controls(page)
        self.left_out = left_out | {node.mem_id for node in page.css(_NEVER_SHOWN)}
        # White text may stand on a picture, or on a ground from a style sheet that is not at hand.
        self.knows_grounds = self.styles.is_complete and not page.css_first("img")
        self.flows, self.tables, self.unread = [_Flow()], list[Table](), Counter[str]()
        # Nodes to read, and what to do where an element ends. Pages can nest deeper than Python recurses.
        self.waiting: list[tuple[LexborNode, _Look] | Callable[[], None]] = []

    @property
    def flow(self) -> _Flow:
        return self.flows[-1]

    def read(self) -> Document:
        self.waiting = [self.flow.end_paragraph, *([(self.page.root, _Look())] if self.page.root else [])]
        while self.waiting:
            step = self.waiting.pop()
            if callable(step):
                step()
            elif step[0].is_text_node:
                self._text(step[0].text_content or "", step[1])
            elif step[0].is_element_node and step[0].mem_id not in self.left_out:
                self._element(*step)
        return Document(self.flow.blocks, unread_remarks(self.unread))

    def _text(self, text: str, look: _Look) -> None:
        if look.is_seen:
            text = text if look.keeps_lines else text.replace("\n", " ")
            # Whole words are in such a font only by an accident of pasting, and most browsers show them as letters.
            if look.symbol_font and not re.search("[A-Za-z]{3}", text):
                text = symbols(text.replace("\xa0", " "), look.symbol_font)
            self.flow.add(text, look)
        elif text != text.strip():
            self.flow.add(" ", look)

    def _element(self, node: LexborNode, outer: _Look) -> None:
        tag, style = _tag(node), self.styles.of(node)
        if style.get("mso-list") == "ignore" and not re.search(r"[\d.)]", node.text()):
            # The bullet of a list that Word saved as paragraphs.
            return
        is_hidden = hides(style) or ("hidden" in node.attrs and "display" not in style)
        # Scripts often hide a whole page until it has loaded.
        is_page = tag in ("html", "body", "main")
        if is_page or ((is_hidden or "visibility" in style) and is_folded(node, self.opened)):
            style.pop("visibility", None)
        elif is_hidden:
            return
        look = self._look(node, style, outer)
        if self._is_control(node, look) or self._is_read_whole(node, look):
            return
        display = style.get("display", "none")
        is_block = tag in _BLOCKS if display == "none" else display in ("block", "list-item") or tag in _BLOCKS
        if is_block and not (display == "inline" and tag in ("div", "p")):
            self.flow.end_paragraph()
            look = self._open_block(node, look)
            self.waiting.append(self.flow.end_paragraph)
        else:
            look = self._open_inline(node, style, look)
        between = _BETWEEN.get(tag, " " if display.endswith(("flex", "grid")) else "")
        children = list(node.iter(include_text=tag not in _BETWEEN))
        for at in reversed(range(len(children))):
            self.waiting.append((children[at], look))
            if between and at:
                self.waiting.append(partial(self._text, between, look))

    def _look(self, node: LexborNode, style: Style, outer: _Look) -> _Look:
        tag, attributes, look = node.tag or "", node.attrs, outer
        role = attributes.get("role") or ""
        if re.fullmatch("h[1-6]", tag) or role == "heading":
            level = _number(node, "aria-level", int(tag[1]) if tag[1:].isdigit() else 2)
            look = replace(look, heading=min(max(level, 1), BOLD_LINE), bold=True)
        elif tag in ("b", "strong"):
            look = replace(look, bold=True)
        elif tag == "pre" or style.get("white-space", "").startswith("pre"):
            look = replace(look, keeps_lines=True)
        if role in ("note", "doc-endnotes", "doc-footnote") or "footnotes" in (attributes.get("class") or "").split():
            look = replace(look, in_note=True)
        elif tag == "li" and not look.in_note:
            look = replace(look, depth=_number(node, "aria-level", look.depth + 1))
        elif word_level := re.search(r"level(\d)", style.get("mso-list", "")):
            look = replace(look, depth=int(word_level[1]))
        if "line-through" in style.get("text-decoration", "line-through" if tag in ("s", "strike") else ""):
            look = replace(look, struck=True)
        if "bgcolor" in attributes or "background" in attributes:
            look = replace(look, on_white=False)
        return self._styled(node, style, look) if style or tag == "font" else look

    def _styled(self, node: LexborNode, style: Style, look: _Look) -> _Look:
        weight, size = style.get("font-weight"), style.get("font-size")
        colour = style.get("color") or (node.attrs.get("color") or "").lower()
        font = (style.get("font-family") or node.attrs.get("face") or look.symbol_font).split(",")[0].strip("\"' ")
        has_ground = style.get("background", "white") not in _WHITE or {"background-image", "position"} & style.keys()
        on_white = look.on_white and not has_ground
        is_white_on_white = colour in _WHITE and on_white and self.knows_grounds
        is_unseen = is_white_on_white or colour == style.get("background") or (colour == "transparent" and on_white)
        return replace(
            look,
            invisible=style["visibility"] in ("hidden", "collapse") if "visibility" in style else look.invisible,
            no_size=is_zero(size) if size else look.no_size,
            no_colour=is_unseen if colour else look.no_colour and on_white,
            on_white=on_white,
            symbol_font=font if is_symbol_font(font) else "",
            bold=weight in ("bold", "bolder", "600", "700", "800", "900") if weight else look.bold,
        )

    def _is_control(self, node: LexborNode, look: _Look) -> bool:
        """A button, a footnote's link, or a line of a table of contents. A button that asks a question is text."""
        if node.tag == "button":
            return not (look.heading or "aria-expanded" in node.attrs or node.text().strip().endswith("?"))
        if node.tag != "a" or not (address := node.attrs.get("href")):
            return False
        text = node.text()
        if mark := _MARK.fullmatch(text):
            is_attached = bool("".join(self.flow.words[-1:])[-1:].strip(" \xa0(["))
            return look.raised or bool(node.css_first("sup")) or (address[0] == "#" and (is_attached or not mark[2]))
        return address[0] == "#" and self._fills_its_line(node, text)

    def _fills_its_line(self, link: LexborNode, text: str) -> bool:
        if not self.flow.is_blank:
            return False
        while link.parent and link.parent.tag == "span" and link.next is None:
            link = link.parent
        is_entry = link.parent is not None and link.parent.tag in ("li", "dt", "body")
        is_last = link.next is None or link.next.tag in _BLOCKS or not link.next.text().strip()
        return is_entry and is_last and not text.strip().endswith("?")

    def _is_read_whole(self, node: LexborNode, look: _Look) -> bool:
        """Elements without text of their own."""
        if node.tag == "br":
            self.flow.end_line(look)
        elif node.tag == "input" and node.attrs.get("type") in ("checkbox", "radio"):
            # Elsewhere it is likely a switch of the page's own.
            if node.parent and node.parent.tag in ("li", "td", "p", "label"):
                self._text("☑ " if "checked" in node.attrs else "☐ ", look)
        elif self.tables and (label := _icon_in_cell(node)):
            self._text(f" {label} ", look)
        elif kind := _NOT_TEXT.get(node.tag or ""):
            is_icon = _number(node, "width", _LARGEST_ICON + 1) <= _LARGEST_ICON or "aria-hidden" in node.attrs
            if look.is_seen and not is_icon:
                self.unread[node.attrs.get("data-kind") or kind] += 1
        else:
            return False
        return True

    def _open_inline(self, node: LexborNode, style: Style, look: _Look) -> _Look:
        flow, place = self.flow, style.get("vertical-align", "")
        words, start = flow.words, len(flow.words)

        def rewrite(written: Callable[[str, str], str]) -> None:
            if flow.words is words and (text := "".join(words[start:])):
                words[start:] = [written("".join(words[max(start - 8, 0) : start]), text)]

        is_small_and_high = "font-size" in style and (place in ("top", "text-top") or style.get("top", "")[:1] == "-")
        if not look.raised and (node.tag == "sup" or place == "super" or is_small_and_high):
            self.waiting.append(partial(rewrite, raised))
            return replace(look, raised=True)
        if node.tag == "sub" or place == "sub":
            self.waiting.append(partial(rewrite, lowered))
        elif node.tag == "q":
            self.waiting.append(partial(rewrite, lambda _, text: f"“{text}”"))
        elif node.tag == "msqrt":
            self.waiting.append(partial(rewrite, lambda _, text: f"√({text})"))
        elif node.tag == "mrow" and node.parent and node.parent.tag in _BETWEEN:
            self.waiting.append(partial(rewrite, lambda _, text: f"({text.strip()})"))
        elif stands_apart(style):
            self.waiting.append(partial(rewrite, partial(_spaced, after=node.next.text() if node.next else "")))
        return look

    def _open_block(self, node: LexborNode, look: _Look) -> _Look:
        """Tables, definition lists and figures gather their parts, and are read when they end."""
        tag = _tag(node)
        if tag in ("table", "dl"):
            if len(self.tables) == DEEPEST_TABLE:
                raise Unreadable(f"its tables are nested past the limit of {DEEPEST_TABLE} deep")
            self.tables.append(Table(tag, is_layout=node.attrs.get("role") in ("presentation", "none")))
            self.tables[-1].expects_header = "data-header" in node.attrs
            self.waiting.append(partial(self._close_table, look.depth))
        elif tag == "figure":
            self.waiting.append(partial(self._close_figure, node, len(self.flow.blocks)))
        elif not self.tables:
            pass
        elif tag == "tr":
            self.tables[-1].add_row(node.parent.tag if node.parent else None, node.parent.mem_id if node.parent else 0)
        elif tag in (("dt", "dd") if self.tables[-1].tag == "dl" else ("td", "th", "caption")):
            self.flows.append(_Flow())
            self.waiting.append(partial(self._close_box, node))
            return replace(look, depth=0)
        return look

    def _close_box(self, node: LexborNode) -> None:
        flow = self.flows.pop()
        across, down = _number(node, "colspan", 1), _number(node, "rowspan", 1)
        self.tables[-1].add(Box(_tag(node), flow.blocks, flow.is_bold, across, down))

    def _close_table(self, depth: int) -> None:
        table = self.tables.pop()
        blocks = definition_blocks(table.boxes, depth) if table.tag == "dl" else table.blocks()
        self.flow.blocks += blocks
        self.flow.is_bold = self.flow.is_bold and not blocks

    def _close_figure(self, node: LexborNode, start: int) -> None:
        blocks, children = self.flow.blocks[start:], [child.tag for child in node.iter()]
        others = [block for block in blocks if block.kind != "row"]
        if "figcaption" in children and len(others) == 1 < len(blocks):
            self.flow.blocks[start:] = [captioned(row, others[0].text) for row in blocks if row.kind == "row"]
