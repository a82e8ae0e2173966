"""A source as a chatbot's log holds it: a string, an object with a text and a name, or a record."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from claimlab.data.cells import literal
from claimlab.documents.blocks import Block
from claimlab.records import ClaimlabError

_TEXT_KEYS = ("text", "page_content", "pageContent", "content", "passage", "chunk", "snippet", "body", "context")
_NAME_KEYS = ("name", "source", "file_name", "filename", "file", "title", "file_path", "url")
# LlamaIndex wraps a node in its score, and LangChain a document in its class.
_WRAPPERS = ("node", "kwargs", "document")
# What a retriever adds. Any other field beside a text is read too.
_BOOKKEEPING = re.compile(
    r"(?:\w+_)?id_?|(?:\w+_)?score|metadata\w*|meta|extra_info|embedding|type|class_name|relationships|mimetype|page"
    r"|page_number|rank|distance|index|hash|excluded_\w+|\w+_char_idx|\w+_template|\w+_resource"
)
_HTML = re.compile(r"\s*<(?:!doctype|html|body|div|p|h[1-6]|ul|ol|table|article|section)[\s>]", re.IGNORECASE)
# A longer value is prose, and a row is ended once it is this long.
LONGEST_VALUE, LONGEST_ROW = 160, 200
DEEPEST = 30


def is_html(text: str) -> bool:
    return bool(_HTML.match(text)) or ("<p>" in text and "</p>" in text and "`" not in text)


def _fields(source: Any) -> Any:
    """Of an object of LangChain or LlamaIndex, the fields that matter. Anything else is left as it is."""
    if isinstance(source, str):
        return literal(source)
    if isinstance(source, Mapping | list | tuple | int | float):
        return source
    fields = {key: getattr(source, key, None) for key in (*_TEXT_KEYS, *_NAME_KEYS, "metadata")}
    if not any(isinstance(fields[key], str) for key in _TEXT_KEYS):
        raise ClaimlabError(f"it is a {type(source).__name__}. Give a string, a record, or an object with a text.")
    return {key: value for key, value in fields.items() if isinstance(value, str | Mapping)}


def source_blocks(source: Any) -> tuple[str, list[Block]]:
    """Its name, which may be blank, and its blocks."""
    value = _fields(source)
    if isinstance(value, str):
        return "", _text_blocks(value)
    if not isinstance(value, Mapping):
        return "", list(_record_blocks(value, ()))
    value = next((value[key] for key in _WRAPPERS if isinstance(value.get(key), Mapping) and _wraps(value, key)), value)
    if isinstance(resource := value.get("text_resource"), Mapping):
        value = {**value, "text": resource.get("text")}
    metadata: Any = next((value[key] for key in ("metadata", "meta") if isinstance(value.get(key), Mapping)), {})
    name_key = next((key for key in _NAME_KEYS if _is_name(value.get(key))), None)
    names = [value.get(name_key), *(metadata.get(key) for key in _NAME_KEYS)]
    name = " ".join(str(next(filter(_is_name, names), "")).split())
    text_key = next((key for key in _TEXT_KEYS if isinstance(value.get(key), str)), None)
    if text_key is None:
        return name, list(_record_blocks(value, ()))
    rest = {key: one for key, one in value.items() if key not in (text_key, name_key) and one is not None}
    rest = {key: one for key, one in rest.items() if not _BOOKKEEPING.fullmatch(str(key))}
    text = literal(value[text_key])
    blocks = _text_blocks(text) if isinstance(text, str) else list(_record_blocks(text, ()))
    return name, [*_record_blocks(rest, ()), *blocks]


def _wraps(value: Mapping[str, Any], key: str) -> bool:
    return all(other in (key, "lc") or _BOOKKEEPING.fullmatch(str(other)) for other in value)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _text_blocks(text: str) -> list[Block]:
    from claimlab.documents.markdown import markdown_blocks
    from claimlab.documents.markup import html_blocks

    return html_blocks(text) if is_html(text) else markdown_blocks(text)


def _key_words(key: Any) -> str:
    """ "Outdoor Seating" for OutdoorSeating and "review date" for review_date, but "WiFi" as it is."""
    return re.sub(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", str(key)).strip()


def _is_plain(value: Any) -> bool:
    return not isinstance(value, Mapping | list | tuple) and len(str(value)) <= LONGEST_VALUE


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "unknown" if value is None else " ".join(str(value).split())


def _record_blocks(record: Any, path: tuple[str, ...]) -> Iterator[Block]:
    """Short values as rows, such as "attributes, WiFi: no; Music: unknown.", and long ones as prose."""
    if len(path) > DEEPEST:
        raise ClaimlabError(f"it nests more than {DEEPEST} deep.")
    if isinstance(record, list | tuple):
        for number, item in enumerate(record, 1):
            yield from _record_blocks(item, (*path[:-1], f"{path[-1]} {number}".strip(), "") if path else ("",))
        return
    where = ", ".join(filter(None, path))
    if not isinstance(record, Mapping):
        text = record.strip() if isinstance(record, str) else _shown(record)
        yield from [Block(f"{where}: {text}" if where else text)] if text else []
        return
    rows: list[list[str]] = [[]]
    nested = []
    for key, given in record.items():
        value = literal(given) if isinstance(given, str) else given
        if isinstance(value, list | tuple) and all(map(_is_plain, value)):
            value = ", ".join(map(_shown, value)) or "none"
        if not _is_plain(value):
            nested.append((_key_words(key), value))
            continue
        cell = f"{_key_words(key)}: {_shown(value)}"
        if sum(map(len, rows[-1])) + len(cell) > LONGEST_ROW:
            rows.append([])
        rows[-1].append(cell)
    for cells in filter(None, rows):
        yield Block(f"{where}{', ' if where else ''}{'; '.join(cells).removesuffix('.')}.", "row")
    for key, value in nested:
        yield from _record_blocks(value, (*path, key))
