"""OpenDocument text (.odt) and spreadsheets (.ods), which store each cell's text as it is displayed."""

from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import product
from pathlib import Path

from claimlab.documents.blocks import Document, Unreadable
from claimlab.documents.displayed import displayed
from claimlab.documents.markup import converted_document
from claimlab.documents.office import (
    Element,
    Run,
    attributes_of,
    opened_package,
    runs_html,
    runs_text,
    tag_of,
    unread_html,
    xml_part,
)
from claimlab.documents.sheets import Sheet
from claimlab.documents.tables import Cell, check_size

Look = dict[str, str]
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}
_NOT_SHOWN = ("annotation", "tracked-changes", "table-of-content", "hidden-text", "ruby-text", "covered-table-cell")
_NOT_TEXT = {"image": "picture", "object": "embedded object", "object-ole": "embedded object"}
_AS_HTML = {"list": "ul", "list-item": "li", "table": "table", "table-header-rows": "thead", "table-row": "tr"}
_DATE_PARTS = {"day": "d", "month": "m", "year": "y", "hours": "h:mm"}


def odt_document(path: Path) -> Document:
    file = _File(path, "text")
    return converted_document(file.html(file.body) + file.take_asides())


def ods_sheets(path: Path, left_out: Collection[str]) -> Iterator[Sheet]:
    file = _File(path, "spreadsheet")
    for table in file.body.iterfind("{*}table"):
        name = attributes_of(table).get("name", "")
        if name not in left_out and file.look(table).get("display") != "false":
            yield file.sheet(table, name)


def _count(element: Element, name: str) -> int:
    return int(attributes_of(element).get(f"number-{name}", 1))


def _is_hidden(line: Element) -> bool:
    return attributes_of(line).get("visibility", "visible") != "visible"


