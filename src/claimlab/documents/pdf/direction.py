"""Right-to-left text. A page holds glyphs from left to right, and a sentence needs them as they are read."""

import re
import unicodedata

_RIGHT = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_LETTER = re.compile(f"[{_RIGHT}]")
_LEFT_LETTER = rf"[^\W\d_{_RIGHT}]"
_RIGHT_RUN = re.compile(rf"[{_RIGHT}](?:(?:(?!{_LEFT_LETTER}).)*[{_RIGHT}])?")
# Words in another script, and numbers, run from left to right even so.
_LEFT_RUN = re.compile(
    rf"\d*{_LEFT_LETTER}(?:[^{_RIGHT}]*(?:{_LEFT_LETTER}|\d))?|[$€£]?\d+(?:[.,:/٫٬]\d+)*%?",
)
_MIRRORED = str.maketrans("()[]", ")(][")


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_RIGHT_LETTER.search(text))


def is_mostly_right_to_left(text: str) -> bool:
    return not text.isascii() and 2 * len(_RIGHT_LETTER.findall(text)) > sum(map(str.isalpha, text))


def as_read(shown: str) -> str:
    """`shown` is a line's characters from left to right."""
    text = _turned(shown) if is_mostly_right_to_left(shown) else _RIGHT_RUN.sub(lambda run: _turned(run[0]), shown)
    # Shaped letters become plain ones.
    return re.sub("[\ufb1d-\ufdff\ufe70-\ufefc]+", lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)


def _turned(shown: str) -> str:
    text = _LEFT_RUN.sub(lambda run: run[0][::-1], shown)[::-1]
    # Files differ in which bracket they name, so the spaces around them decide.
    is_mirrored = len(re.findall(r"(?<!\S)[)\]]\w|\w[(\[](?!\w)", text)) > len(
        re.findall(r"(?<!\S)[(\[]\w|\w[)\]](?!\w)", text)
    )
    return text.translate(_MIRRORED) if is_mirrored else text
