"""Whether the words that a claim puts in quotation marks stand in a source."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

FEWEST_WORDS = 3
# A passage is taken for the one that was misquoted if it has this share of the quotation's words, in order.
NEAR = 0.6

_QUOTATION = re.compile(
    r"""(?<![\w"])"(?=\S)([^"“”\n]{1,1500})(?<=\S)["”](?!\w)|[“„]([^“”„"\n]{1,1500})[”“"]|``([^`\n]{1,1500}?)''"""
    r"""|«([^«»\n]{1,1500})»|»(?=\S)([^«»\n]{1,1500})«|「([^「」\n]{1,1500})」"""
    r"""|(?<![\w'’])['‘](?=[^\W\d])((?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,1500})(?<=\S)['’](?!\w)"""
)
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+")
# An ellipsis, or an editor's brackets with the word that they touch.
_GAP = re.compile(r"\. ?\. ?\.|…|\w{0,30}\[[^\[\]]*\]\w*")
_SPEECH = (
    r"said|says?|saying|stat(?:es|ed|ing)|told|tells|wr(?:ote|ites)|add(?:s|ed)|call(?:s|ed|ing)|describ(?:es|ed|ing)|"
    r"quot(?:es|ed|ing)|declar(?:es|ed)|warn(?:s|ed)|repl(?:ies|ied)|according to|not(?:es|ed)|claim(?:s|ed)|explained"
)
_IS_ATTRIBUTED = re.compile(rf"\b(?:{_SPEECH})\b", re.IGNORECASE)
# As in: "We will," she said, "stay open."
_INTERRUPTION = re.compile(rf"""["”'’] [^"“”]{{0,60}}?\b(?:{_SPEECH})\b[^"“”]{{0,60}}?[,.:] ["“'‘]""")
_INTRODUCES_A_NAME = re.compile(
    r"\b(?:so-called|called|named|(?:en)?titled|dubbed|known as|term|phrase|word|such as|like|e\.g\.|for example|"
    r"question|query|"
    r"song|book|film|movie|album|novel|show|series|article|paper|poem|episode|select|click(?: on)?|choose|type)[,:]? $",
    re.IGNORECASE,
)

Span = tuple[int, int]


def _folded(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.replace(",", "").casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@dataclass(frozen=True)
class _Source:
    """A source's words run together, so that "don't" is "do n't" and "e-mail" is "email"."""

    words: list[str]
    letters: str
    boundaries: frozenset[int]

    def has(self, pieces: list[list[str]]) -> bool:
        """Whether each run of words stands in it, in this order."""
        at = 0
        for wanted in map("".join, pieces):
            at = self.letters.find(wanted, at)
            while at >= 0 and not {at, at + len(wanted)} <= self.boundaries:
                at = self.letters.find(wanted, at + 1)
            if at < 0:
                return False
            at += len(wanted)
        return True

    def nearest(self, quoted: list[str]) -> list[str]:
        """The passage around the place where most of these words stand at their own distances."""
        places: dict[str, list[int]] = {}
        for at, word in enumerate(quoted):
            places.setdefault(word, []).append(at)
        starts = Counter(at - place for at, word in enumerate(self.words) for place in places.get(word, ()))
        start = max(starts, key=lambda one: sum(starts[one + shift] for shift in (-1, 0, 0, 1)), default=0)
        return self.words[max(start - 5, 0) : max(start + len(quoted) + 5, 0)]


@lru_cache(maxsize=64)
def _readings(source: str) -> list[_Source]:
    readings = []
    for text in dict.fromkeys([source, _INTERRUPTION.sub(" ", source)]):
        words = [_folded(word) for word in _WORD.findall(text)]
        readings.append(_Source(words, "".join(words), frozenset(accumulate(map(len, words), initial=0))))
    return readings


def _quotations(claim: str) -> Iterator[list[list[re.Match[str]]]]:
    """The runs of words of each quotation that is no title or term."""
    for found in _QUOTATION.finditer(claim):
        start, end = found.span(found.lastindex or 0)
        edges = [start, *(edge for gap in _GAP.finditer(claim, start, end) for edge in gap.span()), end]
        pieces = [list(_WORD.finditer(claim, *span)) for span in zip(edges[::2], edges[1::2], strict=True)]
        words = claim[start:end].split()
        long_words = [word for word in words if len(word) > 4] or words[:1] + words[-1:]
        is_title = not any(word[0].islower() for word in long_words) and not claim[start:end].isupper()
        is_title &= sum(word[0].isupper() for word in words) > 1
        is_named = _INTRODUCES_A_NAME.search(claim, max(found.start() - 20, 0), found.start())
        if len(words) >= FEWEST_WORDS and any(pieces) and not is_title and not is_named:
            yield [piece for piece in pieces if piece]


def _differences(quoted: list[str], passage: list[str]) -> tuple[int, list[Span]]:
    """How many words match, and the runs that do not. Where words were left out, those on both sides count."""
    changes = SequenceMatcher(None, quoted, passage, autojunk=False).get_opcodes()
    runs = [(start, end) for change, start, end, *_ in changes if change in ("replace", "delete")]
    runs += [(at - 1, at + 1) for change, at, *_ in changes if change == "insert" and 0 < at < len(quoted)]
    return sum(end - start for change, start, end, *_ in changes if change == "equal"), runs


def _misquoted(pieces: list[list[re.Match[str]]], source: _Source) -> tuple[int, list[Span]]:
    matched, spans = 0, []
    for piece in pieces:
        quoted = [_folded(word[0]) for word in piece]
        same, runs = (len(piece), []) if source.has([quoted]) else _differences(quoted, source.nearest(quoted))
        matched += same
        spans += [(piece[first].start(), piece[last - 1].end()) for first, last in runs]
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            earlier = merged.pop()
            start, end = earlier[0], max(end, earlier[1])
        merged.append((start, end))
    return matched, merged


def unfound_quotations(claim: str, sources: Sequence[str]) -> list[Span]:
    """The characters of the claim's quotations that differ from the nearest passage of any one source, or a whole
    quotation where nothing is near. With nothing near and no speaker, the marks are taken for scare quotes."""
    spans = []
    for pieces in _quotations(claim):
        readings = [reading for source in sources for reading in _readings(source)]
        quoted = [[_folded(word[0]) for word in piece] for piece in pieces]
        if any(reading.has(quoted) for reading in readings):
            continue
        whole = (pieces[0][0].start(), pieces[-1][-1].end())
        nearest = (_misquoted(pieces, reading) for reading in readings)
        matched, differing = max(nearest, key=lambda one: (one[0], sum(a - b for a, b in one[1])), default=(0, []))
        is_near = matched >= NEAR * sum(map(len, pieces))
        is_attributed = _IS_ATTRIBUTED.search(f"{claim[max(whole[0] - 80, 0) : whole[0]]} {claim[whole[1] :][:40]}")
        if is_near and (is_attributed or matched > FEWEST_WORDS):
            spans += differing or [whole]
        elif is_attributed:
            spans.append(whole)
    return spans
