"""Which words of a deciding sentence to mark. The model marks none there, so a plain rule finds them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from claimlab.text.sentences import denies
from claimlab.text.terms import analyzer, is_number

Role = Literal["", "same", "differs"]
# A figure with its separators, a character of a script that has no spaces, or a word.
_WORD = re.compile(r"\d+(?:[.,:]\d+)*|[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]+(?:['’]t\b)?")
_DENIES = "(denial)"
# These say too little to count as a match or as a difference. The search's own list has the rest.
_EMPTY = frozenset(["am", "been", "did", "do", "does", "had", "has", "have", "its", "s", "were"])


@dataclass(frozen=True)
class Word:
    start: int
    end: int
    stem: str


@dataclass(frozen=True)
class Gap:
    """Words in a row that the other sentence lacks, and the stems on either side. A sentence's edge is blank."""

    words: list[Word]
    before: str
    after: str


def _stem(word: str) -> str:
    if denies(word):
        return _DENIES
    if word[0].isdigit():
        return word.replace(",", "")
    return "" if word.lower() in _EMPTY else " ".join(analyzer().analyze(word))


def _words(text: str) -> list[Word]:
    return [Word(*found.span(), stem) for found in _WORD.finditer(text) if (stem := _stem(found[0]))]


def _gaps(words: Sequence[Word], other: Sequence[Word]) -> list[Gap]:
    stems = {word.stem for word in other}
    runs = [list(run) for _, run in groupby(words, lambda word: word.stem in stems)]
    return [
        Gap(run, runs[at - 1][-1].stem if at else "", runs[at + 1][0].stem if at + 1 < len(runs) else "")
        for at, run in enumerate(runs)
        if run[0].stem not in stems
    ]


def _differing(claim: list[Word], source: list[Word], wrong: list[Word]) -> list[Word]:
    """A denial that the claim lacks; else figures for figures; else what stands in the place of the claim's words."""
    theirs = _gaps(source, claim)
    lacking = [word for gap in theirs for word in gap.words]
    ours = _gaps(claim, source)
    marked = {word.stem for word in wrong}
    ours = [gap for gap in ours if any(word.stem in marked for word in gap.words)] or ours
    sides = {("before", gap.before) for gap in ours} | {("after", gap.after) for gap in ours}
    in_place = [word for gap in theirs if {("before", gap.before), ("after", gap.after)} & sides for word in gap.words]
    if denials := [word for word in lacking if word.stem == _DENIES]:
        return denials
    if any(is_number(word.stem) for gap in ours for word in gap.words):
        for among in (in_place, lacking):
            if figures := [word for word in among if is_number(word.stem)]:
                return figures
    return in_place


def source_words(claim: str, source: str, wrong: str | None = None) -> list[tuple[str, Role]]:
    """The source in pieces. `wrong` is given for a refutation, and has those of the claim's words that were marked."""
    ours, theirs = _words(claim), _words(source)
    stems = {word.stem for word in ours}
    differing = set() if wrong is None else set(_differing(ours, theirs, _words(wrong)))

    def role_of(word: Word) -> Role:
        return "differs" if word in differing else "same" if word.stem in stems else ""

    pieces: list[tuple[str, Role]] = []
    done = 0
    for role, run in groupby(theirs, role_of):
        if role:
            words = list(run)
            pieces += [(source[done : words[0].start], ""), (source[words[0].start : words[-1].end], role)]
            done = words[-1].end
    pieces.append((source[done:], ""))
    return [piece for piece in pieces if piece[0]]
