"""Running text to sentences, in time that is linear in its length.

ICU finds the boundaries, by Unicode's rules for every script. It knows nothing of abbreviations, footnotes or wrapped
lines, so it is shown a copy of the text, of the same length, in which those cannot mislead it.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from icu4py.breakers import SentenceBreaker

from claimlab.text import abbreviations as words

LONGEST_SENTENCE = 4000
# A line this near the paragraph's width, once the next word is added, was full.
FULL_LINE, NARROWEST_WRAP = 0.85, 40
_PIECE = re.compile(rf"\S.{{0,{LONGEST_SENTENCE - 1}}}(?<=\S)(?=\s|\Z)|\S{{1,{LONGEST_SENTENCE}}}", re.DOTALL)
_PARAGRAPH = re.compile(r"(?:^[^\S\n]*+\S.*+\n?)+", re.MULTILINE)
_ENDED = re.compile(r"""[.!?؟。！？।]["'”’»)\]]{0,3}$""")
# A bullet, a numbered item, a heading or a speaker.
_OPENS_BLOCK = re.compile(r"[-*•–◦▪‣]\s|#|\d{1,2}[.)]\s|[A-Z][\w.]{0,20}(?: [A-Z][\w.]{0,20}){0,2}:\s")
_FOOTNOTES = re.compile(r"(?<=[.!?])(?:\[[\d, –-]{1,200}+\]|[⁰¹²³⁴-⁹*†‡])++")
_LIST_NUMBER = re.compile(r"^([^\S\n]{0,9}\d{1,3}(?:\.\d{1,2}){0,4})\.(?= \S)", re.MULTILINE)
_WORD_AND_STOP = re.compile(r"(?<![\w.'’])((?:[^\W\d]{1,12}+\.){1,6})(?=[^\S\n]{0,9}+(\w{0,12}))")
_NUMBER_AND_STOP = re.compile(r"(?<![\w.,])(\w{1,9}+ )?(\d{1,3})\.(?= {1,3}(\w{1,14}))")
# As in an address, in "Yahoo! shares" and in: "Why?" she asked.
_MARK_WITHIN = re.compile(r"""[!?](?=["'”’»)]{0,2} [a-z]{2,20}+\b|[a-z\d=.)])""")
# As "iPhone", "mRNA" and "p53", which keep their small letter at the start of a sentence.
_SMALL_NAME = re.compile(r"(?<=\.)(\s{1,9}+)[a-z](?=[a-z]{0,9}+[A-Z\d])")
_GAP = re.compile(r"(?<=\S)\s++")
# A sentence, up to a word that may be an abbreviation, whose "that" still waits for its verb.
_OPEN_CLAUSE = re.compile(r"\b(?:that|whether|dass|dat|que|denie[sd]) ((?:[\w'’&-]+,? ){0,5})[A-Z]\w{0,6}[.!]\s*$")
_VERB = re.compile(r"\b(?:[a-z]+(?:ed|[^s']s)|are|were|had|have|did|will|can|won|lost|left|met|beat|ran|went|saw)\b")
_LOOKED_BACK = 200


def denies(text: str) -> bool:
    return any(word in words.DENIALS or word[-3:] in ("n't", "n’t") for word in re.findall(r"[\w'’]+", text.lower()))


def is_ended(line: str) -> bool:
    return bool(_ENDED.search(line[-4:]))


def breaks_off(text: str) -> bool:
    """Whether it ends in a word with which no sentence ends."""
    return text[-20:].rpartition(" ")[2] in words.NEVER_LAST


def _first_word(text: str) -> str:
    return re.split(r"\W", text[:20], maxsplit=1)[0]


def _may_go_on(line: str, following: str) -> bool:
    return (
        not is_ended(line)
        and not _OPENS_BLOCK.match(following)
        and _first_word(following) not in words.SENTENCE_OPENERS
    )


def _continues(line: str, following: str, width: int | None, reaches_a_stop: bool) -> bool:
    """Whether the break between two lines is only a wrap. `width` is that of a paragraph which looks wrapped."""
    if _OPENS_BLOCK.match(following) or line.startswith("#"):
        return False
    last = line.rsplit(maxsplit=1)[-1]
    if line.endswith(",") or last in words.NEVER_LAST or (last[-1] == "." and last[:-1].lower() in words.TITLES):
        return True
    if _parts_words_from_denial(line, following):
        return True
    if following[0].islower() and not is_ended(line):
        return True
    if reaches_a_stop and denies(line[-_LOOKED_BACK:]) and (line.endswith(":") or _may_go_on(line, following)):
        return True
    return (
        width is not None
        and len(f"{line} {following.split(maxsplit=1)[0]}".encode(errors="replace")) > FULL_LINE * width
    )


def _stops_ahead(lines: list[str]) -> list[bool]:
    """For each line, whether a sentence ends in it or below it, before a list or a speaker begins."""
    found, stops = False, []
    for line in reversed(lines):
        found = found or is_ended(line) or ". " in line
        stops.append(found)
        found = found and not _OPENS_BLOCK.match(line)
    return stops[::-1]


