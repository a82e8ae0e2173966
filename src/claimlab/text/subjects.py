"""Whom or what an English sentence is about, by rule. There is no parser, so it gives up where it is unsure."""

import re
from collections.abc import Sequence

from claimlab.text.terms import is_number, terms

_VERBS = frozenset(
    """
    is are was were has have had will would can could may might must shall should does do did cannot isn't aren't
    wasn't weren't doesn't didn't don't became began bought broke brought built came caught chose cost cut drew
    drove fell flew fought found gave got grew held hit kept lay led left lost made met paid put ran rose said sang
    sank sat saw sent set shut sold spent spoke stood struck taught thought told took went won wrote also now still
    never only once later first recently currently already often then
    """.split()  # noqa: SIM905
)
_DETERMINERS = frozenset("the a an this that these those its his her their our".split())  # noqa: SIM905
_PREPOSITIONS = frozenset("of in on at to for from with by over about between near since after under".split())  # noqa: SIM905
_NOT_SUBJECTS = frozenset("there i we you what who how why when where if but and many some most no that this".split())  # noqa: SIM905
_OPENING = (
    r"(?:(?:In|On|At|By|Since|After|Before|During|From|Last|Today|Later|However|Meanwhile|Yesterday|Now|Then|But|And)\b"
)
_LEAD = re.compile(rf"{_OPENING}[^,]{{0,40}}, |(?:In|Since|By) \d{{4}} |(?:Today|Later|Now|Then|But|And) )")
_PRONOUN = re.compile(r"(it|he|she|they|its|his|her|their)\b(?!['’-])", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"(it|its|he|his|she|her|they|their|this|these|that|those|both|the (former|latter))\b"
    r"|[它他她其该这]|(hij|zij|ze|het is|deze|dit)\b",
    re.IGNORECASE,
)
LONGEST_SUBJECT = 9
SENTENCES_BACK = 4


def _lead(sentence: str) -> int:
    """The length of an opening such as "In 1950, "."""
    return found.end() if (found := _LEAD.match(sentence)) else 0


def points_back(sentence: str) -> bool:
    return bool(_POINTS_BACK.match(sentence, _lead(sentence)))


def opening_pronoun(sentence: str) -> str | None:
    """ "it" for both "It" and "Its", and likewise "he", "she" and "they"."""
    found = _PRONOUN.match(sentence, _lead(sentence))
    return (
        {"its": "it", "his": "he", "her": "she", "their": "they"}.get(found[0].lower(), found[0].lower())
        if found
        else None
    )


def _is_verb(words: Sequence[str], at: int) -> bool:
    word, before = words[at], words[at - 1]
    if not word.islower() or before.lower() in _DETERMINERS | _PREPOSITIONS | {"and"} or before.endswith(("'s", "’s")):
        return False
    if word in _VERBS or (word.endswith("ed") and not word.endswith("eed") and len(word) > 3):
        return True
    # "The ferry crosses the bay", against "The city buses are slow".
    following = words[at + 1] if at + 1 < len(words) else ""
    return (
        bool(re.fullmatch(r"\w{2,}[^su'’]s|\w+sses", word))
        and following != "of"
        and not (following in _VERBS or following.endswith("ed"))
    )


def has_verb(text: str) -> bool:
    """Whether a word after the first looks like a finite verb."""
    words = [word.strip(".,;:!") for word in text.split()]
    return any(_is_verb(words, at) for at in range(1, len(words)))


def subject_of(sentence: str) -> str | None:
    """The words before the first verb."""
    words = re.sub(r"\s*\([^()]*\)", "", sentence[_lead(sentence) : 400]).split()
    for at in range(1, min(len(words), LONGEST_SUBJECT + 1)):
        if words[at - 1].endswith(",") or words[at] in ("who", "which", "that") or _is_verb(words, at):
            subject = " ".join(words[:at]).rstrip(",")
            is_named = words[0].lower() not in _NOT_SUBJECTS | _PREPOSITIONS and subject[:1].isalnum()
            return subject if is_named and not _PRONOUN.match(subject) else None
    return None


def names_subject(passage: str, claim: str) -> bool:
    """Whether a passage has most words of the claim's subject or, where none is found, of the claim."""
    wanted = {term for term in terms(subject_of(claim) or claim) if not is_number(term)} or set(terms(claim))
    return 2 * len(wanted & terms(passage).keys()) > len(wanted) - (len(wanted) > 2)
