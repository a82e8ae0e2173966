"""Generated claims before they become columns, and the small tools that every kind of them uses."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

from claimlab.records import SUPPORTS, Evidence

# Private-use characters, which stand around the unsupported words while a claim is being edited.
_OPEN, _CLOSE = "\ue000", "\ue001"
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")


@dataclass(frozen=True)
class Row:
    """A claim whose unsupported words are `marked`."""

    claim: str
    label: str
    kind: str
    preceding: str = ""

    @property
    def text(self) -> str:
        return unmarked(self.claim)

    @property
    def spans(self) -> tuple[tuple[int, int], ...] | None:
        if self.label == SUPPORTS:
            return ()
        marks = enumerate(re.finditer(f"{_OPEN}.*?{_CLOSE}", self.claim))
        return tuple((found.start() - 2 * at, found.end() - 2 * at - 2) for at, found in marks) or None


@dataclass(frozen=True)
class Group:
    """Claims that share their evidence."""

    evidence: tuple[Evidence, ...]
    rows: list[Row]


@cache
def word_lists(name: str) -> dict[str, Any]:
    return tomllib.loads((files("claimlab.generation") / "words" / f"{name}.toml").read_text(encoding="utf-8"))


def marked(words: str) -> str:
    return f"{_OPEN}{unmarked(words)}{_CLOSE}"


def unmarked(text: str) -> str:
    return text.replace(_OPEN, "").replace(_CLOSE, "")


def chosen(template: str, random: Random) -> str:
    """With one option in place of each "(this|that)"."""
    return _CHOICE.sub(lambda found: random.choice(found[1].split("|")), template)


def capitalised(text: str) -> str:
    return re.sub(f"^({_OPEN}?)([a-z])(?![A-Z])", lambda found: found[1] + found[2].upper(), text)


def sentence(clause: str, end: str = ".") -> str:
    """With a capital, a full stop, and "a" or "an" to suit words that were swapped in."""
    clause = re.sub(rf"\ba (?={_OPEN}?(?:(?!uni|us|[Ee]u|one)[aeioAEIO]|8|1[18](?![\d])))", "an ", clause)
    clause = re.sub(rf"\ban (?={_OPEN}?(?:[bcdfgj-np-tv-z2-79]|1(?![18])))", "a ", clause)
    return capitalised(clause.removesuffix(".")) + end


def joined(clauses: list[str], link: str) -> str:
    return (link if link == "; " else ", ").join(clauses[:-1]) + link + clauses[-1]


def phrase(name: str, random: Random) -> str:
    return chosen(random.choice(word_lists("phrases")[name]), random)
