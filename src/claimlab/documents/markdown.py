"""Markdown, as GitHub shows it."""

import re
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from claimlab.documents.blocks import Block, Document
from claimlab.documents.markup import converted_document
from claimlab.documents.structure import structured

_FRONT_MATTER = re.compile(r"\A(?:---\n\w[\w-]*:.*?\n(?:---|\.\.\.)|\+\+\+\n.*?\n\+\+\+)[^\S\n]*(?:\n|\Z)", re.DOTALL)
_ALERT = re.compile(r"^> ?\[!([A-Z]+)\] *\n> ?", re.MULTILINE)
# These would swallow all that follows if they were left open. GitHub shows them as text.
_SWALLOWING = re.compile(
    r"<(script|style|title|textarea|template|select|iframe|noscript|noembed|noframes|xmp|plaintext|object|video|audio"
    r"|canvas|svg|button|dialog|datalist)(?=[\s>/])",
    re.IGNORECASE,
)
_PARSER = MarkdownIt("commonmark", {"breaks": True, "maxNesting": 100}).enable(["table", "strikethrough"])
_PARSER.use(footnote_plugin, inline=False).use(deflist_plugin)


def _no_mark(*_: Any) -> str:
    return ""


_PARSER.add_render_rule("footnote_ref", _no_mark)
_PARSER.add_render_rule("footnote_anchor", _no_mark)


def markdown_document(text: str) -> Document:
    text = _FRONT_MATTER.sub("", text.replace("\r\n", "\n"), count=1)
    text = _ALERT.sub(lambda alert: f"> {alert[1].title()}: ", text)
    closed = {name.lower() for name in re.findall(r"</(\w+)\s*>", re.sub(r"`[^`\n]*`", "", text))} - {"title"}

    def as_text(tag: re.Match[str]) -> str:
        return tag[0] if tag[1].lower() in closed else f"&lt;{tag[1]}"

    return converted_document(_SWALLOWING.sub(as_text, _PARSER.render(text)))


def markdown_blocks(text: str) -> list[Block]:
    return structured(markdown_document(text).blocks)
