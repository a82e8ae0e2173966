"""Raised text: a footnote's mark goes, and an exponent stays one.

Exponents of numbers are written "10^6", since tokenizers fold "10⁶" into "106".
"""

import re
from collections.abc import Collection

_PLAIN, _RAISED = "0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_UP, _DOWN = str.maketrans(f"{_PLAIN}−–", f"{_RAISED}⁻⁻"), str.maketrans(_RAISED, _PLAIN)
_RUN = re.compile(rf"[{_RAISED}]++(?:[,˒][{_RAISED}]++)*+")
_SURE_MARK = re.compile(rf"(?:[^\W\d{_RAISED}]{{5}}|[.,%])[{_RAISED[:10]}]|\d¹(?![{_RAISED}/⁄])")
_LOOKED_AT = 24
_ORDINALS = frozenset(["st", "nd", "rd", "th", "e", "er", "re", "ère", "ème", "de", "ste", "o", "º", "ª"])
_MARK = re.compile(
    r"[\[(][^\])]{1,30}[\])](?:,? ?[\[(][^\])]{1,30}[\])])*|[\d ,;–-]+\)?|[*†‡§¶#, ]+|[a-z](?:, ?[a-z])*\)?"
)
_POWER = re.compile(r"[-−+]?(?:\d+[./]\d+|\d*[nxkt](?:[-−+]\d+)?)")
_NUMBER_AT_END = re.compile(r"\d(?:[\d.,]*\d)?$")
_UNIT = re.compile(r"(?<![^\W\d])(?:[kcdmµμn]?m|ft|mi|yd|(?<=\d)in|(?<=\d )in|(?<=/)s|(?<!['’])[a-zA-Zα-ω]|mc)$")
_NOTE = re.compile(rf"\[?(\d{{1,3}})[.)\]]? (?=[^\W\da-z])|([{_RAISED[:10]}]{{1,3}})")


def raised(before: str, text: str) -> str:
    """What stands for `text`, raised after `before`. Digits stay raised, for `without_marks` to settle."""
    word, before = text.strip(), before[-_LOOKED_AT:]
    space = " " if text[-1:].isspace() else ""
    if re.fullmatch(r"[-−–+]?\d+|\d*[-−+]", word):
        return word.translate(_UP) + space
    if word in _ORDINALS and re.search(r"[\dIVX]\.?$|\b[NnM]$", before):
        return word + space
    if _POWER.fullmatch(word) and re.search(r"(?:\b(?:10|\d|[a-z])|\))$", before):
        return (f"^{word}" if word.isalpha() else f"^({word})") + space
    if not word or _MARK.fullmatch(word):
        return space
    return f" {word}{space}" if before[-1:].isdigit() else text


def lowered(before: str, text: str) -> str:
    """As in H2O, unless digits would run together."""
    return f"_{text}" if before[-1:].isdigit() and text[:1].isdigit() else text


def note_number(text: str) -> str | None:
    """The number with which a footnote's own text opens."""
    found = _NOTE.match(text)
    return (found[1] or found[2].translate(_DOWN)) if found else None


def has_marks(text: str) -> bool:
    """Whether a raised number in it can only be a footnote's mark."""
    return bool(_SURE_MARK.search(text))


def without_marks(text: str, notes: Collection[str] = (), is_marked: bool = False) -> str:
    """Settles each raised number. `notes` are the numbers of the document's footnotes, and `is_marked` is whether
    it has marks elsewhere."""

    def settled(run: re.Match[str]) -> str:
        before, after = text[max(run.start() - _LOOKED_AT, 0) : run.start()], text[run.end() : run.end() + _LOOKED_AT]
        return _settled(before, run[0], after, notes, is_marked)

    if not _RUN.search(text):
        return text
    return re.sub(r" ?\0+(?=[\s.,;:!?)]|$)|\0+", "", _RUN.sub(settled, text)).lstrip(" ")


def _settled(before: str, run: str, after: str, notes: Collection[str], is_marked: bool) -> str:
    """A mark becomes a zero byte, which goes with the space before it."""
    digits = run.translate(_DOWN)
    is_signed = digits[0] in "+-" or digits[-1] in "+-"
    mark = " " if after[:1].isalnum() and before[-1:].strip() else "\0"
    if not (digits.isdigit() or is_signed):
        return mark
    if re.match(r"[/⁄][\d₀-₉]", after):
        return f" {digits}" if before[-1:].isdigit() else digits
    if base := _NUMBER_AT_END.search(before):
        rest = before[: base.start()]
        if (
            re.search(r"[$€£] ?$", rest)
            and re.fullmatch(r"\d\d", digits)
            and "." not in base[0]
            and digits not in notes
        ):
            return f".{digits}"
        in_a_sum = re.search(r"[×·⋅*=+] ?$|\d ?x ?$", rest) or re.match(r" ?[×·⋅=+]", after)
        bases = ("2", "10") if is_marked else ("10", *"23456789")
        is_usual_base = base[0] in bases and digits != "1" and not rest[-1:].isalpha()
        # A list's numbers look like footnotes' too, and few notes are marked on a 10.
        is_noted = digits in notes and not (base[0] == "10" and len(notes) > 2)
        is_exponent = is_signed or (in_a_sum and digits != "1") or (is_usual_base and not is_noted)
        return f"^{digits}" if is_exponent else mark
    if is_signed or (digits in ("2", "3") and _UNIT.search(before)) or re.search(r"(?<!\w)[nxyz]$", before):
        return run
    if before.endswith(")") and re.search(r"\([\w ]*[-−+*/][\w ]*\)$", before) and digits not in notes:
        return f"^{digits}"
    is_isotope = not before[-1:].strip() and re.match(r"(?!A |I )[A-Z][a-z]?\b", after) and digits not in notes
    return run if is_isotope else mark
