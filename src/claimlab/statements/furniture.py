"""What stands around a text's statements: bylines, datelines, headings and the lines that lead into lists."""

import re

from claimlab.statements.citations import SOURCES
from claimlab.statements.traced import Traced
from claimlab.text.subjects import has_verb
from claimlab.text.terms import spaced

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DATE = (
    rf"(?:[A-Z][a-z]{{2,5}}day,? )?(?:\d\d?(?:st|nd|rd|th)? {_MONTH}(?:,? \d{{4}})?|{_MONTH} \d\d?"
    rf"(?:st|nd|rd|th)?(?:,? \d{{4}})?"
    r"|\d{4}-\d\d-\d\d)"
)
_NAME = r"[A-Z][\w.'’-]{0,30}(?: (?:[A-Z][\w.'’-]{0,30}|and|de|van|von|al|bin)){1,7}"
_BYLINE = re.compile(
    rf"(?:By|BY|(?:Written|Reporting|Edited|Editing|Photos?|Words|Story) by|(?:Author|Photo|Credit):) {_NAME}"
    r"(?:(?:[,;]| [|·•–—-]| in| for) (?P<rest>.{1,80}))?$"
    rf"|(?:Published|Updated|Last updated|Posted)(?: on|:)? {_DATE}"
    rf"(?:,? (?:at )?[\d:.]+ ?\w{{0,4}}(?: [A-Z]{{2,4}})?)?$"
    rf"|[A-Z]{{3,}}[A-Z ]{{0,30}}, {_DATE}$"
)
_AGENCY = r"\((?:Reuters|AP|AFP|CNN|UPI|PA|dpa|Bloomberg)\)"
_DATELINE = re.compile(
    rf"^(?:[A-Z]{{3,}}[A-Z .]{{0,30}}(?:, [A-Z][a-z.]{{1,15}})?(?:, {_DATE})? ?{_AGENCY}"
    rf"|[A-Z]{{3,}}[A-Z .]{{0,30}}, {_DATE}"
    rf"|{_AGENCY}) ?(?:[—–]|--?) ?(?=\S)|^[A-Z]{{4,}}[A-Z ]{{0,20}} — (?=[A-Z])"
)
_ANNOUNCES = re.compile(
    r"(?:(?:so|therefore|thus|now), )?(?:here(?:['’]s| is| are)|below (?:is|are)|the following (?:is|are))\b[^:]*:?$"
    rf"|{SOURCES} (?:provides?|gives?|offers?|contains?) (?:[\w-]+ )?(?:information|details|instructions)\b[^:\d]*:?$",
    re.IGNORECASE,
)
_INSTRUCTS = re.compile(r"\b(?:here(?:['’]s| is| are)|steps|as follows|the following|the answer)\b", re.IGNORECASE)
_LAST_CLAUSE = re.compile(r"(?:,? and |, |; )(?!.*(?:, |; | and ))")
_NEEDS_MORE = re.compile(
    r"\b(?:is|are|was|were|be|has|have|includes?|including|included|as|of|to|by|for|with|that|can|should|must|follows"
    r"|following(?: \w+)?|brings?|adds?|offers?|says?|said|states?|needs?|requires?|provides?|covers?|supports?):$",
    re.IGNORECASE,
)
# In an article, a heading of so many words is checked whatever they are.
HEADLINE_WORDS = 5


def is_byline(line: str) -> bool:
    found = _BYLINE.match(line)
    return bool(found) and not (found and found["rest"] and has_verb(f"X {found['rest']}") and line.endswith("."))


def without_dateline(sentence: Traced) -> Traced:
    return sentence.sub(_DATELINE)


def announces(sentence: str) -> bool:
    """As "Here is a summary." does, with a colon or without."""
    return bool(_ANNOUNCES.match(sentence))


def is_empty_lead_in(line: str) -> bool:
    """Whether it tells nothing of what follows, as "Here is a summary:" does."""
    return bool(re.match(rf"(?:here|below)\b.{{0,30}}\b(?:summary|answer|found)\b|{SOURCES}:$", line, re.I))


def fact_in_lead_in(line: Traced) -> Traced | None:
    """ "The Pro plan costs $50" of "The Pro plan costs $50 and includes:"."""
    if announces(line.text):
        return None
    fact = line[:-1]
    if _NEEDS_MORE.search(line.text) or _INSTRUCTS.search(line.text):
        fact = line[: last.start()] if (last := _LAST_CLAUSE.search(line.text)) else line[:0]
    is_clause = has_verb(fact.text) and not re.match(r"(?:to|if|when|for|in order|based)\b", fact.text, re.IGNORECASE)
    is_cut = len(fact) < len(line) - 1
    # What is left of a cut is often half a phrase, so it is checked only for the sake of a figure.
    return fact if is_clause and len(fact.text.split()) > 3 and (not is_cut or re.search(r"\d", fact.text)) else None


def is_headline(heading: str, language: str, is_answer: bool) -> bool:
    """Whether a heading states something, as "Flood killed twelve" does and "Refund policy" does not."""
    words = spaced(heading).split()
    if not language.lower().startswith("en") or not re.search("[A-Za-z]", heading):
        return len(words) >= 3
    if re.match(r"(?:how|what|why|when|where|who|which|step \d+)\b", heading, re.IGNORECASE):
        return False
    if is_answer:
        return len(words) >= 3 and has_verb(heading.lower())
    after_plural = len(words) > 2 and re.match(r"\w+[^s'’]s (?!(?:and|of|for|in|on|to|by|at|from|with)\b)", heading)
    is_label = len(words) == 2 and not re.search(
        r"\b(?:resign|die|quit|win|fall|rise|close|open)s$|ed$", heading.lower()
    )
    return len(words) >= HEADLINE_WORDS or bool(after_plural) or (has_verb(heading.lower()) and not is_label)
