"""Page titles, and finding a claim's subject among them."""

import re
import unicodedata
from collections.abc import Callable

ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "-COLON-": ":"}
_ESCAPE = re.compile("|".join(ESCAPES))
_WORD = re.compile(r"[^\W_]+")
LONGEST_TITLE_IN_WORDS = 20


def unescape(text: str) -> str:
    """FEVER's text as a person would write it."""
    return unicodedata.normalize("NFC", _ESCAPE.sub(lambda match: ESCAPES[match[0]], text))


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).casefold())


def title_key(title: str) -> str:
    """A title without case, punctuation or a suffix such as "(film)"."""
    return " ".join(words(re.sub(r"(?<=\S)\s+\([^()]*\)$", "", title)))


def subject_key(claim: str, is_title: Callable[[str], bool]) -> str | None:
    """The claim's longest prefix, with or without a leading "The", that is a title's key."""
    start = words(claim)[:LONGEST_TITLE_IN_WORDS]
    for end in range(len(start), 0, -1):
        prefix = " ".join(start[:end])
        for key in (prefix, prefix.removeprefix("the ")):
            if key != "the" and is_title(key):
                return key
    return None
