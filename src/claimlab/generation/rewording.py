"""Edits that keep a real sentence true. Claims of every label get them, so that copying tells nothing."""

import re
from functools import cache
from random import Random

from claimlab.generation.rows import word_lists

_BRACKETS = re.compile(r" ?(?:\([^()]*\)|\[[^\[\]]*\])")
_CONNECTIVE = re.compile(
    r"(?:However|Moreover|Furthermore|Additionally|In addition|Meanwhile|Finally|Also|Thus|Therefore|Overall|"
    r"Importantly|Interestingly|Notably|In contrast|In conclusion|For example|Here|Together|Similarly), "
    r"|[A-Z][A-Z ,/]{5,}:? (?=[A-Z][a-z ])"
)
_OPENING_DATE = re.compile(r"(In|On|By|Since) ((?:\w+ ){0,2}(?:\d\d?, )?\d{4}),? (?!and|to)(.+)")
_TAIL = re.compile(
    r", (?=(?:which|where|while|although|making|becoming|including|earning|resulting|followed by|starring|leading to|"
    r"compared (?:to|with)|suggesting|with (?:a|an|the)|and (?:was|is|has|it|he|she|later))\b)"
)
_COMMON_OPENING = re.compile(
    r"(?:The|A|An|In|On|At|By|As|For|It|Its|He|She|His|Her|They|Their|There|After|Before|During|Since|With|From|Most|"
    r"Many|Some|All|We|Our|This|These|When|Although|While|Among|Both|Other|Following|Despite|Born|Each|One|Two)\b"
)
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|will|can|[a-z]{3,}ed|won|made|became|began|said|rose|fell)\b")


def plain(text: str) -> str:
    """A sentence as a person would write it: not split into tokens, and with no brackets or full stop."""
    for token, mark in (("-LRB-", "("), ("-RRB-", ")"), ("-LSB-", "["), ("-RSB-", "]"), ("-COLON-", ":")):
        text = text.replace(token, mark)
    text = _BRACKETS.sub("", _BRACKETS.sub("", text))
    text = re.sub(r" (?=[,.;:%!?](?: |$)|'s\b|n't\b|' )|(?<=[$£€]) ", "", text).replace(" -- ", "–")
    text = " ".join(text.split()).removesuffix(".")
    return text[found.end() :] if (found := _CONNECTIVE.match(text)) else text


def as_clause(text: str, page_text: str, common_words: set[str]) -> str:
    """Without its capital, unless that belongs to a name."""
    first = text.split()[0].rstrip(",")
    is_name = re.match(r"\S+ [A-Z]", text) or re.search(rf"[a-z,] {re.escape(first)}\b", page_text)
    is_common = first[1:].islower() and first.lower() in common_words and not is_name
    return text[0].lower() + text[1:] if is_common or _COMMON_OPENING.match(text) else text


def has_verb(text: str) -> bool:
    return bool(_VERB.search(text))


def without_tail(clause: str) -> tuple[str, str] | None:
    """A clause that can stand alone, and the words that followed it."""
    found = _TAIL.search(clause)
    if not found or clause.count(",", 0, found.start()) > bool(_OPENING_DATE.match(clause.capitalize())):
        return None
    head = clause[: found.start()]
    is_whole = has_verb(head) and len(head.split()) >= 5 and not re.match(r"(?i)although|while|when|after|as ", head)
    return (head, clause[found.end() :]) if is_whole else None


@cache
def _synonyms() -> tuple[re.Pattern[str], dict[str, list[str]]]:
    table: dict[str, list[str]] = {}
    for pair in word_lists("phrases")["synonyms"]:
        word, other = pair.split("/")
        table.setdefault(word, []).append(other)
    return re.compile(rf"(?<![\w-])(?:{'|'.join(sorted(table, key=len, reverse=True))})(?![\w-]| of\b)"), table


def shortened(clause: str, random: Random) -> str:
    if random.random() < 0.7 and (parts := without_tail(clause)):
        clause = parts[0]
    clause = re.sub(r"(?<!but) also (?!known|called)", " ", clause)
    if random.random() < 0.6 and (dated := _OPENING_DATE.fullmatch(clause[0].upper() + clause[1:])):
        is_simple = not re.search(r",| and | that |\d{4}", dated[3])
        return f"{dated[3]} {dated[1].lower()} {dated[2]}" if is_simple else clause
    return clause


def with_synonyms(clause: str, seed: float) -> str:
    """Claims that are given one seed get the same synonyms."""
    pattern, table = _synonyms()
    return pattern.sub(lambda found: Random(f"{seed}{found[0]}").choice([found[0], *table[found[0]] * 3]), clause)
