"""Joins lines. A hyphen at a line's end may be the word's own, or only mark the break."""

import re
from collections.abc import Iterable
from functools import cache

from spellchecker import SpellChecker

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BEFORE_HYPHEN = re.compile(r"(?<![\w-])(\w+-)*(\w+)-$")
# Scripts that put no space between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
# As in "pre- and post-war".
_CONJUNCTIONS = frozenset(["and", "or", "und", "oder", "bzw", "sowie", "och", "og"])
# These also end words that no dictionary lists, such as "rehashing".
_ENDINGS = frozenset(["ing", "ed", "er", "ers", "es", "able", "less", "ness", "ment", "ion", "ions", "ally", "ism"])


@cache
def _english() -> SpellChecker:
    return SpellChecker("en")


class Joiner:
    """Goes by how the document spells a word elsewhere, and then by an English dictionary."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._words = {word for text in texts for word in _WORD.findall(text.lower())}

    def joined(self, lines: Iterable[str]) -> str:
        parts: list[str] = []
        for line in filter(None, lines):
            if parts:
                parts[-1] = self.before(parts[-1], line)
            parts.append(line)
        return "".join(parts)

    def before(self, line: str, following: str) -> str:
        """`line`, ready for `following` to be added."""
        if broken := _BEFORE_HYPHEN.search(line[-80:]):
            rest = _WORD.match(following)
            if not rest:
                return line
            if rest[0] in _CONJUNCTIONS and broken[2].lower() + rest[0] not in _english():
                return f"{line} "
            return line if self._keeps_hyphen(broken[2], rest[0], bool(broken[1])) else line[:-1]
        is_unspaced = _UNSPACED.match(line[-1]) and _UNSPACED.match(following)
        is_in_address = re.search(r"(https?:|(//|www\.)\S*\.)$", line[-120:]) and re.match(
            r"[a-z/]\S*[./]\w", following
        )
        return line if is_unspaced or is_in_address or re.search(r"\S[–—/]$", line[-2:]) else f"{line} "

    def _keeps_hyphen(self, start: str, rest: str, is_in_compound: bool) -> bool:
        end = rest.split("-")[0]
        whole = f"{start}{end}".lower()
        if not start.isalpha() or start[-1].isupper() != end[0].isupper() or len(start) == 1:
            return whole not in self._words
        if f"{start}-{rest}".lower() in self._words:
            return True
        if whole in self._words or whole in _english():
            return False
        if is_in_compound or (start.isupper() and len(start) > 2 and len(end) > 2 and end.lower() in _english()):
            return True
        are_words = all(len(part) > 1 and part.lower() in _english() for part in (start, end))
        return are_words and end.lower() not in _ENDINGS and len(whole) > 5