class _File:
    def __init__(self, path: Path, kind: str) -> None:
        with opened_package(path, f"an OpenDocument {kind}") as package:
            if xml_part(package, "META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
                raise Unreadable("it needs a password")
            parts = [xml_part(package, "styles.xml"), xml_part(package, "content.xml")]
        self.body = parts[1].find(f"{{*}}body/{{*}}{kind}")
        if self.body is None:
            raise Unreadable(f"it is not an OpenDocument {kind}, though it is named like one")
        styles = (style for part in parts for style in part.iter("{*}style", "{*}date-style"))
        self.styles = {attributes_of(style).get("name"): style for style in styles}
        self.looks: dict[str | None, Look] = {}
        # Notes, frames and pictures, which are read apart from the paragraph that holds them.
        self.asides: list[Element] = []

    def look(self, element: Element, default: str | None = None) -> Look:
        return self._style(attributes_of(element).get("style-name", default))

    def _style(self, name: str | None) -> Look:
        if name not in self.looks:
            # Set first, so that a style that is its own ancestor ends the search.
            self.looks[name] = {}
            if name and (style := self.styles.get(name)) is not None:
                own = {key: value for part in (style, *style) for key, value in attributes_of(part).items()}
                # Either of two attributes strikes text out.
                if lines := {own[key] for key in own.keys() & {"text-line-through-style", "text-line-through-type"}}:
                    own["struck"] = "no" if "none" in lines else "yes"
                self.looks[name] = self._style(own.get("parent-style-name")) | own
        return self.looks[name]

    def _runs(self, element: Element, outer: Look) -> Iterator[Run]:
        look = outer | self.look(element)
        is_seen = look.get("display") != "none" and look.get("struck") != "yes"
        height = look.get("text-position", "0")
        script = "sub" if height.startswith(("sub", "-")) else "" if height.startswith("0") else "sup"

        def shown(text: str | None) -> list[Run]:
            return [Run(text, look.get("font-weight") == "bold", script)] if text and is_seen else []

        yield from shown((element.text or "").replace("\n", " "))
        for child in element:
            tag = tag_of(child)
            if tag in ("note", "frame", "custom-shape", "g"):
                self.asides += [child] if is_seen else []
            elif tag not in _NOT_SHOWN:
                yield from shown(_CHARACTERS[tag]) if tag in _CHARACTERS else self._runs(child, look)
            yield from shown((child.tail or "").replace("\n", " "))

    def take_asides(self) -> str:
        html = ""
        while self.asides:
            html += f"<div role=note>{self.html(self.asides.pop(0))}</div>"
        return html

    def html(self, element: Element) -> str:
        tag, attributes = tag_of(element), attributes_of(element)
        if tag in _NOT_SHOWN or (tag == "section" and attributes.get("display") == "none"):
            return ""
        if tag in _NOT_TEXT:
            # An object is followed by a picture of itself.
            return unread_html(_NOT_TEXT[tag]) if element.getprevious() is None else ""
        if tag == "h":
            level = min(int(attributes.get("outline-level", 1)) + 1, 6)
            before = self.take_asides() if element.getparent() is self.body else ""
            return f"{before}<h{level}>{runs_html(self._runs(element, {}))}</h{level}>"
        if tag == "p":
            look = self.look(element)
            name = "h1" if "Title" in (look.get("name"), look.get("parent-style-name")) else "p"
            return f"<{name}>{runs_html(self._runs(element, {}))}</{name}>"
        inner = "".join(map(self.html, element))
        if tag == "table-cell":
            spans = f"colspan={_count(element, 'columns-spanned')} rowspan={_count(element, 'rows-spanned')}"
            return f"<td {spans}>{inner}</td>" * min(_count(element, "columns-repeated"), 1000)
        return f"<{_AS_HTML[tag]}>{inner}</{_AS_HTML[tag]}>" if tag in _AS_HTML else inner

    def sheet(self, table: Element, name: str) -> Sheet:
        sheet, column_styles, row = Sheet(name), list[str | None](), 0
        for column in table.iter("{*}table-column"):
            numbers = range(len(column_styles), min(len(column_styles) + _count(column, "columns-repeated"), 16_384))
            column_styles += [attributes_of(column).get("default-cell-style-name")] * len(numbers)
            sheet.hidden_columns.update(numbers if _is_hidden(column) else ())
        for line in table.iter("{*}table-row"):
            rows = range(row, row + _count(line, "rows-repeated"))
            self._read_row(line, rows, column_styles, sheet)
            sheet.hidden_rows.update(rows[:100_000] if _is_hidden(line) else ())
            row = rows.stop
        for frame in table.iter("{*}frame"):
            sheet.unread[_NOT_TEXT.get(tag_of(frame[0]), "drawn note") if len(frame) else "picture"] += 1
        return sheet

    def _read_row(self, line: Element, rows: range, column_styles: list[str | None], sheet: Sheet) -> None:
        columns = range(0)
        for element in line:
            columns = range(columns.stop, columns.stop + _count(element, "columns-repeated"))
            look = self.look(element, column_styles[columns.start] if columns.start < len(column_styles) else None)
            attributes, paragraphs = attributes_of(element), element.findall("{*}p")
            if "formula" in attributes and not paragraphs and "value-type" not in attributes:
                sheet.not_calculated.append(f"row {rows.start + 1}")
            text = " ".join(runs_text(self._runs(paragraph, look)) for paragraph in paragraphs)
            if not text.strip() or tag_of(element) != "table-cell":
                continue
            check_size(len(sheet.cells) + len(rows) * len(columns))
            text, is_bold = self._unambiguous(text, attributes, look), look.get("font-weight") == "bold"
            sheet.cells |= {place: Cell(text, is_bold) for place in product(rows, columns)}
            down, across = _count(element, "rows-spanned"), _count(element, "columns-spanned")
            if down * across > 1:
                sheet.merged.append((rows.start, columns.start, rows.start + down - 1, columns.start + across - 1))

    def _unambiguous(self, text: str, attributes: dict[str, str], look: Look) -> str:
        """Dates and negative numbers, written as they are for Excel's workbooks."""
        if "date-value" in attributes:
            style = self.styles.get(look.get("data-style-name"))
            parts = ["day", "month", "year"] if style is None else [tag_of(part) for part in style]
            number_format = " ".join(code for part, code in _DATE_PARTS.items() if part in parts)
            if "month" in parts:
                return displayed(datetime.fromisoformat(attributes["date-value"]).replace(tzinfo=None), number_format)
        if attributes.get("value", "").startswith("-") and not {"-", "−"} & set(text):
            return "-" + text.replace("(", "").replace(")", "").strip()
        return text
