"""What a page's style sheets say about each element, as far as it bears on what is seen."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import tinycss2
from cssselect2 import parser as selectors
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

Style = dict[str, str]
# The page is seen in a window of this many pixels.
WINDOW_WIDTH = 1280
LARGEST_SHEET = 5_000_000
_SHORT_NAMES = {"text-decoration-line": "text-decoration", "background-color": "background", "overflow-y": "overflow"}
_PROPERTIES = frozenset(
    """
    display visibility opacity text-decoration vertical-align font-weight font-size color background background-image
    height max-height overflow clip clip-path position left top text-indent white-space animation transition transform
    font-family margin-left margin-right padding mso-list
    """.split()  # noqa: SIM905
)
# For a page whose style sheets are not at hand: what the common frameworks mean by these classes.
_USUAL_CLASSES = """
.hidden:not([class*=":"]), .d-none:not([class*="-block"], [class*="-inline"], [class*="-flex"], [class*="-table"]),
.is-hidden, .sr-only, .visually-hidden, .screen-reader-text { display: none }
.line-through, .text-decoration-line-through, .strikethrough { text-decoration: line-through }
"""


class _Declaration(NamedTuple):
    name: str
    value: str
    important: bool


class _Rule(NamedTuple):
    selector: str
    specificity: tuple[int, ...]
    declarations: list[_Declaration]


class Styles:
    """`folder` holds the page, and perhaps the style sheets that it links to."""

    def __init__(self, page: LexborHTMLParser, folder: Path | None) -> None:
        sheets = [
            _linked(node, folder) if node.tag == "link" else node.text()
            for node in page.css("style, link[rel=stylesheet i]")
            if _is_for_screen(node.attrs.get("media") or "all") and (node.parent and node.parent.tag != "noscript")
        ]
        self.is_complete = None not in sheets
        rules = [rule for sheet in filter(None, sheets) for rule in _rules(sheet)]
        rules.sort(key=lambda rule: rule.specificity)
        self._declared: dict[int, list[_Declaration]] = {}
        for rule in rules if self.is_complete else [*_rules(_USUAL_CLASSES), *rules]:
            try:
                nodes = page.css(rule.selector)
            except SelectolaxError:  # A browser, too, passes over a selector that it does not know.
                continue
            for node in nodes:
                self._declared.setdefault(node.mem_id, []).extend(rule.declarations)

    def of(self, node: LexborNode) -> Style:
        inline = node.attrs.get("style")
        declared = [*self._declared.get(node.mem_id, ()), *(_inline(inline) if inline else ())]
        return {one.name: one.value for one in sorted(declared, key=lambda one: one.important)}


def is_zero(value: str | None) -> bool:
    return bool(value and re.fullmatch(r"0*\.?0+[a-z%]*", value))


def stands_apart(style: Style) -> bool:
    """Whether an element within a line has room beside it, as a badge has."""
    room = (style[name].split()[:2][-1:] for name in ("margin-left", "margin-right", "padding") if style.get(name))
    return style.get("display", "").startswith("inline-") or not all(is_zero(width) for [width] in room)


def hides(style: Style) -> bool:
    """Whether nothing inside the element can be seen."""
    if style.get("display") == "none" or re.match(r"rect\((?:[01](?:px)?[, ]*){4}\)", style.get("clip", "")):
        return True
    # Text that fades in as one scrolls starts out transparent.
    if is_zero(style.get("opacity")) and not {"animation", "transition", "transform"} & style.keys():
        return True
    if style.get("overflow") == "hidden" and (is_zero(style.get("height")) or is_zero(style.get("max-height"))):
        return True
    moves = ["text-indent", "left", "top"] if style.get("position", "static") != "static" else ["text-indent"]
    is_off_screen = any(re.match(r"-(999|\d{4})", style.get(name, "")) for name in moves)
    return is_off_screen or style.get("clip-path") in ("inset(50%)", "inset(100%)")


def _linked(link: LexborNode, folder: Path | None) -> str | None:
    """Only a sheet that was saved with the page. Nothing is fetched."""
    address = unquote(re.split("[?#]", link.attrs.get("href") or "")[0])
    if folder is None or not re.fullmatch(r"[^/\\:\0][^:\0]{0,200}\.css", address):
        return None
    path = folder / address
    if not path.is_file() or path.stat().st_size > LARGEST_SHEET:
        return None
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _is_for_screen(media: str) -> bool:
    def holds(condition: str) -> bool:
        width = re.fullmatch(
            r"\(\s*(min-width\s*:|max-width\s*:|width\s*[<>]=?)\s*(\d+\.?\d*)(px|r?em)\s*\)", condition
        )
        if not width:
            return condition.removeprefix("only ") in ("screen", "all", "not print")
        pixels = float(width[2]) * (1 if width[3] == "px" else 16)
        return pixels <= WINDOW_WIDTH if "min" in width[1] or ">" in width[1] else pixels >= WINDOW_WIDTH

    return any(all(holds(part.strip()) for part in query.split(" and ")) for query in media.lower().split(","))


@lru_cache(maxsize=16)
def _rules(sheet: str) -> list[_Rule]:
    return list(_flattened(tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)))


def _flattened(rules: Sequence[Any]) -> Iterator[_Rule]:
    for rule in rules:
        if rule.type == "at-rule" and rule.content:
            is_media = rule.lower_at_keyword == "media" and _is_for_screen(tinycss2.serialize(rule.prelude))
            if is_media or rule.lower_at_keyword == "layer":
                yield from _flattened(tinycss2.parse_rule_list(rule.content, True, True))
        elif rule.type == "qualified-rule" and (declarations := _declarations(rule.content)):
            for selector in _selectors(rule.prelude):
                try:
                    [parsed] = selectors.parse(selector)
                except ValueError:
                    continue
                if parsed.pseudo_element is None:
                    yield _Rule(selector, parsed.specificity, declarations)


def _selectors(prelude: Sequence[Any]) -> list[str]:
    parts: list[list[Any]] = [[]]
    for token in prelude:
        if token == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return [tinycss2.serialize(part).strip() for part in parts]


@lru_cache(maxsize=4096)
def _inline(style: str) -> list[_Declaration]:
    return _declarations(style)


def _declarations(content: Any) -> list[_Declaration]:
    return [
        _Declaration(name, tinycss2.serialize(one.value).strip().lower(), one.important)
        for one in tinycss2.parse_blocks_contents(content, skip_comments=True)
        if one.type == "declaration" and (name := _SHORT_NAMES.get(one.lower_name, one.lower_name)) in _PROPERTIES
    ]
