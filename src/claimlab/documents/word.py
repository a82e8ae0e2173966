"""Word documents as HTML, with tracked changes accepted and without hidden or struck text."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from claimlab.documents.blocks import Document, Unreadable
from claimlab.documents.markup import converted_document
from claimlab.documents.office import (
    Element,
    Run,
    attributes_of,
    opened_package,
    related_parts,
    runs_html,
    tag_of,
    unread_html,
    xml_part,
)
from claimlab.documents.symbols import UNKNOWN, is_symbol_font, symbols
from claimlab.documents.word_equations import equation
from claimlab.documents.word_styles import Properties, Styles, is_on, properties_of, shade, value

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = ("del", "moveFrom", "rt", "pPr", "sdtPr", "tblPr", "trPr", "tcPr")


def word_document(path: Path) -> Document:
    with opened_package(path, "a Word document") as package:
        return converted_document(_Reader(package).html())


def _inside(element: Element, *tags: str) -> Iterator[Element]:
    """Its children of these kinds, through content controls, links, insertions and whatever else wraps them."""
    for child in element:
        tag = tag_of(child)
        if tag in tags:
            yield child
        elif tag == "AlternateContent":
            yield from _inside(_one_version(child), *tags)
        elif tag not in _NOT_SHOWN:
            yield from _inside(child, *tags)


def _one_version(versions: Element) -> Element:
    """Word stores a text box twice: for itself, and for older programs."""
    has_content = (one for one in versions if any(True for _ in one.iter("{*}t", "{*}drawing", "{*}pict")))
    return next(has_content, versions[:0])


def _is_placeholder(run: Element) -> bool:
    """As "Click here to enter text", in a form that was not filled in."""
    control = next(run.iterancestors("{*}sdt"), None)
    return control is not None and is_on(properties_of(control.find("{*}sdtPr")), "showingPlcHdr")


@dataclass
class _Cell:
    html: str
    across: int = 1
    down: int = 1
    shade: str = ""


class _Reader:
    def __init__(self, package: zipfile.ZipFile) -> None:
        main = next((name for _, kind, name in related_parts(package) if kind == "officeDocument"), "")
        self.body = xml_part(package, main).find("{*}body")
        if self.body is None:
            raise Unreadable("it is not a Word document, though it is named like one")
        parts = {kind: name for _, kind, name in related_parts(package, main)}
        self.styles = Styles(xml_part(package, parts.get("styles")))
        self.notes = {
            (kind, attributes_of(note).get("id")): note
            for kind in ("footnote", "endnote")
            for note in xml_part(package, parts.get(f"{kind}s"))
        }
        # White text may stand on any of these.
        self.has_grounds = any(True for _ in self.body.getparent().iter("{*}background", "{*}anchor", "{*}pict"))
        # Text boxes wait for the end of the list or table that they stand in, and notes for the end of the section.
        self.waiting_boxes: list[str] = []
        self.waiting_notes: list[str] = []

    def html(self) -> str:
        return self._flow(self.body) + self._apart(self.waiting_boxes) + self._apart(self.waiting_notes)

    @staticmethod
    def _apart(waiting: list[str]) -> str:
        html = "".join(f"<div role=note>{one}</div>" for one in waiting)
        waiting.clear()
        return html

    def _flow(self, container: Element) -> str:
        parts, runs, is_body = [], list[Run](), container is self.body
        for element in _inside(container, "p", "tbl", "altChunk"):
            if tag_of(element) != "p":
                parts.append(self._table(element) if tag_of(element) == "tbl" else unread_html("embedded document"))
                continue
            properties = self.styles.of_paragraph(element)
            opening = self._opening(properties, is_body)
            if opening is None:
                continue
            if is_body and not opening.startswith("li") and not runs:
                parts.append(self._apart(self.waiting_boxes))
                parts.append(self._apart(self.waiting_notes) if "heading" in opening else "")
            runs += self._runs(element, properties, is_body)
            # Where the paragraph's end was deleted, it runs on into the next.
            if element.find("{*}pPr/{*}rPr/{*}del") is None:
                parts.append(f"<{opening}>{runs_html(runs)}</{opening.split()[0]}>")
                runs = []
        return "".join(parts) + runs_html(runs)

    def _opening(self, properties: Properties, is_body: bool) -> str | None:
        """The paragraph's tag with its attributes. None for a line of the table of contents."""
        names = self.styles.names(value(properties, "pStyle")) or [""]
        if re.fullmatch(r"toc \d|table of figures", names[0]):
            return None
        named = next((found for name in names if (found := re.fullmatch(r"title|heading (\d)", name))), None)
        outline = int(value(properties, "outlineLvl", "9"))
        if is_body and (outline < 9 or (named and "outlineLvl" not in properties)):
            # Level 1 is the document's title.
            level = int(named[1] or 0) + 1 if named else outline + 2
            return f"p role=heading aria-level={min(level, 6)}"
        if value(properties, "numId", "0") != "0":
            # "List Bullet 2" is a list of its own, drawn further in.
            step = re.fullmatch(r"list \w+ (\d)", names[0])
            return f"li aria-level={max(int(value(properties, 'ilvl', '0')) + 1, int(step[1]) if step else 1)}"
        return "p"

    def _runs(self, paragraph: Element, properties: Properties, is_body: bool) -> Iterator[Run]:
        on_white = is_body and not self.has_grounds and not shade(properties)
        for run in _inside(paragraph, "r", "oMath"):
            if tag_of(run) == "oMath":
                yield Run(equation(run))
                continue
            look = self.styles.of_run(run, value(properties, "pStyle"))
            is_white = value(look, "color").lower() == "ffffff" and not shade(look) and "highlight" not in look
            if is_on(look, "vanish", "strike", "dstrike") or (on_white and is_white) or _is_placeholder(run):
                # Words that it stood between stay apart.
                text = "".join(part.text or "" for part in run.iterfind("{*}t"))
                yield Run(" " if text != text.strip() else "")
                continue
            text = self._text(run, look.get("rFonts", {}).get("ascii", ""))
            script = {"superscript": "sup", "subscript": "sub"}.get(value(look, "vertAlign"), "")
            is_lifted = re.fullmatch(r"[4-9]|\d\d", value(look, "position")) and text.isdigit()
            if text:
                yield Run(text, is_on(look, "b"), "sup" if is_lifted else script)

    def _text(self, run: Element, font: str) -> str:
        text = ""
        kinds = ("t", "sym", "footnoteReference", "endnoteReference", "drawing", "pict", "object")
        for part in _inside(run, *kinds, "checkBox", "ddList", *_CHARACTERS):
            tag, attributes = tag_of(part), attributes_of(part)
            if tag == "t":
                text += symbols(part.text or "", font) if is_symbol_font(font) else part.text or ""
            elif tag == "sym":
                text += symbols(chr(int(attributes.get("char", "20"), 16)), attributes.get("font", font))
            elif tag in _CHARACTERS:
                text += _CHARACTERS[tag]
            elif tag == "checkBox":
                state = properties_of(part)
                text += "☒" if is_on(state, "checked" if "checked" in state else "default") else "☐"
            elif tag == "ddList":
                choices = [attributes_of(entry).get("val", "") for entry in part.iterfind("{*}listEntry")]
                state = properties_of(part)
                text += "".join(choices[int(value(state, "result", value(state, "default", "0"))) :][:1])
            elif not tag.endswith("Reference"):
                self._drawing(part)
            else:
                if (note := self.notes.pop((tag.removesuffix("Reference"), attributes.get("id")), None)) is not None:
                    self.waiting_notes.append(self._flow(note))
                if attributes.get("customMarkFollows") in ("1", "true", "on"):
                    break
        if UNKNOWN in text:
            self.waiting_boxes.append(unread_html("symbol"))
        return text

    def _drawing(self, drawing: Element) -> None:
        if attributes_of(drawing.find(".//{*}docPr")).get("hidden") in ("1", "true"):
            return
        kinds = {"pic": "picture", "imagedata": "picture", "textpath": "picture", "chart": "chart", "relIds": "diagram"}
        if tag_of(drawing) == "object":
            self.waiting_boxes.append(unread_html("embedded object"))
            return
        for part in _inside(drawing, "txbxContent", *kinds):
            html = unread_html(kinds[tag_of(part)]) if tag_of(part) in kinds else self._flow(part)
            self.waiting_boxes.append(html)

    def _table(self, table: Element) -> str:
        properties = properties_of(table.find("{*}tblPr"))
        look = properties.get("tblLook", {"val": "0"})

        def has(name: str, bit: int) -> bool:
            return look[name] in ("1", "true", "on") if name in look else bool(int(look.get("val", "0"), 16) & bit)

        style = value(properties, "tblStyle")
        top = has("firstRow", 0x20) and self.styles.sets_apart(style, "firstRow")
        side = has("firstColumn", 0x80) and self.styles.sets_apart(style, "firstCol")
        rows = list(self._rows(table))
        # Shading sets a header apart where the last rows, which may be striped, have another or none.
        body_shades = {cell.shade for _, cells in rows[1:][-2:] for cell in cells[1:]} | {""}
        html = [f"<table{' data-header' * has('firstRow', 0x20)}>"]
        for number, (repeats, cells) in enumerate(rows):
            html.append("<tr>")
            for column, cell in enumerate(cells):
                is_header = repeats or (top and not number) or (side and not column) or cell.shade not in body_shades
                tag = "th" if is_header else "td"
                html.append(f"<{tag} colspan={cell.across} rowspan={cell.down}>{cell.html}</{tag}>")
        return "".join([*html, "</table>"])

    def _rows(self, table: Element) -> Iterator[tuple[bool, list[_Cell]]]:
        """Whether each row is repeated on every page, and its cells."""
        above: dict[int, _Cell] = {}
        for row in _inside(table, "tr"):
            properties = properties_of(row.find("{*}trPr"))
            if is_on(properties, "del", "hidden"):
                continue
            column = int(value(properties, "gridBefore", "0"))
            cells, placed = [_Cell("", column)] if column else [], {}
            for element in _inside(row, "tc"):
                own = properties_of(element.find("{*}tcPr"))
                across = int(value(own, "gridSpan", "1"))
                if "vMerge" in own and value(own, "vMerge") != "restart" and column in above:
                    placed[column] = above[column]
                    placed[column].down += 1
                elif "hMerge" in own and value(own, "hMerge") != "restart" and cells:
                    cells[-1].across += across
                else:
                    placed[column] = _Cell("" if "cellDel" in own else self._flow(element), across, 1, shade(own))
                    cells.append(placed[column])
                column += across
            above = placed
            yield is_on(properties, "tblHeader"), cells
