"""Markdown."""

import re

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from claimlab.documents.blocks import Block
from claimlab.documents.markup import _blocks, _without


def markdown_blocks(text: str) -> list[Block]:
    without_front_matter = re.sub(r"\A---\n\w[\w-]*:.*?\n---\n", "", text, count=1, flags=re.DOTALL)
    # A line break stays one, so that the splitter can tell wrapped prose from one claim a line.
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(without_front_matter)
    return list(_blocks(_without(BeautifulSoup(html, "lxml"), "script, style, s"), keep_lines=True))