def joined_lines(text: str) -> str:
    """A paragraph with line breaks set by hand, without those that stand within a sentence."""
    lines = [line for line in (" ".join(line.split()) for line in text.split("\n")) if line]
    breaks = [
        " " if _continues(line, following, None, stop) or (stop and _may_go_on(line, following)) else "\n"
        for (line, following), stop in zip(pairwise(lines), _stops_ahead(lines)[1:], strict=True)
    ]
    return "".join(line + end for line, end in zip(lines, [*breaks, ""], strict=False))


def _unwrapped(paragraph: re.Match[str]) -> str:
    raw = paragraph[0].removesuffix("\n").split("\n")
    lines = [line.strip() for line in raw]
    width = max(len(line.encode(errors="replace")) for line in lines)
    is_prose = is_ended(lines[-1]) or any(line[0].islower() for line in lines[1:])
    wrap = width if is_prose and width >= NARROWEST_WRAP else None
    breaks = [
        " " if _continues(line, following, wrap, stop) else "\n"
        for (line, following), stop in zip(pairwise(lines), _stops_ahead(lines)[1:], strict=True)
    ]
    return "".join(line + end for line, end in zip(raw, [*breaks, "\n" * paragraph[0].endswith("\n")], strict=True))


def _without_page_breaks(text: str) -> str:
    def as_one_break(gap: re.Match[str]) -> str:
        if "\f" not in gap[0]:
            return gap[0]
        line, following = text[max(gap.start() - 4, 0) : gap.start()], text[gap.end() : gap.end() + 40]
        return (" " if _may_go_on(line, following) else "\n").ljust(len(gap[0]))

    return _GAP.sub(as_one_break, text) if "\f" in text else text


def _without_abbreviations(text: str, language: str) -> str:
    titles = words.TITLES | words.TITLES_BY_LANGUAGE.get(language, frozenset())

    def masked_word(match: re.Match[str]) -> str:
        word, following = match[1][:-1], match[2]
        is_initials = ("." in word or (len(word) == 1 and word.isupper())) and max(map(len, word.split("."))) < 3
        has_no_vowel = bool(re.fullmatch(r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,4}", word))
        may_end = is_initials or has_no_vowel or word.lower() in words.MAY_END or word == "ms"
        goes_on = (
            (word.lower() in titles and word != "ms")
            or (word.lower() in words.BEFORE_A_NUMBER and following[:1].isdigit())
            or (may_end and following not in words.SENTENCE_OPENERS)
            # The first half of "z. B." or "d. h."
            or (len(word) == len(following) == 1 and text[match.end(2) : match.end(2) + 1] == ".")
        )
        return f"{word}," if goes_on else match[1]

    def masked_ordinal(match: re.Match[str]) -> str:
        before, following = (match[1] or "").strip().lower(), match[3]
        may_be_one = language in words.ORDINALS_WITH_A_STOP or before in words.BEFORE_AN_ORDINAL
        goes_on = following in words.MONTHS_AFTER_AN_ORDINAL or (may_be_one and following not in words.SENTENCE_OPENERS)
        is_caption = match.start() == 0 and before in ("table", "figure", "tabelle", "tabel")
        return f"{match[0][:-1]}," if is_caption or goes_on else match[0]

    return _NUMBER_AND_STOP.sub(masked_ordinal, _WORD_AND_STOP.sub(masked_word, text))


def _parts_words_from_denial(sentence: str, following: str) -> bool:
    """As after "It is false that Xyz.", where Xyz is an abbreviation that no list has."""
    clause = _OPEN_CLAUSE.search(sentence[-_LOOKED_BACK:])
    return (
        clause is not None
        and "\n" not in clause[0]
        and not _VERB.search(clause[1])
        and _first_word(following) not in words.SENTENCE_OPENERS
        and denies(sentence[-_LOOKED_BACK:])
    )


def _cuts(text: str, language: str) -> Iterator[int]:
    shown = re.sub("[\0\r\ud800-\udfff]", " ", text)
    shown = _PARAGRAPH.sub(_unwrapped, _without_page_breaks(shown))
    shown = _FOOTNOTES.sub(lambda marks: ")" * len(marks[0]), shown)
    shown = _without_abbreviations(_LIST_NUMBER.sub(r"\1)", shown), language[:2].lower())
    # ICU takes a full stop before a small letter for an abbreviation, and any other mark for an end.
    shown = re.sub(r"(?<=\. )[a-z]", "X", shown) if shown.islower() else _MARK_WITHIN.sub(",", shown)
    shown = _SMALL_NAME.sub(r"\1X", shown)
    position = 0
    yield position
    # Lengths, since ICU's own offsets count UTF-16 units.
    for sentence in SentenceBreaker(shown, language):
        position += len(sentence)
        if position == len(shown) or not _parts_words_from_denial(sentence, shown[position : position + 20]):
            yield position


def sentence_spans(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Where each sentence starts and ends. Every character but white space is in exactly one."""
    return [
        piece.span() for start, end in pairwise(_cuts(text, language)) for piece in _PIECE.finditer(text, start, end)
    ]


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
