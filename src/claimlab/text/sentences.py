"""Running text to sentences, in time that is linear in its length.

ICU finds the boundaries, by Unicode's rules for every script. It knows nothing of abbreviations, footnotes or wrapped
lines, so it is shown a copy of the text, of the same length, in which those cannot mislead it.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from icu4py.breakers import SentenceBreaker

from claimlab.text.abbreviations import ABBREVIATIONS, BEFORE_A_NUMBER, NEVER_LAST, SENTENCE_OPENERS

LONGEST_SENTENCE = 4000
# A line this near the paragraph's width, once the next word is added, was full.
FULL_LINE, NARROWEST_WRAP = 0.85, 40
_PIECE = re.compile(rf"\S.{{0,{LONGEST_SENTENCE - 1}}}(?<=\S)(?=\s|\Z)|\S{{1,{LONGEST_SENTENCE}}}", re.DOTALL)
_PARAGRAPH = re.compile(r"(?:^[^\S\n]*+\S.*+\n?)+", re.MULTILINE)
_ENDED = re.compile(r"""[.!?؟。！？।]["'”’»)\]]{0,3}$""")
# A bullet, a numbered item, a heading or a speaker.
_OPENS_BLOCK = re.compile(r"[-*•–]\s|#|\d{1,2}[.)]\s|[A-Z][\w.]{0,20}(?: [A-Z][\w.]{0,20}){0,2}:\s")
_FOOTNOTES = re.compile(r"(?<=[.!?])(?:\[[\d, –-]{1,200}+\])++")
_LIST_NUMBER = re.compile(r"^([^\S\n]{0,9}\d{1,3})\.(?= \S)", re.MULTILINE)
_WORD_AND_STOP = re.compile(r"(?<![\w.'’])((?:[^\W\d]{1,12}+\.){1,6})(?=\s{0,9}+(\w{0,12}))")


def _continues(line: str, following: str, width: int | None) -> bool:
    """Whether the break between two lines is only a wrap. `width` is that of a paragraph which looks wrapped."""
    if _OPENS_BLOCK.match(following) or line.startswith("#"):
        return False
    if line.endswith(",") or line.rsplit(maxsplit=1)[-1] in NEVER_LAST:
        return True
    if following[0].islower() and not _ENDED.search(line[-4:]):
        return True
    return (
        width is not None
        and len(f"{line} {following.split(maxsplit=1)[0]}".encode(errors="replace")) > FULL_LINE * width
    )


def _unwrapped(paragraph: re.Match[str]) -> str:
    raw = paragraph[0].removesuffix("\n").split("\n")
    lines = [line.strip() for line in raw]
    width = max(len(line.encode(errors="replace")) for line in lines)
    is_prose = bool(_ENDED.search(lines[-1][-4:])) or any(line[0].islower() for line in lines[1:])
    wrap = width if is_prose and width >= NARROWEST_WRAP else None
    breaks = [" " if _continues(line, following, wrap) else "\n" for line, following in pairwise(lines)]
    return "".join(line + end for line, end in zip(raw, [*breaks, "\n" * paragraph[0].endswith("\n")], strict=True))


def _without_abbreviations(text: str, language: str) -> str:
    known = ABBREVIATIONS["en"] | ABBREVIATIONS.get(language[:2].lower(), frozenset())

    def masked(match: re.Match[str]) -> str:
        word, following = match[1][:-1], match[2]
        is_initials = "." in word or (len(word) == 1 and word.isupper())
        goes_on = (
            word.lower() in known
            or (word.lower() in BEFORE_A_NUMBER and following[:1].isdigit())
            or (is_initials and all(len(part) < 3 for part in word.split(".")) and following not in SENTENCE_OPENERS)
        )
        return f"{word}," if goes_on else match[1]

    return _WORD_AND_STOP.sub(masked, text)


def _cuts(text: str, language: str) -> Iterator[int]:
    shown = re.sub("[\0\r\ud800-\udfff]", " ", text)
    shown = _PARAGRAPH.sub(_unwrapped, shown)
    shown = _FOOTNOTES.sub(lambda marks: ")" * len(marks[0]), shown)
    shown = _without_abbreviations(_LIST_NUMBER.sub(r"\1)", shown), language)
    if shown.islower():
        # ICU takes a full stop before a small letter for an abbreviation.
        shown = re.sub(r"(?<=\. )[a-z]", "X", shown)
    position = 0
    yield position
    # Lengths, since ICU's own offsets count UTF-16 units.
    for sentence in SentenceBreaker(shown, language):
        position += len(sentence)
        yield position


def sentence_spans(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Where each sentence starts and ends. Every character but white space is in exactly one."""
    return [
        piece.span() for start, end in pairwise(_cuts(text, language)) for piece in _PIECE.finditer(text, start, end)
    ]


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
