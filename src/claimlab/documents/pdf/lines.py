"""Words to phrases, and phrases to lines, by where they stand."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from claimlab.documents.pdf.direction import as_read, is_mostly_right_to_left, is_right_to_left
from claimlab.documents.pdf.glyphs import ASCENT, DESCENT
from claimlab.documents.pdf.shapes import Box, Text, is_same_size
from claimlab.documents.symbols import UNKNOWN
from claimlab.text.scripts import lowered, raised

# In font sizes: the narrowest space, the widest gap within a phrase, and the widest after a list's marker.
SPACE, WIDE_GAP, MARKER_GAP = 0.17, 0.8, 3.0
BULLETS = "•◦▪▫■□●○◆◇‣⁃∙·➢➤►▶✓✔"
MARKER = rf"[{BULLETS}*→–—-]|\(?(?:\d{{1,3}}|[a-z]|[ivx]{{2,4}})[.)]|\[\d{{1,3}}\]"
_BAND = 4
_LEADER = re.compile(r" ?(?:[.·] ?){5,}")
_SURROGATE = re.compile("[\ud800-\udfff]")


def phrases_of(words: Iterable[Text], dots: Sequence[Box] = ()) -> list[Text]:
    runs: list[list[Text]] = []
    # The word that gives each run its baseline and size, filed by that baseline.
    bands: dict[int, list[tuple[Text, list[Text]]]] = defaultdict(list)
    for word in sorted(_with_drop_capitals(list(words)), key=lambda word: word.left):
        reach = range(int((word.baseline - word.size) // _BAND), int((word.baseline + word.size) // _BAND) + 1)
        near = [pair for band in reach for pair in bands.get(band, ()) if _belongs(word, *pair)]
        anchor, run = min(near, key=lambda pair: abs(pair[0].baseline - word.baseline), default=(None, []))
        if not run:
            runs.append(run)
        if (
            anchor is None
            or word.size > 1.1 * anchor.size
            or 0.3 < abs(word.baseline - anchor.baseline) < 0.1 * word.size
        ):
            bands[int(word.baseline // _BAND)].append((word, run))
        run.append(word)
    phrases = [_phrase(run, dots) for run in runs]
    return [phrase for phrase in phrases if phrase.text.strip(f"{UNKNOWN} ")]


def lines_of(phrases: Iterable[Text]) -> list[list[Text]]:
    """From the top down, each in the order of reading."""
    lines: list[list[Text]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        if not lines or phrase.baseline - lines[-1][0].baseline > 0.5 * max(phrase.size, lines[-1][0].size):
            lines.append([])
        lines[-1].append(phrase)
    return [sorted(line, key=lambda phrase: phrase.left, reverse=reads_leftwards(line)) for line in lines]


def reads_leftwards(texts: Iterable[Text]) -> bool:
    return is_mostly_right_to_left("".join(text.text for text in texts))


def as_one(parts: Sequence[Text], text: str | None = None) -> Text:
    """With the size and baseline that most of its characters have."""
    weights: Counter[float] = Counter()
    for part in parts:
        weights[part.size] += len(part.text)
    # A short word may have as long a mark, so the larger of two common sizes wins.
    size = max(size for size, weight in weights.items() if 3 * weight >= max(weights.values()))
    sized = [part for part in parts if part.size == size]
    baseline = max(sized, key=lambda part: len(part.text)).baseline
    return Text(
        min(part.left for part in parts),
        baseline - ASCENT * size,
        max(part.right for part in parts),
        baseline + DESCENT * size,
        " ".join(part.text for part in parts) if text is None else text,
        baseline,
        size,
        all(part.bold for part in sized if any(map(str.isalnum, part.text))) and any(part.bold for part in sized),
        min(part.order for part in parts),
    )


def _with_drop_capitals(words: list[Text]) -> list[Text]:
    """A large first letter stands beside several lines, and belongs to the top one."""
    for at, letter in enumerate(words[:-1]):
        rest = words[at + 1]
        is_beside = abs(rest.left - letter.right) < rest.size and letter.top - rest.size < rest.top < letter.y
        if len(letter.text) == 1 and letter.text.isupper() and letter.size > 1.8 * rest.size and is_beside:
            words[at : at + 2] = [
                replace(rest, text=letter.text, left=letter.left, right=rest.left),
                replace(rest, after_space=False),
            ]
    return words


def _belongs(word: Text, anchor: Text, run: list[Text]) -> bool:
    size = max(word.size, anchor.size)
    gap, shift = (word.left - max(one.right for one in run[-3:])) / size, abs(word.baseline - anchor.baseline) / size
    if shift > 0.25:
        is_script = not is_same_size(word.size, anchor.size) or (abs(gap) < SPACE and len(word.text) < 4)
        return is_script and shift < 0.62 and -1 < gap < 0.5 and min(word.size, anchor.size) > 0.4 * size
    if len(run) == 1 and gap < MARKER_GAP and _is_marker(run[0].text, word.text):
        return True
    return gap < (2 * SPACE if word.is_detached else WIDE_GAP)


def _is_marker(text: str, following: str) -> bool:
    """Before a figure, a dash is rather an empty cell."""
    return text in [*BULLETS, UNKNOWN] or bool(re.fullmatch(MARKER, text) and following[:1].isalpha())


def _phrase(words: list[Text], dots: Sequence[Box]) -> Text:
    whole = as_one(words, "")
    has_right_to_left = any(is_right_to_left(word.text) for word in words)
    is_leftwards = has_right_to_left and reads_leftwards(words)
    text, edge = "", words[0].left
    for shift, group in groupby(words, lambda word: _shift(word, whole)):
        piece = ""
        for word in group:
            is_spaced = word.left - edge > SPACE * whole.size or (word.after_space and not has_right_to_left)
            piece += " " * is_spaced + (word.text[::-1] if is_right_to_left(word.text) else word.text)
            edge = max(edge, word.right)
        if shift > 0 and not text:
            # A footnote's own number or sign.
            piece = f"{raised('', piece)} "
        elif shift > 0:
            piece = " " * piece.startswith(" ") + raised("" if is_leftwards else text, piece.lstrip())
        elif shift < 0:
            piece = lowered(text, piece)
        text += piece
    text = _SURROGATE.sub(UNKNOWN, as_read(text) if has_right_to_left else text)
    text = " ".join(_LEADER.sub(" … ", unicodedata.normalize("NFC", text)).split())
    # Symbol fonts often leave their bullet unnamed.
    whole.text = f"•{text[1:]}" if text.startswith(f"{UNKNOWN} ") and text.count(UNKNOWN) == 1 else text
    for dot in dots:
        gap = dot.left - whole.right if is_leftwards else whole.left - dot.right
        if whole.top < dot.y < whole.baseline and 0 < gap < 1.5 * whole.size and dot.width < 0.6 * whole.size and text:
            whole.text, whole.left, whole.right = f"• {text}", min(whole.left, dot.left), max(whole.right, dot.right)
    return whole


def _shift(word: Text, line: Text) -> int:
    """1 for raised text, and -1 for lowered."""
    rise = (line.baseline - word.baseline) / line.size
    if word.size < 0.9 * line.size:
        return 1 if rise > 0.15 else -1 if rise < -0.1 else 0
    return 1 if rise > 0.25 and len(word.text) < 4 else 0
